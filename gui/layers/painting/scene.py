"""Drawings over a photograph, on any paint device: the canvas, thumbnails, slides, figures and video all use this."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QTransform

from faceloupe.core.data import geometry
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.primitives import PaintContext, Primitive, Shade, polygon, to_qtransform
from faceloupe.gui.layers.painting.raster import Raster
from faceloupe.gui.layers.painting.view_rect import ViewRect, map_outline
from faceloupe.gui.widgets.canvas.picture import Picture
from faceloupe.gui.widgets.canvas.text import NIGHT

_MOST_SEPARATE = 2  # layers with maps; blending more than this over a whole screen is too slow for panning
_MERGED_SIDE = 1024  # several times finer than any stage's grid


class Overlay:
    """Several drawings as one thing to paint, fast enough to pan and zoom with every layer on.

    Each drawing comes with its opacity, from the bottom up. Maps go under all lines, and one shade under the maps.
    """

    def __init__(self, drawings: Sequence[tuple[Drawing, float]] = ()) -> None:
        self.drawings = drawings
        self._primitives = _in_painting_order(drawings)

    @classmethod
    def of(cls, drawing: Drawing) -> "Overlay":
        """One drawing alone, at full opacity."""
        return cls([(drawing, 1.0)])

    def paint(self, painter: QPainter, context: PaintContext) -> None:
        """Draw on a painter that is in screen coordinates."""
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _paint_all(painter, self._primitives, replace(context, layers=len(self.drawings)))
        painter.restore()

    def paint_on_canvas(self, painter: QPainter, zoom: float) -> None:
        """Draw on a painter that is in image coordinates."""
        context = PaintContext(painter.worldTransform())
        painter.save()
        painter.setWorldTransform(QTransform())
        self.paint(painter, context)
        painter.restore()

    def values_at(self, x: float, y: float) -> str:
        """What the drawings hold at an image point."""
        if not math.isfinite(x + y):
            return ""
        point = np.array([x, y])
        values = [drawing.probe(point) for drawing, _ in self.drawings]
        return "  ·  ".join(filter(None, values))


def paint_scene(
    painter: QPainter,
    area: QRectF,
    picture: Picture,
    view_rect: ViewRect,
    overlays: Sequence[tuple[Overlay, float]],
    *,
    weight: float = 1.0,
    words: bool = True,
    rounding: tuple[float, QColor] | None = None,
) -> None:
    """Fill `area` with `view_rect` of `picture`, under overlays that each have an opacity.

    `weight` and `words` are as in `PaintContext`. `rounding` is the radius of the corners, and the colour round them.
    """
    area = QRectF(area.toRect())
    if area.isEmpty():
        return
    to_screen = view_rect.to_screen(area.width(), area.height())
    context = PaintContext(to_qtransform(to_screen), weight, words)
    painter.save()
    painter.translate(area.topLeft())
    area.moveTo(0, 0)
    painter.setClipRect(area.toRect())
    _paint_photograph(painter, area, picture, to_screen=to_screen)
    for overlay, opacity in overlays:
        if opacity > 0:
            painter.setOpacity(opacity)
            overlay.paint(painter, context)
    painter.setOpacity(1)
    if rounding:
        radius, surround = rounding
        round_corners(painter, area, radius=radius, surround=surround)
    painter.restore()


def round_corners(painter: QPainter, area: QRectF, radius: float, surround: QColor) -> None:
    """Paint over the corners of `area`. A rounded clip would be slower, and jagged."""
    corners = QPainterPath()
    corners.addRect(area)
    corners.addRoundedRect(area, radius, radius)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillPath(corners, surround)


def blank_image(width: int, height: int, ratio: float = 1.0) -> QImage:
    """A transparent image to paint on, with `ratio` pixels to each of the painter's."""
    image = QImage(math.ceil(width * ratio), math.ceil(height * ratio), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    return image


def to_rgb(image: QImage) -> np.ndarray:
    """The pixels of an opaque 32-bit image, as uint8 (height, width, 3)."""
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    return cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGB)


def _paint_photograph(painter: QPainter, area: QRectF, picture: Picture, *, to_screen: np.ndarray) -> None:
    """Draw the picture at the device's own resolution, on a dark ground where it does not reach."""
    ratio = painter.device().devicePixelRatioF()
    size = math.ceil(area.width() * ratio), math.ceil(area.height() * ratio)
    painter.drawImage(area, picture.render(_device_to_image(to_screen, ratio), size))
    edges = map_outline(to_screen, picture.size[::-1])
    beyond = QPainterPath()
    beyond.addRect(area.adjusted(-1, -1, 1, 1))
    beyond.addPolygon(polygon(edges))
    painter.fillPath(beyond, QColor(NIGHT))


def _device_to_image(to_screen: np.ndarray, ratio: float = 1.0) -> np.ndarray:
    """From the centres of a device's pixels to the image. A painter's origin is the corner of the first pixel."""
    half_pixel = 0.5 / ratio
    to_painter = geometry.similarity(scale=1 / ratio, shift=(half_pixel, half_pixel))
    return geometry.compose(geometry.invert(to_screen), to_painter)


def _in_painting_order(drawings: Sequence[tuple[Drawing, float]]) -> list[tuple[Primitive, float]]:
    shades: list[tuple[Primitive, float]] = []
    maps: list[tuple[Raster, float]] = []
    others: list[tuple[Primitive, float]] = []
    layers_with_maps = 0
    for drawing, opacity in drawings:
        layers_with_maps += any(isinstance(primitive, Raster) for primitive in drawing.primitives)
        if opacity <= 0:
            continue
        for primitive in drawing.primitives:
            if isinstance(primitive, Shade):
                shades.append((primitive, opacity))
            elif isinstance(primitive, Raster):
                maps.append((primitive, opacity))
            else:
                others.append((primitive, opacity))
    if maps and layers_with_maps > _MOST_SEPARATE:
        maps = [(_merge_maps(maps), 1.0)]
    return [*shades[:1], *maps, *others]


def _paint_all(painter: QPainter, primitives: Sequence[tuple[Primitive, float]], context: PaintContext) -> None:
    overall = painter.opacity()
    for primitive, opacity in primitives:
        painter.setOpacity(overall * opacity)
        primitive.paint(painter, context)


def _merge_maps(maps: Sequence[tuple[Raster, float]]) -> Raster:
    covered = ViewRect.around(np.array([raster.corners for raster, _ in maps]))
    size = np.ceil(covered.extent * _MERGED_SIDE / covered.extent.max())
    width, height = size.astype(int).tolist()
    to_screen = covered.to_screen(width, height)
    image = blank_image(width, height)
    with QPainter(image) as painter:
        _paint_all(painter, maps, PaintContext(to_qtransform(to_screen)))
    return Raster(image, _device_to_image(to_screen))
