"""The explorer's charts: the grid of sub-classifiers, a window's score against the thresholds, and its features."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from faceloupe.core.base.wording import number
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.primitives import polygon
from faceloupe.gui.layers.painting.scene import Overlay, paint_scene
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.window_drawing import FEATURES_SHOWN, feature_primitives
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.picture import Picture
from faceloupe.gui.widgets.canvas.text import font, tint

if TYPE_CHECKING:
    from faceloupe.core.detection.cascade.explain import ColumnPath
    from faceloupe.core.detection.window_scan import FeatureEffect, WindowScan

_ROW_HEIGHT = 31
_MARGIN = 16  # for the numbers of the cascade's stages
_CENTRED = Qt.AlignmentFlag.AlignCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class CascadeGrid(QWidget):
    """A window's scores in a grid, with sub-classifiers across and their cascade stages down. A click picks one."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.paths: tuple[ColumnPath, ...] = ()
        self.column = 0
        self._last_row = 0  # which says whether each accepted the window
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_paths(self, paths: "tuple[ColumnPath, ...]", column: int) -> None:
        """Show a window's path in each sub-classifier, and outline one of them."""
        self.paths = paths
        self.column = column
        self._last_row = 1 + max(len(np.unique(path.column.stages)) for path in paths)
        self.setFixedHeight(_ROW_HEIGHT * (self._last_row + 1) + 2)
        self.update()

    def cell(self, column: int, row: int) -> QRectF:
        """The area of one cell. Row 0 is the heading."""
        width = (self.width() - _MARGIN) / len(self.paths)
        area = QRectF(_MARGIN + column * width, row * _ROW_HEIGHT + 1, width, _ROW_HEIGHT)
        return area.adjusted(2, 1, -2, -1)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        share = (event.position().x() - _MARGIN) / (self.width() - _MARGIN)
        if self.paths and 0 <= share < 1:
            self.picked.emit(int(share * len(self.paths)))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.setToolTip(self._rates_at(event.position()))

    def _rates_at(self, position: QPointF) -> str:
        for column, path in enumerate(self.paths):
            for row, (detection, false_alarms) in enumerate(() if path.column.rates is None else path.column.rates, 1):
                if self.cell(column, row).contains(position):
                    return f"Down to here, C{column + 1} detects {detection:.1%} with {false_alarms:.3%} false alarms"
        return ""

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.paths:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for column in range(len(self.paths)):
                self._paint_column(painter, column)
            for row in range(1, self._last_row):
                margin = QRectF(0, row * _ROW_HEIGHT + 1, _MARGIN - 2, _ROW_HEIGHT)
                _write_centred(painter, margin, str(row), colour="muted")
            picked = self.cell(self.column, 0) | self.cell(self.column, self._last_row)
            painter.setPen(QPen(theme.colour("accent"), 1.3))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(picked.adjusted(-1.3, -1, 1.3, 1), 5, 5)

    def _paint_column(self, painter: QPainter, column: int) -> None:
        path = self.paths[column]
        _write_centred(painter, self.cell(column, 0), f"C{column + 1}", colour="text", bold=True)
        for row, cascade_stage in enumerate(np.unique(path.column.stages).tolist(), 1):
            cell = self.cell(column, row)
            text, colour = _outcome(path, cascade_stage)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(tint(theme.colour(colour), 0.2 if text else 0.13))
            painter.drawRoundedRect(cell, 4, 4)
            _write_centred(painter, cell, text, colour=colour)
        sign, colour = ("✓", "good") if path.accepted else ("✕", "danger")
        _write_centred(painter, self.cell(column, self._last_row), sign, colour=colour, bold=True)


def _outcome(path: "ColumnPath", cascade_stage: int) -> tuple[str, str]:
    """What a cascade stage did with the window: the score against the threshold that decided, and a theme colour."""
    learners_met = np.flatnonzero(path.column.stages[: len(path.scores)] == cascade_stage)
    if not len(learners_met):
        return "", "disabled"
    last = learners_met[-1]
    score = number(path.scores[last], 1)
    threshold = number(path.column.thresholds[last], 1)
    if not path.accepted and last == len(path.scores) - 1:
        return f"{score}\n< {threshold}", "danger"
    return f"{score}\n≥ {threshold}", "good"


def _write_centred(painter: QPainter, area: QRectF, text: str, *, colour: str, bold: bool = False) -> None:
    painter.setFont(font(13, QFont.Weight.DemiBold) if bold else font(10))
    painter.setPen(theme.colour(colour))
    painter.drawText(area, _CENTRED, text)


@dataclass(frozen=True, kw_only=True)
class _ScoreAxes:
    """Where a chart's features and scores lie on its widget."""

    area: QRectF
    features: int
    lowest: float
    highest: float

    @property
    def span(self) -> float:
        """The range of scores that the area's height stands for, with a little room above and below."""
        return max(self.highest - self.lowest, 1e-6) * 1.12

    def points(self, scores: np.ndarray) -> np.ndarray:
        """The widget's points, (n, 2), for a score at each of the first n features."""
        across = np.arange(len(scores)) / max(self.features - 1, 1)
        up = (scores.clip(self.lowest) - self.lowest) / self.span + 0.07
        x = self.area.left() + across * self.area.width()
        y = self.area.bottom() - up * self.area.height()
        return np.stack([x, y], axis=1)


