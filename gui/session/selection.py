"""The faces that the current image shows, and which of them is selected."""

from collections.abc import Collection

from PySide6.QtCore import QObject, Signal

from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.labels.entry import shown
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Step
from faceloupe.core.project.project import Project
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
    ) -> None:
        super().__init__(parent)
        self.faces: tuple[Face, ...] = ()  # as shown: the person's, else the predictions
        self.predictions: list[Prediction] | None = None  # None until the model has seen the current image
        self.face_index = 0
        self._navigation = navigation
        self._prelabeller = prelabeller
        self._listing = listing
        self._store: Store | None = None
        self._index_on_arrival: int | None = None
        navigation.move_started.connect(self._follow_move)
        navigation.move_finished.connect(self.faces_changed)
        labels.changed.connect(self._follow_labels)
        labels.replayed.connect(self._show_edit)
        prelabeller.predictions_changed.connect(self._follow_predictions)
        prelabeller.failed.connect(self.faces_changed)

    @property
    def face(self) -> Face | None:
        """The selected face."""
        return self.faces[self.face_index] if self.faces else None

    @property
    def prediction(self) -> Prediction | None:
        """The model's own record of the selected face, while any of its points is where the model put it."""
        face = self.face
        if face is None:
            return None
        for prediction in self.predictions or ():
            if (prediction.points == face.points).any():
                return prediction
        return None

    def has_face(self) -> bool:
        """Whether a face is selected."""
        return bool(self.faces)

    def faces_of(self, file: str) -> tuple[Face, ...]:
        """The faces that any image of the folder shows."""
        if self._store is None or file == self._navigation.file:
            return self.faces
        entry = self._store.entry(file)
        needs_model = entry.faces is None or any(face.todo.any() for face in entry.faces)
        return shown(entry, self._prelabeller.of(file) if needs_model else None, self._store.scheme)

    def reset(self, project: Project | None) -> None:
        """Take up the store of another folder."""
        self._store = project.store if project else None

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
        self.predictions = None
        self._navigation.reload()
        self._refresh()

    def _read_faces(self, selected: int | None) -> None:
        file = self._navigation.file
        self.faces = ()
        if self._store and file:
            self.faces = shown(self._store.entry(file), self.predictions, self._store.scheme)
        if selected is None:
            unconfirmed = (index for index, face in enumerate(self.faces) if not face.confirmed)
            selected = next(unconfirmed, 0)
        self.face_index = max(0, min(selected, len(self.faces) - 1))

    def _refresh(self) -> None:
        self._read_faces(self.face_index)
        self.faces_changed.emit()

    def _follow_move(self) -> None:
        file = self._navigation.file
        self.predictions = self._prelabeller.of(file) if file else None
        selected = self._index_on_arrival
        self._index_on_arrival = None
        finding = self._listing.findings.get(file or "")
        if selected is None and finding:
            selected = finding.face
        self._read_faces(selected)

    def _follow_labels(self, files: Collection[str]) -> None:
        if self._navigation.file in files:
            self._refresh()

    def _follow_predictions(self, files: Collection[str]) -> None:
        file = self._navigation.file
        if file is None or file not in files:
            return
        predictions = self._prelabeller.of(file)
        # The last model's faces stay on screen until the new one's are ready.
        if predictions is not None:
            self.predictions = predictions
            self._refresh()

    def _show_edit(self, step: Step) -> None:
        current = self._navigation.file
        files = step.files
        if files:
            self.go_to(current if current in files else files[0], step.face)
