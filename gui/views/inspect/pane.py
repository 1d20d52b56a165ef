"""One side of the Inspect view: its own settings and model, the run that they give, and a canvas that shows it."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QPainter

from faceloupe.core.base.errors import describe
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.detection.settings import Settings
from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.drawing_cache import DrawingCache
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.layers.painting.scene import Overlay
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.text import draw_tag
from faceloupe.gui.widgets.canvas.view import Canvas

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_OVERVIEW_DELAY_MILLISECONDS = 120


class NamedModel(NamedTuple):
    """A model that is being tried, with its name in the list of models."""

    name: str
    model: "Model"


class Pane(Canvas):
    """A canvas that runs experiments and shows their layers."""

    finished = Signal()
    overview_ready = Signal(object)  # a DrawingCache that now has its thumbnails
    failed = Signal(str)

    def __init__(self, selection: LayerSelection) -> None:
        super().__init__()
        self.settings: Settings | None = None  # None for the folder's own
        self.tried_model: NamedModel | None = None  # likewise
        self.experiment: Experiment | None = None  # the one that gave `drawings`
        self.drawings: DrawingCache | None = None
        self.overlay = Overlay()
        self.tag = ""  # shown while two panes are side by side
        self._active = False
        self.overlays.append(lambda painter, zoom: self.overlay.paint_on_canvas(painter, zoom))
        self._selection = selection
        self._worker = Worker(self)
        self._waiting: Experiment | None = None
        # The layers in sight are drawn first. All the others, and their thumbnails, follow a moment later.
        self._overview_worker = Worker(self)
        self._overview_timer = QTimer(self, singleShot=True, interval=_OVERVIEW_DELAY_MILLISECONDS)
        self._overview_timer.timeout.connect(self._request_overview)

    def run(self, experiment: Experiment, scheme: Scheme) -> None:
        """Run an experiment, with this pane's own settings and model where it has any."""
        if self.settings:
            experiment = replace(experiment, settings=self.settings)
        if self.tried_model:
            experiment = replace(experiment, model=self.tried_model.model.for_scheme(scheme))
        self._waiting = experiment
        # A run in hand is finished and shown, or a slider that kept moving would never be answered.
        if not self._worker.busy:
            self._start_waiting()

    def clear(self) -> None:
        """Forget the run, as when the image changes."""
        self._worker.cancel()
        self._overview_worker.cancel()
        self._waiting = None
        self.experiment = None
        self.drawings = None
        self.show_overlay(Overlay())

    def show_overlay(self, overlay: Overlay) -> None:
        """Paint this overlay over the picture."""
        self.overlay = overlay
        self.update()

    def values_at(self, x: float, y: float) -> str:
        """The pixel at an image point, and what the overlay holds there."""
        parts = []
        picture = self.picture
        if picture and picture.complete:
            width, height = picture.size
            if -0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5:
                parts += [f"{x:.1f}, {y:.1f}", f"grey {picture.grey[round(y), round(x)]}"]
        parts.append(self.overlay.values_at(x, y))
        return "  ·  ".join(filter(None, parts))

    def set_tag(self, tag: str, *, active: bool) -> None:
        """Set the words in the pane's corner, which are highlighted in the active pane."""
        if tag != self.tag or active != self._active:
            self.tag = tag
            self._active = active
            self.update()

    def paint(self, painter: QPainter) -> None:
        """Draw the canvas, and the tag over it."""
        super().paint(painter)
        if self.tag:
            draw_tag(
                painter,
                QPointF(10, 10),
                text=painter.fontMetrics().elidedText(self.tag, Qt.TextElideMode.ElideRight, self.width() - 40),
                colour=theme.colour("on_accent" if self._active else "text"),
                size=12,
                ground=theme.colour("accent" if self._active else "panel"),
            )

    def _start_waiting(self) -> None:
        experiment = self._waiting
        if experiment is None:
            return
        self._waiting = None
        previous = (self.experiment, self.drawings) if self.experiment and self.drawings else None
        styles = self._selection.shown

        def work() -> DrawingCache:
            drawings = experiment.run(previous)
            drawings.overlay(styles)
            return drawings

        self._worker.request(work, partial(self._show_result, experiment), self._report_failure)

    def _show_result(self, experiment: Experiment, drawings: DrawingCache) -> None:
        self.experiment = experiment
        self.drawings = drawings
        if self.picture is not drawings.traced.picture:
            self.set_picture(drawings.traced.picture)
        self.finished.emit()
        self._start_waiting()
        if not self._overview_timer.isActive():
            self._overview_timer.start()

    def _report_failure(self, error: Exception) -> None:
        self.failed.emit(describe(error))
        self._start_waiting()

    def _request_overview(self) -> None:
        drawings = self.drawings
        if drawings:
            work = partial(drawings.make_thumbnails, self.devicePixelRatioF())
            self._overview_worker.request(work, lambda _: self.overview_ready.emit(drawings))
