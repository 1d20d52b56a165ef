"""Gestures that are under way: what each shows meanwhile, and the one edit that it ends in."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.shapes import fill_missing_points
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.undo import Edit


@dataclass(eq=False, kw_only=True)
class Move:
    """A drag, or an arrow key held down. It keeps the faces that it began on, whatever a model says meanwhile."""

    scheme: Scheme
    file: str
    entry: Entry
    faces_before: tuple[Face, ...]
    face_index: int
    landmark: int | None  # None for the whole face
    by_keys: bool = False
    shift: np.ndarray | None = None  # from the start; None until there is one

    @property
    def start(self) -> np.ndarray:
        """Where the landmark was, or would be if it were not absent."""
        face = self.faces_before[self.face_index]
        return filled_points(face, self.scheme)[self.landmark or 0]

    @property
    def faces(self) -> tuple[Face, ...]:
        """The image's faces as they would be if the move ended now."""
        return self._result().faces or self.faces_before

    def affects(self, landmark: int) -> bool:
        """Whether it moves this landmark."""
        return self.landmark is None or self.landmark == landmark

    def edit(self) -> Edit:
        """The whole move as one undo step."""
        moved = "face" if self.landmark is None else self.scheme.titles[self.landmark].lower()
        return Edit(f"Move {moved}", {self.file: self._result()}, self.face_index)

    def _result(self) -> Entry:
        if self.shift is None:
            return self.entry
        if self.landmark is None:
            return gestures.move_face(self.entry, self.faces_before, self.face_index, self.shift)
        position = self.start + self.shift
        return gestures.move_point(self.entry, self.faces_before, self.face_index, self.landmark, position)


@dataclass(eq=False, kw_only=True)
class NewFace:
    """A face that is being placed point by point, with clicks or with the arrows and Enter."""

    points: np.ndarray  # NaN until placed
    remaining: list[int]  # the landmarks still to place
    cursor: np.ndarray  # where Enter would put the next
    by_eyes: bool

    @property
    def face(self) -> Face:
        """The face as far as it has been placed."""
        return Face(self.points, moved=np.isfinite(self.points[:, 0]), confirmed=False)


def filled_points(face: Face, scheme: Scheme) -> np.ndarray:
    """The face's points, with each absent one where the others suggest."""
    absent = np.isnan(face.points)
    if absent.all() or not absent.any():
        return face.points
    return fill_missing_points(face.points, scheme)
