"""The large canvas, on which faces are picked, dragged and added."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from faceloupe.core.data.boxes import square_around
from faceloupe.core.data.faces import Face
from faceloupe.gui.views.label.draft import NewFace, filled_points
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.crosshair import crosshair
from faceloupe.gui.widgets.canvas.handles import SHADOW, draw_face
from faceloupe.gui.widgets.canvas.text import draw_tag
from faceloupe.gui.widgets.canvas.view import CLICK_SLOP, Canvas, Overlay

GRAB_RADIUS = 12  # widget pixels within which a point is grabbed
_OUTLINE_SCALE = 2.3  # of a face's outline, to the extent of its points


class _Grab(NamedTuple):
    """Where a drag began."""

    press: QPointF  # in the widget
    origin: np.ndarray  # the image point under the mouse that means no shift


class _PointIndex(NamedTuple):
    """One landmark of one of the image's faces."""

    face: int
    landmark: int


class DraggingCanvas(Canvas):
    """A canvas on which the mouse drags points. A point keeps its offset from the mouse, so it never jumps."""

    def __init__(self, controller: EditController) -> None:
        super().__init__()
        self.controller = controller
        self.overlays_hidden = False
        self._grab: _Grab | None = None

    @property
    def dragging(self) -> bool:
        """Whether the mouse is moving a point on this canvas."""
        return self._grab is not None and self.controller.move is not None

    def begin_drag(self, event: QMouseEvent, landmark: int | None, *, jump: bool = False) -> None:
        """Start moving a landmark, or with None the whole face. With `jump`, it comes to the mouse at once."""
        if landmark is not None:
            self.controller.pick(landmark)
        move = self.controller.begin_move(landmark)
        if move is None:
            return
        under_mouse = self.under(event.position())
        self._grab = _Grab(event.position(), move.start if jump else under_mouse)
        if jump:
            self.controller.shift_to(under_mouse - move.start)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        move = self.controller.move
        if self._grab and move:
            travelled = (event.position() - self._grab.press).manhattanLength()
            if move.shift is not None or travelled >= CLICK_SLOP - 1:
                self.controller.shift_to(self.under(event.position()) - self._grab.origin)
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grab:
            self._grab = None
            self.controller.end_move()
        super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)