class ScoreChart(QWidget):
    """A chart of the running score after each feature, over the threshold that it must not fall below."""

    def __init__(self) -> None:
        super().__init__()
        self.path: ColumnPath | None = None
        self.setFixedHeight(124)

    def show_path(self, path: "ColumnPath") -> None:
        """Plot a window's path in one sub-classifier."""
        self.path = path
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        path = self.path
        if path is None or not len(path.scores):
            return
        # A window that was rejected early is shown large, with a few of the features that it did not reach.
        features = min(len(path.column), max(8, 3 * len(path.scores) // 2))
        thresholds = path.column.thresholds[:features].astype(float)
        values = np.concatenate([path.scores, thresholds[np.isfinite(thresholds)], [0]])
        axes = _ScoreAxes(
            area=QRectF(self.rect()).adjusted(34, 6, -8, -20),
            features=features,
            lowest=values.min(),
            highest=values.max(),
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_thresholds(painter, axes, path, thresholds=thresholds)
            self._paint_scores(painter, axes, path)
            self._paint_labels(painter, axes, path)

    def _paint_thresholds(
        self, painter: QPainter, axes: _ScoreAxes, path: "ColumnPath", *, thresholds: np.ndarray
    ) -> None:
        area = axes.area
        curve = axes.points(thresholds)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tint(theme.colour("danger"), 0.16))
        painter.drawPolygon(polygon(curve) << area.bottomRight() << area.bottomLeft())
        stage_ends = np.flatnonzero(np.diff(path.column.stages[: axes.features]))
        painter.setPen(QPen(theme.colour("border"), 1))
        for x, _ in curve[stage_ends]:
            painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
        painter.setPen(QPen(theme.colour("danger"), 1.1))
        painter.drawPolyline(polygon(curve))

    def _paint_scores(self, painter: QPainter, axes: _ScoreAxes, path: "ColumnPath") -> None:
        curve = axes.points(path.scores)
        painter.setPen(QPen(theme.colour("accent"), 1.8))
        painter.drawPolyline(polygon(curve))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("good" if path.accepted else "danger"))
        painter.drawEllipse(QPointF(*curve[-1]), 3.5, 3.5)

    def _paint_labels(self, painter: QPainter, axes: _ScoreAxes, path: "ColumnPath") -> None:
        painter.setFont(font(10))
        painter.setPen(theme.colour("muted"))
        decimals = 1 if axes.span < 20 else 0
        extremes = np.array([axes.lowest, axes.highest])
        for score, (_, y) in zip(extremes, axes.points(extremes), strict=True):
            painter.drawText(QRectF(0, y - 7, 29, 14), _RIGHT, number(score, decimals))
        below = QRectF(axes.area.left(), axes.area.bottom() + 3, axes.area.width(), 14)
        painter.drawText(below, "1")
        painter.drawText(below, _CENTRED, f"feature, of {len(path.column):,}")
        painter.drawText(below, _RIGHT, f"{axes.features:,}")


class FeatureRow(QWidget):
    """The strongest features one by one, each on the window's own part of the photograph."""

    def __init__(self) -> None:
        super().__init__()
        self._picture: Picture | None = None
        self._features: list[tuple[FeatureEffect, Drawing]] = []
        self.setFixedHeight(80)

    def show_features(self, picture: Picture, scan: "WindowScan", column: int) -> None:
        """Show the features that mattered most to the chosen window in one sub-classifier."""
        # The roll is read off the y axis, since a mirrored cascade reverses the x axis.
        down_x, down_y = scan.to_image[:, 1]
        window = ViewRect(scan.centre, np.full(2, scan.side), math.atan2(-down_x, down_y))
        self._picture = picture
        self._features = [
            (feature, Drawing(primitives=feature_primitives(feature), view_rect=window))
            for feature in scan.strongest_features(column, FEATURES_SHOWN)
        ]
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._picture is None:
            return
        side = self.height() - 20
        pitch = (self.width() - side) / (FEATURES_SHOWN - 1)
        with QPainter(self) as painter:
            for index, (feature, drawing) in enumerate(self._features):
                left = round(index * pitch)
                paint_scene(
                    painter,
                    QRectF(left, 0, side, side),
                    self._picture,
                    view_rect=drawing.view_rect,
                    overlays=[(Overlay.of(drawing), 1.0)],
                    rounding=(5, theme.colour("panel")),
                )
                raised = feature.contribution > 0
                sign = "+" if raised else ""
                painter.setFont(font(11, QFont.Weight.DemiBold))
                painter.setPen(theme.colour("good" if raised else "danger"))
                painter.drawText(QRectF(left, side + 2, side, 16), _CENTRED, sign + number(feature.contribution))
