"""The faces that the current image shows, and which of them is selected."""

from PySide6.QtCore import QObject, Signal

from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.labels.entry import shown
from faceloupe.core.labels.store import Store
from faceloupe.gui.session.position import Position


class Selection(Position):
    """The part of the session that reads labels but never changes them."""

    faces_changed = Signal()  # of the current image, for any reason
    selection_changed = Signal()

    def __init__(self, parent: QObject | None) -> None:
        super().__init__(parent)
        self.store: Store | None = None
        self.faces: tuple[Face, ...] = ()  # as shown: the person's, else the predictions
        self.predictions: list[Prediction] | None = None  # for the current image; None until the model has looked
        self.face_index = 0

    @property
    def face(self) -> Face | None:
        """The selected face."""
        return self.faces[self.face_index] if self.faces else None

    @property
    def prediction(self) -> Prediction | None:
        """The model's own record of the selected face, while any of its points is where the model put it."""
        face = self.face
        return next((found for found in self.predictions or () if face and (found.points == face.points).any()), None)

    def select_face(self, index: int) -> None:
        if index != self.face_index and 0 <= index < len(self.faces):
            self.face_index = index
            self.selection_changed.emit()

    def step_face(self, by: int) -> None:
        self.select_face((self.face_index + by) % max(1, len(self.faces)))

    def _show_faces(self, selected: int | None, *, quietly: bool = False) -> None:
        self.faces = shown(self.store.entry(self.file), self.predictions) if self.store and self.file else ()
        if selected is None:
            selected = next((index for index, face in enumerate(self.faces) if not face.confirmed), 0)
        self.face_index = max(0, min(selected, len(self.faces) - 1))
        if not quietly:
            self.faces_changed.emit()
