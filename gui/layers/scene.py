"""A photograph with layers over it, on any paint device: thumbnails, slides, figures and video all come from here."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath

from faceloupe.core.data import geometry
from faceloupe.gui.layers.colours import NIGHT
from faceloupe.gui.layers.overlay import Overlay
from faceloupe.gui.layers.primitives import PaintContext, outline, polygon, to_qtransform
from faceloupe.gui.layers.view_rect import ViewRect
from faceloupe.gui.widgets.canvas.picture import Picture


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


def blank(width: int, height: int, ratio: float = 1.0) -> QImage:
    """A transparent image to paint on, with `ratio` pixels to each of the painter's."""
    image = QImage(math.ceil(width * ratio), math.ceil(height * ratio), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    return image


def to_rgb(image: QImage) -> np.ndarray:
    """The pixels of an opaque 32-bit image, as uint8 (height, width, 3)."""
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    return cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGB)
