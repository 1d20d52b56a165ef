"""Cumulative error curves: a chart for the worse eye, and one for each landmark."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtWidgets import QFrame

from faceloupe.core.data.scheme import Scheme
from faceloupe.core.evaluation.metrics import CURVE_LIMITS, Scores, curve_titles
from faceloupe.gui.widgets import theme

# Of the first and the second predictor.
PREDICTOR_COLOURS = ("accent", "warning")
_LINE_STYLES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine)

_CHARTS_IN_A_ROW = 3


class ErrorCurves(pg.GraphicsLayoutWidget):
    """A grid of charts, each with a curve for one or two predictors."""

    pointed = Signal(str)  # the values under the pointer

    def __init__(self) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ci.setContentsMargins(0, 0, 8, 0)
        self.ci.setSpacing(10)
        self.lines: list[list[pg.PlotDataItem]] = []  # by chart, then by predictor
        self._titles: tuple[str, ...] = ()
        self._charts: list[pg.PlotItem] = []
        self._curves = np.empty((0, 0, len(CURVE_LIMITS)))  # (predictors, charts, limits)
        self.scene().sigMouseMoved.connect(self._follow_pointer)
        theme.changes.changed.connect(self._restyle)
        self._restyle()

    def plot(self, scores: Sequence[Scores], scheme: Scheme) -> None:
        """Overlay the curves of one or two predictors."""
        titles = curve_titles(scheme)
        if titles != self._titles:
            self._make_charts(titles)
        self._curves = np.array([each.curves() for each in scores])
        for chart, lines in enumerate(self.lines):
            for line in lines:
                line.setData([], [])
            for line, curve in zip(lines, self._curves[:, chart], strict=False):
                if np.isfinite(curve).all():
                    line.setData(CURVE_LIMITS, curve)

    def _make_charts(self, titles: tuple[str, ...]) -> None:
        self.ci.clear()
        self._titles = titles
        self._charts = [self._add_chart(index) for index in range(len(titles))]
        self.lines = []
        for chart in self._charts:
            self.lines.append([chart.plot(antialias=True) for _ in PREDICTOR_COLOURS])
        self._restyle()

    def _add_chart(self, index: int) -> pg.PlotItem:
        row, column = divmod(index, _CHARTS_IN_A_ROW)
        chart = self.addPlot(row, column, enableMenu=False)
        chart.setMouseEnabled(False, False)
        chart.hideButtons()
        largest = CURVE_LIMITS[-1]
        chart.setRange(xRange=(-0.03 * largest, 1.08 * largest), yRange=(-7, 108), padding=0)
        chart.showGrid(x=True, y=True, alpha=0.6)

        error_axis = chart.getAxis("bottom")
        error_axis.setTicks([[(error, f"{error:g}") for error in np.linspace(0, largest, 6)]])
        share_axis = chart.getAxis("left")
        share_axis.setTicks([[(share, f"{share}%") for share in range(0, 101, 25)]])
        share_axis.setWidth(36)
        font = self.font()
        font.setPixelSize(10)
        for axis in (error_axis, share_axis):
            axis.setStyle(tickFont=font)
            axis.setZValue(-1000)  # The grid goes under the curves.
        return chart

    def _restyle(self) -> None:
        self.setBackground(theme.colour("panel"))
        for title, chart, lines in zip(self._titles, self._charts, self.lines, strict=True):
            chart.setTitle(title, color=theme.colour("text"), size="13px")
            for name in ("left", "bottom"):
                axis = chart.getAxis(name)
                axis.setPen(theme.colour("panel"))
                axis.setTickPen(theme.colour("hover"))
                axis.setTextPen(theme.colour("muted"))
            for line, colour, style in zip(lines, PREDICTOR_COLOURS, _LINE_STYLES, strict=True):
                line.setPen(pg.mkPen(theme.colour(colour), width=2, style=style))

    def _follow_pointer(self, position: QPointF) -> None:
        text = ""
        for index, chart in enumerate(self._charts):
            if chart.vb.sceneBoundingRect().contains(position):
                error = chart.vb.mapSceneToView(position).x()
                text = self._readout(index, error)
        self.pointed.emit(text)

    def _readout(self, chart: int, error: float) -> str:
        nearest = np.abs(CURVE_LIMITS - error).argmin()
        shares = self._curves[:, chart, nearest]
        texts = [f"{share:.1f}%" for share in shares if np.isfinite(share)]
        if not texts:
            return ""
        return f"{self._titles[chart]} within {CURVE_LIMITS[nearest]:.3f}: {' / '.join(texts)}"
