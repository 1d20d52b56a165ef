"""The stages as slides, and the movement from one to the next. Present, the GIF and the video all play this."""

from collections.abc import Mapping
from dataclasses import replace

from PySide6.QtCore import QSize
from PySide6.QtGui import QPainter

from faceloupe.core.base.papers import CASCADE_PAPER, SYMMETRY_PAPER
from faceloupe.core.base.wording import milliseconds
from faceloupe.gui.figures import grid_animation
from faceloupe.gui.figures.grid_animation import GridAnimation
from faceloupe.gui.figures.slides import Slide, SlideLayout
from faceloupe.gui.layers.drawing_cache import DrawingCache, LayerStyle
from faceloupe.gui.layers.layer import Group, TracedFace
from faceloupe.gui.layers.painting.scene import Overlay
from faceloupe.gui.layers.stages import LAYERS

HOLD_SECONDS = 4.0
_MOVE_SECONDS = 0.7
_TURN_SECONDS = 1.6  # into or out of a turned view, such as the aligned face
_CAPTION_GONE = 0.4  # the share of a move after which the old caption has faded out
_CAPTION_FADE_IN = 0.45  # the share of a move that the new caption then takes
_INTRODUCTION = (
    "Each step shows what the pipeline really computed from this picture. "
    f"It builds on two papers: {SYMMETRY_PAPER.short}, “{SYMMETRY_PAPER.title}”, "
    f"and {CASCADE_PAPER.short}, “{CASCADE_PAPER.title}”."
)
_GRID = (
    "Down a column, each stage learnt to reject what those above let through. Across, each column learnt to accept "
    "what those before it missed. A rejected window tries the next column."
)
_PAPERS = {Group.SYMMETRY: SYMMETRY_PAPER, Group.CASCADE: CASCADE_PAPER}


class Walkthrough:
    """The slides for one face: the photograph, then each stage that ran, or each of `only`."""

    def __init__(self, drawings: DrawingCache, only: Mapping[str, LayerStyle] | None = None) -> None:
        traced = drawings.traced
        self.picture = traced.picture
        self.graph = drawings.graph
        width, height = self.picture.size
        opening = Slide(
            overlay=Overlay(),
            view_rect=traced.whole_image,
            heading="FACELOUPE",
            title="Finding a face",
            description=_INTRODUCTION,
            metrics=[("pixels", f"{width:,} × {height:,}"), ("to the answer", milliseconds(traced.seconds))],
        )
        self.slides = [opening]
        stages = []
        for name in drawings.stages(only):
            stages.append(stage_slide(drawings, name))
            if name == "depth" and traced.model:
                stages.append(_grid_slide(traced, stages[-1]))
        for number, slide in enumerate(stages, 1):
            self.slides.append(replace(slide, heading=f"{slide.heading}  ·  {number} OF {len(stages)}"))
        if traced.answer is None:
            reason = drawings.diagnosis.text
            self.slides.append(replace(opening, heading="RESULT", title="No face", description=reason, metrics=()))

    def seconds_between(self, start: int, end: int) -> float:
        """How long the move from one slide to another takes, with the animation that it arrives at."""
        animation = self.slides[end].animation
        if animation:
            return _MOVE_SECONDS + animation.seconds
        turns = self.slides[start].view_rect.angle != self.slides[end].view_rect.angle
        return _TURN_SECONDS if turns else _MOVE_SECONDS

    def paint(self, painter: QPainter, size: QSize, *, start: int, end: int, share: float = 1.0) -> None:
        """Draw the moment that is `share` of the way from slide `start` to slide `end`."""
        before = self.slides[start]
        after = self.slides[end]
        played = 1.0
        if after.animation:
            elapsed = share * self.seconds_between(start, end)
            share = min(1.0, elapsed / _MOVE_SECONDS)
            played = max(0.0, elapsed - _MOVE_SECONDS) / after.animation.seconds
        eased = share**3 * (share * (6 * share - 15) + 10)  # smootherstep
        layout = SlideLayout(size)
        layout.paint_background(painter)
        if before.animation or after.animation:  # The two layouts differ, so one fades out and the other in.
            slide, played = (before, 1.0) if share < 0.5 else (after, played)
            layout.paint_slide_picture(painter, self.picture, slide, played=played, veil=1 - abs(2 * share - 1))
        else:
            overlays = [(before.overlay, 1 - eased), (after.overlay, eased)] if share < 1 else [(after.overlay, 1.0)]
            view_rect = before.view_rect.towards(after.view_rect, eased)
            layout.paint_picture(painter, self.picture, view_rect=view_rect, overlays=overlays)
        if share < _CAPTION_GONE:
            layout.paint_caption(painter, before, opacity=1 - share / _CAPTION_GONE)
        else:
            layout.paint_caption(painter, after, opacity=min(1, (share - _CAPTION_GONE) / _CAPTION_FADE_IN))
        layout.paint_graph(painter, self.graph, (before if share < _CAPTION_GONE else after).group)
        layout.paint_progress(painter, start + eased * (end - start), len(self.slides))


def stage_slide(drawings: DrawingCache, name: str) -> Slide:
    """The slide of a stage that ran."""
    layer = LAYERS[name]
    drawing = drawings.drawing(name)
    assert drawing
    paper = _PAPERS.get(layer.group)
    return Slide(
        overlay=Overlay.of(drawing),
        view_rect=drawing.view_rect,
        heading=(paper.short if paper else layer.group).upper(),
        title=layer.title,
        description=drawing.description,
        equation=drawing.equation,
        metrics=drawing.metrics,
        legend=drawing.legend,
        remark=drawings.remark(name),
        group=layer.group,
    )


def _grid_slide(traced: TracedFace, depth_slide: Slide) -> Slide:
    from faceloupe.core.detection.window_tour import choose_tour  # Late, since it imports Numba.

    assert traced.model and traced.face
    animation = GridAnimation(choose_tour(traced.model, traced.face), traced.picture)
    return replace(
        depth_slide,
        overlay=Overlay(),
        view_rect=animation.view_rect,
        title="Down and across",
        description=_GRID,
        equation="",
        metrics=animation.metrics,
        legend=grid_animation.LEGEND,
        remark=f"{depth_slide.remark} {animation.remark}".strip(),
        animation=animation,
    )
