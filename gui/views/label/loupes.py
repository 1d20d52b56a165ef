"""A loupe for each landmark of the selected face, and the face aligned."""

from contextlib import suppress

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from faceloupe.core.alignment.templates import AlignmentError, Template, alignment
from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Face
from faceloupe.core.data.matching import face_size
from faceloupe.gui.views.label.canvas import DraggingCanvas
from faceloupe.gui.views.label.draft import Move, filled_points
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.views.panels.status_style import UNSURE
from faceloupe.gui.widgets import preferences, theme
from faceloupe.gui.widgets.canvas.crosshair import crosshair
from faceloupe.gui.widgets.canvas.handles import SHADOW, PointState, draw_handle, state_of
from faceloupe.gui.widgets.canvas.picture import NEUTRAL, Picture, Tone
from faceloupe.gui.widgets.canvas.text import TAG_HEIGHT, draw_tag

SPAN = 0.8  # face sizes across a loupe, until the wheel changes it
GAP = 6
HANDLE_RADIUS = 6.0

_WELL_IN_VIEW = 0.36  # of a loupe's side, from its middle
_STATE_TOKENS = {PointState.CONFIRMED: "good", PointState.MOVED: "accent"}


class Loupe(DraggingCanvas):
    """A magnified view of one landmark. A click or a drag puts the landmark there, while the picture holds still."""

    wheeled = Signal(float)

    def __init__(self, controller: EditController, landmark: int) -> None:
        super().__init__(controller)
        self.landmark = landmark
        self._title = controller.session.scheme.titles[landmark]
        self._colour = QColor(controller.session.scheme.colours[landmark])
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName(self._title)

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Pass the zoom on, since all loupes share one."""
        self.wheeled.emit(factor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        face = self.controller.face
        if face is None or self.dragging:
            return
        on_title = event.position().y() < TAG_HEIGHT + 4
        if event.button() != Qt.MouseButton.LeftButton or on_title or self.overlays_hidden:
            self.controller.pick(self.landmark)
            return
        offset = face.points[self.landmark] - self.under(event.position())
        on_handle = np.linalg.norm(offset) * self.zoom <= HANDLE_RADIUS
        self.begin_drag(event, self.landmark, jump=not on_handle)

    def paint(self, painter: QPainter) -> None:
        """Paint the picture, the point, and their tags."""
        super().paint(painter)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        controller = self.controller
        face = controller.face
        if face and self.picture:
            self._paint_point(painter, face)
        draw_tag(painter, QPointF(4, 4), f"{self.landmark + 1}  {self._title}", self._colour.lighter(125))
        picked = controller.whole_face or controller.landmark == self.landmark
        _paint_border(painter, self, picked=face is not None and picked)

    def _paint_point(self, painter: QPainter, face: Face) -> None:
        state = state_of(face, self.landmark)
        if state is PointState.ABSENT:
            painter.fillRect(self.rect(), SHADOW)
        elif not self.overlays_hidden:
            at = QPointF(*self.to_widget(face.points[self.landmark]))
            for pen in (QPen(QColor(0, 0, 0, 70), 2.6), QPen(self._colour, 1)):
                painter.setPen(pen)
                painter.drawLines(crosshair(at, inner=14, outer=26))
            draw_handle(painter, at, state, colour=self._colour, radius=HANDLE_RADIUS - 0.5, hollow=True)
        text, token = self._caption(state)
        draw_tag(painter, QPointF(4, self.height() - TAG_HEIGHT - 4), text, theme.colour(token, dark=True))

    def _caption(self, state: PointState) -> tuple[str, str]:
        """The words under the point, and their colour token."""
        prediction = self.controller.session.selection.prediction
        if state is PointState.PREDICTED and prediction:
            confidence = prediction.point_confidence[self.landmark]
            if confidence < UNSURE:
                return f"predicted · {confidence:.0%}", "warning"
        return state.value, _STATE_TOKENS.get(state, "text")


class AlignedFace(QWidget):
    """The face as a recogniser would be given it, following every move of a point."""

    def __init__(self, controller: EditController) -> None:
        super().__init__()
        self._controller = controller
        self.tone = NEUTRAL

    def paintEvent(self, event: QPaintEvent) -> None:
        face = self._controller.face
        picture = self._controller.session.navigation.picture
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("canvas"))
            if face and picture:
                with suppress(AlignmentError):
                    self._paint_face(painter, picture, face)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_tag(painter, QPointF(4, 4), "Aligned", theme.colour("text", dark=True))
            _paint_border(painter, self, picked=False)

    def _paint_face(self, painter: QPainter, picture: Picture, face: Face) -> None:
        five_points = self._controller.session.scheme.to_five(face.points)
        to_image, (width, height) = alignment(five_points, Template.ARCFACE)
        ratio = self.devicePixelRatioF()
        side = round(max(self.width(), self.height()) * ratio)
        to_image = geometry.compose(to_image, geometry.magnify(width / side, height / side))
        image = picture.render(to_image, (side, side), self.tone)
        image.setDevicePixelRatio(ratio)
        painter.drawImage(QPointF(0, (self.height() - self.width()) // 2), image)


class Loupes(QWidget):
    """The loupes in two columns, with mirror pairs side by side as they are on the face."""

    def __init__(self, controller: EditController) -> None:
        super().__init__()
        self._controller = controller
        scheme = controller.session.scheme
        self.loupes = [Loupe(controller, landmark) for landmark in range(len(scheme))]
        self.aligned = AlignedFace(controller)
        self._cells: list[QWidget] = list(self.loupes)
        unpaired = (index for index, partner in enumerate(scheme.mirror) if index == partner)
        self._cells.insert(next(unpaired, len(scheme)) + 1, self.aligned)
        self._rows = (len(self._cells) + 1) // 2
        self._span: float = preferences.load("loupe span", SPAN)
        self._shown_face: object = None  # which face of which image; None makes every loupe centre again
        self._last_move: Move | None = None
        self._face_size = 1.0
        for cell in self._cells:
            cell.setParent(self)
        for loupe in self.loupes:
            loupe.wheeled.connect(self.zoom_by)
        controller.changed.connect(self._refresh)
        controller.session.navigation.picture_changed.connect(self._refresh)

    def height_for(self, width: int) -> int:
        """The height at which the loupes are square."""
        return self._rows * ((width + GAP) // 2) - GAP

    def sizeHint(self) -> QSize:
        return QSize(276, self.height_for(276))

    def set_tone(self, tone: Tone) -> None:
        """Show the image with this brightness, contrast and gamma."""
        self.aligned.tone = tone
        self.aligned.update()
        for loupe in self.loupes:
            loupe.set_tone(tone)

    def zoom_by(self, factor: float) -> None:
        """Magnify all the loupes alike."""
        self._span = min(max(self._span / factor, 0.02), 3.0)
        self._shown_face = None
        preferences.save("loupe span", self._span)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        across = (self.width() + GAP) // 2
        down = (self.height() + GAP) // self._rows
        for index, cell in enumerate(self._cells):
            row, column = divmod(index, 2)
            cell.setGeometry(column * across, row * down, across - GAP, down - GAP)
        self._shown_face = None
        self._refresh()

    def _refresh(self) -> None:
        controller = self._controller
        navigation = controller.session.navigation
        face = controller.face
        picture = navigation.picture if face else None
        shown_face = (navigation.file, controller.face_index, len(controller.faces))
        other_face = shown_face != self._shown_face
        self._shown_face = shown_face
        for loupe in self.loupes:
            if loupe.picture is not picture:
                loupe.set_picture(picture, keep_view=True)
        if face:
            self._centre_on(face, other_face=other_face)
        self._repaint()

    def _centre_on(self, face: Face, *, other_face: bool) -> None:
        scheme = self._controller.session.scheme
        points = filled_points(face, scheme)
        if other_face or not face.moved.any():
            self._face_size = face_size(points, scheme)
        for loupe in self.loupes:
            if loupe.dragging:
                continue
            point = points[loupe.landmark]
            zoom = loupe.width() / max(self._span * self._face_size, 6)
            # A point that the person has corrected here stays where they left it, while it is well in view.
            offset = np.abs(point - loupe.centre).max() * zoom
            stays = face.moved[loupe.landmark] and offset <= _WELL_IN_VIEW * min(loupe.width(), loupe.height())
            if stays and not other_face and not self._dragged_elsewhere(loupe.landmark):
                continue
            if zoom != loupe.zoom or (point != loupe.centre).any():
                loupe.look_at(point, zoom)

    def _dragged_elsewhere(self, landmark: int) -> bool:
        move = self._controller.move
        return bool(move and not move.by_keys and move.shift is not None and move.affects(landmark))

    def _repaint(self) -> None:
        move = self._controller.move
        same_move = move if move is self._last_move else None
        self._last_move = move
        # During a drag only the held point's loupe has anything new to show.
        for loupe in self.loupes:
            if same_move is None or same_move.affects(loupe.landmark):
                loupe.update()
        self.aligned.update()


def _paint_border(painter: QPainter, cell: QWidget, *, picked: bool) -> None:
    """Round off a cell's corners, and outline it if its landmark is picked."""
    outline = QRectF(cell.rect())
    corners = QPainterPath()
    corners.addRect(outline.adjusted(-1, -1, 1, 1))
    corners.addRoundedRect(outline, 7, 7)
    painter.fillPath(corners, theme.colour("panel"))
    if picked:
        painter.setPen(QPen(theme.colour("accent"), 2.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(outline.adjusted(1.25, 1.25, -1.25, -1.25), 6, 6)
