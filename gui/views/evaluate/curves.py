"""Cumulative error curves: a chart for the worse eye, and one for each landmark."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtWidgets import QFrame

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.evaluation.metrics import CURVE_LIMITS, Scores, curve_titles
from faceloupe.gui.widgets import theme

SIDE_COLOURS = ("accent", "warning")  # theme tokens of the first and the second contender

_ACROSS = 3


class Curves(pg.GraphicsLayoutWidget):
    """`lines[chart][side]` are the drawn curves."""

    pointed = Signal(str)  # the values under the cursor

    def __init__(self) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ci.setContentsMargins(0, 0, 8, 0)
        self.ci.setSpacing(10)
        self._titles = curve_titles(FIVE_POINTS)
        self._curves = np.empty((0, len(self._titles), len(CURVE_LIMITS)))
        self._charts = [self._add_chart(index) for index in range(len(self._titles))]
        self.lines = [[chart.plot(antialias=True) for _ in SIDE_COLOURS] for chart in self._charts]
        self.scene().sigMouseMoved.connect(self._point)
        theme.changes.changed.connect(self._restyle)
        self._restyle()

    def plot(self, sides: Sequence[Scores]) -> None:
        """Overlay the curves of one or two contenders."""
        self._curves = np.array([scores.curves() for scores in sides])
        for chart, lines in enumerate(self.lines):
            for side, line in enumerate(lines):
                drawn = side < len(sides) and np.isfinite(self._curves[side, chart]).all()
                line.setData(*((CURVE_LIMITS, self._curves[side, chart]) if drawn else ([], [])))

    def _add_chart(self, index: int) -> pg.PlotItem:
        chart = self.addPlot(*divmod(index, _ACROSS), enableMenu=False)
        chart.setMouseEnabled(False, False)
        chart.hideButtons()
        chart.setRange(xRange=np.array([-0.03, 1.08]) * CURVE_LIMITS[-1], yRange=(-7, 108), padding=0)
        chart.showGrid(x=True, y=True, alpha=0.6)
        chart.getAxis("bottom").setTicks([[(x, f"{x:g}") for x in np.linspace(0, CURVE_LIMITS[-1], 6)]])
        chart.getAxis("left").setTicks([[(y, f"{y}%") for y in range(0, 101, 25)]])
        font = self.font()
        font.setPixelSize(10)
        for name in ("left", "bottom"):
            chart.getAxis(name).setStyle(tickFont=font)
            chart.getAxis(name).setZValue(-1000)  # The grid goes under the curves.
        chart.getAxis("left").setWidth(36)
        return chart

    def _restyle(self) -> None:
        self.setBackground(theme.colour("panel"))
        for title, chart, lines in zip(self._titles, self._charts, self.lines, strict=True):
            chart.setTitle(title, color=theme.colour("text"), size="13px")
            for name in ("left", "bottom"):
                chart.getAxis(name).setPen(theme.colour("panel"))
                chart.getAxis(name).setTickPen(theme.colour("hover"))
                chart.getAxis(name).setTextPen(theme.colour("muted"))
            styles = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine
            for line, token, style in zip(lines, SIDE_COLOURS, styles, strict=True):
                line.setPen(pg.mkPen(theme.colour(token), width=2, style=style))

    def _point(self, position: QPointF) -> None:
        text = ""
        for index, chart in enumerate(self._charts):
            if chart.vb.sceneBoundingRect().contains(position):
                nearest = np.abs(CURVE_LIMITS - chart.vb.mapSceneToView(position).x()).argmin()
                shares = " / ".join(f"{share:.1f}%" for share in self._curves[:, index, nearest] if np.isfinite(share))
                text = shares and f"{self._titles[index]} within {CURVE_LIMITS[nearest]:.3f}: {shares}"
        self.pointed.emit(text)
