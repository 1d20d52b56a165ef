"""A photograph with layers over it, on any paint device: thumbnails, slides, figures and video all come from here."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QTransform

from faceloupe.core.data import geometry
from faceloupe.gui.layers.painting.colours import NIGHT
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.primitives import Mark, PaintContext, Raster, Shade, outline, polygon, to_qtransform
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.widgets.canvas.picture import Picture

_MOST_SEPARATE = 2  # layers with maps; blending more than this over a whole screen takes longer than a frame
_MERGED_SIDE = 1024  # several times finer than any stage's grid


class Overlay:
    """Drawings, each with its opacity, from the bottom up. Maps go under all lines, and one shade under the maps."""

    def __init__(self, drawings: Sequence[tuple[Drawing, float]] = ()) -> None:
        self.drawings = drawings
        self._marks = _in_order(drawings)

    def paint(self, painter: QPainter, lens: PaintContext) -> None:
        """Draw on a painter that is in screen coordinates."""
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _paint(painter, self._marks, replace(lens, layers=len(self.drawings)))
        painter.restore()

    def paint_on_canvas(self, painter: QPainter, zoom: float) -> None:
        """Draw on a painter that is in image coordinates."""
        lens = PaintContext(painter.worldTransform())
        painter.save()
        painter.setWorldTransform(QTransform())
        self.paint(painter, lens)
        painter.restore()

    def values_at(self, x: float, y: float) -> str:
        """What the layers hold at an image point."""
        values = (drawing.probe(np.array([x, y])) for drawing, _ in self.drawings if np.isfinite(x + y))
        return "  ·  ".join(filter(None, values))


def _in_order(drawings: Sequence[tuple[Drawing, float]]) -> list[tuple[Mark, float]]:
    every = [(mark, opacity) for drawing, opacity in drawings for mark in drawing.primitives if opacity > 0]
    shades = [each for each in every if isinstance(each[0], Shade)]
    maps = [each for each in every if isinstance(each[0], Raster)]
    if maps and sum(any(isinstance(mark, Raster) for mark in each.primitives) for each, _ in drawings) > _MOST_SEPARATE:
        maps = [(_merged(maps), 1.0)]
    return shades[:1] + maps + [each for each in every if not isinstance(each[0], Shade | Raster)]


def _paint(painter: QPainter, marks: Sequence[tuple[Mark, float]], lens: PaintContext) -> None:
    whole = painter.opacity()
    for mark, opacity in marks:
        painter.setOpacity(whole * opacity)
        mark.paint(painter, lens)


def _merged(maps: Sequence[tuple[Mark, float]]) -> Raster:
    shot = ViewRect.around(np.array([raster.corners for raster, _ in maps if isinstance(raster, Raster)]))
    width, height = np.ceil(shot.extent * _MERGED_SIDE / shot.extent.max()).astype(int).tolist()
    to_screen = shot.to_screen(width, height)
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        _paint(painter, maps, PaintContext(to_qtransform(to_screen)))
    return Raster(image, geometry.compose(geometry.invert(to_screen), geometry.similarity(shift=(0.5, 0.5))))


def paint_scene(
    painter: QPainter,
    area: QRectF,
    picture: Picture,
    shot: ViewRect,
    overlays: Sequence[tuple[Overlay, float]],
    *,
    weight: float = 1.0,
    words: bool = True,
    rounding: tuple[float, QColor] | None = None,
) -> None:
    """Fill `area` with `shot` of `picture`, under overlays that each have an opacity.

    `rounding` is the radius of the corners, and the colour round them.
    """
    area = QRectF(area.toRect())
    if area.isEmpty():
        return
    to_screen, ratio = shot.to_screen(area.width(), area.height()), painter.device().devicePixelRatioF()
    to_image = geometry.compose(
        geometry.invert(to_screen), geometry.similarity(scale=1 / ratio, shift=(0.5 / ratio,) * 2)
    )
    photograph = picture.render(to_image, (math.ceil(area.width() * ratio), math.ceil(area.height() * ratio)))
    painter.save()
    painter.translate(area.topLeft())
    area.moveTo(0, 0)
    painter.setClipRect(area.toRect())
    painter.drawImage(area, photograph)
    beyond = QPainterPath()
    beyond.addRect(area.adjusted(-1, -1, 1, 1))
    beyond.addPolygon(polygon(geometry.apply(to_screen, outline(geometry.IDENTITY, picture.size[::-1]))))
    painter.fillPath(beyond, QColor(NIGHT))
    for overlay, opacity in overlays:
        if opacity > 0:
            painter.setOpacity(opacity)
            overlay.paint(painter, PaintContext(to_qtransform(to_screen), weight, words))
    painter.setOpacity(1)
    if rounding:
        round_corners(painter, area, *rounding)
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
