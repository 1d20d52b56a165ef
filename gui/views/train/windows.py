"""Samples of the windows that a landmark's cascade learns from."""

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QFormLayout, QWidget

from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.media.images import ImageError
from faceloupe.core.training.learners.landmark_cascades import example_windows
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.cards import card
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.picture import to_qimage
from faceloupe.gui.widgets.common import column, label

_COUNT = 24
_SIDE, _GAP = 48, 4


class SampleWindows(QWidget):
    """Cut by the code that training uses."""

    def __init__(self) -> None:
        super().__init__()
        self._labels: LabelSet | None = None
        self._worker = Worker(self)
        self.landmark = QComboBox()
        self.landmark.setAccessibleName("Landmark")
        self.landmark.addItems(FIVE_POINTS.titles)
        self.landmark.activated.connect(lambda: self.sample(self._labels))
        self.positives, self.negatives = _Strip(), _Strip()
        strips = QFormLayout()
        for title, strip in (("Positive", self.positives), ("Negative", self.negatives)):
            name = label(title, "muted")
            name.setFixedHeight(_SIDE)
            strips.addRow(name, strip)
        self.setLayout(column(card("Sample windows", strips, beside=self.landmark)))

    def sample(self, labels: LabelSet | None) -> None:
        """Show windows from `labels`, or none."""
        self._labels, landmark = labels, self.landmark.currentIndex()
        self._worker.request(lambda: _cut(labels, landmark), self._show)

    def _show(self, windows: list[list[QImage]]) -> None:
        for strip, pictures in zip((self.positives, self.negatives), windows, strict=True):
            strip.windows = pictures
            strip.update()


def _cut(labels: LabelSet | None, landmark: int) -> list[list[QImage]]:
    while labels:
        try:
            kinds = example_windows(labels, landmark, _COUNT)
            return [[to_qimage(np.ascontiguousarray(window)) for window in windows] for windows in kinds]
        except ImageError as error:  # Training leaves such an image out too.
            labels = LabelSet(
                labels.root, tuple(each for each in labels.images if labels.root / each.file != error.path)
            )
    return [[], []]


class _Strip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.windows: list[QImage] = []
        self.setFixedHeight(_SIDE)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(Qt.PenStyle.NoPen)
            for index in range(min(_COUNT, (self.width() + _GAP) // (_SIDE + _GAP))):
                place = QRect(index * (_SIDE + _GAP), 0, _SIDE, _SIDE)
                if index < len(self.windows):
                    painter.drawImage(place, self.windows[index])
                else:
                    painter.fillRect(place, theme.colour("raised"))
