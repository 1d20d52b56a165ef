"""Putting the faces that were read on their images, in the coordinates in which we show those."""

import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.core.data import geometry
from faceloupe.core.data.picture_names import split_name
from faceloupe.core.exchange.image_index import original_name
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.media.headers import Header
from faceloupe.core.media.images import ImageError, read_header

NOT_FOUND = "image not found"


class Unplaced(NamedTuple):
    """An image of a label file whose labels are left out."""

    name: str  # as the label file has it
    cause: str


class Placement:
    """Which image each of a label file's names means, and how the file's coordinates become that image's.

    `find` gives the images under `root` that fit a name. Unless `every_size`, an image is opened only if the
    coordinates depend on it.
    """

    def __init__(
        self,
        builder: LabelBuilder,
        root: Path,
        find: Callable[[str], list[str]],
        *,
        every_size: bool,
        progress: Reporter = no_progress,
    ) -> None:
        self.root = root
        self.files: dict[str, str] = {}  # by the label file's name
        self.unplaced: list[Unplaced] = []
        self.headers: dict[str, Header] = {}  # by the label file's name, for the images that were opened
        self._builder = builder
        self._prefix = f"{root}{os.sep}"
        self._turned: set[str] = set()
        self._stretched: dict[str, np.ndarray] = {}  # by name: the factors from the labelled copy to the image
        needs_size = builder.conventions.normalised or builder.conventions.y_up
        for done, name in enumerate(builder.faces_of):
            if done % 500 == 0:
                progress(Progress("Finding the images", done / len(builder.faces_of)))
            try:
                file = _only_file(name, find(name), builder)
                if needs_size or every_size or name in builder.sizes:
                    self._open(name, file, needs_size=needs_size)
                self.files[name] = file
            except ValueError as error:
                self.unplaced.append(Unplaced(name, str(error)))
        self._leave_out_augmented()
        self.sizes = np.full((builder.face_count, 2), np.nan)  # of each face's image, where it is known
        faces = [(index, *header.size) for name, header in self.headers.items() for index in builder.faces_of[name]]
        if faces:
            table = np.array(faces)
            self.sizes[table[:, 0]] = table[:, 1:]

    def in_images(self, points: np.ndarray) -> np.ndarray:
        """`points`, (faces, any number, 2) for all of the builder's faces, in the coordinates of their images."""
        points = self._from_format(points, self.sizes[:, None])
        for name in (*self._turned, *self._stretched):
            faces = self._builder.faces_of[name]
            points[faces] = self._from_labelled_copy(name, points[faces])
        return points

    def in_image(self, name: str, points: np.ndarray) -> np.ndarray:
        """`points`, (..., 2), in the coordinates of the image that `name` means."""
        header = self.headers.get(name)
        points = self._from_format(points, np.array(header.size if header else (np.nan, np.nan)))
        return self._from_labelled_copy(name, points)

    def mirrored_faces(self) -> list[int]:
        """The faces that `in_images` mirrors, so that their left landmarks become their right ones."""
        names = (name for name in self._turned if self.headers[name].orientation in (5, 7))
        return [face for name in names for face in self._builder.faces_of[name]]

    def leave_out(self, name: str, cause: str) -> None:
        """Give up the labels of an image."""
        del self.files[name]
        self.unplaced.append(Unplaced(name, cause))

    def _from_format(self, points: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        conventions = self._builder.conventions
        if conventions.normalised:
            points = points * sizes
        if conventions.y_up:
            points = points * (1, -1) + sizes * (0, 1)
        return points - conventions.offset

    def _from_labelled_copy(self, name: str, points: np.ndarray) -> np.ndarray:
        if name in self._stretched:
            return geometry.apply(geometry.magnify(*self._stretched[name]), points)
        return _turned(points, self.headers[name]) if name in self._turned else points

    def _open(self, name: str, file: str, *, needs_size: bool) -> None:
        is_absolute = file[0] == "/" or file[1:2] == ":"
        try:
            header = read_header(file if is_absolute else self._prefix + file)
        except ImageError as error:
            if needs_size or split_name(file)[1] is not None:
                raise ValueError(error.cause) from error
            return  # Whoever opens it will name the cause.
        labelled_size = self._builder.sizes.get(name, header.size)
        if labelled_size != header.size and _is_original(file, name):  # Roboflow resizes its copies by default.
            self._stretched[name] = np.divide(header.size, labelled_size)
        elif labelled_size != header.size:
            if labelled_size != header.stored_size:
                sizes = *labelled_size, *header.size
                raise ValueError("it was labelled at {} × {} pixels, but this image is {} × {}".format(*sizes))
            self._turned.add(name)  # The other tool ignored the EXIF orientation.
        self.headers[name] = header

    def _leave_out_augmented(self) -> None:
        """Roboflow's flipped and turned copies of one image have one name, and any of them may be the plain one."""
        renamed = {name: file for name, file in self.files.items() if _is_original(file, name)}
        copies = Counter(renamed.values())
        for name, file in renamed.items():
            if copies[file] > 1:
                self.leave_out(name, f"it is one of several altered copies of {file}; export without augmentation")


def _is_original(file: str, name: str) -> bool:
    """Whether `name` is that of Roboflow's copy, and `file` the image that it was made from."""
    return ".rf." in name and ".rf." not in file and original_name(name) != name


def _only_file(name: str, files: list[str], builder: LabelBuilder) -> str:
    if not files:
        raise ValueError(NOT_FOUND)
    if len(files) > 1:
        raise ValueError(f"it could be {' or '.join(files[:3])}")
    file = files[0]
    # A guess at the suffix must not take an image that the file labels under its true name.
    if file != name and file in builder.faces_of and file.casefold() != name.casefold():
        raise ValueError(NOT_FOUND)
    return file


def _turned(points: np.ndarray, header: Header) -> np.ndarray:
    """Points on the pixels as stored, moved to the image as shown, for the orientations that swap the axes."""
    swapped = points[..., ::-1]
    flips_x = header.orientation in (6, 7)
    flips_y = header.orientation in (7, 8)
    last_pixel = np.subtract(header.size, 1)
    return np.where((flips_x, flips_y), last_pixel - swapped, swapped)
