"""Samples of the windows that a landmark's cascade learns from."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QFormLayout, QWidget

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.model import Model
from faceloupe.core.media.images import ImageError
from faceloupe.core.training.learners.landmark_cascades import example_windows
from faceloupe.core.training.scheme_cascades import scheme_windows
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.cards import card
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.picture import to_qimage
from faceloupe.gui.widgets.common import button, column, label, row

_COUNT = 24
_SIDE = 48
_GAP = 4


class _Samples(NamedTuple):
    positives: list[QImage]
    negatives: list[QImage]


class SampleWindows(QWidget):
    """The card with a row of positive and a row of negative windows, cut by the code that training uses."""

    cascade_requested = Signal()  # for the chosen landmark

    def __init__(self) -> None:
        super().__init__()
        self._labels: LabelSet | None = None
        self._model: Model | None = None
        self._scheme = FIVE_POINTS
        self._worker = Worker(self)
        self.landmark = QComboBox()
        self.landmark.setAccessibleName("Landmark")
        self.landmark.addItems(FIVE_POINTS.titles)
        self.landmark.activated.connect(lambda: self.sample(self._labels, self._model))
        self.train_cascade = button("Train its cascade", self.cascade_requested.emit)
        self.train_cascade.setToolTip(
            "Train the paper's bidirectional cascade for this landmark, for the cascade method"
        )
        self.train_cascade.hide()
        self.positives = _WindowRow()
        self.negatives = _WindowRow()
        rows = QFormLayout()
        for title, windows in (("Positive", self.positives), ("Negative", self.negatives)):
            name = label(title, "muted")
            name.setFixedHeight(_SIDE)
            rows.addRow(name, windows)
        self.setLayout(column(card("Sample windows", rows, beside=row(self.landmark, self.train_cascade))))

    def sample(self, labels: LabelSet | None, model: Model | None) -> None:
        """Show windows from `labels`, or none. A scheme other than the five points needs its `model` for that."""
        self._labels = labels
        self._model = model
        if labels and labels.scheme != self._scheme:
            self._scheme = labels.scheme
            self.landmark.clear()
            self.landmark.addItems(labels.scheme.titles)
        landmark = self.landmark.currentIndex()
        self.train_cascade.setVisible(self._scheme.ids[landmark] not in FIVE_POINTS.ids)
        self._worker.request(partial(_cut_samples, labels, model, landmark), self._show)

    def _show(self, samples: _Samples) -> None:
        self.positives.windows = samples.positives
        self.negatives.windows = samples.negatives
        self.update()


def _cut_samples(labels: LabelSet | None, model: Model | None, landmark: int) -> _Samples:
    if labels and labels.scheme != FIVE_POINTS:
        if model and model.scheme == labels.scheme:
            with suppress(FaceloupeError):  # Training gives the cause.
                return _Samples(*map(_to_qimages, scheme_windows(model, labels, landmark, _COUNT)))
        return _Samples([], [])
    while labels and labels.images:
        try:
            positives, negatives = example_windows(labels, landmark, _COUNT)
        except ImageError as error:  # Training leaves such an image out too.
            readable = [image for image in labels.images if labels.root / image.file != error.path]
            labels = replace(labels, images=tuple(readable))
        else:
            return _Samples(_to_qimages(positives), _to_qimages(negatives))
    return _Samples([], [])


def _to_qimages(windows: np.ndarray) -> list[QImage]:
    return [to_qimage(np.ascontiguousarray(window)) for window in windows]


class _WindowRow(QWidget):
    """As many windows as fit, with blanks for those that there are not."""

    def __init__(self) -> None:
        super().__init__()
        self.windows: list[QImage] = []
        self.setFixedHeight(_SIDE)

    def paintEvent(self, event: QPaintEvent) -> None:
        spacing = _SIDE + _GAP
        fitting = min(_COUNT, (self.width() + _GAP) // spacing)
        with QPainter(self) as painter:
            painter.setPen(Qt.PenStyle.NoPen)
            for index in range(fitting):
                rect = QRect(index * spacing, 0, _SIDE, _SIDE)
                if index < len(self.windows):
                    painter.drawImage(rect, self.windows[index])
                else:
                    painter.fillRect(rect, theme.colour("raised"))
