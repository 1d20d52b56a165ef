"""Landmark schemes: which points a face has, in what order, and how they relate."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from faceloupe.core.base.resources import RESOURCES

# Indices into the five points, and so into what `Scheme.to_five` returns. Each pair is left, right.
EYES = [0, 1]
NOSE = 2
MOUTH = [3, 4]

FILE_FORMAT = "faceloupe-scheme"
FILE_VERSION = 1


@dataclass(frozen=True)
class Landmark:
    """One named point of a face. Left and right are the image's, for an upright face."""

    id: str  # never changes, so that labels outlive renaming and reordering
    name: str  # as label files spell it
    title: str  # as the window shows it
    colour: str
    group: str  # the part of the face that it belongs to; may be empty
    mirror: str  # the id of the landmark that it becomes in a mirror image: its own on the midline, empty if none
    mean: tuple[float, float]  # its place on the mean face, in eye distances from the middle of the five points

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Landmark":
        """The landmark that `to_json` wrote."""
        return replace(cls(**fields), mean=tuple(fields["mean"]))

    def to_json(self) -> dict[str, Any]:
        """The landmark as an item of a scheme file."""
        return asdict(self) | {"mean": list(self.mean)}


@dataclass(frozen=True)
class Scheme:
    """An ordered set of landmarks. Every array of points has a row for each, in this order."""

    name: str
    landmarks: tuple[Landmark, ...]
    curves: tuple[tuple[str, ...], ...] = ()  # ids along an outline, which is closed if it ends where it starts
    links: tuple[tuple[str, ...], ...] = ()  # pairs of ids that are joined in drawings, though by no outline
    anchors: tuple[tuple[str, ...], ...] = ((),) * 5  # for each of the five points, the ids that it is the mean of
    # Out of use, though faces keep their labels for them. Schemes that differ only in these are the same to use.
    retired: tuple[Landmark, ...] = field(default=(), compare=False)

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> "Scheme":
        """The scheme that `to_json` wrote. A document from outside goes through `scheme_files.parse_scheme`."""
        return cls(
            name=document["name"],
            landmarks=tuple(map(Landmark.from_json, document["landmarks"])),
            curves=tuple(map(tuple, document["curves"])),
            links=tuple(map(tuple, document["links"])),
            anchors=tuple(map(tuple, document["anchors"])),
            retired=tuple(map(Landmark.from_json, document.get("retired", ()))),
        )

    def to_json(self) -> dict[str, Any]:
        """The scheme as the content of a scheme file."""
        return {
            "format": FILE_FORMAT,
            "version": FILE_VERSION,
            "name": self.name,
            "landmarks": [landmark.to_json() for landmark in self.landmarks],
            "curves": list(map(list, self.curves)),
            "links": list(map(list, self.links)),
            "anchors": list(map(list, self.anchors)),
            "retired": [landmark.to_json() for landmark in self.retired],
        }

    def __len__(self) -> int:
        return len(self.landmarks)

    def __hash__(self) -> int:
        return hash(self.ids)  # Hashing every field of 500 landmarks would make a scheme a slow key.

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(landmark.id for landmark in self.landmarks)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(landmark.name for landmark in self.landmarks)

    @cached_property
    def titles(self) -> tuple[str, ...]:
        return tuple(landmark.title for landmark in self.landmarks)

    @cached_property
    def colours(self) -> tuple[str, ...]:
        return tuple(landmark.colour for landmark in self.landmarks)

    @cached_property
    def index_of(self) -> dict[str, int]:
        """Each landmark's row, by id."""
        return {landmark_id: index for index, landmark_id in enumerate(self.ids)}

    def rows_of(self, ids: Iterable[str]) -> list[int]:
        """The rows of the landmarks with these ids."""
        return [self.index_of[landmark_id] for landmark_id in ids]

    @cached_property
    def groups(self) -> dict[str, list[int]]:
        """The rows of each group, by its name, in the order of their first landmarks."""
        groups: dict[str, list[int]] = {}
        for row, landmark in enumerate(self.landmarks):
            if landmark.group:
                groups.setdefault(landmark.group, []).append(row)
        return groups

    @cached_property
    def curve_rows(self) -> list[list[int]]:
        """The rows along each curve. A closed one ends with its first."""
        return [self.rows_of(curve) for curve in self.curves]

    @cached_property
    def mirror(self) -> list[int]:
        """Each landmark's mirror partner, or itself without one: `points[mirror]` renames a mirrored face's points."""
        return [self.index_of[landmark.mirror or landmark.id] for landmark in self.landmarks]

    @cached_property
    def skeleton(self) -> tuple[tuple[int, int], ...]:
        """The pairs of rows that are joined by a curve or a link."""
        pairs = (pair for path in self.curves + self.links for pair in pairwise(path))
        return tuple((self.index_of[start], self.index_of[end]) for start, end in pairs)

    @cached_property
    def mean_shape(self) -> np.ndarray:
        """The upright mean face, (landmarks, 2), in eye distances."""
        return np.array([landmark.mean for landmark in self.landmarks], float)

    def to_five(self, points: np.ndarray) -> np.ndarray:
        """The five points, (..., 5, 2), that `points` imply; NaN where an anchor is absent or the scheme has none."""
        five = np.full((*points.shape[:-2], 5, 2), np.nan)
        for index, ids in enumerate(self.anchors):
            if ids:
                five[..., index, :] = self._mean_of(ids, points)
        return five

    def eye_distance(self, points: np.ndarray) -> np.ndarray:
        """The distance between the eyes of `points`, (..., landmarks, 2); NaN where an eye is absent."""
        left, right = self.anchors[:2]
        if not (left and right):
            return np.full(points.shape[:-2], np.nan)
        return np.linalg.norm(self._mean_of(left, points) - self._mean_of(right, points), axis=-1)

    def _mean_of(self, ids: tuple[str, ...], points: np.ndarray) -> np.ndarray:
        rows = self.rows_of(ids)
        if len(rows) == 1:
            return points[..., rows[0], :]
        return points[..., rows, :].mean(axis=-2)


BUILT_IN_NAMES = ("five", "ibug68")


@cache
def built_in(name: str) -> Scheme:
    """The scheme that ships under one of `BUILT_IN_NAMES`."""
    return Scheme.from_json(json.loads((RESOURCES / "schemes" / f"{name}.json").read_bytes()))


# The eyes, the nose tip and the mouth corners, which both papers and the face finder work with.
FIVE_POINTS = built_in("five")
IBUG68 = built_in("ibug68")  # the markup of 300-W
