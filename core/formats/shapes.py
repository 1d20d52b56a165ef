"""Making faces of the separate points and rectangles that drawing tools keep for an image."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from faceloupe.core.data.boxes import Box
from faceloupe.core.formats.builder import LabelBuilder, NamedPoint

FACE = "face"  # the label of a face's rectangle
IGNORE = "ignore"  # the label of an ignore region

_IS_FACE = re.compile(r"face|head|^$", re.IGNORECASE)
_IS_IGNORED = re.compile(r"ignore|crowd", re.IGNORECASE)
_NUMBERED = re.compile(r"(.*[^\W\d_])[\W_]*(\d+)")
_BOX_MARGIN = 0.15  # of a rectangle's size: how far outside it a point of its face may lie
_MOST_FACES = 300  # that are told apart by position, which takes quadratic time
_AMBIGUOUS = "its points cannot be told apart into faces; give each face a group of its own, or draw a box round it"


@dataclass
class Drawn:
    """What was drawn for one face. `details` are arguments for `LabelBuilder.add_face`."""

    points: list[NamedPoint] = field(default_factory=list)
    box: Box | None = None
    box_label: str = ""
    details: dict[str, Any] = field(default_factory=dict)


class ImageShapes:
    """Gathers one image's shapes. Those that share a group are a face; the others are told apart by `finish`."""

    def __init__(self, builder: LabelBuilder, image: str) -> None:
        self._builder = builder
        self._image = image
        self._groups: dict[Hashable, Drawn] = defaultdict(Drawn)
        self._loose = Drawn()
        self._rectangles: list[Drawn] = []

    def face(self, group: Hashable) -> Drawn:
        """The face of a group. For None it is what all points without a group share."""
        return self._loose if group is None else self._groups[group]

    def add_rectangle(self, label: str, corners: Sequence[float], group: Hashable = None) -> Drawn:
        """Add the rectangle round x, y, x, y…, and return its face."""
        box = Box(min(corners[::2]), min(corners[1::2]), max(corners[::2]), max(corners[1::2]))
        if _IS_IGNORED.search(label):
            self._builder.add_ignored(self._image, box)
            return Drawn()
        face = Drawn() if group is None else self._groups[group]
        if face.box and not is_face_label(label):
            self._builder.left_out["shapes that are neither points nor faces"] += 1
            return Drawn()
        face.box = box
        face.box_label = label
        if group is None:
            self._rectangles.append(face)
        return face

    def finish(self) -> None:
        """Add the faces to the builder."""
        faces = list(self._groups.values())
        rectangles = self._rectangles
        if self._loose.points:
            faces += self._told_apart()
        for rectangle in rectangles:
            around = [face for face in faces if not face.box and face.points and _holds(rectangle, face.points)]
            if around and not rectangle.points and is_face_label(rectangle.box_label):
                face = min(around, key=lambda face: _distance(rectangle, _middle(face.points)))
                face.box = rectangle.box
                face.details = rectangle.details | face.details
            else:
                faces.append(rectangle)
        for face in faces:
            self._add(face)

    def _told_apart(self) -> list[Drawn]:
        """The faces of the loose points, but for those that go into a rectangle's."""
        points = self._loose.points
        rectangles = [each for each in self._rectangles if is_face_label(each.box_label)] or self._rectangles
        groups = _by_numbered_names(points) or _by_position(self._fill_rectangles(rectangles, points))
        return [Drawn(group, details=dict(self._loose.details)) for group in groups]

    def _fill_rectangles(self, rectangles: list[Drawn], points: list[NamedPoint]) -> list[NamedPoint]:
        """Give each point to its rectangle, and return those that have none."""
        if len(rectangles) < 2:
            return points
        rest = []
        for point in points:
            around = [each for each in rectangles if _holds(each, [point])]
            if around:
                min(around, key=lambda each: _distance(each, complex(point[1], point[2]))).points.append(point)
            else:
                rest.append(point)
        if any(_repeats(each.points) and _has_names(each.points) for each in rectangles):  # They overlap.
            for each in rectangles:
                each.points.clear()
            return points
        for each in rectangles:
            each.details = self._loose.details | each.details
        return rest

    def _add(self, face: Drawn) -> None:
        box = face.box
        if box and not is_face_label(face.box_label) and not (face.points and _is_face_sized(box, face.points)):
            self._builder.left_out["shapes that are neither points nor faces"] += 1
            box = None
        if len(face.points) > 1 and not _has_names(face.points):
            values = [value for _, x, y, _ in face.points for value in (x, y)]
            occluded = [occluded for *_, occluded in face.points]
            self._builder.add_face(self._image, values, occluded, box=box, **face.details)
        elif face.points or box:
            self._builder.add_named_face(self._image, face.points, box=box, **face.details)


