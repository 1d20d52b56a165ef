"""Running the pipeline on each frame of a live source, and drawing the result."""

import time
from collections import deque
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QRect, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QPainter

from faceloupe.core.base.errors import describe
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.media.live_source import LiveSource
from faceloupe.gui.figures.slides import Slide, SlideLayout
from faceloupe.gui.figures.walkthrough import stage_slide
from faceloupe.gui.layers.drawing_cache import MAIN_OVERLAYS, DrawingCache, LayerStyle
from faceloupe.gui.layers.painting.scene import Overlay
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.present.live_tracking import LiveTracing
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.widgets.canvas.picture import Picture

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_TOGETHER = MAIN_OVERLAYS | {"landmarks": LayerStyle()}
_FACE_MARGIN = 0.45  # of the followed face's box, on each side
_FOLLOWING_SHARE = 0.25  # of the way to the face in each frame; all the way would shake with its box
_CAPTION_SECONDS = 0.25  # Numbers that changed with every frame could not be read.
_TOGETHER_DESCRIPTION = (
    "The whole pipeline runs on every frame. Step on to see each stage alone, or press Z to follow the face."
)


class LivePlayer(QObject):
    """Traces and shows a live source. It takes the next frame as soon as that is due and the last has been traced."""

    advanced = Signal()  # the picture has changed
    captioned = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject, source: LiveSource, *, model: "Model | None", settings: Settings) -> None:
        super().__init__(parent)
        self.source = source
        self._tracing = LiveTracing(model, settings)
        self.drawings: DrawingCache | None = None
        self.layer = ""
        self.paused = False
        self.following = False  # whether the view is zoomed to the face
        self._followed: ViewRect | None = None
        self._slide: Slide | None = None
        self._captioned_at = 0.0
        self._due = 0.0
        self._times: deque[float] = deque(maxlen=31)
        self._worker = Worker(self)
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._request)
        self._request()

    @property
    def rate(self) -> float:
        """Frames a second, over the last second or so."""
        if len(self._times) < 2:
            return 0.0
        return (len(self._times) - 1) / (self._times[-1] - self._times[0])

    def step(self, by: int) -> None:
        """Show the next or the previous layer."""
        self.layer = self._choices[(self._choice + by) % len(self._choices)]
        self._captioned_at = 0.0
        self._show()

    def follow(self, following: bool) -> None:
        """Zoom to the face and keep to it, or show the whole frame."""
        self.following = following
        self._followed = None
        self._show()

    def pause(self, paused: bool) -> None:
        """Hold the frame that is showing, or go on."""
        self.paused = paused
        self._times.clear()
        self._timer.stop()
        self._worker.cancel()
        if not paused:
            self._request()

    def stop(self) -> None:
        """Let go of the source, after the frame in hand."""
        self._timer.stop()
        self._worker.request(self.source.close, lambda _: self.deleteLater())

    def paint(self, painter: QPainter, size: QSize, needed: QRect) -> None:
        """Draw the part that is `needed` of the latest frame as a slide."""
        layout = SlideLayout(size)
        layout.paint_background(painter)
        slide = self._slide
        if not (self.drawings and slide):
            return
        picture = self.drawings.traced.picture
        layout.paint_picture(painter, picture, view_rect=slide.view_rect, overlays=[(slide.overlay, 1.0)])
        if layout.caption_area.intersects(QRectF(needed)):
            layout.paint_caption(painter, slide)
            layout.paint_graph(painter, self.drawings.graph, slide.group)
            layout.paint_progress(painter, self._choice, len(self._choices))

    @property
    def _choices(self) -> list[str]:
        """The layers to step through. The first choice is several together."""
        return ["", *(self.drawings.order if self.drawings else ())]

    @property
    def _choice(self) -> int:
        return self._choices.index(self.layer) if self.layer in self._choices else 0

    @property
    def _styles(self) -> dict[str, LayerStyle]:
        return {self.layer: LayerStyle()} if self.layer else _TOGETHER

    @property
    def _captioned_layer(self) -> str:
        return self.layer or "landmarks"

    def _request(self) -> None:
        styles = self._styles
        source = self.source
        self._due = max(self._due + source.interval, time.perf_counter())

        def work() -> DrawingCache:
            drawings = self._tracing.trace(Picture(source.read()))
            drawings.overlay(styles)  # The cache keeps it, so the UI thread need not make it.
            return drawings

        self._worker.request(work, self._take, lambda error: self.failed.emit(describe(error)))

    def _take(self, drawings: DrawingCache) -> None:
        now = time.perf_counter()
        self.drawings = drawings
        self._times.append(now)
        if self._due <= now:
            self._request()  # At once, so that it is traced while this frame is painted.
        else:
            self._timer.start(round(1000 * (self._due - now)))
        self._show()

    def _show(self) -> None:
        drawings = self.drawings
        if drawings is None:
            return
        now = time.perf_counter()
        if self._slide is None or now > self._captioned_at + _CAPTION_SECONDS:
            self._captioned_at = now
            self._slide = self._caption(drawings)
            self.captioned.emit()
        view_rect = self._follow_face(drawings) if self.following else drawings.traced.whole_image
        drawing = drawings.drawing(self._captioned_layer)
        if drawing and drawing.view_rect.angle:
            view_rect = drawing.view_rect
        self._slide = replace(self._slide, overlay=drawings.overlay(self._styles), view_rect=view_rect)
        self.advanced.emit()

    def _follow_face(self, drawings: DrawingCache) -> ViewRect:
        """The view of the face, which stays where it was while none is found."""
        traced = drawings.traced
        if traced.answer:
            wanted = traced.around_face(_FACE_MARGIN)
            self._followed = self._followed.towards(wanted, _FOLLOWING_SHARE) if self._followed else wanted
        return self._followed or traced.whole_image

    def _caption(self, drawings: DrawingCache) -> Slide:
        """A slide with the words for this frame. Its overlay and view are set for each frame."""
        heading = f"LIVE  ·  {self.rate:.0f} FRAMES A SECOND" if self.rate else "LIVE"
        name = self._captioned_layer
        title = LAYERS[name].title if self.layer else "Every frame"
        if drawings.drawing(name) is None:
            view_rect = drawings.traced.whole_image
            reason = drawings.remark(name)
            return Slide(overlay=Overlay(), view_rect=view_rect, heading=heading, title=title, description=reason)
        slide = replace(stage_slide(drawings, name), heading=heading, title=title)
        if name in ("landmarks", "aligned") and drawings.traced.trace.settings.method is Method.AUTO:
            slide = replace(slide, remark="The tracker steadies these points from frame to frame.")
        if self.layer:
            return slide
        legend = [entry for drawing in drawings.stages(MAIN_OVERLAYS).values() for entry in drawing.legend]
        return replace(slide, description=_TOGETHER_DESCRIPTION, equation="", legend=legend, group=None)
