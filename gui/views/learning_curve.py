"""The error on held-out faces as more are confirmed: a line in the status bar, and a plot in the Train view."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from faceloupe.core.base.wording import counted
from faceloupe.gui.session.learner import Learner
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import label, plain_tip, row

_ABOUT = (
    "The mean distance from your points to the model's, on confirmed faces that were held out of its training, as a "
    "share of the eye distance. The dashed line is the model that learning started from. Points that you only "
    "accepted flatter the model that placed them."
)


def curve_summary(learner: Learner) -> str:
    """The latest point of the curve, in words; empty if there is none."""
    if learner.problem:
        return f"Learning stopped: {learner.problem}"
    if not learner.curve:
        return ""
    faces, base_error, error = learner.curve[-1]
    text = f"Held-out error {error:.1%} after {counted(faces, 'face')}"
    return text if error == base_error else f"{text}, against {base_error:.1%} without learning"


class CurvePlot(QWidget):
    """The error against the number of confirmed faces, from zero. With `axes`, the ends of both are numbered."""

    def __init__(self, learner: Learner, *, axes: bool) -> None:
        super().__init__()
        self._learner = learner
        self._axes = axes
        self.setToolTip(plain_tip(_ABOUT))
        self.setAccessibleName("Held-out error as faces are confirmed")
        learner.changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        curve = self._learner.curve
        if not curve:
            return
        margins = (42, 8, -6, -20) if self._axes else (3, 3, -3, -3)
        area = QRectF(self.rect()).adjusted(*margins)
        first, last = curve[0].faces, curve[-1].faces
        top = max(1e-3, *(max(point.base_error, point.error) for point in curve))

        def place(faces: int, error: float) -> QPointF:
            across = (faces - first) / (last - first) if last > first else 1.0
            return QPointF(area.left() + across * area.width(), area.bottom() - error / top * area.height())

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour("muted"))
            if self._axes:
                self._draw_axes(painter, area, top=top)
            painter.setPen(QPen(theme.colour("muted"), 1, Qt.PenStyle.DashLine))
            painter.drawPolyline([place(point.faces, point.base_error) for point in curve])
            painter.setPen(QPen(theme.colour("good"), 1.6))
            painter.setBrush(theme.colour("good"))
            painter.drawPolyline([place(point.faces, point.error) for point in curve])
            painter.drawEllipse(place(last, curve[-1].error), 1.8, 1.8)

    def _draw_axes(self, painter: QPainter, area: QRectF, *, top: float) -> None:
        curve, align = self._learner.curve, Qt.AlignmentFlag
        painter.drawPolyline([area.topLeft(), area.bottomLeft(), area.bottomRight()])
        beside = QRectF(0, area.top() - 8, area.left() - 5, area.height() + 16)
        painter.drawText(beside, align.AlignRight | align.AlignTop, f"{top:.1%}")
        painter.drawText(beside, align.AlignRight | align.AlignBottom, "0")
        below = QRectF(area.left(), area.bottom() + 3, area.width(), 17)
        painter.drawText(below, align.AlignRight, counted(curve[-1].faces, "face"))
        if len(curve) > 1:
            painter.drawText(below, align.AlignLeft, f"{curve[0].faces:,}")


class CurveIndicator(QWidget):
    """A small plot and the latest error, shown once there is one."""

    def __init__(self, learner: Learner) -> None:
        super().__init__()
        self._learner = learner
        plot = CurvePlot(learner, axes=False)
        plot.setFixedSize(64, 20)
        self.text = label(role="muted")
        self.setLayout(row(plot, self.text))
        learner.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        learner = self._learner
        self.setVisible(bool(learner.curve or learner.problem))
        self.text.setToolTip(plain_tip(curve_summary(learner)))
        if learner.problem:
            self.text.setText("Learning stopped")
        elif learner.curve:
            self.text.setText(f"Held-out error {learner.curve[-1].error:.1%}")
