"""The faces that the current image shows, and which of them is selected."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import QObject, Signal

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.labels.entry import any_set
from faceloupe.core.labels.gestures import is_done
from faceloupe.core.labels.offers import Guesses, suggestions
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit, Step
from faceloupe.core.project.project import Project
from faceloupe.gui.session.footage import Footage
from faceloupe.gui.session.labels import Labels
from faceloupe.gui.session.listing import Listing
from faceloupe.gui.session.navigation import Navigation
from faceloupe.gui.session.prelabeller import Prelabeller


class Selection(QObject):
    """The current image's faces and the selected one. It reads labels and predictions, and changes neither."""

    faces_changed = Signal()  # of the current image, for any reason
    changed = Signal()  # another face of the same image is selected

    def __init__(
        self,
        parent: QObject,
        *,
        navigation: Navigation,
        labels: Labels,
        prelabeller: Prelabeller,
        listing: Listing,
        footage: Footage,
    ) -> None:
        super().__init__(parent)
        self.faces: tuple[Face, ...] = ()  # as shown: the person's, else the predictions
        self.predictions: list[Prediction] | None = None  # None until the model has seen the current image
        self.candidates: list[Prediction] | None = None  # those, and the ones under its threshold
        self.suggestions: tuple[Prediction, ...] = ()  # the candidates that are not among the faces
        self.ignored: tuple[Box, ...] = ()
        self.face_index = 0
        self._predicted: tuple[Face | None, Prediction | None] = (None, None)
        self._guesses = Guesses()
        self._ids: tuple[str, ...] = ()  # of the landmarks that the predictions have
        self._unannounced = False  # the faces change with the next edit, even if the store names no file for it
        self._navigation = navigation
        self._prelabeller = prelabeller
        self._listing = listing
        self._footage = footage
        self._store: Store | None = None
        self._index_on_arrival: int | None = None
        navigation.move_started.connect(self._follow_move)
        navigation.move_finished.connect(self.faces_changed)
        labels.changed.connect(self._follow_labels)
        labels.scheme_changed.connect(self._follow_scheme)
        labels.applying.connect(self._remember_guesses)
        labels.replayed.connect(self._show_edit)
        prelabeller.predictions_changed.connect(self._follow_predictions)
        prelabeller.failed.connect(self.faces_changed)
        prelabeller.compiling_started.connect(self.faces_changed)

    @property
    def face(self) -> Face | None:
        """The selected face."""
        return self.faces[self.face_index] if self.faces else None

    @property
    def prediction(self) -> Prediction | None:
        """The model's own record of the selected face, while any of its points or its box is as the model put it."""
        face = self.face
        if face is None:
            return None
        if self._predicted[0] is not face:  # Every loupe asks for it, and a crowd has hundreds to look through.
            records = (own for own in self.candidates or () if _is_record_of(own, face))
            self._predicted = face, next(records, None)
        return self._predicted[1]

    @property
    def awaits_model(self) -> bool:
        """Whether the model has yet to add small faces to those shown, or to place points that are to do."""
        file = self._navigation.file
        prelabeller = self._prelabeller
        if not (self._store and file) or prelabeller.problem or file in prelabeller.failures:
            return False
        if self._store.entry(file).faces is None:
            return prelabeller.is_partial(file)
        return self.predictions is None and any(any_set(face.todo) for face in self.faces)

    def has_face(self) -> bool:
        """Whether a face is selected."""
        return bool(self.faces)

    def faces_of(self, file: str) -> tuple[Face, ...]:
        """The faces that any image of the folder shows."""
        if self._store is None or file == self._navigation.file:
            return self.faces
        entry = self._store.entry(file)
        needs_model = entry.faces is None or not all(map(is_done, entry.faces))
        faces = self._footage.faces(file, self._prelabeller.of(file) if needs_model else None)
        return self._guesses.fill(file, faces, self._store.scheme)

    def candidates_of(self, file: str) -> list[Prediction] | None:
        """All that the model found or suggested in any image, or None if it has yet to look."""
        if file == self._navigation.file:
            return self.candidates
        predictions = self._prelabeller.of(file)
        return None if predictions is None else predictions + self._prelabeller.suggestions(file)

    def suggestions_of(self, file: str, faces: Sequence[Face]) -> list[Prediction]:
        """The faces that the model offers in any image, beside the `faces` that it shows."""
        if self._store is None:
            return []
        return suggestions(self._store.entry(file), faces, self.candidates_of(file) or (), self._store.scheme)

    def reset(self, project: Project | None) -> None:
        """Take up the store of another folder."""
        self._store = project.store if project else None
        self._ids = project.scheme.ids if project else ()
        self._guesses = Guesses()

    def go_to(self, file: str | None, face: int | None = None, *, row: int | None = None) -> None:
        """Show an image with one of its faces selected, by default the first that is unconfirmed."""
        self._index_on_arrival = face
        stays = file == self._navigation.file
        self._navigation.go_to(file, row=row)
        self._index_on_arrival = None
        if stays and face is not None:
            self.select_face(face)

    def select_face(self, index: int) -> None:
        """Select a face of the current image."""
        if index != self.face_index and 0 <= index < len(self.faces):
            self.face_index = index
            self.changed.emit()

    def step_face(self, by: int) -> None:
        """Select the next or previous face, going round at the ends."""
        if self.faces:
            self.select_face((self.face_index + by) % len(self.faces))

    def reload_image(self) -> None:
        """Show the current image afresh, without the faces that were predicted from its old content."""
        self._set_predictions(None)
        self._navigation.reload()
        self._refresh()

    def _read_faces(self, selected: int | None) -> None:
        file = self._navigation.file
        self.faces = ()
        self.suggestions = ()
        self.ignored = ()
        self._predicted = (None, None)
        if self._store and file:
            entry = self._store.entry(file)
            scheme = self._store.scheme
            self.faces = self._guesses.fill(file, self._footage.faces(file, self.predictions), scheme)
            self.suggestions = tuple(self.suggestions_of(file, self.faces))
            self.ignored = entry.ignored
        if selected is None:
            unconfirmed = (index for index, face in enumerate(self.faces) if not is_done(face))
            selected = next(unconfirmed, 0)
        self.face_index = max(0, min(selected, len(self.faces) - 1))

    def _refresh(self) -> None:
        self._read_faces(self.face_index)
        self.faces_changed.emit()

    def _follow_move(self) -> None:
        file = self._navigation.file
        self._set_predictions(self._prelabeller.of(file) if file else None)
        selected = self._index_on_arrival
        self._index_on_arrival = None
        finding = self._listing.findings.get(file or "")
        if selected is None and finding:
            selected = finding.face
        self._read_faces(selected)

    def _follow_labels(self, files: Collection[str]) -> None:
        if self._navigation.file in files or self._unannounced:
            self._unannounced = False
            self._refresh()

    def _follow_scheme(self) -> None:
        assert self._store
        if self._store.scheme.ids != self._ids:
            self._ids = self._store.scheme.ids
            self._guesses = Guesses()
            self._set_predictions(None)
        # The views hear of these faces only with the edit, when they too have taken up the scheme.
        self._read_faces(self.face_index)
        self._unannounced = True
        self._prelabeller.restart()

    def _remember_guesses(self, edit: Edit) -> None:
        if len(edit.entries) == 1 and edit.scheme is None:
            ((file, entry),) = edit.entries.items()
            self._guesses.remember(file, entry.faces or ())
            self._unannounced = any(any_set(face.todo) for face in entry.faces or ())

    def _set_predictions(self, predictions: list[Prediction] | None) -> None:
        file = self._navigation.file
        self.predictions = predictions
        self.candidates = None
        if predictions is not None and file:
            self.candidates = predictions + self._prelabeller.suggestions(file)

    def _follow_predictions(self, files: Collection[str]) -> None:
        file = self._navigation.file
        if file is None or file not in files:
            return
        predictions = self._prelabeller.of(file)
        # The last model's faces stay on screen until the new one's are ready.
        if predictions is not None:
            self._set_predictions(predictions)
            self._refresh()

    def _show_edit(self, step: Step) -> None:
        current = self._navigation.file
        files = step.files
        if files:
            self.go_to(current if current in files else files[0], step.face)


def _is_record_of(prediction: Prediction, face: Face) -> bool:
    if face.box and prediction.box and face.box == prediction.box:
        return True
    return bool((prediction.points == face.points).any())
