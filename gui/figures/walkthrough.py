"""The stages as slides, and the movement from one to the next. Present, the GIF and the video all play this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QFont, QPainter

from faceloupe.core.base.wording import milliseconds
from faceloupe.gui.figures.text import TextColumn
from faceloupe.gui.layers.drawing_cache import DrawingCache, LayerStyle
from faceloupe.gui.layers.painting.colours import ColourBar, LegendKey
from faceloupe.gui.layers.painting.scene import Overlay, paint_scene
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.picture import Picture

HOLD_SECONDS = 4.0
_MOVE_SECONDS = 0.7
_TURN_SECONDS = 1.6  # into or out of a turned view, such as the aligned face
_CAPTION_GONE = 0.4  # the share of a move after which the old caption has faded out
_CAPTION_FADE_IN = 0.45  # the share of a move that the new caption then takes
_INTRODUCTION = "This is all that the pipeline is given. Each step that follows shows what it really computed from it."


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


class Walkthrough:
    """The slides for one face: the photograph, then each stage that ran, or each of `only`."""

    def __init__(self, drawings: DrawingCache, only: Mapping[str, LayerStyle] | None = None) -> None:
        traced = drawings.traced
        self.picture = traced.picture
        width, height = self.picture.size
        opening = Slide(
            overlay=Overlay(),
            view_rect=traced.whole_image,
            heading="FACELOUPE",
            title="Finding a face",
            description=_INTRODUCTION,
            metrics=[("pixels", f"{width:,} × {height:,}"), ("all stages", milliseconds(traced.seconds))],
        )
        self.slides = [opening]
        stages = drawings.stages(only)
        for number, (name, drawing) in enumerate(stages.items(), 1):
            layer = LAYERS[name]
            slide = Slide(
                overlay=Overlay.of(drawing),
                view_rect=drawing.view_rect,
                heading=f"{layer.group.upper()}  ·  {number} OF {len(stages)}",
                title=layer.title,
                description=layer.description,
                equation=layer.equation,
                metrics=drawing.metrics,
                legend=drawing.legend,
            )
            self.slides.append(slide)
        if traced.face is None:
            reason, _ = drawings.diagnosis()
            self.slides.append(replace(opening, heading="RESULT", title="No face", description=reason, metrics=()))

    def seconds_between(self, start: int, end: int) -> float:
        """How long the move from one slide to another takes."""
        turns = self.slides[start].view_rect.angle != self.slides[end].view_rect.angle
        return _TURN_SECONDS if turns else _MOVE_SECONDS

    def paint(self, painter: QPainter, size: QSize, *, start: int, end: int, share: float = 1.0) -> None:
        """Draw the moment that is `share` of the way from slide `start` to slide `end`."""
        before = self.slides[start]
        after = self.slides[end]
        eased = share**3 * (share * (6 * share - 15) + 10)  # smootherstep
        overlays = [(after.overlay, 1.0)]
        if share < 1:
            overlays = [(before.overlay, 1 - eased), (after.overlay, eased)]
        layout = SlideLayout(size)
        layout.paint_background(painter)
        view_rect = before.view_rect.towards(after.view_rect, eased)
        layout.paint_picture(painter, self.picture, view_rect=view_rect, overlays=overlays)
        if share < _CAPTION_GONE:
            layout.paint_caption(painter, before, opacity=1 - share / _CAPTION_GONE)
        else:
            layout.paint_caption(painter, after, opacity=min(1, (share - _CAPTION_GONE) / _CAPTION_FADE_IN))
        layout.paint_progress(painter, start + eased * (end - start), len(self.slides))


class SlideLayout:
    """A slide's layout on a screen of any size: the picture at the left and its caption at the right."""

    def __init__(self, size: QSize) -> None:
        width, height = size.toTuple()
        self._unit = min(width / 1600, height / 900)  # the screen's pixels to one of a 1600 × 900 slide's
        margin = 48 * self._unit
        caption_width = 580 * self._unit
        picture_width = width - caption_width - 3.4 * margin
        inner_height = height - 2 * margin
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

    def paint_caption(self, painter: QPainter, slide: Slide, *, opacity: float = 1.0) -> None:
        """Draw a slide's words, which rise as they fade in."""
        unit = self._unit
        area = self.caption_area
        top = area.top() + (34 + 14 * (1 - opacity)) * unit
        painter.save()
        painter.setOpacity(opacity)
        text = TextColumn(painter, area.left(), top, area.width())
        text.write(slide.heading, 20 * unit, "accent", weight=QFont.Weight.DemiBold)
        text.skip(10 * unit)
        text.write(slide.title, 56 * unit, weight=QFont.Weight.Bold, leading=1.15)
        text.skip(22 * unit)
        text.write(slide.description, 28 * unit, "muted", leading=1.42)
        text.skip(32 * unit)
        if slide.equation:
            text.equation(slide.equation, 32 * unit)
            text.skip(32 * unit)
        text.metrics(slide.metrics, 42 * unit, 4)
        text.skip(14 * unit)
        text.legend(slide.legend, 20 * unit)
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