def is_face_label(label: str) -> bool:
    """Whether a rectangle or a category of this name is a face."""
    return bool(_IS_FACE.search(label))


def _has_names(points: Sequence[NamedPoint]) -> bool:
    """Whether the points are known by more than their order."""
    return any(point[0] != points[0][0] for point in points)


def _repeats(points: Sequence[NamedPoint]) -> bool:
    return len({point[0] for point in points}) < len(points)


def _places(points: Iterable[NamedPoint]) -> np.ndarray:
    return np.array([complex(x, y) for _, x, y, _ in points if math.isfinite(x + y)] or [np.nan])


def _middle(points: Iterable[NamedPoint]) -> complex:
    return complex(_places(points).mean())


def _distance(rectangle: Drawn, place: complex) -> float:
    """How far a place is from a rectangle's centre, in halves of its size."""
    box = rectangle.box
    assert box
    x, y = box.centre
    return max(abs(place.real - x) / (box.width or 1), abs(place.imag - y) / (box.height or 1)) * 2


def _holds(rectangle: Drawn, points: Sequence[NamedPoint]) -> bool:
    return _distance(rectangle, _middle(points)) <= 1 + 2 * _BOX_MARGIN


def _is_face_sized(box: Box, points: Sequence[NamedPoint]) -> bool:
    """Whether a rectangle with a label such as a person's name is round these points' face, and not its body."""
    return max(box.width, box.height) < 7 * _places(points).std()


def _are_apart(groups: Iterable[list[NamedPoint]]) -> bool:
    """Whether the groups lie as faces do, and not through one another."""
    measured = [(_middle(group), _places(group).std()) for group in groups]
    return all(
        abs(one - other) > min(size, other_size) for (one, size), (other, other_size) in combinations(measured, 2)
    )


def _by_numbered_names(points: list[NamedPoint]) -> list[list[NamedPoint]]:
    """The faces of names such as `nose_1` and `nose_2`; none if the numbers count along outlines instead."""
    groups: dict[int, list[NamedPoint]] = defaultdict(list)
    for name, x, y, occluded in points:
        match = _NUMBERED.fullmatch(name)
        if not match:
            return []
        groups[int(match[2])].append((match[1], x, y, occluded))
    if any(len(group) < 2 or _repeats(group) for group in groups.values()) or not _are_apart(groups.values()):
        return []
    return list(groups.values())


def _by_position(points: list[NamedPoint]) -> list[list[NamedPoint]]:
    """The faces in which each name occurs once and the points lie closest together."""
    if not _repeats(points) or not _has_names(points):
        return [points] if points else []
    commonest_first = Counter(point[0] for point in points).most_common()
    if commonest_first[0][1] > _MOST_FACES:
        raise ValueError(_AMBIGUOUS)
    groups: list[list[NamedPoint]] = [[] for _ in range(commonest_first[0][1])]
    for name, _ in commonest_first:
        alike = [point for point in points if point[0] == name]
        chosen = list(range(len(alike)))
        if groups[0]:
            middles = np.array(list(map(_middle, groups)))
            places = np.array([complex(x, y) for _, x, y, _ in alike])
            chosen = _assign(np.nan_to_num(np.abs(places[:, None] - middles) ** 2))
        for point, group in zip(alike, chosen, strict=False):
            groups[group].append(point)
    if not _are_apart(groups):
        raise ValueError(_AMBIGUOUS)
    order = {id(point): index for index, point in enumerate(points)}
    return [sorted(group, key=lambda point: order[id(point)]) for group in groups]


def _assign(costs: np.ndarray) -> list[int]:
    """A column for each row, such that no swap of two lowers the total cost. There are no more rows than columns."""
    size = costs.shape[1]
    square = np.zeros((size, size))
    square[: len(costs)] = costs
    columns = np.arange(size)
    while True:
        own = square[np.arange(size), columns]
        gains = own[:, None] + own - square[:, columns] - square[:, columns].T
        first, second = np.unravel_index(gains.argmax(), gains.shape)
        if gains[first, second] <= 1e-9 * (1 + own.sum()):
            return list(columns[: len(costs)])
        columns[[first, second]] = columns[[second, first]]
