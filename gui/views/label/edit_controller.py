"""What is picked, and the gestures that take time: dragging, nudging and placing a new face."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.detection.proposals import face_from_eyes
from faceloupe.core.media.images import to_grey
from faceloupe.gui.session import Session
from faceloupe.gui.views.label.draft import EdgeMove, Move, NewFace, PointMove, Tool
from faceloupe.gui.views.label.neighbours import Neighbours
from faceloupe.gui.views.label.proposer import Proposer

AnyMove = TypeVar("AnyMove", bound=Move)

# A held arrow ends with its release. This is for a nudge from the menu, and longer than a keyboard's repeat delay.
NUDGE_MILLISECONDS = 700


class EditController(QObject):
    """The state of editing, which the canvas, the loupes and the keys share so that they show the same thing."""

    changed = Signal()  # anything that is drawn
    steered = Signal(object)  # to this image point by keys, so it should be kept in view

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self.picked: list[int] = []  # landmarks, in the order of picking
        self.whole_face = False  # the arrows move every point
        self.region: int | None = None  # the selected ignore region
        self.tool: Tool | None = None
        self.move: Move | None = None
        self.new_face: NewFace | None = None
        self.view_centre: Callable[[], np.ndarray] = lambda: np.zeros(2)  # where placing by keys starts
        self.proposer = Proposer(self, session)
        self.neighbours = Neighbours(self, session)
        self._scheme = session.scheme  # that `picked` refers to
        self._region_count = 0
        self._navigation = session.navigation
        self._selection = session.selection
        self._nudge_timer = QTimer(self, singleShot=True, interval=NUDGE_MILLISECONDS)
        self._nudge_timer.timeout.connect(self.end_nudge)
        self.proposer.storing.connect(self.end_move)
        session.navigation.image_changed.connect(self._follow_image)
        session.folder_changed.connect(self._follow_folder)
        session.labels.scheme_changed.connect(self._follow_scheme)
        session.labels.changed.connect(self._follow_labels)
        self._selection.faces_changed.connect(self._check_region)
        for signal in (self._selection.faces_changed, self._selection.changed, self.proposer.changed):
            signal.connect(self.changed)
        self.neighbours.refitted.connect(self.changed)

    @property
    def landmark(self) -> int | None:
        """The landmark that was picked last."""
        return self.picked[-1] if self.picked else None

    @property
    def faces(self) -> tuple[Face, ...]:
        """The faces as they would be if the gesture ended now."""
        if self.move:
            return self.move.faces
        return self._selection.faces if self._navigation.picture else ()

    @property
    def regions(self) -> tuple[Box, ...]:
        """The ignore regions as they would be if the gesture ended now."""
        return self.move.result.ignored if self.move else self._selection.ignored

    @property
    def face_index(self) -> int:
        """The index of the selected face in `faces`."""
        return self.move.face_index if self.move else self._selection.face_index

    @property
    def face(self) -> Face | None:
        """The selected face, as it would be if the gesture ended now."""
        faces = self.faces
        return faces[self.face_index] if faces else None

    def can_edit(self) -> bool:
        """Whether the image is in sight and its labels can be changed. If they cannot, the person is told why."""
        store = self.session.store
        navigation = self._navigation
        if store is None:
            return False
        if not store.save_status.editable:
            self.session.notify(store.save_status.message)
            return False
        if navigation.file and navigation.pictures.outdated:
            self.session.notify("This file has just changed, so it is being read again.")
            self.session.watcher.note_rewritten([navigation.file])
            return False
        return bool(navigation.picture or navigation.problem)

    def pick(self, landmark: int | None) -> None:
        """Choose the one landmark that the keys work on."""
        self.pick_several([] if landmark is None else [landmark])

    def pick_several(self, landmarks: Sequence[int], *, whole_face: bool = False, region: int | None = None) -> None:
        """Choose what the keys and a drag work on: some landmarks, the whole face, or an ignore region."""
        self.end_nudge()
        self.picked = list(dict.fromkeys(landmarks))
        self.whole_face = whole_face
        self.region = region
        self.changed.emit()

    def take_tool(self, tool: Tool | None) -> None:
        """Take up a tool, or put it down if it is in hand."""
        self.end_move()
        self.new_face = None
        self.tool = None if tool is self.tool or not self.can_edit() else tool
        self.changed.emit()

    def begin_move(self, rows: list[int] | None, *, by_keys: bool = False) -> PointMove | None:
        """Start moving some landmarks of the selected face, or with None the whole face."""
        self.end_move()
        move = self._begin(PointMove, rows=rows, by_keys=by_keys) if self.face else None
        if move and not by_keys:
            self.neighbours.follow(move)
        return move

    def begin_resize(self, edges: tuple[int, ...]) -> EdgeMove | None:
        """Start moving edges of the selected ignore region, or else of the selected face's box."""
        self.end_move()
        return self._begin(EdgeMove, edges=edges, region=self.region)

    def shift_to(self, shift: np.ndarray) -> None:
        """Show the move this far from its start."""
        if self.move:
            self.move.shift_to(shift)
            self.changed.emit()

    def end_move(self) -> None:
        """Apply the move as one edit."""
        move = self.move
        self.move = None
        self._nudge_timer.stop()
        if move is None:
            return
        if move.shift is not None:
            self.session.labels.apply(move.edit())
        self.changed.emit()

    def end_nudge(self) -> None:
        """Apply the move if it was made with keys."""
        if self.move and self.move.by_keys:
            self.end_move()

    def nudge(self, x: float, y: float) -> None:
        """Move the picked points, the whole face, or the cursor of a new face, by image pixels."""
        shift = np.array([x, y])
        if self.new_face:
            self.aim(self.new_face.cursor + shift)
            self.steered.emit(self.new_face.cursor)
            return
        if not self.picked and not self.whole_face:
            self.session.notify("Pick a point first, by its number or with a click.")
            return
        move = self.move or self.begin_move(self.picked or None, by_keys=True)
        if not isinstance(move, PointMove) or not move.by_keys:
            return
        if move.shift is not None:
            shift = shift + move.shift
        self.shift_to(shift)
        self.steered.emit(move.start + shift)
        self._nudge_timer.start()

    def add_face(self, *, by_eyes: bool) -> None:
        """Start a new face: by its two eyes, leaving the rest to the model, or by every landmark in order."""
        self.end_move()
        if not self.can_edit():
            return
        scheme = FIVE_POINTS if by_eyes else self.session.scheme
        self.tool = None
        self.new_face = NewFace(
            scheme=scheme,
            points=np.full((len(scheme), 2), np.nan),
            remaining=list(EYES if by_eyes else range(len(scheme))),
            cursor=self.view_centre(),
            by_eyes=by_eyes,
        )
        self.changed.emit()

    def aim(self, point: np.ndarray) -> None:
        """Move the cursor of the new face."""
        if self.new_face:
            self.new_face.cursor = point
            self.changed.emit()

    def place(self, point: np.ndarray | None) -> None:
        """Put the new face's next landmark at `point`, or with None leave it absent."""
        new_face = self.new_face
        if new_face is None or (point is None and new_face.by_eyes):
            return
        # The second half of a double click is not the next landmark.
        if point is not None and (np.linalg.norm(new_face.points - point, axis=1) < 1).any():
            return
        landmark = new_face.remaining.pop(0)
        if point is not None:
            new_face.points[landmark] = point
        if not new_face.remaining:
            self.new_face = None
            self._finish_face(new_face)
        self.changed.emit()

    def cancel(self) -> None:
        """Abandon the gesture or put down the tool; with neither, let go of what is picked."""
        if not (self.move or self.new_face or self.tool):
            self.pick(None)
        if not self.move:
            self.tool = None
        self.move = None
        self.new_face = None
        self.changed.emit()

    def _begin(self, kind: type[AnyMove], **fields: Any) -> AnyMove | None:
        store = self.session.store
        file = self._navigation.file
        if not (store and file and not self.new_face and self.can_edit()):
            return None
        self.move = move = kind(
            scheme=store.scheme,
            file=file,
            entry=store.entry(file),
            faces_before=self._selection.faces,
            face_index=self._selection.face_index,
            **fields,
        )
        return move

    def _finish_face(self, new_face: NewFace) -> None:
        file = self._navigation.file
        if new_face.by_eyes:
            find = partial(face_from_eyes, model=self.session.prelabeller.model, scheme=self.session.scheme)
            self.proposer.propose("Add face", lambda pixels: find(to_grey(pixels), eyes=new_face.points[EYES]))
        elif file and new_face.face.moved.any():
            self.proposer.store("Add face", file, new_face.face)

    def _follow_image(self) -> None:
        self.end_nudge()
        self.move = None
        self.new_face = None
        self.region = None
        self.whole_face = False
        self._follow_scheme()
        self.picked = self.picked[-1:]  # Unseen, several would make the next drag move them all.
        finding = self.session.listing.findings.get(self._navigation.file or "")
        if finding and finding.landmark is not None:
            self.picked = [finding.landmark]

    def _follow_folder(self) -> None:
        self.tool = None
        self._follow_scheme()

    def _follow_scheme(self) -> None:
        scheme = self.session.scheme
        if scheme is self._scheme:
            return
        picked_ids = [self._scheme.ids[row] for row in self.picked]
        self.picked = scheme.rows_of(filter(scheme.index_of.__contains__, picked_ids))
        self._scheme = scheme
        self.move = None
        self.new_face = None

    def _follow_labels(self, files: list[str]) -> None:
        if self.move and self.move.file in files:
            self.move = None
            self.changed.emit()

    def _check_region(self) -> None:
        """Let go of the selected ignore region once regions have come or gone, since its index may mean another."""
        count = len(self._selection.ignored)
        if count != self._region_count:
            self._region_count = count
            self.region = None
