"""What the tiles show, and so which part of the image each is cut from."""

import cmath
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.expected import pose_of
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.shapes import to_complex

FACE_SPAN = 2.1  # what a tile of a whole face spans, in units of its pose

_LANDMARK_SPAN = 0.8  # face sizes
_MARGIN = 1.2  # of what a tile spans, to the extent of its landmarks
_BOX_MARGIN = 1.5  # the same, to the longer side of a box
_BOX_CONTEXT = 12.0  # pixels more, since a tiny face is known by its hair and shoulders
_EDGE_ROOM = 1.08
_MOST_WIDENING = 1.6
_NEAR_MIDDLE = 0.6  # face sizes; landmarks within this share the cutout of the face's middle
_MOST_SINGLE_STEPS = 20  # With more landmarks, stepping goes group by group.


class Subject(Enum):
    """The kinds of page."""

    FACES = auto()
    POINTS = auto()
    BOXES = auto()
    SUGGESTIONS = auto()


@dataclass(frozen=True)
class Focus:
    """What every tile of the sheet shows."""

    subject: Subject
    title: str
    rows: tuple[int, ...] = ()  # the landmarks on show, for POINTS
    to_do: bool = False  # only the confirmed faces on which one of them is to do

    @property
    def landmark(self) -> int | None:
        """The landmark on show, if there is just one."""
        return self.rows[0] if len(self.rows) == 1 else None

    def is_to_do_on(self, face: Face) -> bool:
        """Whether a confirmed face has points to do among those on show."""
        if self.subject is Subject.FACES:
            return face.confirmed and bool(face.todo.any())
        return face.confirmed and bool(face.todo[list(self.rows)].any())


WHOLE_FACES = Focus(Subject.FACES, "Whole faces")
BOXES = Focus(Subject.BOXES, "Boxes")
SUGGESTIONS = Focus(Subject.SUGGESTIONS, "Suggestions")


class TilePose(NamedTuple):
    """The middle of a tile in its image, the unit of its span in pixels, and how it is turned."""

    x: float
    y: float
    size: float
    angle: float

    def distance(self, other: "TilePose") -> float:
        """How far another pose is from this one, in units, counting a change of size too."""
        return (abs(complex(self.x - other.x, self.y - other.y)) + abs(self.size - other.size)) / self.size


class Framing(NamedTuple):
    """How some landmarks are framed on the mean face."""

    centre: complex  # of the cutout
    unit: float  # in face sizes
    span: float  # of the tile, in units
    offset: complex = 0j  # of the tile's middle from the cutout's, in units


def landmark_focus(scheme: Scheme, row: int) -> Focus:
    """The focus on one landmark."""
    return Focus(Subject.POINTS, scheme.titles[row], (row,))


def group_focuses(scheme: Scheme) -> list[Focus]:
    """A focus on each group that has several landmarks."""
    return [Focus(Subject.POINTS, name, tuple(rows)) for name, rows in scheme.groups.items() if len(rows) > 1]


def next_focus(scheme: Scheme, focus: Focus) -> Focus:
    """The next landmark or, in a large scheme, the next group. After the last come whole faces again."""
    steps = [landmark_focus(scheme, row) for row in range(len(scheme))]
    if focus.landmark is None and (focus.rows or len(scheme) > _MOST_SINGLE_STEPS):
        steps = group_focuses(scheme) or steps
    following = next((index + 1 for index, step in enumerate(steps) if step.rows == focus.rows), 0)
    return steps[following] if following < len(steps) else WHOLE_FACES


@lru_cache(maxsize=8)
def framing(scheme: Scheme, rows: tuple[int, ...]) -> Framing:
    """The framing of some landmarks, or with none of the whole face."""
    means = scheme.mean_shape[list(rows)] if rows else np.concatenate([scheme.mean_shape, np.zeros((1, 2))])
    low, high = means.min(axis=0), means.max(axis=0)
    span = max(_MARGIN * float((high - low).max()), _LANDMARK_SPAN if rows else FACE_SPAN)
    middle = complex(*(low + high) / 2)
    if np.abs(means).max() <= _NEAR_MIDDLE:
        return Framing(0j, 1.0, span, middle)
    unit = max(span / FACE_SPAN, 1.0)
    return Framing(middle, unit, span / unit)


def is_framed_by_box(face: Face, focus: Focus) -> bool:
    """Whether a face's tile shows its whole box, upright as the image is."""
    return face.box is not None and (
        focus.subject in (Subject.BOXES, Subject.SUGGESTIONS) or np.isnan(face.points).all()
    )


def tile_pose(face: Face, scheme: Scheme, focus: Focus) -> TilePose:
    """The pose of a face's tile."""
    if face.box and is_framed_by_box(face, focus):
        x, y = face.box.centre
        span = _BOX_MARGIN * max(face.box.width, face.box.height) + _BOX_CONTEXT
        return TilePose(x, y, span / FACE_SPAN, 0.0)
    centre, axis = pose_of(face, scheme)
    frame = framing(scheme, focus.rows)
    middle = centre + axis * frame.centre
    unit = frame.unit * _widening(face, focus, frame, (middle, axis))
    return TilePose(middle.real, middle.imag, max(abs(axis) * unit, 4.0), cmath.phase(axis))


def _widening(face: Face, focus: Focus, frame: Framing, pose: tuple[complex, complex]) -> float:
    """How much more than usual a tile must span: to hold all of a turned face's points, or a guess that is far out."""
    if focus.landmark is not None:
        return _MOST_WIDENING if focus.to_do else 1.0
    middle, axis = pose
    shape = to_complex(face.points[list(focus.rows)] if focus.rows else face.points)
    places = (shape[np.isfinite(shape)] - middle) / (axis * frame.unit) - frame.offset
    reach = np.abs(places.view(float)).max(initial=0)
    return min(max(_EDGE_ROOM * reach / (frame.span / 2), 1.0), _MOST_WIDENING)
