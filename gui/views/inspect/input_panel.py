"""The Input tab: turning and scaling the image, with plots of how the PCA's estimates follow."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from faceloupe.core.base.wording import degrees, number
from faceloupe.core.detection.symmetry.result import Pose
from faceloupe.gui.views.inspect.slider import LabelledSlider
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.text import font, tint
from faceloupe.gui.widgets.common import button, column, label

_MOST_TURN = 60.0  # degrees each way
_MOST_OCTAVES = 1.5  # each way
_HINT = "Turn and scale the input, and watch the PCA follow. A perfect estimate would stay on the dashed line."


class EstimatePlot(QWidget):
    """A plot of an estimate against the change that was made. One that follows perfectly stays on the diagonal."""

    def __init__(self, limit: float) -> None:
        super().__init__()
        self._limit = limit
        self.samples: dict[float, float] = {}  # the estimate by change, the latest last
        self.caption = ""
        self.setFixedHeight(124)

    def add(self, change: float, estimate: float, caption: str) -> None:
        """Plot one more sample, as the latest."""
        self.samples.pop(change, None)
        self.samples[change] = estimate
        self.caption = caption
        self.update()

    def clear(self) -> None:
        """Remove every sample."""
        self.samples = {}
        self.caption = ""
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect()).adjusted(8, 8, -8, -8)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("window"))
            painter.drawRoundedRect(self.rect(), 6, 6)
            painter.setPen(QPen(theme.colour("disabled"), 1, Qt.PenStyle.DashLine))
            painter.drawLine(area.bottomLeft(), area.topRight())
            painter.setFont(font(11))
            painter.setPen(theme.colour("text"))
            painter.drawText(area.adjusted(0, -3, 0, 0), self.caption)
            if self.samples:
                self._paint_samples(painter, area)

    def _paint_samples(self, painter: QPainter, area: QRectF) -> None:
        # The face has a roll and a size of its own, so the sample with the least change is put on the diagonal.
        least_change = min(self.samples, key=abs)
        offset = self.samples[least_change] - least_change
        latest = next(reversed(self.samples))
        painter.setPen(Qt.PenStyle.NoPen)
        for change, estimate in self.samples.items():
            x, y = np.clip(np.array([change, estimate - offset]) / self._limit, -1, 1)
            centre = area.center() + QPointF(x * area.width(), -y * area.height()) / 2
            radius = 3.5 if change == latest else 1.8
            painter.setBrush(tint(theme.colour("accent"), 1 if change == latest else 0.45))
            painter.drawEllipse(centre, radius, radius)


class InputPanel(QWidget):
    """The sliders that turn and scale what the pipeline is given. The file itself is never changed."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.turn = LabelledSlider(
            "Turn",
            limits=(-_MOST_TURN, _MOST_TURN),
            step=1,
            to_text=lambda turn: f"{number(turn, 0)}°",
            tip="Clockwise, about the face",
        )
        self.octaves = LabelledSlider(
            "Scale",
            limits=(-_MOST_OCTAVES, _MOST_OCTAVES),
            step=0.05,
            to_text=lambda octaves: f"×{2**octaves:.2f}",
            tip="About the face",
        )
        self.axis_plot = EstimatePlot(_MOST_TURN)
        self.scale_plot = EstimatePlot(_MOST_OCTAVES)
        self.restore = button("Put the image back", self._restore)
        self.restore.setEnabled(False)
        for slider in (self.turn, self.octaves):
            slider.set_value(0)
            slider.moved.connect(self._follow_sliders)
        layout = column(
            label(_HINT, "muted", wrap=True),
            self.turn,
            self.axis_plot,
            self.octaves,
            self.scale_plot,
            self.restore,
            spacing=8,
        )
        self.setLayout(layout)

    def plot(self, turn: float, scale: float, pose: Pose | None) -> None:
        """Plot what the PCA made of an input."""
        if pose and pose.eye_distance > 0:
            self.axis_plot.add(turn, math.degrees(pose.beta), f"Axis β {degrees(pose.beta)}")
            caption = f"s {pose.k:.2f}: eyes {pose.eye_distance:.0f} px apart"
            self.scale_plot.add(math.log2(scale), math.log2(pose.eye_distance), caption)

    def clear_plots(self) -> None:
        """Empty the plots, as when their samples were of another face or other settings."""
        self.axis_plot.clear()
        self.scale_plot.clear()

    def _restore(self) -> None:
        self.turn.set_value(0)
        self.octaves.set_value(0)
        self._follow_sliders()

    def _follow_sliders(self) -> None:
        self.restore.setEnabled(bool(self.turn.value or self.octaves.value))
        self.changed.emit()
