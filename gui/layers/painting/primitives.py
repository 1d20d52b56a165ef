"""The things that layers are made of. Each is prepared once, in image coordinates, and painted at any zoom.

Line widths, dots and words keep their size on screen. Marks hold no widgets, so any thread may make and paint them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from faceloupe.core.data import geometry
from faceloupe.gui.layers.painting.colours import NIGHT, WHITE, ColourBar
from faceloupe.gui.widgets.canvas.picture import to_qimage
from faceloupe.gui.widgets.canvas.text import draw_tag, tint

_CLOUD_SIDE = 512  # pixels
_MOST_RIMMED = 2  # layers
_MOST_BOLD = 4


@dataclass(frozen=True)
class PaintContext:
    """How marks reach a painter: where the image lies on it, and how heavy lines, dots and words are."""

    to_screen: QTransform
    weight: float = 1.0
    words: bool = True
    layers: int = 1  # painted together; the more there are, the lighter and quicker their lines


def to_qtransform(transform: np.ndarray) -> QTransform:
    """A (2, 3) matrix in Qt's form."""
    return QTransform(*transform.T.ravel().tolist())


def polygon(points: np.ndarray) -> QPolygonF:
    """Points, (n, 2), in Qt's form."""
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def outline(to_image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The outer corners, (4, 2), of a map whose last two dimensions are its height and width."""
    height, width = shape[-2:]
    return geometry.apply(to_image, np.array([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5)


def squares(centres: np.ndarray, sides: np.ndarray | float) -> np.ndarray:
    """The corners, (n, 4, 2), of upright squares."""
    return centres[:, None] + np.reshape(sides, (-1, 1, 1)) * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def window_outline(to_image: np.ndarray, cell: np.ndarray, side: int) -> np.ndarray:
    """The corners, (4, 2), of the window that is centred on a map's `cell`, (x, y), and is `side` cells wide."""
    return geometry.apply(to_image, squares(cell[None], side)[0])


def ellipse(centre: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Points round the ellipse with these two half axes."""
    turn = np.linspace(0, 2 * np.pi, 72, endpoint=False)[:, None]
    return centre + np.cos(turn) * first + np.sin(turn) * second


def cell_at(to_image: np.ndarray, shape: tuple[int, ...], point: np.ndarray) -> tuple[int, int] | None:
    """The (row, column) of a map that covers an image point, if any does."""
    x, y = np.floor(geometry.apply(geometry.invert(to_image), point) + 0.5)
    return (int(y), int(x)) if 0 <= y < shape[-2] and 0 <= x < shape[-1] else None


@cache
def _fading(colour: str) -> list[int]:
    return [alpha << 24 | int(colour[1:], 16) for alpha in range(256)]


class Raster:
    """A coloured map. Its pixel p is centred on the image point `to_image`·p."""

    def __init__(self, image: QImage, to_image: np.ndarray, *, smooth: bool = False) -> None:
        self._image = image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
        self._to_image = QTransform.fromTranslate(-0.5, -0.5) * to_qtransform(to_image)
        self._smooth = smooth
        self.corners = outline(to_image, (image.height(), image.width()))

    @classmethod
    def of(cls, colours: np.ndarray, alpha: np.ndarray, to_image: np.ndarray, *, smooth: bool = False) -> "Raster":
        """From uint8 RGB, (h, w, 3), and each pixel's opacity from 0 to 1."""
        pixels = cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA)
        pixels[..., 3] = 255.0 * alpha
        return cls(to_qimage(pixels), to_image, smooth=smooth)

    @classmethod
    def heat(
        cls,
        values: np.ndarray,
        scale: ColourBar,
        to_image: np.ndarray,
        *,
        floor: float = 0.45,
        ceiling: float = 1.0,
        smooth: bool = False,
    ) -> "Raster":
        """Values through a colour bar. Opacity runs from `floor` to `ceiling`, so the photograph shows through."""
        alpha = floor + (ceiling - floor) * np.sqrt(scale.shares(values))
        return cls.of(scale.colours(values), alpha, to_image, smooth=smooth)

    @classmethod
    def mask(
        cls, mask: np.ndarray, colour: str, to_image: np.ndarray, *, alpha: float, smooth: bool = False
    ) -> "Raster":
        """One colour wherever `mask` is true, or as strongly as it says from 0 to 1."""
        image = QImage(mask.shape[1], mask.shape[0], QImage.Format.Format_Indexed8)
        image.setColorTable(_fading(colour))
        rows = np.frombuffer(image.bits(), np.uint8).reshape(len(mask), -1)
        rows[:, : mask.shape[1]] = mask * np.float32(255 * alpha)
        return cls(image, to_image, smooth=smooth)

    @classmethod
    def cloud(cls, mask: np.ndarray, colour: str, to_image: np.ndarray) -> "Raster":
        """A round dot in each cell where `mask` is true."""
        fine = min(max(_CLOUD_SIDE // max(mask.shape), 1), 9)
        offsets = np.indices((fine, fine), np.float32) - (fine - 1) / 2
        dot = (0.3 * fine + 0.5 - np.hypot(*offsets)).clip(0, 1)
        to_cells = geometry.magnify(1 / fine, 1 / fine)
        return cls.mask(np.kron(mask, dot), colour, geometry.compose(to_image, to_cells), alpha=0.8, smooth=True)

    def paint(self, painter: QPainter, lens: PaintContext) -> None:
        """Draw the map."""
        to_screen = self._to_image * lens.to_screen
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setRenderHint(
            QPainter.RenderHint.SmoothPixmapTransform, self._smooth or abs(to_screen.determinant()) < 4
        )
        painter.setTransform(to_screen, combine=True)
        painter.drawImage(0, 0, self._image)
        painter.restore()


class Lines:
    """Open or closed runs of points, each (n, 2). A run with a NaN is left out.

    A `width` below 1 is for crowds: such lines stay hairlines at any weight, which Qt draws many times faster.
    """

    def __init__(
        self,
        runs: Iterable[np.ndarray],
        colour: str,
        width: float = 1.6,
        *,
        closed: bool = False,
        dashed: bool = False,
        alpha: float = 1.0,
        fill: tuple[str, float] | None = None,
    ) -> None:
        self._fill = tint(*fill) if fill else None
        self._path = QPainterPath()
        for run in runs:
            if np.isfinite(run).all():
                self._path.addPolygon(polygon(run))
                if closed:
                    self._path.closeSubpath()
        self._colour, self._width, self._dashed = tint(colour, alpha), width, dashed

    def paint(self, painter: QPainter, lens: PaintContext) -> None:
        """Draw the lines."""
        path, width = lens.to_screen.map(self._path), self._width * lens.weight
        if self._width < 1 or lens.layers > _MOST_BOLD:
            width = min(width, 1)
        pen = QPen(self._colour, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
        pen.setCosmetic(width <= 1)
        if self._fill:
            painter.fillPath(path, self._fill)
        if self._dashed:
            pen.setDashPattern([4, 4])
        elif self._width > 1 and lens.layers <= _MOST_RIMMED and lens.weight >= 1:
            painter.strokePath(path, QPen(tint(NIGHT, 0.4 * self._colour.alphaF()), width + 2 * lens.weight))
        painter.strokePath(path, pen)


class Dots:
    """Discs, or rings, at points (n, 2), in one colour or one each. A NaN point is left out."""

    def __init__(
        self, points: np.ndarray, colours: str | Iterable[str], radius: float = 3.5, *, ring: bool = False
    ) -> None:
        each = [colours] * len(points) if isinstance(colours, str) else colours
        known = np.isfinite(points).all(axis=1)
        self._dots = [(QPointF(*p), QColor(c)) for p, c, shown in zip(points, each, known, strict=True) if shown]
        self._radius, self._ring = radius, ring

    def paint(self, painter: QPainter, lens: PaintContext) -> None:
        """Draw the dots."""
        radius, rim = self._radius * lens.weight, tint(NIGHT, 0.75)
        for point, colour in self._dots:
            at = lens.to_screen.map(point)
            painter.setBrush(Qt.BrushStyle.NoBrush if self._ring else colour)
            painter.setPen(QPen(colour, 1.6 * lens.weight) if self._ring else QPen(rim, lens.weight))
            painter.drawEllipse(at, radius, radius)


class Note:
    """A few words on a dark tag, centred above a point."""

    def __init__(self, point: np.ndarray, text: str, colour: str = WHITE) -> None:
        self._point, self._text, self._colour = QPointF(*point), text, QColor(colour)

    def paint(self, painter: QPainter, lens: PaintContext) -> None:
        """Draw the tag, unless the lens shows no words."""
        if lens.words:
            size = 12 * lens.weight**0.75
            at = lens.to_screen.map(self._point) - QPointF(0, 0.5 * size)
            draw_tag(painter, at, self._text, self._colour, size=size, anchor=(0.5, 1))


class Shade:
    """Darkens a photograph of `size` (width, height) so that marks stand out, except inside `holes`, each (n, 2)."""

    def __init__(self, size: tuple[int, int], depth: float, holes: Iterable[np.ndarray] = ()) -> None:
        self._path = QPainterPath()
        self._path.addRect(-0.5, -0.5, *size)
        for corners in holes:
            hole = QPainterPath()
            hole.addPolygon(polygon(corners))
            self._path = self._path.subtracted(hole)
        self._colour = tint(NIGHT, depth)

    def paint(self, painter: QPainter, lens: PaintContext) -> None:
        """Draw the shade."""
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.fillPath(lens.to_screen.map(self._path), self._colour)
        painter.restore()


Mark = Raster | Lines | Dots | Note | Shade
