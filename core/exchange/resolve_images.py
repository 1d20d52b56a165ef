"""Putting the faces that were read on their images, in the frame in which we show them."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.media.headers import Header
from faceloupe.core.media.images import ImageError, read_header

NOT_FOUND = "image not found"


def place(
    reading: LabelBuilder, root: Path, find: Callable[[str], list[str]], progress: Reporter
) -> tuple[LabelSet, list[tuple[str, str]]]:
    """The faces on the images that `find` names, and the names that have no place."""
    points, occluded = reading.arrays()
    faces: dict[str, list[Face]] = {}
    scales = np.ones((len(points), 2))
    unplaced = []
    prefix = f"{root}{os.sep}"
    for done, (name, indices) in enumerate(reading.faces_of.items()):
        if done % 500 == 0:
            progress(Progress("Finding the images", done / len(reading.faces_of)))
        files = find(name)
        try:
            if len(files) != 1:
                raise ValueError(f"it could be {' or '.join(files[:3])}" if files else NOT_FOUND)
            file = files[0]
            # A guess at the suffix must not take an image that the file labels under its true name.
            if file != name and file in reading.faces_of and file.casefold() != name.casefold():
                raise ValueError(NOT_FOUND)
            if reading.normalised or name in reading.sizes:
                path = file if file[0] == "/" or file[1:2] == ":" else prefix + file
                if reading.normalised:
                    scales[indices[0] if len(indices) == 1 else indices] = _size(path)
                else:
                    _fit(points, indices, reading.sizes[name], path)
        except ValueError as error:
            unplaced.append((name, str(error)))
            continue
        faces.setdefault(file, []).extend(
            Face(points[index], occluded[index], confirmed=index not in reading.unconfirmed) for index in indices
        )
    if reading.normalised:  # In place, as the faces are views of it.
        points *= scales[:, None]
        points -= 0.5
    images = tuple(LabelledImage(file, tuple(found), no_face=not found) for file, found in faces.items())
    return LabelSet(root, images), unplaced


def _size(image: str) -> tuple[int, int]:
    try:
        return read_header(image).size
    except ImageError as error:
        raise ValueError(error.cause) from error


def _fit(points: np.ndarray, indices: list[int], size: tuple[int, int], image: str) -> None:
    """Bring these faces, labelled on an image of `size`, into the image as shown."""
    try:
        header = read_header(image)
    except ImageError:  # Whoever opens it will name the cause.
        return
    if size == header.stored_size != header.size:  # The other tool ignored the EXIF orientation.
        points[indices] = _turned(points[indices], header)
    elif size != header.size:
        raise ValueError("it was labelled at {} × {} pixels, but this image is {} × {}".format(*size, *header.size))


def _turned(points: np.ndarray, header: Header) -> np.ndarray:
    """From the pixels as stored to the image as shown, for the orientations that swap the axes."""
    points = points[..., ::-1]
    flipped = header.orientation in (6, 7), header.orientation in (7, 8)
    return np.where(flipped, np.subtract(header.size, 1) - points, points)
