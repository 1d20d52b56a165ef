"""The Train view's right column, which lists the folder's models."""

from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QPushButton, QToolButton, QWidget

from faceloupe.core.project.model_history import DEFAULT, ModelIndex, ModelRecord
from faceloupe.gui.views.cards import scrolling
from faceloupe.gui.views.train.training import Training
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import ask, button, column, container, label, row

_FILE_FILTER = "Faceloupe model (*.npz)"
_OPEN_FILTER = "Faceloupe model, or YuNet or SCRFD detector (*.npz *.onnx)"


class ModelList(QWidget):
    """A card for each of the folder's models, newest first, with buttons to use or delete it."""

    def __init__(self, training: Training) -> None:
        super().__init__()
        self._training = training
        self._index: ModelIndex | None = None
        self.use_buttons: dict[str, QPushButton] = {}  # by the model's title
        self.delete_buttons: dict[str, QToolButton] = {}
        self._area = scrolling(QWidget())
        self.add_file = button("Add a file…", self._add_file, icon="tray-arrow-down")
        self.add_file.setToolTip("Use a model from another folder or from faceloupe train")
        self.save_copy = button("Save a copy…", self._save_copy, icon="tray-arrow-up")
        self.save_copy.setToolTip("Save the model in use, for another folder or for faceloupe detect --model")
        heading = row(label("MODELS OF THIS FOLDER", "heading"), margins=(2, 4, 0, 0))
        buttons = row(self.add_file, self.save_copy)
        self.setLayout(column(heading, self._area, buttons, spacing=8))

    def show_index(self, index: ModelIndex) -> None:
        """List these models."""
        if index == self._index:
            return
        self._index = index
        self.use_buttons = {}
        self.delete_buttons = {}
        cards = []
        for record in reversed(index.records):
            cards.append(self._card(record, in_use=record.identity == index.current))
        old_cards = self._area.takeWidget()
        if old_cards:
            old_cards.deleteLater()  # Not at once: one of its buttons may be in the middle of its click.
        self._area.setWidget(container("", column(*cards, None, spacing=8)))

    def _card(self, record: ModelRecord, *, in_use: bool) -> QWidget:
        top = row(label(record.title, "strong"), None)
        if in_use:
            top.addWidget(label("In use", "good"))
        else:
            if record.identity != DEFAULT:
                top.addWidget(self._delete_button(record))
            use = button("Use", partial(self._training.use, record))
            self.use_buttons[record.title] = use
            top.addWidget(use)
        summary = label(record.summary, "muted", wrap=True)
        parts = column(top, summary, margins=(12, 9, 10, 10), spacing=4)
        if record.made:
            made = datetime.fromisoformat(record.made).astimezone()
            parts.addWidget(label(f"{made.day} {made:%b %Y, %H:%M}", "heading"))
        return container("card", parts)

    def _delete_button(self, record: ModelRecord) -> QToolButton:
        delete = QToolButton()
        delete.setIcon(theme.icon("trash-can-outline", "muted"))
        delete.setToolTip("Delete this model")
        delete.clicked.connect(lambda: self._delete(record))
        self.delete_buttons[record.title] = delete
        return delete

    def _delete(self, record: ModelRecord) -> None:
        warning = f"{record.title} will be deleted for good. Your labels are kept."
        if ask(self, "Delete the model", warning, "Delete"):
            self._training.remove(record)

    def _add_file(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Use a model file", "", _OPEN_FILTER)
        if name:
            self._training.use_file(Path(name))

    def _save_copy(self) -> None:
        name, _ = QFileDialog.getSaveFileName(self, "Save a copy of the model in use", "model.npz", _FILE_FILTER)
        if name:
            self._training.save_copy(Path(name))
