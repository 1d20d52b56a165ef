"""Running the pipeline on each frame of a live source, and drawing the result."""

import time
from collections import deque
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QRect, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QPainter

from faceloupe.core.detection.settings import Settings
from faceloupe.core.media.live_source import LiveSource
from faceloupe.gui.figures.walkthrough import Slide, SlideLayout
from faceloupe.gui.layers.drawing_cache import DrawingCache, LayerStyle
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.layers.painting.scene import Overlay
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.tasks.workers import Worker, describe
from faceloupe.gui.widgets.canvas.picture import Picture

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_TOGETHER = {"pca": LayerStyle(0.6), "candidates": LayerStyle(0.8), "windows": LayerStyle(), "landmarks": LayerStyle()}
_CHOICES = ("", *LAYERS)  # the first is several layers together
_CAPTION_SECONDS = 0.25  # Numbers that changed with every frame could not be read.


class Live(QObject):
    """Takes the next frame as soon as it is due and the last has been traced."""

    advanced = Signal()  # the picture has changed
    captioned = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject, source: LiveSource, model: "Model | None", settings: Settings) -> None:
        super().__init__(parent)
        self.source, self._model, self._settings = source, model, settings
        self.study: DrawingCache | None = None
        self.layer = ""
        self.paused = False
        self._slide: Slide | None = None
        self._captioned = self._due = 0.0
        self._times: deque[float] = deque(maxlen=31)
        self._worker = Worker(self)
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._request)
        self._request()

    @property
    def rate(self) -> float:
        """Frames a second, over the last second or so."""
        return (len(self._times) - 1) / (self._times[-1] - self._times[0]) if len(self._times) > 1 else 0.0

    def step(self, by: int) -> None:
        """Show the next or the previous layer."""
        self.layer = _CHOICES[(_CHOICES.index(self.layer) + by) % len(_CHOICES)]
        self._captioned = 0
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
        stage = SlideLayout(painter, size)
        if self.study and self._slide:
            stage.show_picture(self.study.traced.picture, self._slide.shot, [(self._slide.overlay, 1.0)])
            if stage.caption.intersects(QRectF(needed)):
                stage.show_caption(self._slide)
                stage.show_progress(_CHOICES.index(self.layer), len(_CHOICES))

    @property
    def _looks(self) -> dict[str, LayerStyle]:
        return {self.layer: LayerStyle()} if self.layer else _TOGETHER

    def _request(self) -> None:
        looks = self._looks
        self._due = max(self._due, time.perf_counter() - self.source.interval) + self.source.interval

        def work() -> DrawingCache:
            study = Experiment(Picture(self.source.read()), self._model, self._settings).run()
            study.overlay(looks)
            return study

        self._worker.request(work, self._take, lambda error: self.failed.emit(describe(error)))

    def _take(self, study: DrawingCache) -> None:
        self.study = study
        self._times.append(now := time.perf_counter())
        if self._due <= now:
            self._request()  # At once, so that it is traced while this frame is painted.
        else:
            self._timer.start(round(1000 * (self._due - now)))
        self._show()

    def _show(self) -> None:
        if (study := self.study) is None:
            return
        drawing = study.drawing(self.layer or "landmarks")
        if self._slide is None or time.perf_counter() > self._captioned + _CAPTION_SECONDS:
            self._captioned = time.perf_counter()
            layer = LAYERS.get(self.layer)
            story = (
                layer.description
                if layer
                else "The whole pipeline runs on every frame. Step on to see each stage alone."
            )
            self._slide = Slide(
                Overlay(),
                study.traced.whole_image,
                f"LIVE  ·  {self.rate:.0f} FRAMES A SECOND" if self.rate else "LIVE",
                layer.title if layer else "Every frame",
                story if drawing else study.why_absent(self.layer or "landmarks"),
                layer.equation if layer else "",
                drawing.metrics if drawing else (),
                drawing.legend if drawing else (),
            )
            self.captioned.emit()
        shot = drawing.view_rect if drawing and drawing.view_rect.angle else study.traced.whole_image
        self._slide = replace(self._slide, overlay=study.overlay(self._looks), shot=shot)
        self.advanced.emit()