class LabelCanvas(DraggingCanvas):
    """The image with its faces. Dragging a point moves it, Shift moves its whole face, and anything else pans."""

    def __init__(self, controller: EditController) -> None:
        super().__init__(controller)
        self.layers: Overlay | None = None  # drawn under the landmarks
        self.overlays.append(self._draw)
        self._session = controller.session
        self._hovered_point: _PointIndex | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        controller.changed.connect(self._update_cursor)
        controller.steered.connect(self.keep_in_view)
        controller.view_centre = lambda: self.centre
        self.clicked.connect(self._click)

    def fit(self) -> None:
        """Show the whole image, and any points that lie outside it."""
        if self.picture:
            corners = np.array([(0, 0), self.picture.size]) - 0.5
            points = [face.points for face in self.controller.faces]
            self.zoom_to(np.concatenate([corners, *points]), margin=0.015)

    def zoom_to_face(self) -> bool:
        """Zoom to the selected face, and say whether there is one."""
        face = self.controller.face
        if face:
            self.zoom_to(filled_points(face, self._session.scheme))
        return face is not None

    def keep_in_view(self, point: np.ndarray) -> None:
        """Pan just enough to show an image point."""
        half_size = np.array([self.width(), self.height()]) / 2
        reach = np.maximum(half_size - GRAB_RADIUS, 0) / self.zoom
        centre = np.clip(self.centre, point - reach, point + reach)
        if (centre != self.centre).any():
            self.look_at(centre, self.zoom)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.dragging:
            return
        if not (self.controller.new_face or self.overlays_hidden):
            self._try_drag(event)
        if not self.dragging:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self.controller.new_face:
            self.controller.aim(self.under(event.position()))
        elif not event.buttons():
            near = self._point_near(event.position())
            if near != self._hovered_point:
                self._hovered_point = near
                self._update_cursor()

    def _try_drag(self, event: QMouseEvent) -> None:
        picked = self.controller.landmark
        if event.button() == Qt.MouseButton.RightButton and picked is not None:
            self.begin_drag(event, picked, jump=True)
        if event.button() != Qt.MouseButton.LeftButton:
            return
        near = self._point_near(event.position())
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            face = near.face if near else self._face_at(self.under(event.position()))
            if face is not None:
                self._session.selection.select_face(face)
                self.begin_drag(event, None)
        elif near:
            self._session.selection.select_face(near.face)
            self.begin_drag(event, near.landmark)

    def _update_cursor(self) -> None:
        if self.dragging:
            self.setCursor(Qt.CursorShape.BlankCursor)
        elif self.controller.new_face or self._hovered_point:
            self.setCursor(Qt.CursorShape.CrossCursor)
        else:
            self.setCursor(Qt.CursorShape.ArrowCursor)
        self.update()

    def _click(self, x: float, y: float) -> None:
        point = np.array([x, y])
        if self.controller.new_face:
            self.controller.place(point)
            return
        face = self._face_at(point)
        if face is not None:
            self._session.selection.select_face(face)

    def _point_near(self, position: QPointF) -> _PointIndex | None:
        faces = self.controller.faces
        if self.overlays_hidden or not faces:
            return None
        offsets = np.array([face.points for face in faces]) - self.under(position)
        distances = np.nan_to_num(np.linalg.norm(offsets, axis=2) * self.zoom, nan=np.inf)
        face, landmark = np.unravel_index(distances.argmin(), distances.shape)
        if distances[face, landmark] > GRAB_RADIUS:
            return None
        return _PointIndex(int(face), int(landmark))

    def _face_at(self, point: np.ndarray) -> int | None:
        """The index of the smallest face whose outline holds an image point."""
        outlines = [self._outline(face, zoom=1.0) for face in self.controller.faces]
        around = [index for index, outline in enumerate(outlines) if outline.contains(QPointF(*point))]
        return min(around, key=lambda index: outlines[index].width(), default=None)

    def _outline(self, face: Face, *, zoom: float) -> QRectF:
        box = square_around(filled_points(face, self._session.scheme) * zoom, scale=_OUTLINE_SCALE)
        return QRectF(box.left, box.top, box.width, box.height)

    def _draw(self, painter: QPainter, zoom: float) -> None:
        if self.picture is not self._session.navigation.picture:  # The last image lingers while this one is read.
            return
        if not self.overlays_hidden:
            self._draw_layers(painter, zoom)
            self._draw_faces(painter, zoom)
        if self.controller.new_face:
            self._draw_new_face(painter, zoom, self.controller.new_face)

    def _draw_layers(self, painter: QPainter, zoom: float) -> None:
        if self.layers:
            painter.save()
            self.layers(painter, zoom)
            painter.restore()

    def _draw_faces(self, painter: QPainter, zoom: float) -> None:
        controller = self.controller
        faces = controller.faces
        for index, face in enumerate(faces):
            selected = index == controller.face_index and not controller.new_face
            active = controller.landmark if selected else None
            draw_face(painter, face, zoom, scheme=self._session.scheme, selected=selected, active=active)
        if len(faces) < 2 and not controller.whole_face:
            return
        painter.save()
        painter.scale(1 / zoom, 1 / zoom)
        for index, face in enumerate(faces):
            _draw_corners(
                painter,
                self._outline(face, zoom=zoom),
                selected=index == controller.face_index,
                confirmed=face.confirmed,
            )
        painter.restore()

    def _draw_new_face(self, painter: QPainter, zoom: float, new_face: NewFace) -> None:
        draw_face(painter, new_face.face, zoom, scheme=self._session.scheme)
        landmark = self._session.scheme.landmarks[new_face.remaining[0]]
        colour = QColor(landmark.colour)
        at = QPointF(*new_face.cursor * zoom)
        painter.scale(1 / zoom, 1 / zoom)
        for pen in (QPen(SHADOW, 3.2), QPen(colour, 1.4)):
            painter.setPen(pen)
            painter.drawLines(crosshair(at, inner=4, outer=16))
        draw_tag(painter, at + QPointF(14, 14), "Eye" if new_face.by_eyes else landmark.title, colour)


def _draw_corners(painter: QPainter, box: QRectF, *, selected: bool, confirmed: bool) -> None:
    """Draw the four corners of a face's outline."""
    arm = min(box.width() / 5, 18)
    lines = []
    for x, inward_x in ((box.left(), arm), (box.right(), -arm)):
        for y, inward_y in ((box.top(), arm), (box.bottom(), -arm)):
            lines.append(QLineF(x, y, x + inward_x, y))
            lines.append(QLineF(x, y, x, y + inward_y))
    token = "good" if confirmed else "muted"
    width = 1.4
    if selected:
        token = "accent"
        width = 2.2
    for pen in (QPen(SHADOW, width + 1.6), QPen(theme.colour(token, dark=True), width)):
        painter.setPen(pen)
        painter.drawLines(lines)
