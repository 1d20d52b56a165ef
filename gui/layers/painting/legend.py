"""Legends and colour bars, laid out and painted the same way in panels, slides and figures."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from faceloupe.core.base.wording import number
from faceloupe.gui.layers.painting.colours import NIGHT, ColourBar, LegendKey
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.picture import to_qimage
from faceloupe.gui.widgets.canvas.text import font

Entries = Sequence[LegendKey | ColourBar]


def legend_height(entries: Entries, width: float, size: float) -> float:
    """The height that `paint_legend` needs, with letters `size` pixels high."""
    return max((box.bottom() for box in _boxes(entries, width, size)), default=0)


def paint_legend(painter: QPainter, corner: QPointF, width: float, entries: Entries, size: float) -> None:
    """Draw from the top-left `corner`: each colour bar on a line of its own, and keys flowing like words."""
    painter.save()
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    painter.setFont(font(size))
    for entry, box in zip(entries, _boxes(entries, width, size), strict=True):
        if isinstance(entry, ColourBar):
            _paint_scale(painter, box.translated(corner), entry, size)
        else:
            _paint_key(painter, box.translated(corner), entry, size)
    painter.restore()


def _boxes(entries: Entries, width: float, size: float) -> list[QRectF]:
    metrics, boxes = QFontMetricsF(font(size)), []
    x = top = bottom = 0.0
    for entry in entries:
        bar = isinstance(entry, ColourBar)
        needed = width if bar else 1.7 * size + metrics.horizontalAdvance(entry.text)
        if x and x + needed > width:
            x, top = 0, bottom + 0.2 * size
        boxes.append(QRectF(x, top, needed, (2.4 if bar else 1.5) * size))
        x, bottom = x + needed + size, boxes[-1].bottom()
    return boxes


def _paint_scale(painter: QPainter, box: QRectF, scale: ColourBar, size: float) -> None:
    painter.drawImage(
        QRectF(box.left(), box.top() + 0.15 * size, box.width(), 0.7 * size), to_qimage(scale.table[None])
    )
    painter.setPen(theme.colour("muted"))
    decimals = 0 if scale.high >= 10 else 2
    low, high = (number(end, decimals if end else 0) + scale.unit for end in (scale.low, scale.high))
    sides = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignHCenter, Qt.AlignmentFlag.AlignRight
    for text, side in zip((low, scale.text, high), sides, strict=True):
        painter.drawText(box.adjusted(0, size, 0, 0), side | Qt.AlignmentFlag.AlignVCenter, text)


def _paint_key(painter: QPainter, box: QRectF, key: LegendKey, size: float) -> None:
    # On a dark chip, because the inks are chosen for photographs and some would vanish on a light panel.
    chip = QRectF(box.left(), box.center().y() - 0.6 * size, 1.2 * size, 1.2 * size)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(NIGHT))
    painter.drawRoundedRect(chip, 0.25 * size, 0.25 * size)
    colour, middle, arm = QColor(key.colour), chip.center(), 0.32 * size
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
    painter.setPen(theme.colour("muted"))
    painter.drawText(box.adjusted(1.6 * size, 0, size, 0), Qt.AlignmentFlag.AlignVCenter, key.text)


class Legend(QWidget):
    """A legend that is as high as its entries need."""

    _SIZE = 11

    def __init__(self) -> None:
        super().__init__()
        self.entries: Entries = ()

    def show_entries(self, entries: Entries) -> None:
        """Replace the entries."""
        self.entries = entries
        self._fit()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        self.setFixedHeight(math.ceil(legend_height(self.entries, self.width(), self._SIZE)))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_legend(painter, QPointF(), self.width(), self.entries, self._SIZE)
