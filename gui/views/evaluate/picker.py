"""Choosing one of the predictors to evaluate: a model from the folder's history, and a method."""

from dataclasses import dataclass, replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QToolButton, QWidget

from faceloupe.core.detection.settings import Method, Settings, Strategy
from faceloupe.core.evaluation.evaluation import Predictor
from faceloupe.core.project.model_history import ModelHistory, ModelIndex
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import row

NOTHING = "Nothing"
# By title. A strategy of None leaves the folder's own.
METHODS = {
    "Auto": (Method.AUTO, None),
    "Cascades, weighted": (Method.CASCADE, Strategy.WEIGHTED),
    "Cascades, first hit": (Method.CASCADE, Strategy.FIRST_HIT),
    "Symmetry": (Method.SYMMETRY, None),
}


@dataclass(frozen=True)
class PredictorChoice:
    """A predictor whose model has yet to be loaded."""

    name: str
    identity: str
    settings: Settings

    def load(self, history: ModelHistory) -> Predictor:
        """The predictor, with its model read from the history."""
        return Predictor(self.name, history.load(self.identity), self.settings)


class PredictorPicker(QWidget):
    """Drop-down lists of models and methods, after a stroke in the colour of the predictor's curves."""

    changed = Signal()

    def __init__(self, colour: str, *, optional: bool) -> None:
        super().__init__()
        self._optional = optional
        self.model = QComboBox()
        self.model.setAccessibleName("Model")
        self.model.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.model.activated.connect(self._follow_choice)
        self.method = QComboBox()
        self.method.setAccessibleName("Method")
        self.method.addItems(list(METHODS))
        self.method.activated.connect(self._follow_choice)
        stroke = QToolButton()
        stroke.setIcon(theme.icon("dots-horizontal" if optional else "minus-thick", colour))
        stroke.clicked.connect(self.model.showPopup)
        self.setLayout(row(stroke, self.model, self.method, spacing=4))

    @property
    def identity(self) -> str | None:
        """The identity of the chosen model, if any."""
        return self.model.currentData()

    def offer(self, index: ModelIndex, identity: str | None) -> None:
        """List a history's models, newest first, and choose one of them or nothing."""
        self.model.clear()
        if self._optional:
            self.model.addItem(NOTHING)
        for record in reversed(index.records):
            self.model.addItem(record.title, record.identity)
        self.model.setCurrentIndex(max(0, self.model.findData(identity)))
        self.method.setEnabled(self.identity is not None)

    def choice(self, folder_settings: Settings) -> PredictorChoice | None:
        """What is chosen, with the rest of its settings from the folder's."""
        if self.identity is None:
            return None
        method_title = self.method.currentText()
        method, strategy = METHODS[method_title]
        settings = replace(folder_settings, method=method, strategy=strategy or folder_settings.strategy)
        name = self.model.currentText() if method is Method.AUTO else method_title
        return PredictorChoice(name, self.identity, settings)

    def _follow_choice(self) -> None:
        self.method.setEnabled(self.identity is not None)
        self.changed.emit()
