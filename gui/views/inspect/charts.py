"""The cascade explorer's two charts: the grid of sub-classifiers, and one window's score against the thresholds."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from faceloupe.core.base.wording import number
from faceloupe.gui.layers.painting.primitives import polygon
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.text import font, tint

if TYPE_CHECKING:
    from faceloupe.core.detection.cascade.explain import ColumnPath

_ROW = 31
_MARGIN = 16  # for the stages' numbers
_CENTRED = Qt.AlignmentFlag.AlignCenter


def outcome(path: "ColumnPath", stage: int) -> tuple[str, str]:
    """What a vertical stage did with the window: the score against the threshold that decided, and a colour token."""
    met = np.flatnonzero(path.column.stages[: len(path.scores)] == stage)
    if not len(met):
        return "", "disabled"
    rejected = not path.accepted and met[-1] == len(path.scores) - 1
    score, threshold = number(path.scores[met[-1]], 1), number(path.column.thresholds[met[-1]], 1)
    return f"{score}\n{'<' if rejected else '≥'} {threshold}", "danger" if rejected else "good"


class CascadeGrid(QWidget):
    """Sub-classifiers across, their stages down. A click picks a sub-classifier."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.paths: tuple[ColumnPath, ...] = ()
        self.column = 0
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_paths(self, paths: "tuple[ColumnPath, ...]", column: int) -> None:
        self.paths, self.column = paths, column
        self.setFixedHeight(_ROW * (2 + max(len(np.unique(path.column.stages)) for path in paths)) + 2)
        self.update()

    def cell(self, column: int, row: int) -> QRectF:
        """Row 0 is the heading."""
        width = (self.width() - _MARGIN) / len(self.paths)
        return QRectF(_MARGIN + column * width, row * _ROW + 1, width, _ROW).adjusted(2, 1, -2, -1)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        share = (event.position().x() - _MARGIN) / (self.width() - _MARGIN)
        if self.paths and 0 <= share < 1:
            self.picked.emit(int(share * len(self.paths)))

    def paintEvent(self, event: QPaintEvent) -> None:
        rows = self.height() // _ROW
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for column, path in enumerate(self.paths):
                stages = np.unique(path.column.stages).tolist()
                self._write(painter, self.cell(column, 0), f"C{column + 1}", "text", bold=True)
                for row, stage in enumerate(stages, 1):
                    text, token = outcome(path, stage)
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(tint(theme.colour(token), 0.2 if text else 0.13))
                    painter.drawRoundedRect(self.cell(column, row), 4, 4)
                    self._write(painter, self.cell(column, row), text, token)
                verdict = ("✓", "good") if path.accepted else ("✕", "danger")
                self._write(painter, self.cell(column, rows - 1), *verdict, bold=True)
            for row in range(1, rows - 1):
                self._write(painter, QRectF(0, row * _ROW + 1, _MARGIN - 2, _ROW), str(row), "muted")
            if self.paths:
                painter.setPen(QPen(theme.colour("accent"), 1.3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                around = self.cell(self.column, 0) | self.cell(self.column, rows - 1)
                painter.drawRoundedRect(around.adjusted(-1.3, -1, 1.3, 1), 5, 5)

    def _write(self, painter: QPainter, area: QRectF, text: str, token: str, *, bold: bool = False) -> None:
        painter.setFont(font(13, QFont.Weight.DemiBold) if bold else font(10))
        painter.setPen(theme.colour(token))
        painter.drawText(area, _CENTRED, text)


class ScoreChart(QWidget):
    """The running score after each feature, over the threshold that it must not fall below."""

    def __init__(self) -> None:
        super().__init__()
        self.path: ColumnPath | None = None
        self.setFixedHeight(124)

    def show_path(self, path: "ColumnPath") -> None:
        self.path = path
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (path := self.path) or not len(path.scores):
            return
        # A window that fell early is shown large, with a little of the way that it did not go.
        count = min(len(path.column), max(8, 3 * len(path.scores) // 2))
        thresholds = path.column.thresholds[:count].astype(float)
        values = np.concatenate([path.scores, thresholds[np.isfinite(thresholds)], [0]])
        low, span = values.min(), max(np.ptp(values), 1e-6) * 1.12
        area = QRectF(self.rect()).adjusted(34, 6, -8, -20)

        def points(series: np.ndarray) -> np.ndarray:
            x, y = np.arange(len(series)) / max(count - 1, 1), (series.clip(low) - low) / span + 0.07
            return np.stack([area.left() + x * area.width(), area.bottom() - y * area.height()], axis=1)

        floor, scores = points(thresholds), points(path.scores)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(tint(theme.colour("danger"), 0.16))
            painter.drawPolygon(polygon(floor) << area.bottomRight() << area.bottomLeft())
            painter.setPen(QPen(theme.colour("border"), 1))
            for x in floor[np.flatnonzero(np.diff(path.column.stages[:count])), 0]:
                painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
            for series, token, width in ((floor, "danger", 1.1), (scores, "accent", 1.8)):
                painter.setPen(QPen(theme.colour(token), width))
                painter.drawPolyline(polygon(series))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("good" if path.accepted else "danger"))
            painter.drawEllipse(QPointF(*scores[-1]), 3.5, 3.5)
            painter.setFont(font(10))
            painter.setPen(theme.colour("muted"))
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            ends = np.array([values.min(), values.max()])
            for value, y in zip(ends, points(ends)[:, 1], strict=True):
                painter.drawText(QRectF(0, y - 7, 29, 14), right, number(value, 1 if span < 20 else 0))
            below = QRectF(area.left(), area.bottom() + 3, area.width(), 14)
            painter.drawText(below, "1")
            painter.drawText(below, _CENTRED, f"feature, of {len(path.column):,}")
            painter.drawText(below, right, f"{count:,}")
