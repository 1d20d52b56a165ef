"""The lines, dots, notes and shades that layers are made of. `raster` has the maps.

A primitive is prepared once, in image coordinates, and painted at any zoom. Line widths, dots and words keep their
size on screen. Primitives hold no widgets, so any thread may make and paint them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from faceloupe.gui.layers.painting.colours import WHITE
from faceloupe.gui.widgets.canvas.text import NIGHT, draw_tag, tint

# The more layers are painted together, the lighter and quicker their lines.
_MOST_LAYERS_WITH_RIMS = 2
_MOST_LAYERS_WITH_WIDE_LINES = 4


@dataclass(frozen=True)
class PaintContext:
    """How primitives reach a painter: where the image lies on it, and how heavy lines, dots and words are."""

    to_screen: QTransform
    weight: float = 1.0
    words: bool = True  # whether notes are painted
    layers: int = 1  # how many are painted together


class Primitive(Protocol):
    """Anything that a layer is made of."""

    def paint(self, painter: QPainter, context: PaintContext) -> None:
        """Draw on a painter that is in screen coordinates."""


def to_qtransform(transform: np.ndarray) -> QTransform:
    """A (2, 3) matrix in Qt's form."""
    return QTransform(*transform.T.ravel().tolist())


def polygon(points: np.ndarray) -> QPolygonF:
    """Points, (n, 2), in Qt's form."""
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def ellipse(centre: np.ndarray, first_axis: np.ndarray, second_axis: np.ndarray) -> np.ndarray:
    """Points round the ellipse with these two half axes."""
    angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)[:, None]
    return centre + np.cos(angles) * first_axis + np.sin(angles) * second_axis


class Lines:
    """Open or closed polylines, each (n, 2). One with a NaN is left out.

    A `width` below 1 is for crowds: such lines stay hairlines at any weight, which Qt draws many times faster.
    """

    def __init__(
        self,
        polylines: Iterable[np.ndarray],
        colour: str,
        *,
        width: float = 1.6,
        closed: bool = False,
        dashed: bool = False,
        alpha: float = 1.0,
        fill: QColor | None = None,
    ) -> None:
        self._colour = tint(colour, alpha)
        self._width = width
        self._dashed = dashed
        self._fill = fill
        self._path = QPainterPath()
        for points in polylines:
            if np.isfinite(points).all():
                self._path.addPolygon(polygon(points))
                if closed:
                    self._path.closeSubpath()

    def paint(self, painter: QPainter, context: PaintContext) -> None:
        """Draw the lines."""
        path = context.to_screen.map(self._path)
        width = self._width * context.weight
        layers = context.layers if context.weight <= 1 else 1  # Figures and slides are not panned, and must be clear.
        if self._width < 1 or layers > _MOST_LAYERS_WITH_WIDE_LINES:
            width = min(width, 1)
        pen = QPen(self._colour, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
        pen.setCosmetic(width <= 1)
        if self._fill is not None:
            painter.fillPath(path, self._fill)
        if self._dashed:
            pen.setDashPattern([4, 4])
        elif self._width > 1 and layers <= _MOST_LAYERS_WITH_RIMS and context.weight >= 1:
            rim = tint(NIGHT, 0.4 * self._colour.alphaF())
            painter.strokePath(path, QPen(rim, width + 2 * context.weight))
        painter.strokePath(path, pen)


class Dots:
    """Discs or rings at points, (n, 2), in one colour or one each. A NaN point is left out."""

    def __init__(self, points: np.ndarray, colours: str | Iterable[str], *, radius: float, ring: bool = False) -> None:
        if isinstance(colours, str):
            colours = [colours] * len(points)
        known = np.isfinite(points).all(axis=1)
        self._dots = [
            (QPointF(*point), QColor(colour))
            for point, colour, is_known in zip(points, colours, known, strict=True)
            if is_known
        ]
        self._radius = radius
        self._ring = ring

    def paint(self, painter: QPainter, context: PaintContext) -> None:
        """Draw the dots."""
        radius = self._radius * context.weight
        rim = QPen(tint(NIGHT, 0.75), context.weight)
        for point, colour in self._dots:
            if self._ring:
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.setPen(QPen(colour, 1.6 * context.weight))
            else:
                painter.setBrush(colour)
                painter.setPen(rim)
            painter.drawEllipse(context.to_screen.map(point), radius, radius)


class Note:
    """A few words on a dark tag, centred above a point."""

    def __init__(self, point: np.ndarray, text: str, colour: str = WHITE) -> None:
        self._point = QPointF(*point)
        self._text = text
        self._colour = QColor(colour)

    def paint(self, painter: QPainter, context: PaintContext) -> None:
        """Draw the tag, unless the context has no words."""
        if context.words:
            size = 12 * context.weight**0.75
            at = context.to_screen.map(self._point) - QPointF(0, 0.5 * size)
            draw_tag(painter, at, self._text, self._colour, size=size, anchor=(0.5, 1))


class Shade:
    """A dark wash over a photograph of `size`, (width, height), that makes the other primitives stand out.

    `holes` are polygons, each (n, 2), that stay bright.
    """

    def __init__(self, size: tuple[int, int], alpha: float, *, holes: Iterable[np.ndarray] = ()) -> None:
        self._colour = tint(NIGHT, alpha)
        self._path = QPainterPath()
        self._path.addRect(-0.5, -0.5, *size)
        for corners in holes:
            hole = QPainterPath()
            hole.addPolygon(polygon(corners))
            self._path = self._path.subtracted(hole)

    def paint(self, painter: QPainter, context: PaintContext) -> None:
        """Draw the shade."""
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.fillPath(context.to_screen.map(self._path), self._colour)
        painter.restore()
