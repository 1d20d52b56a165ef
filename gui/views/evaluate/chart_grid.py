"""A grid that draws an evaluation's charts."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtWidgets import QFrame

from faceloupe.core.evaluation.charts import Axis, Chart
from faceloupe.gui.widgets import theme

_MARGIN = 0.07  # of an axis' length, beyond each end
_LEAST_WIDTH = 190
_COLUMNS = {1: 1, 2: 2, 3: 3, 4: 2, 5: 3, 6: 3}  # by the number of charts


class ChartGrid(pg.GraphicsLayoutWidget):
    """Charts in rows. Every second line of a chart is dashed, so that it shows where two lie on one another."""

    pointed = Signal(str)  # the values under the pointer

    def __init__(self) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ci.setContentsMargins(0, 0, 8, 0)
        self.ci.setSpacing(10)
        self.charts: Sequence[Chart] = ()
        self.plots: list[pg.PlotItem] = []
        self.scene().sigMouseMoved.connect(self._follow_pointer)
        theme.changes.changed.connect(self._draw)
        self._draw()

    def plot(self, charts: Sequence[Chart]) -> None:
        """Show these charts in place of the last."""
        self.charts = charts
        self._draw()

    def _draw(self) -> None:
        self.ci.clear()
        self.setBackground(theme.colour("panel"))
        across = _COLUMNS.get(len(self.charts), 4)
        self.plots = [self._add_plot(chart, *divmod(index, across)) for index, chart in enumerate(self.charts)]

    def _add_plot(self, chart: Chart, row: int, column: int) -> pg.PlotItem:
        plot = self.addPlot(row, column, enableMenu=False)
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        plot.setMinimumWidth(_LEAST_WIDTH)  # Else a chart with a short title gets a narrow column.
        plot.setTitle(escape(chart.title), color=theme.colour("text"), size="13px")
        plot.setRange(xRange=_padded(chart.x_axis), yRange=_padded(chart.y_axis), padding=0)
        plot.showGrid(x=True, y=True, alpha=0.6)
        self._style_axis(plot.getAxis("bottom"), chart.x_axis)
        self._style_axis(plot.getAxis("left"), chart.y_axis)
        plot.getAxis("left").setWidth(44)
        for index, series in enumerate(chart.series):
            style = Qt.PenStyle.DashLine if index % 2 else Qt.PenStyle.SolidLine
            line = plot.plot(series.x, series.y, pen=pg.mkPen(series.colour, width=2, style=style), antialias=True)
            if chart.marked:
                line.setSymbol("o")
                line.setSymbolSize(7)
                line.setSymbolBrush(series.colour)
                line.setSymbolPen(None)
        return plot

    def _style_axis(self, item: pg.AxisItem, axis: Axis) -> None:
        font = self.font()
        font.setPixelSize(10)
        item.setTicks([list(axis.ticks.items())])
        item.setStyle(tickFont=font)
        item.setZValue(-1000)  # The grid goes under the curves.
        item.setPen(theme.colour("panel"))
        item.setTickPen(theme.colour("hover"))
        item.setTextPen(theme.colour("muted"))

    def _follow_pointer(self, position: QPointF) -> None:
        text = ""
        for chart, plot in zip(self.charts, self.plots, strict=True):
            if plot.vb.sceneBoundingRect().contains(position):
                text = _readout(chart, plot.vb.mapSceneToView(position).x())
        self.pointed.emit(text)


def _padded(axis: Axis) -> tuple[float, float]:
    least, most = axis.limits
    margin = _MARGIN * (most - least)
    return least - margin, most + margin


def _readout(chart: Chart, x: float) -> str:
    """Each line's value at its point nearest to `x`."""
    drawn = [series for series in chart.series if len(series.x)]
    if not drawn:
        return ""
    nearest = [int(np.abs(series.x - x).argmin()) for series in drawn]
    at = drawn[0].x[nearest[0]]
    values = " / ".join(f"{series.y[index]:.1f}" for series, index in zip(drawn, nearest, strict=True))
    at_text = chart.x_axis.ticks[at] if chart.marked else f"{at:.3g}"
    return f"{chart.title}, at {chart.x_axis.title} {at_text}: {values}"
