"""Choosing what to evaluate: two models or methods, every model, the paper's four methods, or a sweep."""

from dataclasses import dataclass, replace
from enum import StrEnum

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QToolButton, QWidget

from faceloupe.core.detection.model import Model
from faceloupe.core.detection.settings import Method, Settings, Strategy
from faceloupe.core.detection.symmetry.settings import PAPER
from faceloupe.core.evaluation.baselines import table_two_predictors
from faceloupe.core.evaluation.experiments import sweep
from faceloupe.core.evaluation.predictors import Predictor
from faceloupe.core.evaluation.settings_text import SWEEPS, can_move
from faceloupe.core.project.model_history import DEFAULT, ModelIndex
from faceloupe.core.project.project import Project
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import label, row

NOTHING = "Nothing"
_STROKE_TOKENS = ("accent", "warning")  # the theme's nearest to the colours of the first two curves
_PAPER_RECIPE = "Symmetry, paper's recipe"
# By title. A strategy of None leaves the folder's own.
_METHODS = {
    "Auto": (Method.AUTO, None),
    "Cascades, weighted": (Method.CASCADE, Strategy.WEIGHTED),
    "Cascades, first hit": (Method.CASCADE, Strategy.FIRST_HIT),
    "Symmetry": (Method.SYMMETRY, None),
    _PAPER_RECIPE: (Method.SYMMETRY, None),
}


class Mode(StrEnum):
    """The kinds of experiment, by title."""

    COMPARE = "Compare"
    SWEEP = "Sweep a setting"
    HISTORY = "Every model"
    TABLE_TWO = "Paper's Table 2"


@dataclass(frozen=True)
class PredictorChoice:
    """A predictor whose model may have yet to be loaded."""

    name: str
    model: str | Model  # an identity in the folder's history, or a model that Inspect has loaded
    model_name: str
    settings: Settings

    def load(self, project: Project) -> Predictor:
        """The predictor, with its model read."""
        model = project.models.load(self.model) if isinstance(self.model, str) else self.model
        return Predictor(self.name, model, self.settings, self.model_name)


@dataclass(frozen=True)
class Request:
    """All that the controls ask for. Equal requests give equal results on the same labels."""

    mode: Mode
    choices: tuple[PredictorChoice, ...]
    swept: str = ""

    def predictors(self, project: Project) -> list[Predictor]:
        """Load the models, which a worker should do."""
        if self.mode is Mode.TABLE_TWO:
            return table_two_predictors()
        predictors = [choice.load(project) for choice in self.choices]
        return sweep(predictors[0], self.swept) if self.swept else predictors


class PredictorPicker(QWidget):
    """Drop-down lists of models and methods, after a stroke in the colour of the predictor's curves."""

    changed = Signal()

    def __init__(self, position: int) -> None:
        super().__init__()
        self._optional = position > 0
        self._inspected: dict[str, PredictorChoice] = {}
        self.model = _drop_down("Model")
        self.method = _drop_down("Method")
        self.method.addItems(list(_METHODS))
        for box in (self.model, self.method):
            box.activated.connect(self._follow_choice)
        stroke = QToolButton()
        stroke.setIcon(theme.icon("dots-horizontal" if self._optional else "minus-thick", _STROKE_TOKENS[position]))
        stroke.clicked.connect(self.model.showPopup)
        self.setLayout(row(stroke, self.model, self.method, spacing=4))

    @property
    def identity(self) -> str | None:
        """The identity of the chosen model, the name of one of Inspect's, or None."""
        return self.model.currentData()

    def offer(self, index: ModelIndex, inspected: list[PredictorChoice], identity: str | None) -> None:
        """List a history's models, newest first, and what Inspect is trying; and choose one of them or nothing."""
        self._inspected = {choice.name: choice for choice in inspected}
        self.model.clear()
        if self._optional:
            self.model.addItem(NOTHING)
        for record in reversed(index.records):
            self.model.addItem(record.title, record.identity)
        for name in self._inspected:
            self.model.addItem(name, name)
        self.model.setCurrentIndex(max(0, self.model.findData(identity)))
        self._enable_method()

    def choice(self, folder_settings: Settings) -> PredictorChoice | None:
        """What is chosen, with the rest of its settings from the folder's."""
        if self.identity is None:
            return None
        if self.identity in self._inspected:
            return self._inspected[self.identity]
        model_name = self.model.currentText()
        method_title = self.method.currentText()
        method, strategy = _METHODS[method_title]
        settings = replace(folder_settings, method=method, strategy=strategy or folder_settings.strategy)
        if method_title == _PAPER_RECIPE:
            settings = replace(settings, symmetry=PAPER)
        name = model_name if method is Method.AUTO else method_title
        return PredictorChoice(name, self.identity, model_name, settings)

    def _follow_choice(self) -> None:
        self._enable_method()
        self.changed.emit()

    def _enable_method(self) -> None:
        self.method.setEnabled(self.identity is not None and self.identity not in self._inspected)


