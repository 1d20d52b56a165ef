"""Turning other people's landmarks into ours: by name, by their place in a known markup, and by side."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

from faceloupe.core.data.scheme import FIVE_POINTS

ABSENT = [math.nan] * (2 * len(FIVE_POINTS))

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
_COUNTS = ", ".join(map(str, sorted({len(FIVE_POINTS), *_MARKUPS})))
_SIDE = re.compile(r"left|right|(?<![a-z])[lr](?![a-z])|^[lr](?=eye|mouth)")
_FILLER = re.compile(r"image|cent(?:er|re)|pupil|tip|(?<=mouth)corner")


def _key(name: str) -> tuple[str, str]:
    name = name.casefold()
    side = _SIDE.search(name)
    return side[0][0] if side else "", _FILLER.sub("", re.sub(r"[\W_]", "", _SIDE.sub("", name)))


_BY_KEY = {_key(name): index for index, name in enumerate(FIVE_POINTS.names)}


@lru_cache(maxsize=1024)
def landmark_named(name: str) -> int | None:
    """The landmark that free text such as "Left eye" or "mouth_r" means, taking the side for the image's."""
    return _BY_KEY.get(_key(name))


@lru_cache(maxsize=1024)
def says_image_side(name: str) -> bool:
    """Whether a name leaves no doubt about its side: it has none, or calls it the image's."""
    return "image" in name.casefold() or not _key(name)[0]


def from_markup(values: list[float], occluded: Sequence[bool] = ()) -> tuple[list[float], Sequence[bool]]:
    """Our x, y, x, y… and occlusion from those of an unnamed list of points, whose length tells the markup."""
    count, odd = divmod(len(values), 2)
    if count == len(FIVE_POINTS) and not odd:
        return values, occluded
    if odd or count not in _MARKUPS:
        raise ValueError(f"a face of {len(values) / 2:g} points is not one of the known markups ({_COUNTS} points)")
    groups = [_MARKUPS[count][name] for name in FIVE_POINTS.names]
    means = [sum(values[2 * point + axis] for point in group) / len(group) for group in groups for axis in (0, 1)]
    return means, [2 * sum(occluded[point] for point in group) > len(group) for group in groups] if occluded else ()


def from_named(
    points: Sequence[tuple[str, float, float, bool]], ignored: set[str]
) -> tuple[list[float], Sequence[bool], bool]:
    """Our values and occlusion from one face's (name, x, y, occluded), and whether its sides are in doubt.

    Names may be numbers, from 0 or 1. Those that mean no landmark are added to `ignored`.
    """
    if points and points[0][0].isdecimal() and all(point[0].isdecimal() for point in points):
        numbered = {int(point[0]): point for point in points}
        if len(numbered) != len(points):
            raise ValueError("two points of one face have the same number; give each face a group of its own")
        points = [numbered[number] for number in sorted(numbered)]
        values = [value for point in points for value in point[1:3]]
        return *from_markup(values, [point[3] for point in points]), True
    values, occluded, doubt = ABSENT.copy(), [False] * len(FIVE_POINTS), False
    for name, x, y, hidden in points:
        index = landmark_named(name)
        if index is None:
            ignored.add(name)
        elif not math.isnan(values[2 * index]):
            raise ValueError(f"one face has two points for {name!r}; give each face a group of its own")
        else:
            values[2 * index], values[2 * index + 1], occluded[index] = x, y, hidden
            doubt = doubt or not says_image_side(name)
    return values, occluded, doubt
