"""A slider with its name and value."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QSlider, QWidget

from faceloupe.gui.widgets.common import label, row

NAME_WIDTH = 104


class _SliderWithoutWheel(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the column must not change what passes under the cursor.


class LabelledSlider(QWidget):
    """A slider over real values, between its name and its value as text."""

    moved = Signal(float)  # only by the person's own changes

    def __init__(
        self, name: str, *, limits: tuple[float, float], step: float, to_text: Callable[[float], str], tip: str
    ) -> None:
        super().__init__()
        self._step = step
        self._to_text = to_text
        lowest, highest = (round(limit / step) for limit in limits)
        self.slider = _SliderWithoutWheel(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(name)
        self.slider.setRange(lowest, highest)
        self.slider.setPageStep(max(1, (highest - lowest) // 10))
        self.slider.valueChanged.connect(self._follow_slider)
        title = label(name, "muted")
        title.setFixedWidth(NAME_WIDTH)
        self._value_label = label()
        self._value_label.setFixedWidth(42)
        self._value_label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setToolTip(tip)
        self.setLayout(row(title, self.slider, self._value_label, margins=(0, 2, 0, 2)))

    @property
    def value(self) -> float:
        """The value that the slider stands at."""
        return round(self.slider.value() * self._step, 6)

    def set_value(self, value: float) -> None:
        """Move the slider, without emitting `moved`."""
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(value / self._step))
        self._value_label.setText(self._to_text(value))

    def _follow_slider(self) -> None:
        self._value_label.setText(self._to_text(self.value))
        self.moved.emit(self.value)
