"""The right column: the folder's models, newest first, each a click from being in use."""

from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QPushButton, QToolButton, QWidget

from faceloupe.core.project.model_history import DEFAULT, ModelIndex, ModelRecord
from faceloupe.gui.views.cards import scrolling
from faceloupe.gui.views.train.training import Training
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import ask, button, column, frame, label, row

_FILES = "Faceloupe model (*.npz)"


class Models(QWidget):
    """`use_buttons` and `delete_buttons` are by title."""

    def __init__(self, training: Training) -> None:
        super().__init__()
        self._training = training
        self._index: ModelIndex | None = None
        self.use_buttons: dict[str, QPushButton] = {}
        self.delete_buttons: dict[str, QToolButton] = {}
        self._area = scrolling(QWidget())
        self.add_file = button("Add a file…", self._add_file, icon="tray-arrow-down")
        self.save_copy = button("Save a copy…", self._save_copy, icon="tray-arrow-up")
        self.add_file.setToolTip("Use a model from another folder or from faceloupe train")
        self.save_copy.setToolTip("Save the model in use, for another folder or for faceloupe detect --model")
        heading = row(label("MODELS OF THIS FOLDER", "heading"), margins=(2, 4, 0, 0))
        self.setLayout(column(heading, self._area, row(self.add_file, self.save_copy), spacing=8))

    def show_index(self, index: ModelIndex) -> None:
        if index == self._index:
            return
        self._index, self.use_buttons, self.delete_buttons = index, {}, {}
        cards = [self._card(record, in_use=record.identity == index.current) for record in reversed(index.records)]
        if old := self._area.takeWidget():
            old.deleteLater()  # Not at once: one of its buttons may be in the middle of its click.
        self._area.setWidget(frame("", column(*cards, None, spacing=8)))

    def _card(self, record: ModelRecord, *, in_use: bool) -> QWidget:
        top = row(label(record.title, "strong"), None)
        if in_use:
            top.addWidget(label("In use", "good"))
        else:
            if record.identity != DEFAULT:
                delete = self.delete_buttons[record.title] = QToolButton()
                delete.setIcon(theme.icon("trash-can-outline", "muted"))
                delete.setToolTip("Delete this model")
                delete.clicked.connect(lambda: self._delete(record))
                top.addWidget(delete)
            self.use_buttons[record.title] = button("Use", partial(self._training.use, record))
            top.addWidget(self.use_buttons[record.title])
        parts = column(top, label(record.summary, "muted", wrap=True), margins=(12, 9, 10, 10), spacing=4)
        if record.made:
            made = datetime.fromisoformat(record.made).astimezone()
            parts.addWidget(label(f"{made.day} {made:%b %Y, %H:%M}", "heading"))
        return frame("card", parts)

    def _delete(self, record: ModelRecord) -> None:
        if ask(self, "Delete the model", f"{record.title} will be deleted for good. Your labels are kept.", "Delete"):
            self._training.remove(record)

    def _add_file(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Use a model file", "", _FILES)[0]:
            self._training.use_file(Path(name))

    def _save_copy(self) -> None:
        if name := QFileDialog.getSaveFileName(self, "Save a copy of the model in use", "model.npz", _FILES)[0]:
            self._training.save_copy(Path(name))
