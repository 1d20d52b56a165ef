"""The primitive that shows a map: a heat map, a mask or a cloud of points."""

from functools import cache

import cv2
import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPolygonF, QTransform

from faceloupe.core.data import geometry
from faceloupe.gui.layers.painting.colours import ColourBar
from faceloupe.gui.layers.painting.primitives import PaintContext, to_qtransform
from faceloupe.gui.layers.painting.view_rect import map_outline
from faceloupe.gui.widgets.canvas.picture import to_qimage

_CLOUD_SIDE = 512  # pixels
_LARGEST_CLOUD_CELL = 9  # pixels
_SMALLEST_SHARP_CELL = 4  # square pixels on screen; smaller cells would alias unless they were smoothed


class Raster:
    """A coloured map. Its pixel p is centred on the image point `to_image`·p."""

    def __init__(self, image: QImage, to_image: np.ndarray, *, smooth: bool = False) -> None:
        self._image = image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
        self._to_image = QTransform.fromTranslate(-0.5, -0.5) * to_qtransform(to_image)
        self._smooth = smooth
        self.corners = map_outline(to_image, (image.height(), image.width()))

    @classmethod
    def from_colours(
        cls, colours: np.ndarray, to_image: np.ndarray, *, alpha: np.ndarray | float, smooth: bool = False
    ) -> "Raster":
        """A map of uint8 RGB, (h, w, 3), with an opacity from 0 to 1 for each pixel or for all."""
        pixels = cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA)
        pixels[..., 3] = 255.0 * alpha
        return cls(to_qimage(pixels), to_image, smooth=smooth)

    @classmethod
    def heat_map(
        cls,
        values: np.ndarray,
        bar: ColourBar,
        to_image: np.ndarray,
        *,
        alphas: tuple[float, float] = (0.45, 1.0),
        smooth: bool = False,
    ) -> "Raster":
        """Values through a colour bar. `alphas` are the opacities at its ends, which let the photograph show."""
        low, high = alphas
        alpha = low + (high - low) * np.sqrt(bar.shares(values))
        return cls.from_colours(bar.colours(values), to_image, alpha=alpha, smooth=smooth)

    @classmethod
    def mask(
        cls, mask: np.ndarray, colour: str, to_image: np.ndarray, *, alpha: float, smooth: bool = False
    ) -> "Raster":
        """One colour wherever `mask` is true, or as strongly as it says from 0 to 1."""
        height, width = mask.shape
        image = QImage(width, height, QImage.Format.Format_Indexed8)
        image.setColorTable(_opacity_table(colour))
        padded_rows = np.frombuffer(image.bits(), np.uint8).reshape(height, -1)
        padded_rows[:, :width] = mask * np.float32(255 * alpha)
        return cls(image, to_image, smooth=smooth)

    @classmethod
    def cloud(cls, mask: np.ndarray, colour: str, to_image: np.ndarray, *, alpha: float = 0.8) -> "Raster":
        """A round dot in each cell where `mask` is true."""
        cell_side = min(max(_CLOUD_SIDE // max(mask.shape), 1), _LARGEST_CLOUD_CELL)
        offsets = np.indices((cell_side, cell_side), np.float32) - (cell_side - 1) / 2
        dot = (0.3 * cell_side + 0.5 - np.hypot(*offsets)).clip(0, 1)
        to_cells = geometry.magnify(1 / cell_side, 1 / cell_side)
        return cls.mask(np.kron(mask, dot), colour, geometry.compose(to_image, to_cells), alpha=alpha, smooth=True)

    def clear_outside(self, size: tuple[int, int]) -> None:
        """Make the part of the map that lies beyond an image of this (width, height) transparent."""
        if (self.corners >= -0.5).all() and (self.corners <= np.array(size) - 0.5).all():
            return
        to_map, _ = self._to_image.inverted()
        beyond = QPainterPath()
        beyond.addRect(self._image.rect().toRectF().adjusted(-1, -1, 1, 1))
        beyond.addPolygon(to_map.map(QPolygonF(QRectF(-0.5, -0.5, *size))))
        with QPainter(self._image) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
            painter.fillPath(beyond, Qt.GlobalColor.transparent)

    def paint(self, painter: QPainter, context: PaintContext) -> None:
        """Draw the map."""
        to_screen = self._to_image * context.to_screen
        smooth = self._smooth or abs(to_screen.determinant()) < _SMALLEST_SHARP_CELL
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        painter.setTransform(to_screen, combine=True)
        painter.drawImage(0, 0, self._image)
        painter.restore()


@cache
def _opacity_table(colour: str) -> list[int]:
    """The ARGB values of one colour at each of 256 opacities."""
    rgb = int(colour[1:], 16)
    return [alpha << 24 | rgb for alpha in range(256)]
