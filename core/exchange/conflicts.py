"""Two people's differing labels for one face: how far apart they are, and the ways to settle them."""

import math
import re
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.data.matching import face_size
from faceloupe.core.data.scheme import Scheme

ROUNDING = 0.05  # pixels; points this close differ only by how a format wrote them
_BOX_LEEWAY = 3.0  # People place a box's edge about this much less exactly than a landmark.


class Side(StrEnum):
    """Whose label to keep."""

    OURS = "ours"
    THEIRS = "theirs"
    AVERAGE = "average"


class Choice(NamedTuple):
    """How to settle a conflict: by one side, but for some landmarks that have a side of their own."""

    side: Side = Side.OURS
    points: tuple[tuple[int, Side], ...] = ()

    def side_of(self, landmark: int) -> Side:
        """The side that a landmark takes."""
        return dict(self.points).get(landmark, self.side)

    def with_point(self, landmark: int, side: Side) -> "Choice":
        """This choice, with another side for one landmark."""
        points = dict(self.points) | {landmark: side}
        return Choice(self.side, tuple(item for item in sorted(points.items()) if item[1] is not self.side))


class Tolerance(NamedTuple):
    """How far apart two labels of a point may be and still count as the same."""

    amount: float = 5.0
    in_pixels: bool = False  # otherwise in per cent of the face's eye distance, as seen from the front

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read "5%" or "2px". A bare number is in pixels."""
        match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(%|px)?\s*", text)
        if not match:
            raise FaceloupeError(f"“{text}” is no tolerance; give pixels as 2px, or a share of the eye distance as 5%")
        return cls(float(match[1]), in_pixels=match[2] != "%")

    def __str__(self) -> str:
        return f"{self.amount:g} px" if self.in_pixels else f"{self.amount:g}% of the eye distance"


@dataclass(frozen=True, eq=False)
class Conflict:
    """A disagreement about a face, or about whether there is any. The side that says there is none is empty."""

    file: str
    ours: tuple[Face, ...]
    theirs: tuple[Face, ...]
    scheme: Scheme
    whole_image: bool = False  # the empty side says that the image holds no face at all

    @property
    def has_both_sides(self) -> bool:
        """Whether both label the face, so that they can be averaged or chosen point by point."""
        return bool(self.ours and self.theirs)

    @cached_property
    def gaps(self) -> np.ndarray:
        """The pixels between the two labels of each landmark; NaN where either is absent."""
        return np.hypot(*(self.ours[0].points - self.theirs[0].points).T)

    @cached_property
    def severity(self) -> float:
        """The largest gap in eye distances. It is infinite if one side has no face."""
        if not self.has_both_sides:
            return math.inf
        size = face_size(self.ours[0], self.scheme)
        return self._largest_gap / (size if size > 1 else 1.0)

    def is_within(self, tolerance: Tolerance) -> bool:
        """Whether the two sides differ only in position, and by no more than the tolerance."""
        if not self.has_both_sides or self._other_difference:
            return False
        gap = self._largest_gap if tolerance.in_pixels else 100 * self.severity
        return gap <= tolerance.amount

    @property
    def cause(self) -> str:
        """The disagreement, in a few words."""
        if not self.theirs:
            return "the file says that there is no face" if self.whole_image else "they deleted or left out this face"
        if not self.ours:
            what = "a face where you said there is none" if self.whole_image else "a face that you deleted"
            return f"the file has {what}"
        causes = [self._other_difference] if self._other_difference else []
        gaps = np.nan_to_num(self.gaps)
        if self._box_gap > max(ROUNDING, _BOX_LEEWAY * gaps.max()):
            causes.insert(0, f"an edge of the box is {self._box_gap:,.1f} px apart")
        elif gaps.max() > ROUNDING:
            causes.insert(0, f"{self._title(gaps)} is {gaps.max():,.1f} px apart")
        return "; ".join(causes)

    def settled(self, choice: Choice) -> tuple[Face, ...]:
        """The faces that a choice leaves. An average with no face is no answer, and keeps ours."""
        if not self.has_both_sides:
            return self.theirs if choice.side is Side.THEIRS else self.ours
        if choice == Choice():
            return self.ours
        ours = self.ours[0]
        theirs = self.theirs[0]
        sides = np.array([choice.side_of(landmark) for landmark in range(len(self.scheme))])
        from_theirs = sides == Side.THEIRS
        averaged = (sides == Side.AVERAGE) & np.isfinite(self.gaps)
        points = np.where(from_theirs[:, None], theirs.points, ours.points)
        points[averaged] = (ours.points[averaged] + theirs.points[averaged]) / 2
        box = theirs.box if choice.side is Side.THEIRS else ours.box
        if choice.side is Side.AVERAGE and ours.box and theirs.box:
            box = Box(*np.mean([ours.box, theirs.box], axis=0).tolist())
        if box is None and np.isnan(points).all():
            return self.ours
        takes_all = choice == Choice(Side.THEIRS)
        face = replace(
            ours,
            points=points,
            occluded=np.where(from_theirs, theirs.occluded, ours.occluded),
            moved=np.where(from_theirs, theirs.moved, ours.moved | (averaged & theirs.moved)),
            confirmed=theirs.confirmed if takes_all else ours.confirmed or theirs.confirmed,
            box=box,
            attributes=theirs.attributes if choice.side is Side.THEIRS else ours.attributes,
            author=theirs.author if takes_all else ours.author,
        )
        return (face,)

    @cached_property
    def _box_gap(self) -> float:
        ours = self.ours[0].box
        theirs = self.theirs[0].box
        return max(abs(one - other) for one, other in zip(ours, theirs, strict=True)) if ours and theirs else 0.0

    @cached_property
    def _largest_gap(self) -> float:
        return float(np.fmax.reduce(self.gaps, initial=self._box_gap / _BOX_LEEWAY))

    @cached_property
    def _other_difference(self) -> str:
        """A disagreement that no tolerance covers, if there is one."""
        ours = self.ours[0]
        theirs = self.theirs[0]
        absent_on_one_side = np.isnan(ours.points[:, 0]) != np.isnan(theirs.points[:, 0])
        if absent_on_one_side.any():
            return f"{self._title(absent_on_one_side)} is absent on one side only"
        if (ours.occluded != theirs.occluded).any():
            return f"{self._title(ours.occluded != theirs.occluded)} is occluded on one side only"
        for name, value in ours.attributes.items():
            if theirs.attributes[name] != value:
                return f"{name} is “{value}” in yours and “{theirs.attributes[name]}” in the file's"
        if theirs.confirmed and not ours.confirmed:
            return "theirs is confirmed and yours is not"
        return ""

    def _title(self, differences: np.ndarray) -> str:
        """The title of the landmark that differs most."""
        return self.scheme.titles[differences.argmax()].lower()


def completed(face: Face, other: Face) -> Face:
    """`face` with what only `other` says: points that it has yet to get, a box, attributes and a comment.

    It is the same object if there is nothing to add.
    """
    changes: dict = {}
    if face.box and np.isnan(face.points).all() and not np.isnan(other.points).all():
        changes = {"points": other.points, "occluded": other.occluded, "moved": other.moved, "todo": other.todo}
    elif True in face.todo.tolist() and (filled := face.todo & ~other.todo & np.isfinite(other.points[:, 0])).any():
        changes = {
            "points": np.where(filled[:, None], other.points, face.points),
            "occluded": np.where(filled, other.occluded, face.occluded),
            "todo": face.todo & ~filled,
        }
    if other.box and not face.box:
        changes["box"] = other.box
    if other.attributes.keys() - face.attributes.keys():
        changes["attributes"] = {**other.attributes, **face.attributes}
    if other.comment not in face.comment:
        both = other.comment if face.comment in other.comment else f"{face.comment} / {other.comment}"
        changes["comment"] = both
    return replace(face, **changes) if changes else face


def same_positions(first: Face, second: Face) -> bool:
    """Whether two labels have the same points, occlusion and, if both have one, box, but for a format's rounding."""
    # Plain floats: NumPy's overhead on ten numbers would be most of a large import's time.
    ours = first.points.ravel().tolist()
    theirs = second.points.ravel().tolist()
    if first.box and second.box:
        ours += first.box
        theirs += second.box
    elif all(value != value for value in ours):
        return False
    for one, other in zip(ours, theirs, strict=True):
        if abs(one - other) > ROUNDING or (one != one) != (other != other):
            return False
    return first.occluded.tolist() == second.occluded.tolist()
