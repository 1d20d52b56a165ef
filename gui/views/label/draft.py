"""Gestures that are under way: what each shows meanwhile, and the one edit that it ends in."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.expected import expected_points
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.widgets.canvas.boxes import with_edges_moved

Refit = Callable[[np.ndarray], np.ndarray]  # from a face's points to the same with the untouched ones refitted


class Tool(Enum):
    """What the left button does on the image until the person puts the tool down."""

    BOX = auto()  # a drag adds a face
    REGION = auto()  # a drag adds an ignore region
    LANDMARK = auto()  # a click adds a landmark to the scheme


@dataclass(eq=False, kw_only=True)
class Move:
    """A drag, or an arrow key held down. It keeps the faces that it began on, whatever a model says meanwhile."""

    scheme: Scheme
    file: str
    entry: Entry
    faces_before: tuple[Face, ...]
    face_index: int
    by_keys: bool = False
    shift: np.ndarray | None = field(default=None, init=False)  # from the start; None until there is one
    result: Entry = field(init=False)  # if the move ended now

    def __post_init__(self) -> None:
        self.result = self.entry

    @property
    def faces(self) -> tuple[Face, ...]:
        """The image's faces as they would be if the move ended now."""
        return self.faces_before if self.shift is None else self.result.faces or ()

    @property
    def title(self) -> str:
        """The name of the undo step."""
        raise NotImplementedError

    def shift_to(self, shift: np.ndarray) -> None:
        """Go this far from the start."""
        self.shift = shift
        self.result = self._shifted(shift)

    def affects(self, landmark: int) -> bool:
        """Whether it moves this landmark."""
        return False

    def edit(self) -> Edit:
        """The whole move as one undo step."""
        return Edit(self.title, {self.file: self.result}, self.face_index)

    def _shifted(self, shift: np.ndarray) -> Entry:
        raise NotImplementedError


@dataclass(eq=False, kw_only=True)
class PointMove(Move):
    """A move of some landmarks of one face, or of the whole face."""

    rows: list[int] | None  # None for the whole face; otherwise the last is the one under the mouse
    refit: Refit | None = None  # once the model is ready to move the neighbours

    @property
    def start(self) -> np.ndarray:
        """Where the landmark under the mouse was, or would be if it were not absent."""
        face = self.faces_before[self.face_index]
        return expected_points(face, self.scheme)[self.rows[-1] if self.rows else 0]

    @property
    def title(self) -> str:
        if self.rows is None:
            return "Move face"
        if len(self.rows) > 1:
            return f"Move {counted(len(self.rows), 'point')}"
        return f"Move {self.scheme.titles[self.rows[0]].lower()}"

    def affects(self, landmark: int) -> bool:
        return self.rows is None or self.refit is not None or landmark in self.rows

    def _shifted(self, shift: np.ndarray) -> Entry:
        faces = self.faces_before
        index = self.face_index
        if self.rows is None:
            return gestures.move_face(self.entry, faces, index, shift)
        positions = expected_points(faces[index], self.scheme)[self.rows] + shift
        entry = gestures.move_point(self.entry, faces, index, self.rows, positions)
        if self.refit is None or not entry.faces:
            return entry
        face = entry.faces[index]
        refitted = self.refit(face.points)
        follows = gestures.follows_drags(face) & np.isfinite(refitted).all(axis=1)
        points = np.where(follows[:, None], refitted, face.points)
        return gestures.with_face(self.entry, faces, index, replace(face, points=points))


@dataclass(eq=False, kw_only=True)
class EdgeMove(Move):
    """A move of one or two edges of the selected face's box, or of an ignore region."""

    edges: tuple[int, ...]
    region: int | None

    @property
    def title(self) -> str:
        return "Resize box" if self.region is None else "Resize ignore region"

    def _shifted(self, shift: np.ndarray) -> Entry:
        faces = self.faces_before
        if self.region is not None:
            region = with_edges_moved(self.entry.ignored[self.region], self.edges, shift)
            return gestures.set_region(self.entry, faces, self.region, region)
        box = faces[self.face_index].box
        assert isinstance(box, Box)
        return gestures.set_box(self.entry, faces, self.face_index, with_edges_moved(box, self.edges, shift))


@dataclass(eq=False, kw_only=True)
class NewFace:
    """A face that is being placed point by point, with clicks or with the arrows and Enter."""

    scheme: Scheme  # the five points if it is placed by its eyes
    points: np.ndarray  # NaN until placed
    remaining: list[int]  # the landmarks still to place
    cursor: np.ndarray  # where Enter would put the next
    by_eyes: bool

    @property
    def face(self) -> Face:
        """The face as far as it has been placed."""
        return Face(self.points, moved=np.isfinite(self.points[:, 0]), confirmed=False)
