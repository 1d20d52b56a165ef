"""Several layers as one thing to paint, fast enough to pan and zoom with all of them on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter, QTransform

from faceloupe.core.data import geometry
from faceloupe.gui.layers.layer import Drawing
from faceloupe.gui.layers.primitives import Mark, PaintContext, Raster, Shade, to_qtransform
from faceloupe.gui.layers.view_rect import ViewRect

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
    every = [(mark, opacity) for drawing, opacity in drawings for mark in drawing.marks if opacity > 0]
    shades = [each for each in every if isinstance(each[0], Shade)]
    maps = [each for each in every if isinstance(each[0], Raster)]
    if maps and sum(any(isinstance(mark, Raster) for mark in each.marks) for each, _ in drawings) > _MOST_SEPARATE:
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
