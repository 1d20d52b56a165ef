"""The live settings. They are only tried until the person applies them."""

from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QComboBox, QWidget

from faceloupe.core.detection.settings import Method, Settings, Strategy
from faceloupe.core.detection.symmetry.settings import PAPER, RANGES, WAVELETS
from faceloupe.gui.views.inspect.slider import NAME_WIDTH, LabelledSlider
from faceloupe.gui.widgets.common import button, column, label, row

FOLDER_MODEL, DEFAULT_MODEL, OTHER_MODEL = "This folder's", "Default", "From a file…"

# setting: title, step, format, tip
_DIALS = {
    "level": ("Level", 1, "{:.0f}", "The coarse level of the wavelet decomposition, where the edge set is taken"),
    "edge_share": ("Edge share", 0.01, "{:.0%}", "γ, the share of gradients that count as edges"),
    "gaussian_factor": (
        "Gaussian factor",
        0.005,
        "{:.3f}",
        "σ of the radial transform's distance weight, in eye distances",
    ),
    "direction_factor": ("Direction factor", 0.1, "{:.1f}", "How exactly a pair of gradients must point apart"),
    "vote_radius": ("Vote radius", 0.01, "{:.2f}", "How near accepted windows support each other, in eye distances"),
}
_RANGES = RANGES | {"vote_radius": (0.02, 0.3)}
_OWN = {field.name for field in fields(Settings)}


def _flat(settings: Settings) -> dict[str, Any]:
    return vars(settings) | vars(settings.symmetry)


def as_in_the_paper(settings: Settings) -> Settings:
    """The first paper's recipe alone, on the whole image."""
    return replace(settings, method=Method.SYMMETRY, symmetry=PAPER)


def differences(settings: Settings, other: Settings) -> list[str]:
    """Short phrases for what `settings` has otherwise than `other`."""
    if settings.symmetry == PAPER != other.symmetry:
        return [*differences(settings, replace(other, symmetry=PAPER)), "paper's preset"]
    phrases = []
    for name, value in _flat(settings).items():
        if name == "symmetry" or value == _flat(other)[name]:
            continue
        if name in _DIALS:
            phrases.append(f"{_DIALS[name][0].lower()} {_DIALS[name][2].format(value)}")
        elif isinstance(value, bool):
            phrases.append(f"{name} {'on' if value else 'off'}")
        else:
            phrases.append(value if isinstance(value, str) else "another standard face")
    return phrases


class SettingsPanel(QWidget):
    """Shows one pane's settings. The view connects `apply` and `standard`."""

    edited = Signal(object)  # Settings, or None for the folder's own
    model_picked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._settings = Settings()
        self.dials = {name: self._dial(name) for name in _DIALS}
        self.lists = {
            "method": self._list(Method, lambda text: self._edit("method", Method(text))),
            "wavelet": self._list(WAVELETS, lambda text: self._edit("wavelet", text)),
            "strategy": self._list(Strategy, lambda text: self._edit("strategy", Strategy(text))),
        }
        self.models = self._list((FOLDER_MODEL, DEFAULT_MODEL, OTHER_MODEL), self.model_picked.emit)
        self.safeguards = QCheckBox("Safeguards")
        self.safeguards.setToolTip("A noise floor, the head cut from the shoulders, and a choice among several axes")
        self.safeguards.clicked.connect(lambda on: self._edit("safeguards", on))
        self.standard = button("Make this the standard face")
        self.standard.setToolTip("Measure the PCA's scale against the selected face, which must be confirmed")
        self.reset = button("Reset", lambda: self.edited.emit(None))
        self.reset.setToolTip("Go back to this folder's own settings")
        self.defaults = button("Defaults", lambda: self.edited.emit(Settings()))
        self.paper = button("Paper's preset", lambda: self.edited.emit(as_in_the_paper(self._settings)))
        self.paper.setToolTip("The symmetry method exactly as the first paper gives it")
        self.apply = button("Apply to this folder", primary=True)
        self.apply.setToolTip("Predict with these settings from now on. Labels do not change.")
        self.footer = column(row(self.reset, self.defaults, self.paper), self.apply, margins=(12, 8, 12, 10))
        self._symmetry, self._cascade = QWidget(), QWidget()
        symmetry = [dial for name, dial in self.dials.items() if name not in _OWN]
        self._symmetry.setLayout(
            column(
                _heading("Symmetry"),
                _named("Wavelet", self.lists["wavelet"]),
                *symmetry,
                self.safeguards,
                self.standard,
            )
        )
        self._cascade.setLayout(
            column(_heading("Cascade"), _named("Strategy", self.lists["strategy"]), self.dials["vote_radius"])
        )
        whole = _named("Method", self.lists["method"]), _named("Model", self.models)
        self.setLayout(column(*whole, self._symmetry, self._cascade, None))

    def show_settings(self, settings: Settings, folders: Settings, model_name: str) -> None:
        """Set every control, without emitting anything."""
        self._settings, values = settings, _flat(settings)
        for name, dial in self.dials.items():
            dial.set_value(values[name])
        for name, choices in self.lists.items():
            choices.setCurrentText(values[name])
        if self.models.findText(model_name) < 0:
            self.models.insertItem(self.models.count() - 1, model_name)
        self.models.setCurrentText(model_name)
        self.safeguards.setChecked(settings.symmetry.safeguards)
        self._symmetry.setEnabled(settings.method is not Method.CASCADE)
        for control in (self._cascade, self.models):
            control.setEnabled(settings.method is not Method.SYMMETRY)
        for control in (self.reset, self.apply):
            control.setEnabled(settings != folders)
        self.defaults.setEnabled(settings != Settings())
        self.paper.setEnabled(settings != as_in_the_paper(settings))

    def _edit(self, name: str, value: Any) -> None:
        if name not in _OWN:
            name, value = "symmetry", replace(self._settings.symmetry, **{name: value})
        self.edited.emit(replace(self._settings, **{name: value}))

    def _dial(self, name: str) -> LabelledSlider:
        title, step, words, tip = _DIALS[name]
        dial = LabelledSlider(title, _RANGES[name], step, words.format, tip)
        dial.moved.connect(lambda value: self._edit(name, round(value) if step == 1 else value))
        return dial

    def _list(self, choices: Iterable[str], picked: Callable[[str], object]) -> QComboBox:
        made = QComboBox()
        made.addItems(list(map(str, choices)))
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        made.textActivated.connect(picked)
        return made


def _named(name: str, control: QWidget) -> QBoxLayout:
    title = label(name, "muted")
    title.setFixedWidth(NAME_WIDTH)
    control.setAccessibleName(name)
    return row(title, control)


def _heading(text: str) -> QBoxLayout:
    return row(label(text.upper(), "heading"), margins=(0, 8, 0, 0))
