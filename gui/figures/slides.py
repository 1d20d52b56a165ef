"""A slide, and its layout on a screen of any size."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QFont, QPainter

from faceloupe.gui.figures.grid_animation import GridAnimation
from faceloupe.gui.figures.text import TextColumn
from faceloupe.gui.layers.graph import Node
from faceloupe.gui.layers.graph_layout import GRAPH_HEIGHT, GraphLayout
from faceloupe.gui.layers.layer import Group
from faceloupe.gui.layers.painting.colours import ColourBar, LegendKey
from faceloupe.gui.layers.painting.scene import Overlay, paint_scene
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.picture import Picture
from faceloupe.gui.widgets.canvas.text import tint

_GRAPH_LETTERS = 18
_MOST_SHRINKS = 6  # of a caption that is too long for its column


@dataclass(frozen=True, eq=False, kw_only=True)
class Slide:
    """A picture and its caption."""

    overlay: Overlay
    view_rect: ViewRect
    heading: str
    title: str
    description: str
    equation: str = ""
    metrics: Sequence[tuple[str, str]] = ()
    legend: Sequence[LegendKey | ColourBar] = ()
    remark: str = ""  # that the stage feeds nothing, or why its guess was refused
    group: Group | None = None  # its part of the pipeline's graph
    animation: GridAnimation | None = None  # played in place of the picture


class SlideLayout:
    """A slide's layout on a screen of any size: the picture at the left and its caption at the right."""

    def __init__(self, size: QSize) -> None:
        width, height = size.toTuple()
        self._unit = min(width / 1600, height / 900)  # the screen's pixels to one of a 1600 × 900 slide's
        margin = 48 * self._unit
        caption_width = 580 * self._unit
        picture_width = width - caption_width - 3.4 * margin
        graph_height = GRAPH_HEIGHT * _GRAPH_LETTERS * self._unit
        inner_height = height - 2.1 * margin - graph_height
        self._graph_area = QRectF(margin, height - graph_height - 0.6 * margin, width - 2 * margin, graph_height)
        self._whole_area = QRectF(0, 0, width, height)
        self.picture_area = QRectF(margin, margin, picture_width, inner_height)
        self.caption_area = QRectF(self.picture_area.right() + 1.2 * margin, margin, caption_width, inner_height)

    def paint_background(self, painter: QPainter) -> None:
        """Clear the whole slide."""
        painter.fillRect(self._whole_area, theme.colour("window"))

    def paint_picture(
        self, painter: QPainter, picture: Picture, *, view_rect: ViewRect, overlays: Sequence[tuple[Overlay, float]]
    ) -> None:
        """Draw a part of `picture`, under overlays that each have an opacity."""
        rounding = 18 * self._unit, theme.colour("window")
        weight = max(1.0, 2.1 * self._unit)
        paint_scene(painter, self.picture_area, picture, view_rect, overlays, weight=weight, rounding=rounding)

    def paint_slide_picture(
        self, painter: QPainter, picture: Picture, slide: Slide, *, played: float, veil: float
    ) -> None:
        """Draw one slide's picture, or its animation as far as it has `played`, under a `veil` of the background."""
        if slide.animation:
            slide.animation.paint(painter, self.picture_area, share=played, unit=self._unit)
        else:
            self.paint_picture(painter, picture, view_rect=slide.view_rect, overlays=[(slide.overlay, 1.0)])
        painter.fillRect(self.picture_area.adjusted(-4, -4, 4, 4), tint(theme.colour("window"), veil))

    def paint_graph(self, painter: QPainter, graph: Sequence[Node], current: Group | None) -> None:
        """Draw the pipeline's graph along the foot, with one part highlighted."""
        GraphLayout(graph, self._graph_area, _GRAPH_LETTERS * self._unit).paint(painter, current)

    def paint_caption(self, painter: QPainter, slide: Slide, *, opacity: float = 1.0) -> None:
        """Draw a slide's words, which rise as they fade in."""
        area = self.caption_area
        unit = self._unit
        for _ in range(_MOST_SHRINKS):
            if _write_caption(TextColumn(None, 0, 0, area.width()), slide, unit) <= area.height() - 20 * unit:
                break
            unit *= 0.94
        painter.save()
        painter.setOpacity(opacity)
        top = area.top() + 14 * (1 - opacity) * unit
        _write_caption(TextColumn(painter, area.left(), top, area.width()), slide, unit)
        painter.restore()

    def paint_progress(self, painter: QPainter, position: float, count: int) -> None:
        """Draw a dash for each of `count` slides, lit up to `position`."""
        area = self.caption_area
        thickness = 6 * self._unit
        radius = thickness / 2
        spacing = area.width() / count
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        for index in range(count):
            left = area.left() + index * spacing
            dash = QRectF(left, area.bottom() - thickness, spacing - thickness, thickness)
            painter.setBrush(theme.colour("hover"))
            painter.drawRoundedRect(dash, radius, radius)
            lit_share = min(1.0, position - index + 1)
            if lit_share > 0:
                dash.setWidth(lit_share * dash.width())
                painter.setBrush(theme.colour("accent"))
                painter.drawRoundedRect(dash, radius, radius)


def _write_caption(text: TextColumn, slide: Slide, unit: float) -> float:
    """Write a slide's words, and return where they end."""
    text.write(slide.heading, 20 * unit, "accent", weight=QFont.Weight.DemiBold)
    text.skip(10 * unit)
    text.write(slide.title, 52 * unit, weight=QFont.Weight.Bold, leading=1.15)
    text.skip(18 * unit)
    text.write(slide.description, 26 * unit, "muted", leading=1.42)
    if slide.remark:
        text.skip(10 * unit)
        text.write(slide.remark, 22 * unit, "warning", leading=1.35)
    text.skip(26 * unit)
    if slide.equation:
        text.equation(slide.equation, 30 * unit)
        text.skip(26 * unit)
    text.metrics(slide.metrics, 40 * unit, 4)
    text.skip(8 * unit)
    text.legend(slide.legend, 20 * unit)
    return text.bottom
