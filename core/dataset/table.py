"""Labels as columns with a row for each face, which filters, summaries and breakdowns read."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.faces import LabelledImage
from faceloupe.core.data.picture_names import split_name
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.dataset.attributes import BUILT_IN, NO, NUMERIC, YES
from faceloupe.core.dataset.measures import measure_faces


class TextColumn(NamedTuple):
    """A column of text, as each row's index into the distinct values. The first value is empty, for "not set"."""

    codes: np.ndarray
    values: list[str]

    def where(self, test: Callable[[str], bool]) -> np.ndarray:
        """Whether each row's value passes a test."""
        return np.fromiter(map(test, self.values), bool, len(self.values))[self.codes]


class FaceTable:
    """A row for each face of some images, in order, and one for each image that has no face."""

    def __init__(self, images: Sequence[LabelledImage], scheme: Scheme) -> None:
        self.images = images
        self.scheme = scheme
        self.faces = [face for image in images for face in image.faces]
        self.face_counts = np.array([len(image.faces) for image in images], int)
        row_counts = np.maximum(self.face_counts, 1)
        self.image_of_row = np.repeat(np.arange(len(images)), row_counts)
        self.first_rows = np.cumsum(row_counts) - row_counts  # of each image
        self.face_rows = np.flatnonzero(self.face_counts[self.image_of_row])  # the row of each of `faces`
        self._text: dict[str, TextColumn] = {}

    def __len__(self) -> int:
        return len(self.image_of_row)

    @cached_property
    def attribute_names(self) -> set[str]:
        """The names of the attributes that any face has."""
        return _names(face.attributes for face in self.faces)

    @cached_property
    def tag_names(self) -> set[str]:
        """The names of the tags that any image has."""
        return _names(image.tags for image in self.images)

    @property
    def names(self) -> set[str]:
        """The names of the attributes and the tags that are in use."""
        return self.attribute_names | self.tag_names

    def numbers(self, name: str) -> np.ndarray:
        """A column as numbers; NaN where it is not set or is no number."""
        if name in NUMERIC:
            return self._numeric[name]
        column = self.text(name)
        return np.array([as_number(value) for value in column.values])[column.codes]

    def text(self, name: str) -> TextColumn:
        """Any column but the `NUMERIC` ones. A face's attribute goes before its image's tag of the same name."""
        if name not in self._text:
            self._text[name] = self._read_text(name)
        return self._text[name]

    @cached_property
    def _numeric(self) -> dict[str, np.ndarray]:
        shape = len(self.faces), len(self.scheme)
        measures = measure_faces(self.faces, self.scheme)
        points = np.array([face.points for face in self.faces], float).reshape(*shape, 2)
        of_faces = {
            "size": measures.size,
            "roll": np.abs(measures.roll),
            "turn": np.abs(measures.turn),
            "points": np.isfinite(points[..., 0]).sum(axis=1),
            "occluded": np.array([face.occluded for face in self.faces], bool).reshape(shape).sum(axis=1),
        }
        columns = {"faces": self.face_counts[self.image_of_row].astype(float)}
        for name, values in of_faces.items():
            columns[name] = np.full(len(self), np.nan)
            columns[name][self.face_rows] = values
        return columns

    def _read_text(self, name: str) -> TextColumn:
        code_of: dict[str, int] = defaultdict(lambda: len(code_of), {"": 0})
        codes = np.zeros(len(self), int)
        if of_images := self._of_images(name):
            codes = np.array([code_of[value] for value in of_images], int)[self.image_of_row]
        if of_faces := self._of_faces(name):
            face_codes = np.array([code_of[value] for value in of_faces], int)
            codes[self.face_rows] = np.where(face_codes, face_codes, codes[self.face_rows])
        return TextColumn(codes, list(code_of))

    def _of_images(self, name: str) -> list[str]:
        match name:
            case "split":
                return [image.split for image in self.images]
            case "file":
                return [image.file for image in self.images]
            case "folder":
                return [split_name(image.file)[0].rpartition("/")[0] for image in self.images]
        if name in BUILT_IN or name not in self.tag_names:
            return []
        return [image.tags.get(name, "") for image in self.images]

    def _of_faces(self, name: str) -> list[str]:
        match name:
            case "confirmed":
                return [YES if face.confirmed else NO for face in self.faces]
            case "author":
                return [face.author for face in self.faces]
            case "comment":
                return [face.comment for face in self.faces]
            case "track":
                return ["" if face.track is None else str(face.track) for face in self.faces]
        if name in BUILT_IN or name not in self.attribute_names:
            return []
        return [face.attributes.get(name, "") for face in self.faces]


def as_number(text: str) -> float:
    """The number that a text spells, or NaN."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def _names(mappings: Iterable[Mapping[str, str]]) -> set[str]:
    return set().union(*filter(None, mappings))
