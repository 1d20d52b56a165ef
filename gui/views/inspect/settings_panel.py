"""The Settings tab. Its settings are only tried until the person applies them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QComboBox, QWidget

from faceloupe.core.detection.settings import Method, Settings, Strategy
from faceloupe.core.detection.symmetry.settings import PAPER, RANGES, WAVELETS
from faceloupe.core.detection.trace import Trace
from faceloupe.gui.views.inspect.slider import NAME_WIDTH, LabelledSlider
from faceloupe.gui.widgets.common import button, column, label, row

FOLDER_MODEL = "This folder's"
DEFAULT_MODEL = "Default"
OTHER_MODEL = "From a file…"


@dataclass(frozen=True, kw_only=True)
class _NumericSetting:
    """How a setting that is a number is shown."""

    title: str
    step: float
    pattern: str  # for `str.format`
    tip: str
    zero: str = ""  # the word for 0, where that turns the setting off

    def text(self, value: Any) -> str:
        """A value as it is shown."""
        return self.zero if self.zero and not value else self.pattern.format(value)


_NUMERIC_SETTINGS = {
    "threshold": _NumericSetting(
        title="Threshold",
        step=0.01,
        pattern="{:.2f}",
        tip="The least score with which a candidate is reported",
    ),
    "proposal_threshold": _NumericSetting(
        title="Proposals from",
        step=0.05,
        pattern="{:.2f}",
        tip="The least score of a proposal that the verifier looks at. At the far left, the model's own",
        zero="usual",
    ),
    "min_face": _NumericSetting(
        title="Smallest face",
        step=1,
        pattern="{:.0f} px",
        tip="The narrowest face to look for",
        zero="any",
    ),
    "level": _NumericSetting(
        title="Level",
        step=1,
        pattern="{:.0f}",
        tip="The coarse level of the wavelet decomposition, where the edge set is taken",
    ),
    "edge_share": _NumericSetting(
        title="Edge share",
        step=0.01,
        pattern="{:.0%}",
        tip="γ, the share of gradients that count as edges",
    ),
    "gaussian_factor": _NumericSetting(
        title="Gaussian factor",
        step=0.005,
        pattern="{:.3f}",
        tip="σ of the radial transform's distance weight, in eye distances",
    ),
    "direction_factor": _NumericSetting(
        title="Direction factor",
        step=0.1,
        pattern="{:.1f}",
        tip="How exactly a pair of gradients must point apart",
    ),
    "vote_radius": _NumericSetting(
        title="Vote radius",
        step=0.01,
        pattern="{:.2f}",
        tip="How near accepted windows support each other, in eye distances",
    ),
}
_LIMITS = RANGES | {
    "vote_radius": (0.02, 0.3),
    "threshold": (0.02, 0.98),
    "proposal_threshold": (0, 0.9),
    "min_face": (0, 200),
}
_FINDER_SETTINGS = ("threshold", "proposal_threshold", "min_face")
_PIPELINE_FIELDS = {field.name for field in fields(Settings)}  # The other settings are the symmetry method's.


def as_in_the_paper(settings: Settings) -> Settings:
    """`settings` with the symmetry method alone, on the whole image and exactly as its paper gives it."""
    return replace(settings, method=Method.SYMMETRY, symmetry=PAPER)


def differences(settings: Settings, other: Settings) -> list[str]:
    """A short phrase for each value of `settings` that differs from that of `other`."""
    if settings.symmetry == PAPER and other.symmetry != PAPER:
        return [*differences(settings, replace(other, symmetry=PAPER)), "paper's preset"]
    other_values = _values_by_name(other)
    return [_phrase(name, value) for name, value in _values_by_name(settings).items() if value != other_values[name]]


def _values_by_name(settings: Settings) -> dict[str, Any]:
    values = vars(settings) | vars(settings.symmetry)
    del values["symmetry"]
    return values


def _phrase(name: str, value: object) -> str:
    if name in _NUMERIC_SETTINGS:
        setting = _NUMERIC_SETTINGS[name]
        return f"{setting.title.lower()} {setting.text(value)}"
    if isinstance(value, bool):
        return f"{name} {'on' if value else 'off'}"
    if isinstance(value, str):
        return value
    return "another standard face"


class SettingsPanel(QWidget):
    """The controls for one pane's settings and model. Its owner lays out `footer`, and connects two of the buttons."""

    edited = Signal(object)  # Settings, or None for the folder's own
    model_picked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._settings = Settings()
        self.sliders = {name: self._make_slider(name) for name in _NUMERIC_SETTINGS}
        self.lists = {
            "method": _drop_down(Method, lambda text: self._edit("method", Method(text))),
            "wavelet": _drop_down(WAVELETS, lambda text: self._edit("wavelet", text)),
            "strategy": _drop_down(Strategy, lambda text: self._edit("strategy", Strategy(text))),
        }
        self.models = _drop_down((FOLDER_MODEL, DEFAULT_MODEL, OTHER_MODEL), self.model_picked.emit)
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
        presets = row(self.reset, self.defaults, self.paper)
        self.footer = column(presets, self.apply, margins=(12, 8, 12, 10))
        self.symmetry_note = label("Under auto, these change the layers but not the answer.", "warning", wrap=True)
        self._finder_section = _section("Face finder", *(self.sliders[name] for name in _FINDER_SETTINGS))
        self._symmetry_section = _section(
            "Symmetry",
            self.symmetry_note,
            _titled("Wavelet", self.lists["wavelet"]),
            *(slider for name, slider in self.sliders.items() if name not in _PIPELINE_FIELDS),
            self.safeguards,
            self.standard,
        )
        self._cascade_section = _section(
            "Cascade",
            _titled("Strategy", self.lists["strategy"]),
            self.sliders["vote_radius"],
        )
        layout = column(
            _titled("Method", self.lists["method"]),
            _titled("Model", self.models),
            self._finder_section,
            self._cascade_section,
            self._symmetry_section,
            None,
        )
        self.setLayout(layout)

    def show_settings(self, settings: Settings, folder_settings: Settings, model_name: str) -> None:
        """Set every control, without emitting anything."""
        self._settings = settings
        values = _values_by_name(settings)
        for name, slider in self.sliders.items():
            slider.set_value(values[name])
        for name, drop_down in self.lists.items():
            drop_down.setCurrentText(values[name])
        if self.models.findText(model_name) < 0:
            self.models.insertItem(self.models.count() - 1, model_name)
        self.models.setCurrentText(model_name)
        self.safeguards.setChecked(settings.symmetry.safeguards)

        uses_model = settings.method is not Method.SYMMETRY
        self.models.setEnabled(uses_model)
        self._finder_section.setEnabled(uses_model)
        self._cascade_section.setEnabled(uses_model)
        self.symmetry_note.setVisible(settings.method is Method.AUTO)
        self._symmetry_section.setEnabled(settings.method is not Method.CASCADE)
        self.reset.setEnabled(settings != folder_settings)
        self.apply.setEnabled(settings != folder_settings)
        self.defaults.setEnabled(settings != Settings())
        self.paper.setEnabled(settings != as_in_the_paper(settings))

    def show_finder(self, trace: Trace) -> None:
        """Grey out the settings that the finder of this run does not have."""
        self.sliders["proposal_threshold"].setEnabled(trace.finding is not None)
        self.sliders["threshold"].setEnabled(trace.candidates is not None)

    def _edit(self, name: str, value: Any) -> None:
        change = {name: value}
        if name not in _PIPELINE_FIELDS:
            change = {"symmetry": replace(self._settings.symmetry, **change)}
        self.edited.emit(replace(self._settings, **change))

    def _make_slider(self, name: str) -> LabelledSlider:
        setting = _NUMERIC_SETTINGS[name]
        slider = LabelledSlider(
            setting.title,
            limits=_LIMITS[name],
            step=setting.step,
            to_text=setting.text,
            tip=setting.tip,
        )
        convert = round if name == "level" else float
        slider.moved.connect(lambda value: self._edit(name, convert(value)))
        return slider


def _drop_down(choices: Iterable[str], on_picked: Callable[[str], object]) -> QComboBox:
    drop_down = QComboBox()
    drop_down.addItems([str(choice) for choice in choices])
    drop_down.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    drop_down.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    drop_down.textActivated.connect(on_picked)
    return drop_down


def _titled(title: str, control: QWidget) -> QBoxLayout:
    caption = label(title, "muted")
    caption.setFixedWidth(NAME_WIDTH)
    control.setAccessibleName(title)
    return row(caption, control)


def _section(title: str, *parts: QWidget | QBoxLayout) -> QWidget:
    heading = row(label(title.upper(), "heading"), margins=(0, 8, 0, 0))
    section = QWidget()
    section.setLayout(column(heading, *parts))
    return section
