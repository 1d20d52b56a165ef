"""Legends and colour bars, laid out and painted the same way in panels, slides and figures."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QWidget

from faceloupe.core.base.wording import number
from faceloupe.gui.layers.painting.colours import ColourBar, LegendKey
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.picture import to_qimage
from faceloupe.gui.widgets.canvas.text import NIGHT, font

Entries = Sequence[LegendKey | ColourBar]

_WIDGET_LETTERS = 11  # pixels


class Legend(QWidget):
    """A widget that shows a legend, and is as high as its entries need."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: Entries = ()

    def show_entries(self, entries: Entries) -> None:
        """Replace the entries."""
        self.entries = entries
        self._fit_height()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_height()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_legend(painter, QPointF(), self.width(), entries=self.entries, size=_WIDGET_LETTERS)

    def _fit_height(self) -> None:
        height = legend_height(self.entries, self.width(), _WIDGET_LETTERS)
        self.setFixedHeight(math.ceil(height))


def legend_height(entries: Entries, width: float, size: float) -> float:
    """The height that `paint_legend` needs, with letters `size` pixels high."""
    boxes = _lay_out(entries, width, size)
    return max((box.bottom() for box in boxes), default=0)


def paint_legend(painter: QPainter, corner: QPointF, width: float, entries: Entries, size: float) -> None:
    """Draw a legend from its top-left `corner`, with letters `size` pixels high."""
    painter.save()
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    painter.setFont(font(size))
    for entry, box in zip(entries, _lay_out(entries, width, size), strict=True):
        box.translate(corner)
        if isinstance(entry, ColourBar):
            _paint_bar(painter, box, entry, size=size)
        else:
            _paint_key(painter, box, entry, size=size)
    painter.restore()


def _lay_out(entries: Entries, width: float, size: float) -> list[QRectF]:
    """A box for each entry: a colour bar has a line of its own, and keys flow like words."""
    font_metrics = QFontMetricsF(font(size))
    boxes: list[QRectF] = []
    left = top = 0.0
    for entry in entries:
        if isinstance(entry, ColourBar):
            entry_width = width
            entry_height = 2.4 * size
        else:
            entry_width = 1.7 * size + font_metrics.horizontalAdvance(entry.text)
            entry_height = 1.5 * size
        if left and left + entry_width > width:
            left = 0
            top = boxes[-1].bottom() + 0.2 * size
        boxes.append(QRectF(left, top, entry_width, entry_height))
        left = left + entry_width + size
    return boxes


def _paint_bar(painter: QPainter, box: QRectF, bar: ColourBar, *, size: float) -> None:
    strip = QRectF(box.left(), box.top() + 0.15 * size, box.width(), 0.7 * size)
    point = QPointF(0.7 * size, 0)
    strip.adjust(point.x() * bar.clips_low, 0, -point.x() * bar.clips_high, 0)
    painter.drawImage(strip, to_qimage(bar.colours(np.linspace(bar.low, bar.high, 256)[None])))
    if bar.clips_low:
        _paint_pointed_end(painter, (strip.topLeft(), strip.bottomLeft()), -point, colour=bar.table[0])
    if bar.clips_high:
        _paint_pointed_end(painter, (strip.topRight(), strip.bottomRight()), point, colour=bar.table[-1])
    captions = {
        Qt.AlignmentFlag.AlignLeft: ("≤ " if bar.clips_low else "") + _end_caption(bar, bar.low),
        Qt.AlignmentFlag.AlignHCenter: bar.text,
        Qt.AlignmentFlag.AlignRight: ("≥ " if bar.clips_high else "") + _end_caption(bar, bar.high),
    }
    below = box.adjusted(0, size, 0, 0)
    painter.setPen(theme.colour("muted"))
    for side, text in captions.items():
        painter.drawText(below, side | Qt.AlignmentFlag.AlignVCenter, text)


def _paint_pointed_end(painter: QPainter, edge: tuple[QPointF, QPointF], point: QPointF, *, colour: np.ndarray) -> None:
    """The triangle that says that a colour bar's end also stands for the values beyond it."""
    top, bottom = edge
    painter.setPen(QPen(theme.colour("disabled"), 0.5))
    painter.setBrush(QColor(*colour.tolist()))
    painter.drawPolygon(QPolygonF([top, bottom, (top + bottom) / 2 + point]))


def _end_caption(bar: ColourBar, value: float) -> str:
    decimals = 2 if value and bar.high < 10 else 0
    return number(value, decimals) + bar.unit


def _paint_key(painter: QPainter, box: QRectF, key: LegendKey, *, size: float) -> None:
    # On a dark chip, because the colours are chosen for photographs and some would vanish on a light panel.
    chip = QRectF(box.left(), box.center().y() - 0.6 * size, 1.2 * size, 1.2 * size)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(NIGHT))
    painter.drawRoundedRect(chip, 0.25 * size, 0.25 * size)
    _paint_symbol(painter, chip.center(), key, size=size)
    painter.setPen(theme.colour("muted"))
    beside = box.adjusted(1.6 * size, 0, size, 0)
    painter.drawText(beside, Qt.AlignmentFlag.AlignVCenter, key.text)


def _paint_symbol(painter: QPainter, middle: QPointF, key: LegendKey, *, size: float) -> None:
    colour = QColor(key.colour)
    arm = 0.32 * size
    pen = QPen(colour, 0.13 * size)
    if key.shape == "dashes":
        pen.setDashPattern([0.8, 2.8])
    painter.setPen(pen)
    painter.setBrush(colour if key.shape == "dot" else Qt.BrushStyle.NoBrush)
    if key.shape == "box":
        painter.fillRect(QRectF(middle.x() - arm, middle.y() - arm, 2 * arm, 2 * arm), colour)
    elif key.shape in ("dot", "ring"):
        painter.drawEllipse(middle, 0.85 * arm, 0.85 * arm)
    else:
        painter.drawLine(middle - QPointF(arm, 0), middle + QPointF(arm, 0))
