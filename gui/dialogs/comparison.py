"""Two sets of labels on one image, side by side."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QWidget

from faceloupe.core.base.errors import describe
from faceloupe.core.data.expected import expected_points
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.media.images import read_image
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.widgets.canvas.handles import draw_face
from faceloupe.gui.widgets.canvas.picture import Picture
from faceloupe.gui.widgets.canvas.view import Canvas
from faceloupe.gui.widgets.common import ElidedLabel, column, row, set_role


class Comparison(QWidget):
    """Two canvases that move together, each under a title. The left one shows only if it is given faces, or none."""

    def __init__(self, folder: Path, scheme: Scheme) -> None:
        super().__init__()
        self._folder = folder
        self._scheme = scheme
        self._worker = Worker(self)
        self._sides: tuple[Sequence[Face], Sequence[Face]] = (), ()
        self._result: np.ndarray | None = None
        self.canvases = Canvas(), Canvas()
        self.canvases[1].link(self.canvases[0])
        self.titles = ElidedLabel("strong"), ElidedLabel("strong")
        self.caption = ElidedLabel("muted")
        self._halves = QWidget(), QWidget()
        for side, canvas in enumerate(self.canvases):
            canvas.overlays.append(partial(self._draw, side))
            self._halves[side].setLayout(column(self.titles[side], canvas))
        halves = row(*self._halves, spacing=8)
        halves.setStretch(0, 1)
        halves.setStretch(1, 1)
        self.setLayout(column(halves, self.caption))

    def show_faces(
        self,
        file: str,
        right: Sequence[Face],
        *,
        left: Sequence[Face] | None = None,
        titles: tuple[str, str],
        caption: str = "",
    ) -> None:
        """Show an image with the faces `right` and, beside it, with the faces `left`."""
        self._sides = left or (), right
        self._result = None
        self._halves[0].setVisible(left is not None)
        for title, text in zip(self.titles, titles, strict=True):
            title.setText(text)
            set_role(title, "strong")
        self.caption.setText(f"{file}: {caption}" if caption else file)
        set_role(self.caption, "muted")
        self._set_picture(None)
        self._worker.request(lambda: Picture(read_image(self._folder / file)), self._set_picture, self._fail)

    def show_result(self, points: np.ndarray | None) -> None:
        """Put a square, on both sides, round each point of a face that is made of the two."""
        self._result = points
        for canvas in self.canvases:
            canvas.update()

    def _set_picture(self, picture: Picture | None) -> None:
        for canvas in self.canvases:
            canvas.set_picture(picture)
        faces = [expected_points(face, self._scheme) for side in self._sides for face in side]
        if faces:
            self.canvases[1].zoom_to(np.concatenate(faces), margin=0.6)

    def _fail(self, error: Exception) -> None:
        self.caption.setText(describe(error))
        set_role(self.caption, "danger")

    def _draw(self, side: int, painter: QPainter, zoom: float) -> None:
        shown = self._sides[side]
        other = self._sides[1 - side]
        if len(shown) == len(other) == 1:
            _draw_differences(painter, shown[0], other[0], zoom=zoom)
        for face in shown:
            draw_face(painter, face, zoom, scheme=self._scheme)
        if self._result is not None:
            half = 7 / zoom
            present = self._result[np.isfinite(self._result[:, 0])]
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for pen in _pens(zoom):
                painter.setPen(pen)
                painter.drawRects([QRectF(x - half, y - half, 2 * half, 2 * half) for x, y in present.tolist()])


def _draw_differences(painter: QPainter, face: Face, other: Face, *, zoom: float) -> None:
    """Draw a line from each point of `face` to where `other` has it."""
    radius = 2.5 / zoom
    lines = []
    for here, there in zip(face.points.tolist(), other.points.tolist(), strict=True):
        line = QLineF(*here, *there)
        if line.length() * zoom > 3:
            lines.append(line)
    for pen in _pens(zoom):
        painter.setPen(pen)
        for line in lines:
            painter.drawLine(line)
            painter.drawEllipse(line.p2(), radius, radius)


def _pens(zoom: float) -> tuple[QPen, QPen]:
    """A dark outline and a white core, which show on any photo."""
    return QPen(QColor(0, 0, 0, 150), 3.0 / zoom), QPen(QColor("white"), 1.2 / zoom)
