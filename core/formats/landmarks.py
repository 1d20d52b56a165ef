"""Mapping a label file's points onto a scheme's landmarks: by name, or by their order in a known markup."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from faceloupe.core.data.scheme import Scheme

ABSENT_POINT = (math.nan, math.nan)

# For a markup of so many points: which of them, counted from 0, average to each landmark.
_MARKUPS: dict[int, dict[str, Sequence[int]]] = {
    68: {
        "image_left_eye": range(36, 42),
        "image_right_eye": range(42, 48),
        "nose_tip": [30],
        "image_left_mouth": [48],
        "image_right_mouth": [54],
    },
    20: {
        "image_left_eye": [0],
        "image_right_eye": [1],
        "nose_tip": [14],
        "image_left_mouth": [2],
        "image_right_mouth": [3],
    },
}
_SIDE = re.compile(r"left|right|(?<![a-z])[lr](?![a-z])|^[lr](?=eye|mouth)")
_FILLER = re.compile(r"image|cent(?:er|re)|pupil|tip|(?<=mouth)corner")


# A point's name in the label file, x, y and occluded. A named tuple for each point would slow imports by a fifth.
NamedPoint = tuple[str, float, float, bool]


class MappedFace(NamedTuple):
    """A face's points in the scheme's order, and still in the format's coordinates."""

    values: Sequence[float]  # x, y, x, y…; NaN where absent
    occluded: Sequence[bool] = ()  # empty if none is
    sides_in_doubt: bool = False  # The file does not say whose left it means, so the face's shape must decide.


class LandmarkMapper:
    """Maps a label file's points onto the landmarks of `scheme`."""

    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme
        self.ignored_names: set[str] = set()  # of points that mean no landmark
        self._count = len(scheme)
        self._by_name = {name: index for index, name in enumerate(scheme.names)}
        self._by_key = {_name_key(name): index for index, name in enumerate(scheme.names)}
        self._markups = {
            count: [groups[name] for name in scheme.names]
            for count, groups in _MARKUPS.items()
            if groups.keys() >= set(scheme.names)
        }

    def index_of(self, name: str) -> int | None:
        """The landmark that free text such as "Left eye" or "mouth_r" means, taking the side for the image's."""
        return self._by_key.get(_name_key(name))

    def from_markup(
        self, values: Sequence[float], occluded: Sequence[bool] = (), *, sides_in_doubt: bool = False
    ) -> MappedFace:
        """The face in an unnamed list of x, y, x, y…, whose length tells the markup."""
        count, odd = divmod(len(values), 2)
        if count == self._count and not odd:
            return MappedFace(values, occluded, sides_in_doubt)
        if odd or count not in self._markups:
            known = ", ".join(map(str, sorted({self._count, *self._markups})))
            raise ValueError(f"a face of {len(values) / 2:g} points is not one of the known markups ({known} points)")
        means = []
        mostly_occluded = []
        for group in self._markups[count]:
            means.append(sum(values[2 * point] for point in group) / len(group))
            means.append(sum(values[2 * point + 1] for point in group) / len(group))
            if occluded:
                mostly_occluded.append(2 * sum(occluded[point] for point in group) > len(group))
        return MappedFace(means, mostly_occluded, sides_in_doubt)

    def from_named(self, points: Sequence[NamedPoint]) -> MappedFace:
        """The face that named points make up. Names may be numbers, from 0 or 1."""
        if points and points[0][0].isdecimal() and all(name.isdecimal() for name, _, _, _ in points):
            return self._from_numbered(points)
        values = [math.nan] * (2 * self._count)
        occluded = [False] * self._count
        sides_in_doubt = False
        for name, x, y, is_occluded in points:
            index = self._by_name.get(name)
            if index is None:
                index = self.index_of(name)
            if index is None:
                self.ignored_names.add(name)
                continue
            if not math.isnan(values[2 * index]):
                raise ValueError(f"one face has two points for {name!r}; give each face a group of its own")
            values[2 * index] = x
            values[2 * index + 1] = y
            occluded[index] = is_occluded
            if not says_image_side(name):
                sides_in_doubt = True
        return MappedFace(values, occluded, sides_in_doubt)

    def _from_numbered(self, points: Sequence[NamedPoint]) -> MappedFace:
        by_number = {int(point[0]): point for point in points}
        if len(by_number) != len(points):
            raise ValueError("two points of one face have the same number; give each face a group of its own")
        values: list[float] = []
        occluded = []
        for number in sorted(by_number):
            _, x, y, is_occluded = by_number[number]
            values += x, y
            occluded.append(is_occluded)
        return self.from_markup(values, occluded, sides_in_doubt=True)


@lru_cache(maxsize=1024)
def says_image_side(name: str) -> bool:
    """Whether a name leaves no doubt about its side: it has none, or calls it the image's."""
    side, _ = _name_key(name)
    return not side or "image" in name.casefold()


@lru_cache(maxsize=1024)
def _name_key(name: str) -> tuple[str, str]:
    """What spellings of one landmark share: its side as "l", "r" or "", and the part of the face."""
    name = name.casefold()
    match = _SIDE.search(name)
    side = match[0][0] if match else ""
    letters = re.sub(r"[\W_]", "", _SIDE.sub("", name))
    return side, _FILLER.sub("", letters)