class ExperimentControls(QWidget):
    """The row of controls that makes a `Request`."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._index: ModelIndex | None = None
        self.mode = _drop_down("Experiment")
        self.mode.addItems(list(Mode))
        self.first = PredictorPicker(0)
        self.second = PredictorPicker(1)
        self.setting = _drop_down("Setting to sweep")
        self._against = label("against", "muted")
        self.setLayout(row(self.mode, self.first, self._against, self.second, self.setting))
        for signal in (self.mode.activated, self.setting.activated, self.first.changed, self.second.changed):
            signal.connect(self.changed)

    def forget(self) -> None:
        """Start afresh at the next `offer`, as for another folder."""
        self._index = None

    def offer(self, index: ModelIndex, inspected: list[PredictorChoice]) -> None:
        """List the models. When the folder changes its model, that one is set against the one before it."""
        previous = self._index
        self._index = index
        first = self.first.identity
        second = self.second.identity
        if previous is None or previous.current != index.current:
            baseline = previous.current if previous else DEFAULT
            first = index.current
            second = None if baseline == index.current else baseline
        self.first.offer(index, inspected, first)
        self.second.offer(index, inspected, second)

    def request(self, folder_settings: Settings) -> Request:
        """What is chosen. The controls that it does not use are hidden."""
        mode = Mode(self.mode.currentText())
        self.first.setVisible(mode in (Mode.COMPARE, Mode.SWEEP))
        self._against.setVisible(mode is Mode.COMPARE)
        self.second.setVisible(mode is Mode.COMPARE)
        self.setting.setVisible(mode is Mode.SWEEP)
        first = self.first.choice(folder_settings)
        assert first and self._index
        if mode is Mode.TABLE_TWO:
            return Request(mode, ())
        if mode is Mode.HISTORY:
            records = reversed(self._index.records)
            settings = replace(folder_settings, method=Method.AUTO)
            return Request(mode, tuple(PredictorChoice(each.title, each.identity, "", settings) for each in records))
        if mode is Mode.SWEEP:
            return Request(mode, (first,), self._offer_settings(first.settings.method))
        second = self.second.choice(folder_settings)
        if second and first.name == second.name:
            first = replace(first, name=f"{first.name} (A)")
            second = replace(second, name=f"{second.name} (B)")
        return Request(mode, (first, second) if second else (first,))

    def _offer_settings(self, method: Method) -> str:
        """List the settings that can move a method's answers, and return the chosen one."""
        chosen = self.setting.currentText()
        self.setting.clear()
        self.setting.addItems([name for name in SWEEPS if can_move(name, method)])
        self.setting.setCurrentText(chosen)
        return self.setting.currentText()


def _drop_down(name: str) -> QComboBox:
    box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
    box.setAccessibleName(name)
    box.setToolTip(name)
    return box
