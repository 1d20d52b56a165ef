"""Playing the walk-through of one photograph after another."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize, QTimer, QVariantAnimation, Signal
from PySide6.QtGui import QPainter

from faceloupe.core.detection.settings import Settings
from faceloupe.core.media.images import read_image
from faceloupe.gui.figures.walkthrough import HOLD_SECONDS, Walkthrough
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.tasks.workers import Worker, describe
from faceloupe.gui.widgets.canvas.picture import Picture

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_MOST_SKIPPED = 20  # unreadable images in a row


class Show(QObject):
    """Past an image's last slide comes the next image, and past the last image the first."""

    changed = Signal()
    failed = Signal(str)

    def __init__(
        self, parent: QObject, folder: Path, files: Sequence[str], model: "Model | None", settings: Settings
    ) -> None:
        super().__init__(parent)
        self._folder, self._files, self.model, self.settings = folder, files, model, settings
        self.walkthrough: Walkthrough | None = None
        self.row = self.slide = self._left = 0
        self.playing = False
        self.hold = QTimer(self, singleShot=True, interval=round(1000 * HOLD_SECONDS))
        self.hold.timeout.connect(lambda: self.step(1))
        self.motion = QVariantAnimation(self, startValue=0.0, endValue=1.0)
        self.motion.valueChanged.connect(self.changed)
        self.motion.finished.connect(self._rest)
        self._worker = Worker(self)

    def load(self, row: int, experiment: Experiment | None = None, *, way: int = 1, skipped: int = 0) -> None:
        """Go to the first slide of an image: of `experiment` if it is given, and else of the file in that row."""
        self.row = row % len(self._files)
        path = self._folder / self._files[self.row]
        self.hold.stop()

        def work() -> Walkthrough:
            return Walkthrough((experiment or Experiment(Picture(read_image(path)), self.model, self.settings)).run())

        def failed(error: Exception) -> None:
            self.failed.emit(describe(error))
            if skipped + 1 < min(len(self._files), _MOST_SKIPPED):
                self.load(row + way, way=way, skipped=skipped + 1)

        self._worker.request(work, self._take, failed)

    def step(self, by: int) -> None:
        if self.walkthrough and not self._worker.busy:
            if self.slide + by == len(self.walkthrough.slides):
                self.load(self.row + 1)
            else:
                self.go_to(max(0, self.slide + by))

    def go_to(self, slide: int) -> None:
        """Move to a slide; −1 is the last."""
        if self.walkthrough and (slide := slide % len(self.walkthrough.slides)) != self.slide:
            self.hold.stop()
            self.motion.stop()
            self._left, self.slide = self.slide, slide
            self.motion.setDuration(round(1000 * self.walkthrough.seconds_between(self._left, slide)))
            self.motion.start()

    def play(self, playing: bool) -> None:
        """Start or stop stepping on by itself."""
        self.playing = playing
        self.hold.stop()
        if playing:
            self.step(1)

    def paint(self, painter: QPainter, size: QSize) -> None:
        if self.walkthrough:
            moving = self.motion.state() == QVariantAnimation.State.Running
            self.walkthrough.paint(painter, size, self._left, self.slide, self.motion.currentValue() if moving else 1.0)

    def _take(self, walkthrough: Walkthrough) -> None:
        self.motion.stop()
        self.walkthrough, self.slide, self._left = walkthrough, 0, 0
        self._rest()

    def _rest(self) -> None:
        if self.playing:
            self.hold.start()
        self.changed.emit()
