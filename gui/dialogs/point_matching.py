"""The page on which a person says which of a label file's points is which landmark."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QComboBox, QFormLayout, QScrollArea, QWidget

from faceloupe.core.base.errors import describe
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.exchange.assembling import Example
from faceloupe.core.formats.landmarks import landmark_named
from faceloupe.core.media.images import read_image
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.widgets.canvas.picture import Picture
from faceloupe.gui.widgets.canvas.text import draw_tag
from faceloupe.gui.widgets.canvas.view import Canvas
from faceloupe.gui.widgets.common import ElidedLabel, column, label, row

_LEFT_OUT = "Leave out"
_MOST_NUMBERED = 30  # points; the numbers of more would hide the face


class PointMatching(QWidget):
    """A face with the file's points, numbered, beside a choice of landmark for each."""

    changed = Signal()

    def __init__(self, example: Example, scheme: Scheme, folder: Path, cause: str) -> None:
        super().__init__()
        self._example = example
        self._scheme = scheme
        self._current = 0
        self.canvas = Canvas()
        self.canvas.overlays.append(self._draw_points)
        self._caption = ElidedLabel("muted")
        self._caption.setText(f"{example.file}. Left and right are as you see them on an upright face.")
        titles = QStringListModel([_LEFT_OUT, *scheme.titles], self)
        self.choices = [self._make_choice(index, titles) for index in range(len(example.titles))]

        body = row(self._make_list(), column(self.canvas, self._caption), spacing=14)
        body.setStretch(0, 2)
        body.setStretch(1, 3)
        self.setLayout(
            column(label("Which point is which?", "title"), label(cause, "muted", wrap=True), body, spacing=8)
        )
        self.setFocusProxy(self.choices[0])
        self._worker = Worker(self)
        self._worker.request(
            lambda: Picture(read_image(folder / example.file)),
            self._show_picture,
            lambda error: self._caption.setText(describe(error)),
        )

    @property
    def matches(self) -> list[str]:
        """For each of the file's points, its landmark's name, or nothing."""
        return [("", *self._scheme.names)[choice.currentIndex()] for choice in self.choices]

    def _make_choice(self, index: int, titles: QStringListModel) -> QComboBox:
        choice = QComboBox()
        choice.setModel(titles)
        known = landmark_named(self._example.titles[index], self._scheme)
        choice.setCurrentIndex(0 if known is None else known + 1)
        choice.highlighted.connect(partial(self._point_at, index))
        choice.currentIndexChanged.connect(partial(self._follow_choice, index))
        return choice

    def _make_list(self) -> QScrollArea:
        rows = QWidget()
        form = QFormLayout(rows)
        for number, (title, choice) in enumerate(zip(self._example.titles, self.choices, strict=True), 1):
            form.addRow(label(f"Point {number}" if title == f"point {number}" else f"{number}.  {title[:30]}"), choice)
        area = QScrollArea(widgetResizable=True)
        area.setWidget(rows)
        return area

    def _show_picture(self, picture: Picture) -> None:
        self.canvas.set_picture(picture)
        points = self._example.points
        if np.isfinite(points).any():
            self.canvas.zoom_to(points[np.isfinite(points[:, 0])])

    def _point_at(self, index: int, _: int) -> None:
        self._current = index
        self.canvas.update()

    def _follow_choice(self, index: int, landmark: int) -> None:
        self._point_at(index, landmark)
        self.changed.emit()

    def _draw_points(self, painter: QPainter, zoom: float) -> None:
        painter.scale(1 / zoom, 1 / zoom)  # Dots and words keep their size at any zoom.
        for index, (x, y) in enumerate((zoom * self._example.points).tolist()):
            if x != x:
                continue
            landmark = self.choices[index].currentIndex()
            colour = QColor(self._scheme.colours[landmark - 1] if landmark else "white")
            radius = 6 if index == self._current else 4
            painter.setPen(QPen(Qt.GlobalColor.black))
            painter.setBrush(colour)
            painter.drawEllipse(QPointF(x, y), radius, radius)
            if landmark or index == self._current or len(self.choices) <= _MOST_NUMBERED:
                name = f" {self._scheme.titles[landmark - 1]}" if landmark else ""
                draw_tag(painter, QPointF(x, y + 8), f"{index + 1}{name}", colour, anchor=(0.5, 0))
