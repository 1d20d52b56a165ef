"""A slider with its name and value."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QSlider, QWidget

from faceloupe.gui.widgets.common import label, row

NAME_WIDTH = 104


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the column must not change what passes under the cursor.


class LabelledSlider(QWidget):
    """`moved` is emitted only for the person's own changes."""

    moved = Signal(float)

    def __init__(
        self, name: str, ends: tuple[float, float], step: float, words: Callable[[float], str], tip: str
    ) -> None:
        super().__init__()
        self._step, self._words = step, words
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(name)
        self.slider.setRange(round(ends[0] / step), round(ends[1] / step))
        self.slider.setPageStep(max(1, (self.slider.maximum() - self.slider.minimum()) // 10))
        self.slider.valueChanged.connect(self._move)
        title, self._reading = label(name, "muted"), label()
        title.setFixedWidth(NAME_WIDTH)
        self._reading.setFixedWidth(42)
        self._reading.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setToolTip(tip)
        self.setLayout(row(title, self.slider, self._reading, margins=(0, 2, 0, 2)))

    @property
    def value(self) -> float:
        return round(self.slider.value() * self._step, 6)

    def set_value(self, value: float) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(value / self._step))
        self._reading.setText(self._words(value))

    def _move(self) -> None:
        self._reading.setText(self._words(self.value))
        self.moved.emit(self.value)
