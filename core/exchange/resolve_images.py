"""Putting the faces that were read on their images, in the coordinates in which we show those."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.media.headers import Header
from faceloupe.core.media.images import ImageError, read_header

NOT_FOUND = "image not found"


class Unplaced(NamedTuple):
    """An image of a label file whose labels are left out."""

    name: str  # as the label file has it
    cause: str


def resolve_images(
    builder: LabelBuilder, root: Path, find: Callable[[str], list[str]], *, progress: Reporter = no_progress
) -> tuple[LabelSet, list[Unplaced]]:
    """The builder's faces on the images under `root` that `find` gives for each name, and the names left over."""
    points, occluded = builder.arrays()
    faces: dict[str, list[Face]] = {}
    image_sizes = np.ones((len(points), 2))
    unplaced = []
    prefix = f"{root}{os.sep}"
    for done, (name, indices) in enumerate(builder.faces_of.items()):
        if done % 500 == 0:
            progress(Progress("Finding the images", done / len(builder.faces_of)))
        try:
            file = _only_file(name, find(name), builder)
            if builder.normalised:
                size = _image_size(_full_path(prefix, file))
                for index in indices:
                    image_sizes[index] = size
            elif name in builder.sizes:
                _fit_to_image(points, indices, labelled_size=builder.sizes[name], path=_full_path(prefix, file))
        except ValueError as error:
            unplaced.append(Unplaced(name, str(error)))
            continue
        image_faces = faces.setdefault(file, [])
        for index in indices:
            confirmed = index not in builder.unconfirmed
            image_faces.append(Face(points[index], occluded[index], confirmed=confirmed))
    if builder.normalised:  # In place, as the faces are views of it.
        points *= image_sizes[:, None]
        points -= 0.5
    images = tuple(LabelledImage(file, tuple(found), no_face=not found) for file, found in faces.items())
    return LabelSet(root, images, builder.scheme), unplaced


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


def _full_path(prefix: str, file: str) -> str:
    is_absolute = file[0] == "/" or file[1:2] == ":"
    return file if is_absolute else prefix + file


def _image_size(path: str) -> tuple[int, int]:
    try:
        return read_header(path).size
    except ImageError as error:
        raise ValueError(error.cause) from error


def _fit_to_image(points: np.ndarray, indices: list[int], *, labelled_size: tuple[int, int], path: str) -> None:
    """Bring these faces, labelled on an image of `labelled_size`, into the image as shown."""
    try:
        header = read_header(path)
    except ImageError:  # Whoever opens it will name the cause.
        return
    if labelled_size == header.size:
        return
    if labelled_size != header.stored_size:
        sizes = *labelled_size, *header.size
        raise ValueError("it was labelled at {} × {} pixels, but this image is {} × {}".format(*sizes))
    points[indices] = _turned(points[indices], header)  # The other tool ignored the EXIF orientation.


def _turned(points: np.ndarray, header: Header) -> np.ndarray:
    """Points on the pixels as stored, moved to the image as shown, for the orientations that swap the axes."""
    swapped = points[..., ::-1]
    flips_x = header.orientation in (6, 7)
    flips_y = header.orientation in (7, 8)
    last_pixel = np.subtract(header.size, 1)
    return np.where((flips_x, flips_y), last_pixel - swapped, swapped)
