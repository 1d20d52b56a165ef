"""The stages as slides, and the movement from one to the next. Present, the GIF and the video all play this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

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
_SWING_SECONDS = 1.6  # into or out of a turned shot, which is the finale


@dataclass(frozen=True, eq=False)
class Slide:
    """A picture and its caption."""

    overlay: Overlay
    shot: ViewRect
    heading: str
    title: str
    story: str
    equation: str = ""
    figures: Sequence[tuple[str, str]] = ()
    legend: Sequence[LegendKey | ColourBar] = ()


class Walkthrough:
    """The photograph, then each stage that ran, or each of `only`."""

    def __init__(self, study: DrawingCache, only: Mapping[str, LayerStyle] | None = None) -> None:
        self.picture = (subject := study.traced).picture
        stages = study.stages(only)
        story = "This is all that the pipeline is given. Each step that follows shows what it really computed from it."
        figures = [("pixels", "{:,} × {:,}".format(*self.picture.size)), ("all stages", milliseconds(subject.seconds))]
        self.slides = [Slide(Overlay(), subject.whole_image, "FACELOUPE", "Finding a face", story, figures=figures)]
        for number, (name, drawing) in enumerate(stages.items(), 1):
            layer = LAYERS[name]
            heading = f"{layer.group.upper()}  ·  {number} OF {len(stages)}"
            words = heading, layer.title, layer.description, layer.equation
            self.slides.append(
                Slide(Overlay([(drawing, 1.0)]), drawing.view_rect, *words, drawing.metrics, drawing.legend)
            )
        if subject.face is None:
            self.slides.append(Slide(Overlay(), subject.whole_image, "RESULT", "No face", study.diagnosis()[0]))

    def seconds_between(self, start: int, end: int) -> float:
        """How long the move from one slide to another takes."""
        return _MOVE_SECONDS if self.slides[start].shot.angle == self.slides[end].shot.angle else _SWING_SECONDS

    def paint(self, painter: QPainter, size: QSize, start: int, end: int, share: float = 1.0) -> None:
        """Draw the moment that is `share` of the way from slide `start` to slide `end`."""
        before, after = self.slides[start], self.slides[end]
        eased = share**3 * (share * (6 * share - 15) + 10)
        overlays = [(after.overlay, 1.0)] if share >= 1 else [(before.overlay, 1 - eased), (after.overlay, eased)]
        stage = SlideLayout(painter, size)
        stage.show_picture(self.picture, before.shot.towards(after.shot, eased), overlays)
        if share < 0.4:
            stage.show_caption(before, 1 - share / 0.4)
        else:
            stage.show_caption(after, min(1, (share - 0.4) / 0.45))
        stage.show_progress(start + eased * (end - start), len(self.slides))


class SlideLayout:
    """A slide's layout on a screen of any size: the picture at the left and its caption at the right."""

    def __init__(self, painter: QPainter, size: QSize) -> None:
        self._painter = painter
        self.unit, self.picture, self.caption = self.layout(size)
        painter.fillRect(QRectF(0, 0, size.width(), size.height()), theme.colour("window"))

    @staticmethod
    def layout(size: QSize) -> tuple[float, QRectF, QRectF]:
        """The screen's pixels to one of a 1600 × 900 slide's, the picture's area and the caption's."""
        unit = min(size.width() / 1600, size.height() / 900)
        margin, caption = 48 * unit, 580 * unit
        picture = QRectF(margin, margin, size.width() - caption - 3.4 * margin, size.height() - 2 * margin)
        return unit, picture, QRectF(picture.right() + 1.2 * margin, margin, caption, picture.height())

    def show_picture(self, picture: Picture, shot: ViewRect, overlays: Sequence[tuple[Overlay, float]]) -> None:
        rounding = 18 * self.unit, theme.colour("window")
        weight = max(1.0, 2.1 * self.unit)
        paint_scene(self._painter, self.picture, picture, shot, overlays, weight=weight, rounding=rounding)

    def show_caption(self, slide: Slide, opacity: float = 1.0) -> None:
        """The words rise into place as they fade in."""
        unit, area = self.unit, self.caption
        self._painter.save()
        self._painter.setOpacity(opacity)
        text = TextColumn(self._painter, area.left(), area.top() + (34 + 14 * (1 - opacity)) * unit, area.width())
        text.write(slide.heading, 20 * unit, "accent", QFont.Weight.DemiBold)
        text.skip(10 * unit)
        text.write(slide.title, 56 * unit, weight=QFont.Weight.Bold, leading=1.15)
        text.skip(22 * unit)
        text.write(slide.story, 28 * unit, "muted", leading=1.42)
        text.skip(32 * unit)
        if slide.equation:
            text.equation(slide.equation, 32 * unit)
            text.skip(32 * unit)
        text.figures(slide.figures, 42 * unit, 4)
        text.skip(14 * unit)
        text.legend(slide.legend, 20 * unit)
        self._painter.restore()

    def show_progress(self, position: float, count: int) -> None:
        """A dash for each slide, lit up to `position`."""
        painter, unit, pitch = self._painter, self.unit, self.caption.width() / count
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        for index in range(count):
            dash = QRectF(
                self.caption.left() + index * pitch, self.caption.bottom() - 6 * unit, pitch - 6 * unit, 6 * unit
            )
            for token, share in (("hover", 1.0), ("accent", min(1.0, position - index + 1))):
                if share > 0:
                    painter.setBrush(theme.colour(token))
                    painter.drawRoundedRect(dash.adjusted(0, 0, (share - 1) * dash.width(), 0), 3 * unit, 3 * unit)
