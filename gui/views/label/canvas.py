"""The large canvas, on which faces are picked, dragged and added."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.gui.views.label.draft import places
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.handles import SHADOW, draw_face
from faceloupe.gui.widgets.canvas.text import draw_tag
from faceloupe.gui.widgets.canvas.view import CLICK_SLOP, Canvas, Overlay

REACH = 12  # widget pixels within which a point is grabbed


class GrabbingCanvas(Canvas):
    """A canvas whose mouse can hold a move. The point keeps its offset from the cursor, so it never jumps."""

    def __init__(self, pointer: EditController) -> None:
        super().__init__()
        self.pointer = pointer
        self.marks_hidden = False
        self._held: tuple[QPointF, np.ndarray] | None = None  # the press, and the image point that means no shift

    @property
    def holding(self) -> bool:
        return self._held is not None and self.pointer.move is not None

    def take_hold(self, event: QMouseEvent, landmark: int | None, *, jump: bool = False) -> None:
        """Start a move. With `jump`, the landmark comes to the cursor at once."""
        if landmark is not None:
            self.pointer.pick(landmark)
        if move := self.pointer.begin_move(landmark):
            under = self.under(event.position())
            self._held = event.position(), move.start if jump else under
            if jump:
                self.pointer.shift_to(under - move.start)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held and (move := self.pointer.move):
            press, origin = self._held
            if move.shift is not None or (event.position() - press).manhattanLength() >= CLICK_SLOP - 1:
                self.pointer.shift_to(self.under(event.position()) - origin)
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._held:
            self._held = None
            self.pointer.end_move()
        super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)


class LabelCanvas(GrabbingCanvas):
    """Dragging a point moves only that point; the whole face takes Shift, and anything else pans."""

    def __init__(self, pointer: EditController) -> None:
        super().__init__(pointer)
        self.layers: Overlay | None = None  # drawn under the landmarks
        self.overlays.append(self._draw)
        self._hover: tuple[int, int] | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        pointer.changed.connect(self._follow_pointer)
        pointer.steered.connect(self.keep_in_view)
        pointer.middle = lambda: self.centre
        self.clicked.connect(self._click)

    def fit(self) -> None:
        """Show the whole image, and any points that lie outside it."""
        if self.picture:
            corners = np.array([(0, 0), self.picture.size]) - 0.5
            self.frame(np.concatenate([corners, *(face.points for face in self.pointer.faces)]), margin=0.015)

    def frame_face(self) -> bool:
        """Zoom to the selected face, if there is one."""
        if face := self.pointer.face:
            self.frame(places(face))
        return face is not None

    def keep_in_view(self, point: np.ndarray) -> None:
        """Pan just enough to show an image point."""
        half = np.maximum(np.array([self.width(), self.height()]) / 2 - REACH, 0) / self.zoom
        centre = np.clip(self.centre, point - half, point + half)
        if (centre != self.centre).any():
            self.look_at(centre, self.zoom)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        pointer, button = self.pointer, event.button()
        if self.holding:
            return
        near = self._point_near(event.position())
        if pointer.placing or self.marks_hidden:
            pass
        elif button == Qt.MouseButton.RightButton and pointer.landmark is not None:
            self.take_hold(event, pointer.landmark, jump=True)
        elif button == Qt.MouseButton.LeftButton and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            face = near[0] if near else self._face_at(self.under(event.position()))
            if face is not None:
                pointer.session.selection.select_face(face)
                self.take_hold(event, None)
        elif button == Qt.MouseButton.LeftButton and near:
            pointer.session.selection.select_face(near[0])
            self.take_hold(event, near[1])
        if not self.holding:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self.pointer.placing:
            self.pointer.aim(self.under(event.position()))
        elif not event.buttons() and (near := self._point_near(event.position())) != self._hover:
            self._hover = near
            self._follow_pointer()

    def _follow_pointer(self) -> None:
        if self.pointer.placing or self.holding:
            self.setCursor(Qt.CursorShape.BlankCursor if self.holding else Qt.CursorShape.CrossCursor)
        else:
            self.setCursor(Qt.CursorShape.CrossCursor if self._hover else Qt.CursorShape.ArrowCursor)
        self.update()

    def _click(self, x: float, y: float) -> None:
        point = np.array([x, y])
        if self.pointer.placing:
            self.pointer.place(point)
        elif (face := self._face_at(point)) is not None:
            self.pointer.session.selection.select_face(face)

    def _point_near(self, position: QPointF) -> tuple[int, int] | None:
        faces = self.pointer.faces
        if self.marks_hidden or not faces:
            return None
        distances = np.linalg.norm(np.array([face.points for face in faces]) - self.under(position), axis=2)
        distances = np.nan_to_num(distances * self.zoom, nan=np.inf)
        face, landmark = np.unravel_index(distances.argmin(), distances.shape)
        return (int(face), int(landmark)) if distances[face, landmark] <= REACH else None

    def _face_at(self, point: np.ndarray) -> int | None:
        at = QPointF(*point)
        inside = [(box.width(), index) for index, box in enumerate(map(_box, self.pointer.faces)) if box.contains(at)]
        return min(inside)[1] if inside else None

    def _draw(self, painter: QPainter, zoom: float) -> None:
        pointer = self.pointer
        if (
            self.picture is not pointer.session.navigation.picture
        ):  # The last image is lingering while this one is read.
            return
        faces, selected = ((), 0) if self.marks_hidden else (pointer.faces, pointer.face_index)
        if self.layers and not self.marks_hidden:
            painter.save()
            self.layers(painter, zoom)
            painter.restore()
        for index, face in enumerate(faces):
            chosen = index == selected and not pointer.placing
            draw_face(painter, face, zoom, selected=chosen, active=pointer.landmark if chosen else None)
        if pointer.placing:
            draw_face(painter, pointer.placing.face, zoom)
        painter.scale(1 / zoom, 1 / zoom)
        if len(faces) > 1 or (faces and pointer.whole):
            for index, face in enumerate(faces):
                token = "accent" if index == selected else "good" if face.confirmed else "muted"
                _draw_corners(painter, _box(face, zoom), theme.colour(token, dark=True), strong=index == selected)
        if placing := pointer.placing:
            name = "Eye" if placing.by_eyes else FIVE_POINTS.titles[placing.waiting[0]]
            _draw_cursor(
                painter, QPointF(*placing.cursor * zoom), QColor(FIVE_POINTS.colours[placing.waiting[0]]), name
            )


def _box(face: Face, zoom: float = 1.0) -> QRectF:
    points = places(face) * zoom
    half = 1.15 * np.ptp(points, axis=0).max()
    return QRectF(QPointF(*points.mean(axis=0) - half), QPointF(*points.mean(axis=0) + half))


def _draw_corners(painter: QPainter, box: QRectF, colour: QColor, *, strong: bool) -> None:
    arm = min(box.width() / 5, 18)
    lines = []
    for corner, x, y in (
        (box.topLeft(), 1, 1),
        (box.topRight(), -1, 1),
        (box.bottomLeft(), 1, -1),
        (box.bottomRight(), -1, -1),
    ):
        lines += [QLineF(corner, corner + QPointF(x * arm, 0)), QLineF(corner, corner + QPointF(0, y * arm))]
    width = 2.2 if strong else 1.4
    for pen in (QPen(SHADOW, width + 1.6), QPen(colour, width)):
        painter.setPen(pen)
        painter.drawLines(lines)


def _draw_cursor(painter: QPainter, at: QPointF, colour: QColor, name: str) -> None:
    arms = [QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)]
    for pen in (QPen(SHADOW, 3.2), QPen(colour, 1.4)):
        painter.setPen(pen)
        painter.drawLines([QLineF(at + arm * 4, at + arm * 16) for arm in arms])
    draw_tag(painter, at + QPointF(14, 14), name, colour)
