"""Turning and scaling the input, with plots of how the PCA's estimates follow."""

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

_TURN = 60.0  # degrees each way
_OCTAVES = 1.5  # each way
_HINT = "Turn and scale the input, and watch the PCA follow. A perfect estimate would stay on the dashed line."


class FollowPlot(QWidget):
    """An estimate against the change that was made. One that follows perfectly stays on the diagonal."""

    def __init__(self, reach: float) -> None:
        super().__init__()
        self._reach = reach
        self.samples: dict[float, float] = {}  # the latest last
        self.caption = ""
        self.setFixedHeight(124)

    def add(self, change: float, estimate: float, caption: str) -> None:
        self.samples.pop(change, None)
        self.samples[change], self.caption = estimate, caption
        self.update()

    def clear(self) -> None:
        self.samples, self.caption = {}, ""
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
            painter.setPen(Qt.PenStyle.NoPen)
            least = min(self.samples, key=abs, default=0.0)
            for left, (change, estimate) in enumerate(self.samples.items(), 1 - len(self.samples)):
                x, y = np.clip(np.array([change, estimate - self.samples[least] + least]) / self._reach, -1, 1)
                painter.setBrush(tint(theme.colour("accent"), 0.45 if left else 1))
                radius = 1.8 if left else 3.5
                painter.drawEllipse(area.center() + QPointF(x * area.width(), -y * area.height()) / 2, radius, radius)


class TurningPanel(QWidget):
    """The file itself is never changed."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.turn = LabelledSlider(
            "Turn", (-_TURN, _TURN), 1, lambda turn: f"{number(turn, 0)}°", "Clockwise, about the face"
        )
        self.octaves = LabelledSlider(
            "Scale", (-_OCTAVES, _OCTAVES), 0.05, lambda octaves: f"×{2**octaves:.2f}", "About the face"
        )
        self.axis_plot, self.scale_plot = FollowPlot(_TURN), FollowPlot(_OCTAVES)
        self.restore = button("Put the image back", self._put_back)
        for dial in (self.turn, self.octaves):
            dial.set_value(0)
            dial.moved.connect(self._move)
        self.restore.setEnabled(False)
        parts = self.turn, self.axis_plot, self.octaves, self.scale_plot
        self.setLayout(column(label(_HINT, "muted", wrap=True), *parts, self.restore, spacing=8))

    def record(self, turn: float, scale: float, pose: Pose | None) -> None:
        """Plot what the PCA made of an input."""
        if pose and pose.eye_distance > 0:
            self.axis_plot.add(turn, math.degrees(pose.beta), f"Axis β {degrees(pose.beta)}")
            self.scale_plot.add(
                math.log2(scale), math.log2(pose.eye_distance), f"k {pose.k:.2f}: eyes {pose.eye_distance:.0f} px apart"
            )

    def forget(self) -> None:
        """Empty the plots, as their points were of another face or other settings."""
        self.axis_plot.clear()
        self.scale_plot.clear()

    def _put_back(self) -> None:
        self.turn.set_value(0)
        self.octaves.set_value(0)
        self._move()

    def _move(self) -> None:
        self.restore.setEnabled(bool(self.turn.value or self.octaves.value))
        self.changed.emit()
