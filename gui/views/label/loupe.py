"""The kinds of loupe: on one landmark, on the picked one among its neighbours, and on a part of the face."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from faceloupe.core.alignment.templates import AlignmentError, Template, alignment
from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Face
from faceloupe.gui.views.label.dragging import DraggingCanvas
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.views.panels.status_style import UNSURE
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas import handles
from faceloupe.gui.widgets.canvas.boxes import draw_boxes, draw_knobs, edges_near, resize_cursor, to_rect
from faceloupe.gui.widgets.canvas.crosshair import crosshair
from faceloupe.gui.widgets.canvas.handles import SHADOW, PointState
from faceloupe.gui.widgets.canvas.picture import NEUTRAL, Picture
from faceloupe.gui.widgets.canvas.text import TAG_HEIGHT, draw_tag, font
from faceloupe.gui.widgets.common import plain_tip

HANDLE_RADIUS = 6.0

_EDGE_REACH = 14  # pixels
_MOST_NARROW_LETTERS = 11
_NARROW = 110  # pixels; a narrower loupe has smaller tags, and leaves its state to the handle's shape
_STATE_TOKENS = {PointState.CONFIRMED: "good", PointState.MOVED: "accent", PointState.TO_DO: "warning"}


class Loupe(DraggingCanvas):
    """A magnified view of one landmark. A click or a drag puts the landmark there, while the picture holds still."""

    wheeled = Signal(float)

    def __init__(self, controller: EditController, landmark: int) -> None:
        super().__init__(controller)
        self.landmark = landmark
        self.scheme = controller.session.scheme
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName(self.scheme.titles[landmark])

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
        distances = np.linalg.norm(face.points - self.under(event.position()), axis=1) * self.zoom
        self._press_at(event, np.nan_to_num(distances, nan=np.inf))

    def paint(self, painter: QPainter) -> None:
        """Paint the picture, the points, and their tags."""
        super().paint(painter)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        face = self.controller.face
        if face and self.picture:
            self._paint_points(painter, face)
        title, colour = self._title()
        size = 11 if self.width() >= _NARROW else 10
        metrics = QFontMetrics(font(size, QFont.Weight.DemiBold))
        title = metrics.elidedText(title, Qt.TextElideMode.ElideRight, self.width() - 8 - size)
        draw_tag(painter, QPointF(4, 4), title, colour, size=size)
        _paint_border(painter, self, picked=face is not None and self._is_picked())

    def _press_at(self, event: QMouseEvent, distances: np.ndarray) -> None:
        """Act on a press that is so many widget pixels from each landmark."""
        self.begin_drag(event, self.landmark, jump=distances[self.landmark] > HANDLE_RADIUS)

    def _title(self) -> tuple[str, QColor]:
        title = self.scheme.titles[self.landmark]
        if self.width() >= _NARROW:
            title = f"{self.landmark + 1}  {title}"
        elif len(title) > _MOST_NARROW_LETTERS:
            title = re.sub(r"^(L)eft |^(R)ight ", r"\1\2 ", title)
        return title, QColor(self.scheme.colours[self.landmark]).lighter(125)

    def _is_picked(self) -> bool:
        return self.controller.whole_face or self.landmark in self.controller.picked

    def _paint_points(self, painter: QPainter, face: Face) -> None:
        state = handles.state_of(face, self.landmark)
        colour = QColor(self.scheme.colours[self.landmark])
        if state is PointState.ABSENT:
            painter.fillRect(self.rect(), SHADOW)
        elif not self.overlays_hidden:
            at = QPointF(*self.to_widget(face.points[self.landmark]))
            for pen in (QPen(QColor(0, 0, 0, 70), 2.6), QPen(colour, 1)):
                painter.setPen(pen)
                painter.drawLines(crosshair(at, inner=14, outer=26))
            handles.draw_handle(painter, at, state, colour=colour, radius=HANDLE_RADIUS - 0.5, hollow=True)
        text, token = self._caption(state)
        if self.width() < _NARROW:
            text = "" if token != "warning" and state is not PointState.ABSENT else text.rpartition("· ")[2]
        if text:
            draw_tag(painter, QPointF(4, self.height() - TAG_HEIGHT - 4), text, theme.colour(token, dark=True))

    def _paint_some(
        self, painter: QPainter, face: Face, rows: Iterable[int], *, largest: float, without: int = -1
    ) -> None:
        """Paint the curves through some landmarks, and those of their handles that are in view, but for one."""
        if self.overlays_hidden:
            return
        places = self.to_widget(face.points)
        present = np.isfinite(places[:, 0]).tolist()
        positions = handles.positions_of(places, (row for row in rows if present[row]))
        handles.draw_lines(painter, positions, self.scheme)
        in_view = np.all((places >= 0) & (places <= (self.width(), self.height())), axis=1)
        shown = {row: positions[row] for row in positions if in_view[row] and row != without}
        radius = handles.handle_radius(places, self.scheme, largest=largest)
        handles.draw_handles(painter, shown, handles.states_of(face), scheme=self.scheme, radius=radius)
        handles.draw_halos(painter, (shown[row] for row in self.controller.picked if row in shown), radius + 2)

    def _caption(self, state: PointState) -> tuple[str, str]:
        """The words under the point, and their colour token."""
        prediction = self.controller.session.selection.prediction
        if state is PointState.PREDICTED and prediction:
            confidence = prediction.point_confidence[self.landmark]
            if confidence < UNSURE:
                return f"predicted · {confidence:.0%}", "warning"
        return state.value, _STATE_TOKENS.get(state, "text")


class CloseUp(Loupe):
    """The loupe of a scheme with many landmarks: it shows the picked one, whose neighbours can be dragged too."""

    def _press_at(self, event: QMouseEvent, distances: np.ndarray) -> None:
        if distances[self.landmark] > HANDLE_RADIUS >= distances.min():
            self.begin_drag(event, int(distances.argmin()))
        else:
            super()._press_at(event, distances)

    def _title(self) -> tuple[str, QColor]:
        _, colour = super()._title()
        return self.scheme.titles[self.landmark], colour

    def _is_picked(self) -> bool:
        return False

    def _paint_points(self, painter: QPainter, face: Face) -> None:
        self._paint_some(painter, face, range(len(self.scheme)), largest=3.5, without=self.landmark)
        super()._paint_points(painter, face)


class PartLoupe(Loupe):
    """A small view of a part of the face. A click picks the nearest of its points, and a drag moves that."""

    def __init__(self, controller: EditController, title: str, rows: list[int]) -> None:
        super().__init__(controller, rows[0])
        self.title = title
        self.rows = rows
        self.setAccessibleName(title)
        self.setToolTip(plain_tip(title))

    def _press_at(self, event: QMouseEvent, distances: np.ndarray) -> None:
        self.begin_drag(event, self.rows[distances[self.rows].argmin()])

    def _title(self) -> tuple[str, QColor]:
        prediction = self.controller.session.selection.prediction
        face = self.controller.face
        doubtful = face is not None and face.confirmed and face.todo[self.rows].any()
        if face and prediction and not face.confirmed:
            doubtful = ((prediction.point_confidence < UNSURE) & ~face.moved)[self.rows].mean() > 0.5
        return self.title, theme.colour("warning" if doubtful else "text", dark=True)

    def _is_picked(self) -> bool:
        return self.controller.whole_face or self.controller.landmark in self.rows

    def _paint_points(self, painter: QPainter, face: Face) -> None:
        self._paint_some(painter, face, self.rows, largest=1.2)


class BoxLoupe(DraggingCanvas):
    """Stands in for the loupes of a face that has only a box, whose edges can be dragged in it."""

    def __init__(self, controller: EditController) -> None:
        super().__init__(controller)
        self.setAccessibleName("Box")

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Keep the zoom, which follows the box."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        edges = self._edges_at(event.position())
        if edges and event.button() == Qt.MouseButton.LeftButton and not self.dragging:
            self.controller.pick(None)
            self.begin_resize(event, edges)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if not self.dragging:
            edges = self._edges_at(event.position())
            self.setCursor(resize_cursor(edges) if edges else Qt.CursorShape.ArrowCursor)

    def paint(self, painter: QPainter) -> None:
        """Paint the picture and the box."""
        super().paint(painter)
        face = self.controller.face
        if face and face.box and not self.overlays_hidden:
            rect = to_rect(self.to_widget(np.reshape(face.box, (2, 2))).ravel().tolist())
            draw_boxes(painter, [rect], theme.colour("accent", dark=True))
            draw_knobs(painter, rect, theme.colour("accent", dark=True))
            size = f"Only a box · {face.box.width:.0f} × {face.box.height:.0f}"
            draw_tag(painter, QPointF(4, 4), size, theme.colour("text", dark=True))
        _paint_border(painter, self, picked=False)

    def _edges_at(self, position: QPointF) -> tuple[int, ...]:
        face = self.controller.face
        if not (face and face.box) or self.overlays_hidden:
            return ()
        return edges_near(face.box, self.under(position), _EDGE_REACH / self.zoom)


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
        painter.drawImage(QPointF(0, min(self.height() - self.width(), 0) // 2), image)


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
