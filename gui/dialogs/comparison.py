"""Imported faces on their image: alone, or beside the person's own where the two disagree."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QLineF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QWidget

from faceloupe.core.base.errors import describe
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.media.images import read_image
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.widgets.canvas.handles import draw_face
from faceloupe.gui.widgets.canvas.picture import Picture
from faceloupe.gui.widgets.canvas.view import Canvas
from faceloupe.gui.widgets.common import ElidedLabel, button, column, label, row, set_role

_TITLES = ("Yours", "The file's")


class ConflictCanvas(QWidget):
    """Two canvases that move together. The left one, and the choice, show only for a conflict."""

    chosen = Signal(bool)  # True takes the file's side

    def __init__(self, folder: Path, scheme: Scheme) -> None:
        super().__init__()
        self._folder = folder
        self._scheme = scheme
        self._worker = Worker(self)
        self._sides: tuple[Sequence[Face], Sequence[Face]] = (), ()
        self.canvases = Canvas(), Canvas()
        self.canvases[1].link(self.canvases[0])
        self.keep = button("Keep yours  ←", partial(self.chosen.emit, False))
        self.take = button("Take the file's  →", partial(self.chosen.emit, True))
        self._titles = label(role="strong"), label(role="strong")
        self._caption = ElidedLabel("muted")
        self._halves = QWidget(), QWidget()
        for side, choice in enumerate((self.keep, self.take)):
            choice.setCheckable(True)
            choice.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.canvases[side].overlays.append(partial(self._draw, side))
            self._halves[side].setLayout(column(self._titles[side], self.canvases[side], choice))
        halves = row(*self._halves, spacing=8)
        halves.setStretch(0, 1)
        halves.setStretch(1, 1)
        self.setLayout(column(halves, self._caption))

    def show_faces(
        self, file: str, theirs: Sequence[Face], *, ours: Sequence[Face] | None = None, cause: str = ""
    ) -> None:
        """Show the file's faces, and beside them `ours` if there is a conflict."""
        self._sides = ours or (), theirs
        for widget in (self._halves[0], self.take):
            widget.setVisible(ours is not None)
        for title, text, faces in zip(self._titles, _TITLES, self._sides, strict=True):
            title.setText(text if faces else f"{text}: no face")
        self._caption.setText(f"{file}: {cause}" if cause else file)
        set_role(self._caption, "muted")
        self._set_picture(None)
        self._worker.request(lambda: Picture(read_image(self._folder / file)), self._set_picture, self._fail)

    def show_choice(self, takes_theirs: bool) -> None:
        """Highlight the side that the import will keep."""
        for side, choice in enumerate((self.keep, self.take)):
            choice.setChecked(side == takes_theirs)
            set_role(self._titles[side], "strong" if side == takes_theirs else "muted")

    def _set_picture(self, picture: Picture | None) -> None:
        for canvas in self.canvases:
            canvas.set_picture(picture)
        faces = [face.points for side in self._sides for face in side]
        if faces:
            self.canvases[1].zoom_to(np.concatenate(faces), margin=0.6)

    def _fail(self, error: Exception) -> None:
        self._caption.setText(describe(error))
        set_role(self._caption, "danger")

    def _draw(self, side: int, painter: QPainter, zoom: float) -> None:
        shown = self._sides[side]
        other = self._sides[1 - side]
        if len(shown) == len(other) == 1:
            _draw_differences(painter, shown[0], other[0], zoom=zoom)
        for face in shown:
            draw_face(painter, face, zoom, scheme=self._scheme)


def _draw_differences(painter: QPainter, face: Face, other: Face, *, zoom: float) -> None:
    """Draw a line from each point of `face` to where `other` has it."""
    radius = 2.5 / zoom
    lines = []
    for here, there in zip(face.points.tolist(), other.points.tolist(), strict=True):
        line = QLineF(*here, *there)
        if line.length() * zoom > 3:
            lines.append(line)
    outline = QPen(QColor(0, 0, 0, 150), 3.0 / zoom)
    core = QPen(QColor("white"), 1.2 / zoom)
    for pen in (outline, core):
        painter.setPen(pen)
        for line in lines:
            painter.drawLine(line)
            painter.drawEllipse(line.p2(), radius, radius)
