"""Still figures, and writing them as PNG, PDF or SVG."""

import html
import math
import re
import string
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QRect, QRectF, QSize
from PySide6.QtGui import QFont, QFontInfo, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.media.images import write_image
from faceloupe.gui.figures.text import TextColumn
from faceloupe.gui.layers.drawing_cache import DrawingCache, LayerStyle
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.scene import Overlay, blank_image, paint_scene, to_rgb
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.picture import Picture

STILL_SUFFIXES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
SHEET_WIDTH = 1600
_SHEET_COLUMNS = 4
_TALLEST = 3  # widths; a taller picture is shrunk to fit, between margins
_PIXELS_PER_INCH = 96
_FALLBACK_FAMILIES = "Arial, Helvetica, 'Liberation Sans', 'DejaVu Sans', sans-serif"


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
        """Write the figure in the format that the suffix names. In a PDF or an SVG, lines and words stay vectors."""
        if path.suffix.lower() not in STILL_SUFFIXES:
            raise FaceloupeError(f"{path}: a figure's name must end in .png, .pdf, .svg or .jpg")
        if path.suffix.lower() == ".svg":
            self._save_svg(path)
        elif path.suffix.lower() == ".pdf":
            self._save_pdf(path)
        else:
            write_image(path, self.pixels(ratio))

    def _save_pdf(self, path: Path) -> None:
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        pdf = QPdfWriter(buffer)
        pdf.setResolution(_PIXELS_PER_INCH)
        inches = self.size.toSizeF() / _PIXELS_PER_INCH
        pdf.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, matchPolicy=QPageSize.SizeMatchPolicy.ExactMatch))
        pdf.setPageMargins(QMarginsF())
        pdf.setCreator("Faceloupe")
        self._paint_on(pdf)
        with replacing(path) as draft:
            draft.write_bytes(buffer.data().data())

    def _paint_on(self, device: QPaintDevice) -> None:
        with QPainter(device) as painter:
            painter.fillRect(QRect(0, 0, *self.size.toTuple()), theme.colour("panel"))
            self.paint(painter)

    def _save_svg(self, path: Path) -> None:
        buffer = QBuffer()
        area = QRect(0, 0, *self.size.toTuple())
        svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        svg.setOutputDevice(buffer)
        svg.setResolution(_PIXELS_PER_INCH)
        svg.setSize(self.size)
        svg.setViewBox(area)
        svg.setTitle("Faceloupe")
        self._paint_on(svg)
        # Qt names a family that only Qt knows, such as "Sans Serif", and a reader that lacks it may drop the text.
        families = f"'{QFontInfo(QFont()).family()}', {_FALLBACK_FAMILIES}"
        attribute = f'font-family="{html.escape(families, quote=False)}"'.encode()
        with replacing(path) as draft:
            draft.write_bytes(re.sub(rb'font-family="[^"]*"', lambda _: attribute, buffer.data().data()))


def picture_alone(picture: Picture, overlay: Overlay, view_rect: ViewRect, *, width: int) -> Figure:
    """A figure of a part of `picture` under `overlay`, with nothing round it."""
    view_width, view_height = view_rect.extent
    height = round(width * view_height / view_width)
    size = QSize(width, min(max(height, 1), _TALLEST * width))

    def paint(painter: QPainter) -> None:
        area = QRectF(0, 0, *size.toTuple())
        paint_scene(painter, area, picture, view_rect, [(overlay, 1.0)], weight=_line_weight(size))

    return Figure(size, paint)


def _line_weight(size: QSize) -> float:
    """How much heavier than on screen a figure's lines and words must be, to survive printing it small."""
    return max(1.0, math.sqrt(size.width() * size.height()) / 600)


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
    alone = picture_alone(drawings.traced.picture, overlay, view_rect, width=width)
    height = alone.size.height()
    unit = _line_weight(alone.size)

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
        alone.paint(painter)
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
    remark, tone, _ = drawings.diagnosis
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
            title = f"({letter})  {LAYERS[name].title}"
            _write_caption(caption, title, drawing, is_aside=drawings.is_aside(name), unit=unit)
        TextColumn(painter, gap, panels_bottom, width - 2 * gap).write(remark, 17 * unit, tone)

    remark_height = 64 * unit if remark else 0
    return Figure(QSize(width, math.ceil(panels_bottom + remark_height)), paint)


def _write_caption(text: TextColumn, title: str, drawing: Drawing, *, is_aside: bool, unit: float) -> None:
    text.write(title, 17 * unit, weight=QFont.Weight.DemiBold, leading=1.4)
    text.write(
        drawing.summary + ("  ·  does not feed the answer" if is_aside else ""), 13 * unit, "muted", leading=1.45
    )
    if drawing.verdict:
        tone = "danger" if drawing.verdict.wrong else "good"
        text.write(drawing.verdict.text, 12 * unit, tone, leading=1.45)
    text.skip(5 * unit)
    text.legend(drawing.legend, 11 * unit)
