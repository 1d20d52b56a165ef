"""Playing the walk-through of one photograph after another."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize, QTimer, QVariantAnimation, Signal
from PySide6.QtGui import QPainter

from faceloupe.core.base.errors import describe
from faceloupe.core.detection.settings import Settings
from faceloupe.core.media.images import read_image
from faceloupe.gui.figures.walkthrough import HOLD_SECONDS, Walkthrough
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.widgets.canvas.picture import Picture

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_MOST_SKIPPED = 20  # unreadable images in a row


class Slideshow(QObject):
    """Steps through each image's walk-through. After the last image comes the first again."""

    changed = Signal()
    failed = Signal(str)

    def __init__(
        self, parent: QObject, folder: Path, files: Sequence[str], *, model: "Model | None", settings: Settings
    ) -> None:
        super().__init__(parent)
        self._folder = folder
        self._files = files
        self.model = model
        self.settings = settings
        self.walkthrough: Walkthrough | None = None
        self.row = 0
        self.slide = 0
        self._previous_slide = 0
        self.playing = False
        self.hold = QTimer(self, singleShot=True, interval=round(1000 * HOLD_SECONDS))
        self.hold.timeout.connect(lambda: self.step(1))
        self.motion = QVariantAnimation(self, startValue=0.0, endValue=1.0)
        self.motion.valueChanged.connect(self.changed)
        self.motion.finished.connect(self._hold_slide)
        self._worker = Worker(self)

    def load(self, row: int, experiment: Experiment | None = None, *, direction: int = 1, skipped: int = 0) -> None:
        """Go to the first slide of an image: of `experiment` if it is given, and else of the file in that row.

        An image that cannot be read is skipped, in `direction`.
        """
        self.row = row % len(self._files)
        path = self._folder / self._files[self.row]
        self.hold.stop()

        def work() -> Walkthrough:
            if experiment:
                return Walkthrough(experiment.run())
            picture = Picture(read_image(path))
            return Walkthrough(Experiment(picture, self.model, self.settings).run())

        def failed(error: Exception) -> None:
            self.failed.emit(describe(error))
            if skipped + 1 < min(len(self._files), _MOST_SKIPPED):
                self.load(row + direction, direction=direction, skipped=skipped + 1)

        self._worker.request(work, self._take, failed)

    def step(self, by: int) -> None:
        """Move some slides on or back. Past the last slide comes the next image."""
        if self.walkthrough is None or self._worker.busy:
            return
        slide = max(0, self.slide + by)
        if slide == len(self.walkthrough.slides):
            self.load(self.row + 1)
        else:
            self.go_to(slide)

    def go_to(self, slide: int) -> None:
        """Move to a slide; −1 is the last."""
        if self.walkthrough is None:
            return
        slide %= len(self.walkthrough.slides)
        if slide == self.slide:
            return
        self.hold.stop()
        self.motion.stop()
        seconds = self.walkthrough.seconds_between(self.slide, slide)
        self._previous_slide = self.slide
        self.slide = slide
        self.motion.setDuration(round(1000 * seconds))
        self.motion.start()

    def play(self, playing: bool) -> None:
        """Start or stop stepping on by itself."""
        self.playing = playing
        self.hold.stop()
        if playing:
            self.step(1)

    def paint(self, painter: QPainter, size: QSize) -> None:
        """Draw the current slide, or the move to it."""
        if self.walkthrough is None:
            return
        moving = self.motion.state() == QVariantAnimation.State.Running
        share = self.motion.currentValue() if moving else 1.0
        self.walkthrough.paint(painter, size, start=self._previous_slide, end=self.slide, share=share)

    def _take(self, walkthrough: Walkthrough) -> None:
        self.motion.stop()
        self.walkthrough = walkthrough
        self.slide = 0
        self._previous_slide = 0
        self._hold_slide()

    def _hold_slide(self) -> None:
        if self.playing:
            self.hold.start()
        self.changed.emit()
