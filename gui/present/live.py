"""Running the pipeline on each frame of a live source, and drawing the result."""

import time
from collections import deque
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QRect, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QPainter

from faceloupe.core.base.errors import describe
from faceloupe.core.detection.settings import Settings
from faceloupe.core.media.live_source import LiveSource
from faceloupe.gui.figures.walkthrough import Slide, SlideLayout
from faceloupe.gui.layers.drawing_cache import DrawingCache, LayerStyle
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.layers.painting.scene import Overlay
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.widgets.canvas.picture import Picture

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_TOGETHER = {"pca": LayerStyle(0.6), "candidates": LayerStyle(0.8), "windows": LayerStyle(), "landmarks": LayerStyle()}
_CHOICES = ("", *LAYERS)  # the first is several layers together
_CAPTION_SECONDS = 0.25  # Numbers that changed with every frame could not be read.
_TOGETHER_DESCRIPTION = "The whole pipeline runs on every frame. Step on to see each stage alone."


class LivePlayer(QObject):
    """Traces and shows a live source. It takes the next frame as soon as that is due and the last has been traced."""

    advanced = Signal()  # the picture has changed
    captioned = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject, source: LiveSource, *, model: "Model | None", settings: Settings) -> None:
        super().__init__(parent)
        self.source = source
        self._model = model
        self._settings = settings
        self.drawings: DrawingCache | None = None
        self.layer = ""
        self.paused = False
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
        index = _CHOICES.index(self.layer) + by
        self.layer = _CHOICES[index % len(_CHOICES)]
        self._captioned_at = 0.0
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
            layout.paint_progress(painter, _CHOICES.index(self.layer), len(_CHOICES))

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
            picture = Picture(source.read())
            drawings = Experiment(picture, self._model, self._settings).run()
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
        view_rect = drawings.traced.whole_image
        drawing = drawings.drawing(self._captioned_layer)
        if drawing and drawing.view_rect.angle:
            view_rect = drawing.view_rect
        self._slide = replace(self._slide, overlay=drawings.overlay(self._styles), view_rect=view_rect)
        self.advanced.emit()

    def _caption(self, drawings: DrawingCache) -> Slide:
        """A slide with the words for this frame, and no overlay yet."""
        slide = Slide(
            overlay=Overlay(),
            view_rect=drawings.traced.whole_image,
            heading=f"LIVE  ·  {self.rate:.0f} FRAMES A SECOND" if self.rate else "LIVE",
            title="Every frame",
            description=_TOGETHER_DESCRIPTION,
        )
        if self.layer:
            layer = LAYERS[self.layer]
            slide = replace(slide, title=layer.title, description=layer.description, equation=layer.equation)
        drawing = drawings.drawing(self._captioned_layer)
        if drawing is None:
            return replace(slide, description=drawings.why_absent(self._captioned_layer))
        return replace(slide, metrics=drawing.metrics, legend=drawing.legend)
