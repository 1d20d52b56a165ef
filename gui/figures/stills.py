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
from faceloupe.gui.layers.painting.scene import Overlay, blank_image, paint_scene, to_rgb
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.widgets import theme

STILL_SUFFIXES = (".png", ".svg", ".jpg", ".jpeg")
SHEET_WIDTH = 1600
_SHEET_COLUMNS = 4


@dataclass(frozen=True)
class Figure:
    """Something to paint, from the painter's origin."""

    size: QSize
    paint: Callable[[QPainter], object]

    def pixels(self, ratio: float = 1.0) -> np.ndarray:
        """uint8 RGB, with `ratio` pixels to each of the figure's."""
        image = blank_image(self.size.width(), self.size.height(), ratio)
        image.fill(theme.colour("panel"))
        with QPainter(image) as painter:
            self.paint(painter)
        return to_rgb(image)

    def save(self, path: Path, ratio: float = 1.0) -> None:
        """Write it in the format that the suffix names. In an SVG, lines and words stay vectors."""
        if path.suffix.lower() not in STILL_SUFFIXES:
            raise FaceloupeError(f"{path}: a figure's name must end in .png, .svg or .jpg")
        if path.suffix.lower() != ".svg":
            write_image(path, self.pixels(ratio))
            return
        text, svg, area = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11), QRect(0, 0, *self.size.toTuple())
        svg.setOutputDevice(text)
        svg.setResolution(96)
        svg.setSize(self.size)
        svg.setViewBox(area)
        svg.setTitle("Faceloupe")
        with QPainter(svg) as painter:
            painter.fillRect(area, theme.colour("panel"))
            self.paint(painter)
        with replacing(path) as draft:
            draft.write_bytes(text.data().data())


def layered(
    study: DrawingCache, looks: Mapping[str, LayerStyle], width: int, *, close: bool = False, legend: bool = False
) -> Figure:
    """The image under some layers: all of it, or with `close` the part that they cover."""
    overlay, shot = study.overlay(looks), study.traced.whole_image
    if close and (shots := [drawing.view_rect for drawing, _ in overlay.drawings]):
        shot = shots[0] if len(shots) == 1 else ViewRect.around(np.array([each.span for each in shots]))
    area = QRectF(0, 0, width, max(1, round(width * shot.extent[1] / shot.extent[0])))
    weight = max(1.0, math.sqrt(area.width() * area.height()) / 800)

    def footer(painter: QPainter | None) -> float:
        text = TextColumn(painter, 14 * weight, area.bottom(), width - 28 * weight)
        for name, drawing in study.stages(looks).items() if legend else ():
            text.skip(8 * weight)
            text.write(
                f"{LAYERS[name].title}: {drawing.summary}", 14 * weight, weight=QFont.Weight.DemiBold, leading=1.6
            )
            text.legend(drawing.legend, 12 * weight)
        return text.bottom + 10 * weight * legend

    def paint(painter: QPainter) -> None:
        paint_scene(painter, area, study.traced.picture, shot, [(overlay, 1.0)], weight=weight)
        footer(painter)

    return Figure(QSize(width, math.ceil(footer(None))), paint)


def sheet(study: DrawingCache, width: int, only: Mapping[str, LayerStyle] | None = None) -> Figure:
    """Every stage that ran, or `only` these, in lettered panels like the first paper's fig. 4."""
    stages = study.stages(only)
    across = max(1, min(_SHEET_COLUMNS, len(stages)))
    unit = width / across / 400
    gap = 24 * unit
    side = (width - gap) / across - gap
    pitch = side + 152 * unit
    remark, tone = study.diagnosis()
    remark = "" if tone == "muted" else remark

    def paint(painter: QPainter) -> None:
        for index, (name, drawing) in enumerate(stages.items()):
            area = QRectF(gap + index % across * (side + gap), gap + index // across * pitch, side, side)
            overlays, rounding = [(Overlay([(drawing, 1.0)]), 1.0)], (8 * unit, theme.colour("panel"))
            paint_scene(
                painter, area, study.traced.picture, drawing.view_rect, overlays, weight=unit, rounding=rounding
            )
            text = TextColumn(painter, area.left(), area.bottom() + 10 * unit, side)
            letter = string.ascii_lowercase[index % 26]
            text.write(f"({letter})  {LAYERS[name].title}", 17 * unit, weight=QFont.Weight.DemiBold, leading=1.4)
            time = [] if drawing.seconds is None else [milliseconds(drawing.seconds)]
            text.write("  ·  ".join([drawing.summary, *time]), 13 * unit, "muted", leading=1.45)
            if verdict := drawing.verdict:
                text.write(verdict.text, 12 * unit, "danger" if verdict.wrong else "good", leading=1.45)
            text.skip(5 * unit)
            text.legend(drawing.legend, 11 * unit)
        TextColumn(painter, gap, bottom, width - 2 * gap).write(remark, 17 * unit, tone)

    bottom = gap + math.ceil(len(stages) / across) * pitch
    return Figure(QSize(width, math.ceil(bottom + 64 * unit * bool(remark))), paint)
