"""The picked landmark, and the gestures that take time: dragging, nudging and placing a new face."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import EYES
from faceloupe.core.detection.proposals import face_from_eyes
from faceloupe.core.labels import gestures
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import read_grey
from faceloupe.gui.session import Session
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.label.draft import Move, NewFace

# A held arrow ends with its release. This is for a nudge from the menu, and longer than a keyboard's repeat delay.
NUDGE_MILLISECONDS = 700


class EditController(QObject):
    """The state of editing, which the canvas, the loupes and the keys share so that they show the same thing."""

    changed = Signal()  # anything that is drawn
    steered = Signal(object)  # to this image point by keys, so it should be kept in view

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self.landmark: int | None = None  # the picked one
        self.whole_face = False  # the arrows move every point
        self.move: Move | None = None
        self.new_face: NewFace | None = None
        self.view_centre: Callable[[], np.ndarray] = lambda: np.zeros(2)  # where placing by keys starts
        self.proposer = Worker(self)
        self._navigation = session.navigation
        self._selection = session.selection
        self._nudge_timer = QTimer(self, singleShot=True, interval=NUDGE_MILLISECONDS)
        self._nudge_timer.timeout.connect(self.end_nudge)
        session.navigation.image_changed.connect(self._follow_image)
        session.folder_changed.connect(self.proposer.cancel)
        session.labels.changed.connect(self._drop_outdated_move)
        session.selection.faces_changed.connect(self.changed)
        session.selection.changed.connect(self.changed)

    @property
    def faces(self) -> tuple[Face, ...]:
        """The faces as they would be if the gesture ended now."""
        if self.move:
            return self.move.faces
        return self._selection.faces if self._navigation.picture else ()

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
        if not store.condition.editable:
            self.session.notify(store.condition.message)
            return False
        if navigation.file and navigation.pictures.outdated:
            self.session.notify("This file has just changed, so it is being read again.")
            self.session.watcher.note_rewritten([navigation.file])
            return False
        return bool(navigation.picture or navigation.problem)

    def pick(self, landmark: int | None) -> None:
        """Choose the landmark that the keys work on."""
        self.end_nudge()
        self.landmark = landmark
        self.whole_face = False
        self.changed.emit()

    def pick_all(self) -> None:
        """Make the arrows move the whole face."""
        self.pick(None)
        self.whole_face = True
        self.changed.emit()

    def begin_move(self, landmark: int | None, *, by_keys: bool = False) -> Move | None:
        """Start moving a landmark of the selected face, or with None all of them."""
        self.end_move()
        store = self.session.store
        file = self._navigation.file
        if store and file and self.face and not self.new_face and self.can_edit():
            self.move = Move(
                scheme=store.scheme,
                file=file,
                entry=store.entry(file),
                faces_before=self._selection.faces,
                face_index=self._selection.face_index,
                landmark=landmark,
                by_keys=by_keys,
            )
        return self.move

    def shift_to(self, shift: np.ndarray) -> None:
        """Show the move this far from its start."""
        if self.move:
            self.move.shift = shift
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
        """Move the picked point, the whole face, or the cursor of a new face, by image pixels."""
        shift = np.array([x, y])
        if self.new_face:
            self.aim(self.new_face.cursor + shift)
            self.steered.emit(self.new_face.cursor)
            return
        if self.landmark is None and not self.whole_face:
            self.session.notify("Pick a point first, by its number or with a click.")
            return
        move = self.move or self.begin_move(self.landmark, by_keys=True)
        if move is None or not move.by_keys:
            return
        if move.shift is not None:
            shift = shift + move.shift
        self.shift_to(shift)
        self.steered.emit(move.start + shift)
        self._nudge_timer.start()

    def add_face(self, *, by_eyes: bool) -> None:
        """Start a new face: by its two eyes, leaving the rest to the model, or by every landmark in order."""
        self.end_move()
        if not self.can_edit() or self.proposer.busy:
            return
        landmarks = len(self.session.scheme)
        self.new_face = NewFace(
            points=np.full((landmarks, 2), np.nan),
            remaining=list(EYES if by_eyes else range(landmarks)),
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

    def propose(self, title: str, old: Face | None, make: Callable[[np.ndarray], Face]) -> None:
        """Add the face that `make` finds in the grey image, or put it in place of `old`, even after paging on."""
        folder = self.session.folder
        file = self._navigation.file
        picture = self._navigation.picture
        if not (folder and file and picture) or self.proposer.busy:
            return

        def work() -> Face:
            return make(picture.grey if picture.complete else read_grey(folder / file))

        self.proposer.request(work, lambda face: self._store_face(title, file, face, replacing=old))

    def cancel(self) -> None:
        """Abandon the gesture, or with none under way let go of the picked point."""
        if not (self.move or self.new_face):
            self.pick(None)
        self.move = None
        self.new_face = None
        self.changed.emit()

    def _finish_face(self, new_face: NewFace) -> None:
        file = self._navigation.file
        if new_face.by_eyes:
            model = self.session.prelabeller.model
            self.propose("Add face", None, lambda grey: face_from_eyes(grey, model, new_face.points[EYES]))
        elif file and new_face.face.moved.any():
            self._store_face("Add face", file, new_face.face, replacing=None)

    def _store_face(self, title: str, file: str, face: Face, *, replacing: Face | None) -> None:
        assert self.session.store
        self.end_move()
        entry = self.session.store.entry(file)
        faces = self._selection.faces_of(file)
        index = len(faces) if replacing is None else _index_of(replacing, faces)
        if index is None:  # The person has moved it meanwhile.
            return
        if replacing is None:
            entry = gestures.add_face(entry, faces, face)
        else:
            entry = gestures.with_face(entry, faces, index, face)
        applied = self.session.labels.apply(Edit(title, {file: entry}, index))
        if applied and file == self._navigation.file:
            self._selection.select_face(index)

    def _follow_image(self) -> None:
        self.end_nudge()
        self.move = None
        self.new_face = None
        self.whole_face = False
        finding = self.session.listing.findings.get(self._navigation.file or "")
        if finding and finding.landmark is not None:
            self.landmark = finding.landmark

    def _drop_outdated_move(self, files: list[str]) -> None:
        if self.move and self.move.file in files:
            self.move = None
            self.changed.emit()


def _index_of(wanted: Face, faces: Sequence[Face]) -> int | None:
    """The index of the face that still has exactly these points."""
    for index, face in enumerate(faces):
        if np.array_equal(face.points, wanted.points, equal_nan=True):
            return index
    return None
