"""The picked landmark, and the gestures that take time: dragging, nudging and placing a new face."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.detection.proposals import face_from_eyes
from faceloupe.core.labels import gestures
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import read_grey
from faceloupe.gui.session import Session
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.label.draft import Move, Placing

# A held arrow ends with its release. This is for a nudge from the menu, and longer than a keyboard's repeat delay.
NUDGE_MILLISECONDS = 700


class EditController(QObject):
    """The canvas, the loupes and the keys all work through this, so they always show the same thing."""

    changed = Signal()  # anything that is drawn
    steered = Signal(object)  # to this image point by keys, so it should be kept in view

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self.landmark: int | None = None
        self.whole = False  # the arrows move the whole face
        self.move: Move | None = None
        self.placing: Placing | None = None
        self.middle: Callable[[], np.ndarray] = lambda: np.zeros(2)  # of the view, where placing by keys starts
        self.proposer = Worker(self)
        self._nudging = QTimer(self, singleShot=True, interval=NUDGE_MILLISECONDS)
        self._nudging.timeout.connect(self.end_nudge)
        session.navigation.image_changed.connect(self._arrive)
        session.folder_changed.connect(self.proposer.cancel)
        session.labels.changed.connect(self._drop_outdated_move)
        session.selection.faces_changed.connect(self.changed)
        session.selection.changed.connect(self.changed)

    @property
    def faces(self) -> tuple[Face, ...]:
        """The faces as they would be if the gesture ended now."""
        return self.move.faces if self.move else self.session.selection.faces if self.session.navigation.picture else ()

    @property
    def face_index(self) -> int:
        return self.move.face if self.move else self.session.selection.face_index

    @property
    def face(self) -> Face | None:
        faces = self.faces
        return faces[self.face_index] if faces else None

    def can_edit(self) -> bool:
        """Whether the image is in sight and its labels can be changed. If they cannot, the person is told why."""
        store = self.session.store
        if store and not store.condition.editable:
            self.session.notify(store.condition.message)
            return False
        if self.session.navigation.file and self.session.navigation.pictures.outdated:
            self.session.notify("This file has just changed, so it is being read again.")
            self.session.watcher.note_rewritten([self.session.navigation.file])
            return False
        return bool(store and (self.session.navigation.picture or self.session.navigation.problem))

    def pick(self, landmark: int | None) -> None:
        """Choose the landmark that the keys work on."""
        self.end_nudge()
        self.landmark, self.whole = landmark, False
        self.changed.emit()

    def pick_all(self) -> None:
        self.pick(None)
        self.whole = True
        self.changed.emit()

    def begin_move(self, landmark: int | None, *, by_keys: bool = False) -> Move | None:
        """Take hold of a landmark of the selected face, or with None of all of them."""
        self.end_move()
        session = self.session
        if self.face and not self.placing and self.can_edit() and session.store and session.navigation.file:
            entry = session.store.entry(session.navigation.file)
            self.move = Move(
                session.navigation.file, entry, session.selection.faces, session.selection.face_index, landmark, by_keys
            )
        return self.move

    def shift_to(self, shift: np.ndarray) -> None:
        """Show the move this far from its start."""
        if self.move:
            self.move.shift = shift
            self.changed.emit()

    def end_move(self) -> None:
        """Make the move one edit."""
        move, self.move = self.move, None
        self._nudging.stop()
        if move:
            if move.shift is not None:
                self.session.labels.apply(move.edit())
            self.changed.emit()

    def end_nudge(self) -> None:
        if self.move and self.move.by_keys:
            self.end_move()

    def nudge(self, x: float, y: float) -> None:
        """Move the picked point, the whole face, or the cursor of a new face, by image pixels."""
        if self.placing:
            self.aim(self.placing.cursor + np.array([x, y]))
            self.steered.emit(self.placing.cursor)
        elif self.landmark is None and not self.whole:
            self.session.notify("Pick a point first, by its number or with a click.")
        elif (move := self.move or self.begin_move(self.landmark, by_keys=True)) and move.by_keys:
            shift = np.array([x, y]) + (0 if move.shift is None else move.shift)
            self.shift_to(shift)
            self.steered.emit(move.start + shift)
            self._nudging.start()

    def add_face(self, by_eyes: bool) -> None:
        """Start a new face: by its two eyes, leaving the rest to the model, or by every landmark in order."""
        self.end_move()
        if self.can_edit() and not self.proposer.busy:
            self.placing = Placing(list(EYES if by_eyes else range(len(FIVE_POINTS))), self.middle(), by_eyes)
            self.changed.emit()

    def aim(self, point: np.ndarray) -> None:
        """Move the cursor of the new face."""
        if self.placing:
            self.placing.cursor = point
            self.changed.emit()

    def place(self, point: np.ndarray | None) -> None:
        """Put the new face's next landmark at `point`, or with None leave it absent."""
        placing = self.placing
        if placing is None or (point is None and placing.by_eyes):
            return
        # The second half of a double click is not the next landmark.
        if point is not None and (np.linalg.norm(placing.points - point, axis=1) < 1).any():
            return
        placing.points[placing.waiting.pop(0)] = np.nan if point is None else point
        if not placing.waiting:
            self.placing = None
            if placing.by_eyes:
                self.propose(
                    "Add face",
                    None,
                    lambda grey: face_from_eyes(grey, self.session.prelabeller.model, placing.points[EYES]),
                )
            elif placing.face.moved.any() and self.session.navigation.file:
                self._put("Add face", self.session.navigation.file, None, placing.face)
        self.changed.emit()

    def propose(self, title: str, old: Face | None, make: Callable[[np.ndarray], Face]) -> None:
        """Add the face that `make` finds in the grey image, or put it in place of `old`, even after paging on."""
        folder, file, picture = self.session.folder, self.session.navigation.file, self.session.navigation.picture
        if folder and file and picture and not self.proposer.busy:
            self.proposer.request(
                lambda: make(picture.grey if picture.complete else read_grey(folder / file)),
                lambda face: self._put(title, file, old, face),
            )

    def cancel(self) -> None:
        """Abandon the gesture, or with none under way let go of the picked point."""
        if not (self.move or self.placing):
            self.pick(None)
        self.move = self.placing = None
        self.changed.emit()

    def _put(self, title: str, file: str, old: Face | None, face: Face) -> None:
        session = self.session
        assert session.store
        self.end_move()
        entry, faces = session.store.entry(file), session.selection.faces_of(file)
        index = len(faces)
        if old is None:
            entry = gestures.add_face(entry, faces, face)
        else:
            same = (index for index, now in enumerate(faces) if np.array_equal(now.points, old.points, equal_nan=True))
            if (index := next(same, -1)) < 0:  # The person has moved it meanwhile.
                return
            entry = gestures.with_face(entry, faces, index, face)
        if session.labels.apply(Edit(title, {file: entry}, index)) and file == session.navigation.file:
            session.selection.select_face(index)

    def _arrive(self) -> None:
        self.end_nudge()
        self.move, self.placing, self.whole = None, None, False
        finding = self.session.listing.findings.get(self.session.navigation.file or "")
        if finding and finding.landmark is not None:
            self.landmark = finding.landmark

    def _drop_outdated_move(self, files: list[str]) -> None:
        if self.move and self.move.file in files:
            self.move = None
            self.changed.emit()
