"""Choosing one side of an evaluation: a model from the folder's history, and a method."""

from dataclasses import dataclass, replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QToolButton, QWidget

from faceloupe.core.detection.settings import Method, Settings, Strategy
from faceloupe.core.evaluation.evaluation import Predictor
from faceloupe.core.project.model_history import ModelHistory, ModelIndex
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import row

NOTHING = "Nothing"
METHODS = {
    "Auto": (Method.AUTO, None),
    "Cascades, weighted": (Method.CASCADE, Strategy.WEIGHTED),
    "Cascades, first hit": (Method.CASCADE, Strategy.FIRST_HIT),
    "Symmetry": (Method.SYMMETRY, None),
}


@dataclass(frozen=True)
class Pick:
    """A contender whose model has yet to be loaded."""

    name: str
    identity: str
    settings: Settings

    def load(self, history: ModelHistory) -> Predictor:
        return Predictor(self.name, history.load(self.identity), self.settings)


class Picker(QWidget):
    """Led by a stroke in the colour of its curves."""

    changed = Signal()

    def __init__(self, colour: str, *, optional: bool) -> None:
        super().__init__()
        self._optional = optional
        self.model, self.method = QComboBox(), QComboBox()
        self.model.setAccessibleName("Model")
        self.method.setAccessibleName("Method")
        self.model.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.method.addItems(list(METHODS))
        key = QToolButton()
        key.setIcon(theme.icon("dots-horizontal" if optional else "minus-thick", colour))
        key.clicked.connect(self.model.showPopup)
        self.setLayout(row(key, self.model, self.method, spacing=4))
        for box in (self.model, self.method):
            box.activated.connect(self._follow_choice)

    def offer(self, index: ModelIndex, identity: str | None) -> None:
        """List a history's models, newest first, and choose one of them or nothing."""
        self.model.clear()
        if self._optional:
            self.model.addItem(NOTHING)
        for record in reversed(index.records):
            self.model.addItem(record.title, record.identity)
        self.model.setCurrentIndex(max(0, self.model.findData(identity)))
        self.method.setEnabled(self.identity is not None)

    @property
    def identity(self) -> str | None:
        """Of the chosen model."""
        return self.model.currentData()

    def pick(self, settings: Settings) -> Pick | None:
        """What is chosen, with the rest of its settings from the folder's."""
        if self.identity is None:
            return None
        method, strategy = METHODS[self.method.currentText()]
        name = self.model.currentText() if method is Method.AUTO else self.method.currentText()
        return Pick(name, self.identity, replace(settings, method=method, strategy=strategy or settings.strategy))

    def _follow_choice(self) -> None:
        self.method.setEnabled(self.identity is not None)
        self.changed.emit()
