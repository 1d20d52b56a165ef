"""A loupe for each landmark of the selected face, and the face aligned."""

from contextlib import suppress

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from faceloupe.core.alignment.templates import AlignmentError, Template, alignment
from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.gui.views.label.canvas import GrabbingCanvas
from faceloupe.gui.views.label.draft import Move, places
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.views.panels.status_style import UNSURE
from faceloupe.gui.widgets import preferences, theme
from faceloupe.gui.widgets.canvas.handles import SHADOW, PointState, draw_mark, state_of
from faceloupe.gui.widgets.canvas.picture import NEUTRAL, Tone
from faceloupe.gui.widgets.canvas.text import TAG_HEIGHT, draw_tag
from faceloupe.gui.widgets.canvas.view import Canvas

SPAN = 0.8  # eye distances across a loupe, until the wheel changes it
GAP = 6
MARK_RADIUS = 6.0


class Loupe(GrabbingCanvas):
    """A click or a drag puts the landmark there. The picture holds still meanwhile."""

    wheeled = Signal(float)

    def __init__(self, pointer: EditController, landmark: int) -> None:
        super().__init__(pointer)
        self.landmark = landmark
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName(FIVE_POINTS.titles[landmark])

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        self.wheeled.emit(factor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        face = self.pointer.face
        if face is None or self.holding:
            return
        if event.button() != Qt.MouseButton.LeftButton or event.position().y() < TAG_HEIGHT + 4 or self.marks_hidden:
            self.pointer.pick(self.landmark)
            return
        off = np.linalg.norm(face.points[self.landmark] - self.under(event.position())) * self.zoom
        self.take_hold(event, self.landmark, jump=not off <= MARK_RADIUS)

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        pointer, landmark, face = self.pointer, self.landmark, self.pointer.face
        colour = QColor(FIVE_POINTS.colours[landmark])
        if face and self.picture:
            state = state_of(face, landmark)
            if state is PointState.ABSENT:
                painter.fillRect(self.rect(), SHADOW)
            elif not self.marks_hidden:
                _draw_sight(painter, QPointF(*self.to_widget(face.points[landmark])), landmark, state)
            words, token = self._caption(state)
            draw_tag(painter, QPointF(4, self.height() - TAG_HEIGHT - 4), words, theme.colour(token, dark=True))
        draw_tag(painter, QPointF(4, 4), f"{landmark + 1}  {FIVE_POINTS.titles[landmark]}", colour.lighter(125))
        _round_off(painter, self, picked=face is not None and (pointer.whole or pointer.landmark == landmark))

    def _caption(self, state: PointState) -> tuple[str, str]:
        if state is PointState.PREDICTED and (prediction := self.pointer.session.selection.prediction):
            confidence = prediction.point_confidence[self.landmark]
            if confidence < UNSURE:
                return f"predicted · {confidence:.0%}", "warning"
        return state.value, {PointState.CONFIRMED: "good", PointState.MOVED: "accent"}.get(state, "text")


class AlignedFace(QWidget):
    """The face as a recogniser would be given it, following every move of a point."""

    def __init__(self, pointer: EditController) -> None:
        super().__init__()
        self._pointer = pointer
        self.tone = NEUTRAL

    def paintEvent(self, event: QPaintEvent) -> None:
        face, picture = self._pointer.face, self._pointer.session.navigation.picture
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("canvas"))
            if face and picture:
                with suppress(AlignmentError):
                    to_image, (width, height) = alignment(face.points, Template.ARCFACE)
                    side = round(max(self.width(), self.height()) * self.devicePixelRatioF())
                    to_image = geometry.compose(to_image, geometry.magnify(width / side, height / side))
                    image = picture.render(to_image, (side, side), self.tone)
                    image.setDevicePixelRatio(self.devicePixelRatioF())
                    painter.drawImage(QPointF(0, (self.height() - self.width()) // 2), image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_tag(painter, QPointF(4, 4), "Aligned", theme.colour("text", dark=True))
            _round_off(painter, self, picked=False)


class Loupes(QWidget):
    """Two columns, with mirror pairs side by side as they are on the face."""

    def __init__(self, pointer: EditController) -> None:
        super().__init__()
        self._pointer = pointer
        self.loupes = [Loupe(pointer, landmark) for landmark in range(len(FIVE_POINTS))]
        self.aligned = AlignedFace(pointer)
        self._cells: list[QWidget] = list(self.loupes)
        single = next((index for index, twin in enumerate(FIVE_POINTS.mirror) if index == twin), len(FIVE_POINTS))
        self._cells.insert(single + 1, self.aligned)
        self._rows = (len(self._cells) + 1) // 2
        self._span: float = preferences.load("loupe span", SPAN)
        self._subject: object = None
        self._move: Move | None = None
        self._eye_distance = 1.0
        for cell in self._cells:
            cell.setParent(self)
        for loupe in self.loupes:
            loupe.wheeled.connect(self.zoom_by)
        pointer.changed.connect(self._follow)
        pointer.session.navigation.picture_changed.connect(self._follow)

    def height_for(self, width: int) -> int:
        """The height at which the loupes are square."""
        return self._rows * ((width + GAP) // 2) - GAP

    def sizeHint(self) -> QSize:
        return QSize(276, self.height_for(276))

    def set_tone(self, tone: Tone) -> None:
        self.aligned.tone = tone
        self.aligned.update()
        for loupe in self.loupes:
            loupe.set_tone(tone)

    def zoom_by(self, factor: float) -> None:
        """Magnify all the loupes alike."""
        self._span, self._subject = min(max(self._span / factor, 0.02), 3.0), None
        preferences.save("loupe span", self._span)
        self._follow()

    def resizeEvent(self, event: QResizeEvent) -> None:
        across, down = (self.width() + GAP) // 2, (self.height() + GAP) // self._rows
        for index, cell in enumerate(self._cells):
            cell.setGeometry(index % 2 * across, index // 2 * down, across - GAP, down - GAP)
        self._subject = None
        self._follow()

    def _follow(self) -> None:
        pointer, face = self._pointer, self._pointer.face
        picture = pointer.session.navigation.picture if face else None
        subject = (pointer.session.navigation.file, pointer.face_index, len(pointer.faces))
        arrived, self._subject = subject != self._subject, subject
        if face and (arrived or not face.moved.any()):
            self._eye_distance = _size_of(face)
        dragged_elsewhere = pointer.move and not pointer.move.by_keys and pointer.move.shift is not None
        moving, self._move = self._move, pointer.move
        points = places(face) if face else None
        for loupe in self.loupes:
            if loupe.picture is not picture:
                loupe.set_picture(picture, keep_view=True)
            if face and points is not None and not loupe.holding:
                point, zoom = points[loupe.landmark], loupe.width() / max(self._span * self._eye_distance, 6)
                # A point that the person has corrected here stays where they left it, while it is well in view.
                strayed = np.abs(point - loupe.centre).max() * zoom > 0.36 * min(loupe.width(), loupe.height())
                following = dragged_elsewhere and pointer.move and pointer.move.landmark in (None, loupe.landmark)
                if arrived or strayed or following or not face.moved[loupe.landmark]:
                    _centre(loupe, point, zoom)
        # During a drag only the held point's loupe has anything new to show.
        for loupe in self.loupes:
            if not (pointer.move and moving is pointer.move) or pointer.move.landmark in (None, loupe.landmark):
                loupe.update()
        self.aligned.update()


def _size_of(face: Face) -> float:
    """The eye distance that the points' spread suggests. The eyes themselves may be absent, swapped or in profile."""
    return float(np.sqrt(places(face).var(axis=0).sum() / FIVE_POINTS.mean_shape.var(axis=0).sum()))


def _centre(canvas: Canvas, point: np.ndarray, zoom: float) -> None:
    if zoom != canvas.zoom or (point != canvas.centre).any():
        canvas.look_at(point, zoom)


def _draw_sight(painter: QPainter, at: QPointF, landmark: int, state: PointState) -> None:
    """The mark, between hairlines that leave the pixels around it clear."""
    arms = [QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)]
    for pen in (QPen(QColor(0, 0, 0, 70), 2.6), QPen(QColor(FIVE_POINTS.colours[landmark]), 1)):
        painter.setPen(pen)
        painter.drawLines([QLineF(at + arm * 14, at + arm * 26) for arm in arms])
    draw_mark(painter, at, landmark, state, MARK_RADIUS - 0.5, hollow=True)


def _round_off(painter: QPainter, cell: QWidget, *, picked: bool) -> None:
    outline = QRectF(cell.rect())
    corners = QPainterPath()
    corners.addRect(outline.adjusted(-1, -1, 1, 1))
    corners.addRoundedRect(outline, 7, 7)
    painter.fillPath(corners, theme.colour("panel"))
    if picked:
        painter.setPen(QPen(theme.colour("accent"), 2.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(outline.adjusted(1.25, 1.25, -1.25, -1.25), 6, 6)
