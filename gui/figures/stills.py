"""Still figures, and writing them as PNG or SVG."""

import math
import string
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QRect, QRectF, QSize
from PySide6.QtGui import QFont, QPainter
from PySide6.QtSvg import QSvgGenerator

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.wording import milliseconds
from faceloupe.core.media.images import write_image
from faceloupe.gui.figures.text import TextColumn
from faceloupe.gui.layers.drawing_cache import DrawingCache, LayerStyle
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.scene import Overlay, blank_image, paint_scene, to_rgb
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.widgets import theme

STILL_SUFFIXES = (".png", ".svg", ".jpg", ".jpeg")
SHEET_WIDTH = 1600
_SHEET_COLUMNS = 4


@dataclass(frozen=True)
class Figure:
    """A picture of a given size, which `paint` draws from the painter's origin."""

    size: QSize
    paint: Callable[[QPainter], object]

    def pixels(self, ratio: float = 1.0) -> np.ndarray:
        """The figure as uint8 RGB, with `ratio` pixels to each of the figure's."""
        image = blank_image(self.size.width(), self.size.height(), ratio)
        image.fill(theme.colour("panel"))
        with QPainter(image) as painter:
            self.paint(painter)
        return to_rgb(image)

    def save(self, path: Path, ratio: float = 1.0) -> None:
        """Write the figure in the format that the suffix names. In an SVG, lines and words stay vectors."""
        if path.suffix.lower() not in STILL_SUFFIXES:
            raise FaceloupeError(f"{path}: a figure's name must end in .png, .svg or .jpg")
        if path.suffix.lower() == ".svg":
            self._save_svg(path)
        else:
            write_image(path, self.pixels(ratio))

    def _save_svg(self, path: Path) -> None:
        buffer = QBuffer()
        area = QRect(0, 0, *self.size.toTuple())
        svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        svg.setOutputDevice(buffer)
        svg.setResolution(96)
        svg.setSize(self.size)
        svg.setViewBox(area)
        svg.setTitle("Faceloupe")
        with QPainter(svg) as painter:
            painter.fillRect(area, theme.colour("panel"))
            self.paint(painter)
        with replacing(path) as draft:
            draft.write_bytes(buffer.data().data())


def layered(
    drawings: DrawingCache,
    styles: Mapping[str, LayerStyle],
    width: int,
    *,
    close_up: bool = False,
    legend: bool = False,
) -> Figure:
    """A figure of the image under some layers: all of it, or with `close_up` the part that they cover."""
    overlay = drawings.overlay(styles)
    view_rect = drawings.traced.whole_image
    if close_up and overlay.drawings:
        view_rect = _covered_part(overlay)
    view_width, view_height = view_rect.extent
    height = max(1, round(width * view_height / view_width))
    unit = max(1.0, math.sqrt(width * height) / 800)

    def write_legends(painter: QPainter | None) -> float:
        """Write the legends under the image, and return the figure's height."""
        if not legend:
            return height
        text = TextColumn(painter, 14 * unit, height, width - 28 * unit)
        for name, drawing in drawings.stages(styles).items():
            text.skip(8 * unit)
            title = f"{LAYERS[name].title}: {drawing.summary}"
            text.write(title, 14 * unit, weight=QFont.Weight.DemiBold, leading=1.6)
            text.legend(drawing.legend, 12 * unit)
        return text.bottom + 10 * unit

    def paint(painter: QPainter) -> None:
        area = QRectF(0, 0, width, height)
        paint_scene(painter, area, drawings.traced.picture, view_rect, [(overlay, 1.0)], weight=unit)
        write_legends(painter)

    return Figure(QSize(width, math.ceil(write_legends(None))), paint)


def _covered_part(overlay: Overlay) -> ViewRect:
    view_rects = [drawing.view_rect for drawing, _ in overlay.drawings]
    if len(view_rects) == 1:
        return view_rects[0]
    return ViewRect.around(np.array([view_rect.span for view_rect in view_rects]))


def sheet(drawings: DrawingCache, width: int, only: Mapping[str, LayerStyle] | None = None) -> Figure:
    """A figure of every stage that ran, or `only` these, in lettered panels like the symmetry paper's fig. 4."""
    stages = drawings.stages(only)
    columns = max(1, min(_SHEET_COLUMNS, len(stages)))
    unit = width / columns / 400
    gap = 24 * unit
    side = (width - gap) / columns - gap
    row_height = side + 152 * unit
    panels_bottom = gap + math.ceil(len(stages) / columns) * row_height
    remark, tone = drawings.diagnosis()
    if tone == "muted":
        remark = ""

    def paint(painter: QPainter) -> None:
        picture = drawings.traced.picture
        rounding = 8 * unit, theme.colour("panel")
        for index, (name, drawing) in enumerate(stages.items()):
            row, column = divmod(index, columns)
            left = gap + column * (side + gap)
            top = gap + row * row_height
            area = QRectF(left, top, side, side)
            overlays = [(Overlay.of(drawing), 1.0)]
            paint_scene(painter, area, picture, drawing.view_rect, overlays, weight=unit, rounding=rounding)
            letter = string.ascii_lowercase[index % 26]
            caption = TextColumn(painter, left, area.bottom() + 10 * unit, side)
            _write_caption(caption, f"({letter})  {LAYERS[name].title}", drawing, unit=unit)
        TextColumn(painter, gap, panels_bottom, width - 2 * gap).write(remark, 17 * unit, tone)

    remark_height = 64 * unit if remark else 0
    return Figure(QSize(width, math.ceil(panels_bottom + remark_height)), paint)


def _write_caption(text: TextColumn, title: str, drawing: Drawing, *, unit: float) -> None:
    text.write(title, 17 * unit, weight=QFont.Weight.DemiBold, leading=1.4)
    summary = drawing.summary
    if drawing.seconds is not None:
        summary += f"  ·  {milliseconds(drawing.seconds)}"
    text.write(summary, 13 * unit, "muted", leading=1.45)
    if drawing.verdict:
        tone = "danger" if drawing.verdict.wrong else "good"
        text.write(drawing.verdict.text, 12 * unit, tone, leading=1.45)
    text.skip(5 * unit)
    text.legend(drawing.legend, 11 * unit)
