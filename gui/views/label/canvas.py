"""The large canvas, on which faces are picked, dragged and added."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from faceloupe.core.data.boxes import Box
from faceloupe.gui.views.label.draft import PointMove, Tool
from faceloupe.gui.views.label.dragging import DraggingCanvas
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.views.label.editor import KeyEditor
from faceloupe.gui.views.label.overlay import FaceOverlay, Target
from faceloupe.gui.views.label.scene import corners_of, curve_near, smallest_around
from faceloupe.gui.views.timeline.tags import draw_track_tags
from faceloupe.gui.widgets.canvas.boxes import SMALLEST_SIDE, box_between, edges_near, resize_cursor
from faceloupe.gui.widgets.canvas.view import CLICK_SLOP, Overlay

# In widget pixels.
GRAB_RADIUS = 12  # within which a point is grabbed
LINE_REACH = 5  # within which an edge or a curve is

_FACE_MARGIN = 0.11  # of a face's outline, on each side, when zoomed to it
_LEFT = Qt.MouseButton.LeftButton


class LabelCanvas(DraggingCanvas):
    """The image with its faces. Dragging a point, a curve or an edge moves it, and dragging anything else pans."""

    landmark_placed = Signal(object)  # the image point at which the scheme is to have a new landmark

    def __init__(self, controller: EditController, editor: KeyEditor) -> None:
        super().__init__(controller)
        self.layers: Overlay | None = None  # drawn under the landmarks
        self.face_overlay = FaceOverlay(self, controller)
        self.overlays.append(self._draw)
        self._editor = editor
        self._session = controller.session
        self._band_start: np.ndarray | None = None  # the first corner of a box that is being drawn
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        controller.changed.connect(self._update_cursor)
        controller.steered.connect(self.keep_in_view)
        controller.view_centre = lambda: self.centre
        self._session.selection.faces_changed.connect(lambda: self._aim(Target()))
        self._session.navigation.image_changed.connect(self.drop_band)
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
            self.zoom_to(corners_of(face, self._session.scheme), margin=_FACE_MARGIN)
        return face is not None

    def keep_in_view(self, point: np.ndarray) -> None:
        """Pan just enough to show an image point."""
        half_size = np.array([self.width(), self.height()]) / 2
        reach = np.maximum(half_size - GRAB_RADIUS, 0) / self.zoom
        centre = np.clip(self.centre, point - reach, point + reach)
        if np.isfinite(centre).all() and (centre != self.centre).any():
            self.look_at(centre, self.zoom)

    def drop_band(self) -> bool:
        """Abandon the box that is being drawn, and say whether there was one."""
        drawing = self._band_start is not None
        self._band_start = None
        self.face_overlay.band = None
        self.update()
        return drawing

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.dragging or self._band_start is not None:
            return
        if not (self.controller.new_face or self.overlays_hidden):
            self._press_on(self._target_at(event.position()), event)
        if not self.dragging and self._band_start is None:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        controller = self.controller
        if controller.tool is Tool.LANDMARK:  # The first click has added it.
            return
        point = self._target_at(event.position()).point
        groups = self._session.scheme.groups.values()
        rows = next((rows for rows in groups if point and point.landmark in rows), None)
        if rows and event.button() == _LEFT and not (event.modifiers() or controller.new_face or self.dragging):
            self.begin_group_drag(event, rows)
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        point = self.under(event.position())
        if self.controller.new_face:
            self.controller.aim(point)
        elif self._band_start is not None:
            self.face_overlay.band = box_between(self._band_start, point)
            self.update()
        elif not event.buttons():
            self._aim(self._target_at(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        start = self._band_start
        if start is None:
            super().mouseReleaseEvent(event)
            return
        self.drop_band()
        band = box_between(start, self.under(event.position()))
        shortest = min(band.width, band.height)
        if self.controller.tool not in (Tool.BOX, Tool.REGION):
            self._pick_within(band, self._target_at(event.position()))
        elif shortest * self.zoom <= CLICK_SLOP or shortest < SMALLEST_SIDE:
            self._click(*start)
        elif self.controller.tool is Tool.BOX:
            self._editor.add_box(band)
        else:
            self._editor.add_region(band)

    def leaveEvent(self, event: QEvent) -> None:
        self._aim(Target())
        super().leaveEvent(event)

    def _press_on(self, target: Target, event: QMouseEvent) -> None:
        controller = self.controller
        if event.button() == Qt.MouseButton.RightButton and not controller.tool:
            if target.suggestion is not None:
                self._editor.dismiss(self.face_overlay.scene.suggestions[target.suggestion])
            elif controller.landmark is not None:
                self.begin_drag(event, controller.landmark, jump=True)
        if event.button() != _LEFT:
            return
        if controller.tool in (Tool.BOX, Tool.REGION) or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._band_start = self.under(event.position())
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            face = target.point.face if target.point else self._face_at(self.under(event.position()))
            if face is not None:
                self._session.selection.select_face(face)
                self.begin_drag(event, None)
        elif target.point:
            if target.point.face != controller.face_index:
                controller.pick(None)
                self._session.selection.select_face(target.point.face)
            self.begin_drag(event, target.point.landmark)
        elif target.edges:
            self.begin_resize(event, target.edges)
        elif target.curve:
            self.begin_group_drag(event, target.curve)

    def _click(self, x: float, y: float) -> None:
        controller = self.controller
        point = np.array([x, y])
        if controller.new_face:
            controller.place(point)
            return
        if controller.tool is Tool.LANDMARK:
            self.landmark_placed.emit(point)
            return
        suggestion = self._suggestion_at(point)
        face = self._face_at(point)
        if suggestion is not None:
            self._editor.accept(self.face_overlay.scene.suggestions[suggestion])
        elif face is not None:
            controller.pick_several(controller.picked[-1:])
            self._session.selection.select_face(face)
        else:
            _, region = smallest_around(np.reshape(controller.regions, (-1, 4)), point)
            controller.pick_several(controller.picked[-1:] if region is None else [], region=region)

    def _pick_within(self, band: Box, target: Target) -> None:
        """Pick the selected face's points in a band. A mere click adds its point to those picked, or takes it out."""
        controller = self.controller
        face = controller.face
        if face is None:
            return
        if max(band.width, band.height) * self.zoom > CLICK_SLOP:
            inside = ((band[:2] <= face.points) & (face.points <= band[2:])).all(axis=1)
            controller.pick_several(np.flatnonzero(inside).tolist())
        elif target.point and target.point.face == controller.face_index:
            landmark = target.point.landmark
            others = [row for row in controller.picked if row != landmark]
            controller.pick_several(others if landmark in controller.picked else [*others, landmark])

    def _target_at(self, position: QPointF) -> Target:
        """What a press at a widget position would act on."""
        controller = self.controller
        if self.overlays_hidden or not self._session.navigation.picture:
            return Target()
        point = self.under(position)
        if controller.tool in (Tool.BOX, Tool.REGION):
            return Target(suggestion=self._suggestion_at(point))
        # While landmarks are being added, a click close beside one adds another.
        reach = LINE_REACH if controller.tool else GRAB_RADIUS
        distance, near = self.face_overlay.scene.point_near(point, zoom=self.zoom, reach=reach)
        if controller.tool:
            return Target(point=near)
        box = self.face_overlay.selected_box()
        edges = edges_near(box, point, LINE_REACH / self.zoom) if box else ()
        if near and (not edges or distance <= LINE_REACH):
            return Target(point=near)
        if edges:
            return Target(edges=edges)
        face = controller.face
        if face and self.face_overlay.scene.shows_points(self.zoom)[controller.face_index]:
            curve = curve_near(face, self._session.scheme, point, LINE_REACH / self.zoom)
            if curve:
                return Target(curve=curve)
        return Target(suggestion=self._suggestion_at(point))

    def _face_at(self, point: np.ndarray) -> int | None:
        """The index of the smallest face whose outline holds an image point."""
        return smallest_around(self.face_overlay.scene.outlines, point, reach=2 / self.zoom)[1]

    def _suggestion_at(self, point: np.ndarray) -> int | None:
        """The index of the smallest suggestion that holds an image point, unless a smaller face does."""
        scene = self.face_overlay.scene
        width, index = smallest_around(scene.suggested_outlines, point, reach=2 / self.zoom)
        face_width, _ = smallest_around(scene.outlines, point)
        return index if width < face_width and not self.overlays_hidden else None

    def _aim(self, target: Target) -> None:
        if target != self.face_overlay.target:
            self.face_overlay.target = target
            self._update_cursor()

    def _update_cursor(self) -> None:
        controller = self.controller
        target = self.face_overlay.target
        shape = Qt.CursorShape.ArrowCursor
        if self.dragging and isinstance(controller.move, PointMove):
            shape = Qt.CursorShape.BlankCursor
        elif controller.new_face or controller.tool or target.point:
            shape = Qt.CursorShape.CrossCursor
        elif target.edges:
            shape = resize_cursor(target.edges)
        elif target.curve:
            shape = Qt.CursorShape.SizeAllCursor
        elif target.suggestion is not None:
            shape = Qt.CursorShape.PointingHandCursor
        self.setCursor(shape)
        self.update()

    def _draw(self, painter: QPainter, zoom: float) -> None:
        if self.picture is not self._session.navigation.picture:  # The last image lingers while this one is read.
            return
        if not self.overlays_hidden:
            if self.layers:
                painter.save()
                self.layers(painter, zoom)
                painter.restore()
            self.face_overlay.draw(painter, zoom)
            draw_track_tags(painter, zoom, session=self._session, faces=self.controller.faces)
        self.face_overlay.draw_unfinished(painter, zoom)
