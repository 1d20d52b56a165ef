"""Boxes on screen: drawing them, and finding and moving their edges. An edge is an index into a `Box`."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from faceloupe.core.data.boxes import Box
from faceloupe.gui.widgets.canvas.handles import SHADOW
from faceloupe.gui.widgets.canvas.text import tint

LEFT, TOP, RIGHT, BOTTOM = range(4)
SMALLEST_SIDE = 1.0  # image pixels
_KNOB = 2.5  # widget pixels from a knob's middle to its edge
_LEAST_SIDE_FOR_KNOBS = 20


def to_rect(box: Sequence[float], zoom: float = 1.0) -> QRectF:
    """A box for Qt, magnified."""
    left, top, right, bottom = box
    return QRectF(left * zoom, top * zoom, (right - left) * zoom, (bottom - top) * zoom)


def box_between(first: np.ndarray, second: np.ndarray) -> Box:
    """The box with these opposite corners."""
    return Box(*np.minimum(first, second).tolist(), *np.maximum(first, second).tolist())


def edges_near(box: Box, point: np.ndarray, reach: float) -> tuple[int, ...]:
    """The edge within `reach` of a point, or the two of a corner. Inside a small box, the middle is near none."""
    x, y = point.tolist()
    if not (box.left - reach <= x <= box.right + reach and box.top - reach <= y <= box.bottom + reach):
        return ()
    edges = []
    for value, low, high in ((x, LEFT, RIGHT), (y, TOP, BOTTOM)):
        inward = min(reach, (box[high] - box[low]) / 4)
        if value <= box[low] + inward:
            edges.append(low)
        elif value >= box[high] - inward:
            edges.append(high)
    return tuple(edges)


def with_edges_moved(box: Box, edges: Sequence[int], shift: np.ndarray) -> Box:
    """`box` with some edges shifted by (x, y). None passes the one opposite."""
    values = list(box)
    for edge in edges:
        moved = box[edge] + float(shift[edge % 2])
        opposite = box[(edge + 2) % 4]
        values[edge] = min(moved, opposite - SMALLEST_SIDE) if edge < RIGHT else max(moved, opposite + SMALLEST_SIDE)
    return Box(*values)


def resize_cursor(edges: Sequence[int]) -> Qt.CursorShape:
    """The cursor that says which way these edges move."""
    if len(edges) == 1:
        return Qt.CursorShape.SizeVerCursor if edges[0] % 2 else Qt.CursorShape.SizeHorCursor
    falling = set(edges) in ({LEFT, TOP}, {RIGHT, BOTTOM})
    return Qt.CursorShape.SizeFDiagCursor if falling else Qt.CursorShape.SizeBDiagCursor


def draw_boxes(painter: QPainter, rects: Sequence[QRectF], colour: QColor, *, dashed: bool = False) -> None:
    """Draw thin boxes in widget pixels, each with a dark line inside it so that it shows on any picture."""
    if not rects:
        return
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    painter.setPen(QPen(tint(SHADOW, 0.6 * colour.alphaF()), 1))
    painter.drawRects([rect.adjusted(1, 1, -1, -1) for rect in rects])
    painter.setPen(QPen(colour, 1, style))
    painter.drawRects(list(rects))
    painter.restore()


def draw_knobs(painter: QPainter, rect: QRectF, colour: QColor) -> None:
    """Mark the corners of the box whose edges can be dragged. A small one gets corners round it, to stand out."""
    if min(rect.width(), rect.height()) < _LEAST_SIDE_FOR_KNOBS:
        draw_corners(painter, [rect.adjusted(-8, -8, 8, 8)], colour, width=2.2)
        return
    painter.setPen(QPen(SHADOW, 1))
    painter.setBrush(colour)
    reach = QPointF(_KNOB, _KNOB)
    corners = (rect.topLeft(), rect.topRight(), rect.bottomLeft(), rect.bottomRight())
    painter.drawRects([QRectF(corner - reach, corner + reach) for corner in corners])


def draw_region(painter: QPainter, rect: QRectF, colour: QColor) -> None:
    """Draw an ignore region: dimmed and hatched."""
    painter.fillRect(rect, QColor(0, 0, 0, 70))
    painter.fillRect(rect, QBrush(tint(colour, 0.35), Qt.BrushStyle.BDiagPattern))
    draw_boxes(painter, [rect], colour)


def draw_corners(painter: QPainter, rects: Sequence[QRectF], colour: QColor, *, width: float = 1.4) -> None:
    """Draw only the corners of outlines, which mark faces that have no box."""
    lines = []
    for rect in rects:
        arm = min(rect.width() / 5, 18)
        for x, inward_x in ((rect.left(), arm), (rect.right(), -arm)):
            for y, inward_y in ((rect.top(), arm), (rect.bottom(), -arm)):
                lines.append(QLineF(x, y, x + inward_x, y))
                lines.append(QLineF(x, y, x, y + inward_y))
    if lines:
        for pen in (QPen(SHADOW, width + 1.6), QPen(colour, width)):
            painter.setPen(pen)
            painter.drawLines(lines)
