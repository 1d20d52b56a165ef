"""One side of the Inspect view: its own settings and model, the run that they give, and a canvas that shows it."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QPainter

from faceloupe.core.detection.settings import Settings
from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.drawing_cache import DrawingCache
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.layers.painting.scene import Overlay
from faceloupe.gui.tasks.workers import Worker, describe
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.text import draw_tag
from faceloupe.gui.widgets.canvas.view import Canvas

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_OVERVIEW_MILLISECONDS = 120


class Pane(Canvas):
    """`settings` and `model` are None while they are the folder's own."""

    finished = Signal()
    overviewed = Signal(object)  # a Study whose thumbnails are ready
    failed = Signal(str)

    def __init__(self, choice: LayerSelection) -> None:
        super().__init__()
        self.settings: Settings | None = None
        self.model: tuple[str, Model] | None = None  # with its name
        self.experiment: Experiment | None = None  # that `study` is of
        self.study: DrawingCache | None = None
        self.overlay = Overlay()
        self.tag, self.active = "", False  # shown while two panes are side by side
        self.overlays.append(lambda painter, zoom: self.overlay.paint_on_canvas(painter, zoom))
        self._choice = choice
        self._worker = Worker(self)
        self._waiting: Experiment | None = None
        # The layers in sight are answered first. All the others, and their thumbnails, follow a moment later.
        self._overviewer = Worker(self)
        self._overview_due = QTimer(self, singleShot=True, interval=_OVERVIEW_MILLISECONDS)
        self._overview_due.timeout.connect(self._make_overview)

    def run(self, folders: Experiment) -> None:
        """Run the folder's experiment with this pane's own settings and model."""
        model = self.model[1] if self.model else folders.model
        self._waiting = replace(folders, settings=self.settings or folders.settings, model=model)
        # A run in hand is finished and shown, or a slider that kept moving would never be answered.
        if not self._worker.busy:
            self._start()

    def clear(self) -> None:
        """Forget the run, as when the image changes."""
        self._worker.cancel()
        self._overviewer.cancel()
        self._waiting = self.experiment = self.study = None
        self.show_overlay(Overlay())

    def show_overlay(self, overlay: Overlay) -> None:
        self.overlay = overlay
        self.update()

    def set_tag(self, tag: str, *, active: bool) -> None:
        if (tag, active) != (self.tag, self.active):
            self.tag, self.active = tag, active
            self.update()

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        if self.tag:
            text = painter.fontMetrics().elidedText(self.tag, Qt.TextElideMode.ElideRight, self.width() - 40)
            inks = ("on_accent", "accent") if self.active else ("text", "panel")
            draw_tag(painter, QPointF(10, 10), text, theme.colour(inks[0]), size=12, ground=theme.colour(inks[1]))

    def _start(self) -> None:
        experiment, self._waiting = self._waiting, None
        if experiment is None:
            return
        previous = (self.experiment, self.study) if self.experiment and self.study else None
        looks = self._choice.shown

        def work() -> DrawingCache:
            study = experiment.run(previous)
            study.overlay(looks)
            return study

        self._worker.request(work, lambda study: self._take(experiment, study), self._fail)

    def _take(self, experiment: Experiment, study: DrawingCache) -> None:
        self.experiment, self.study = experiment, study
        if self.picture is not study.traced.picture:
            self.set_picture(study.traced.picture)
        self.finished.emit()
        self._start()
        if not self._overview_due.isActive():
            self._overview_due.start()

    def _make_overview(self) -> None:
        if study := self.study:
            ratio = self.devicePixelRatioF()
            self._overviewer.request(lambda: study.make_thumbnails(ratio), lambda _: self.overviewed.emit(study))

    def _fail(self, error: Exception) -> None:
        self.failed.emit(describe(error))
        self._start()
