"""A gesture under way: what it shows meanwhile, and the one edit that it ends in."""

from dataclasses import dataclass, field

import numpy as np

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fill_missing_points
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.undo import Edit


@dataclass(eq=False)
class Move:
    """A drag, or an arrow key held down. It keeps the faces that it began on, whatever a model says meanwhile."""

    file: str
    entry: Entry
    before: tuple[Face, ...]
    face: int
    landmark: int | None  # None for the whole face
    by_keys: bool = False
    shift: np.ndarray | None = None  # from the start; None until there is one

    @property
    def start(self) -> np.ndarray:
        """Where the landmark was, or would be if it were not absent."""
        return places(self.before[self.face])[self.landmark or 0]

    @property
    def faces(self) -> tuple[Face, ...]:
        return self._result().faces or self.before

    def edit(self) -> Edit:
        title = "Move face" if self.landmark is None else f"Move {FIVE_POINTS.titles[self.landmark].lower()}"
        return Edit(title, {self.file: self._result()}, self.face)

    def _result(self) -> Entry:
        if self.shift is None:
            return self.entry
        if self.landmark is None:
            return gestures.move_face(self.entry, self.before, self.face, self.shift)
        return gestures.move_point(self.entry, self.before, self.face, self.landmark, self.start + self.shift)


@dataclass(eq=False)
class Placing:
    """A new face, placed point by point with clicks, or with the arrows and Enter."""

    waiting: list[int]  # the landmarks still to place
    cursor: np.ndarray  # where Enter would put the next
    by_eyes: bool
    points: np.ndarray = field(default_factory=lambda: np.full((len(FIVE_POINTS), 2), np.nan))

    @property
    def face(self) -> Face:
        return Face(self.points, moved=np.isfinite(self.points[:, 0]), confirmed=False)


def places(face: Face) -> np.ndarray:
    """The face's points, with each absent one where the others suggest."""
    absent = np.isnan(face.points)
    return (
        np.where(absent, fill_missing_points(face.points, FIVE_POINTS), face.points)
        if absent.any() and not absent.all()
        else face.points
    )
