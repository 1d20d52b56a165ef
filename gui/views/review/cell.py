"""One tile as it is laid out on the sheet: what part of the image it shows, and how it is painted."""

import cmath
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from faceloupe.core.data import geometry
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.expected import expected_points
from faceloupe.core.labels.entry import Status
from faceloupe.core.media.warp import warp
from faceloupe.gui.views.panels.status_style import STATUS_STYLES, StatusStyle
from faceloupe.gui.views.review.cutouts import Cutout
from faceloupe.gui.views.review.focus import FACE_SPAN, Subject, framing, is_framed_by_box
from faceloupe.gui.views.review.pages import Tile
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.boxes import draw_boxes, edges_near, to_rect
from faceloupe.gui.widgets.canvas.crosshair import crosshair
from faceloupe.gui.widgets.canvas.handles import (
    PointState,
    draw_handle,
    draw_handles,
    draw_lines,
    handle_radius,
    positions_of,
    states_of,
)
from faceloupe.gui.widgets.canvas.picture import to_qimage

CAPTION = 20  # pixels under the picture

_CORNER_REACH = 6.0  # pixels
_UNSURE_STYLE = StatusStyle("help-circle-outline", "warning")


class Cell:
    """A tile's square on the sheet. It shows the face upright or, for a single landmark, that in its middle."""

    def __init__(self, tile: Tile, cutout: Cutout | str | None, *, box: QRect) -> None:
        self.tile = tile
        self.box = box
        self.landmark = tile.focus.landmark
        self.cutout = cutout if isinstance(cutout, Cutout) else None
        self.problem = cutout if isinstance(cutout, str) else ""
        self.outline = box.adjusted(0, 0, 0, CAPTION)
        self._image: QImage | None = None
        # From the sheet's coordinates, whose whole numbers are the corners of pixels.
        self._to_image = self._transform(self.cutout) if self.cutout else geometry.IDENTITY

    @property
    def ready(self) -> bool:
        """Whether it shows all that it is going to."""
        return bool(self.problem) or (self.cutout is not None and not self.tile.waiting)

    @property
    def editable(self) -> bool:
        """Whether it shows a face that a click can change."""
        return self.cutout is not None and self.tile.face is not None and not self.tile.waiting

    def to_image(self, position: QPointF) -> np.ndarray:
        """The image point at a position on the sheet."""
        return geometry.apply(self._to_image, np.array([position.x(), position.y()]))

    def to_sheet(self, point: np.ndarray) -> QPointF:
        """The position on the sheet of an image point."""
        return QPointF(*self._to_sheet(point).tolist())

    @cached_property
    def handles(self) -> dict[int, QPointF]:
        """The position on the sheet of each landmark that it shows."""
        face = self.tile.face
        if face is None or self.cutout is None:
            return {}
        present = np.isfinite(face.points[:, 0]).tolist()
        rows = [row for row in self.tile.focus.rows or range(len(present)) if present[row]]
        return positions_of(self._to_sheet(face.points), rows)

    @cached_property
    def face_box(self) -> Box | None:
        """The face's box on the sheet, if the tile shows it."""
        face = self.tile.face
        if not (face and face.box and self.cutout and is_framed_by_box(face, self.tile.focus)):
            return None
        return Box(*self._to_sheet(np.reshape(face.box, (2, 2))).ravel().tolist())

    def nearest(self, position: QPointF) -> int | None:
        """The landmark that a click at `position` would move."""
        if not self._takes(position) or self.face_box:
            return None
        handles = self.handles
        return min(handles, key=lambda row: QLineF(handles[row], position).length(), default=self.landmark)

    def nearest_edges(self, position: QPointF) -> tuple[int, ...]:
        """The edge of the box that a click at `position` would move, or the two of a corner."""
        box = self.face_box
        if not (box and self._takes(position)):
            return ()
        point = np.array(position.toTuple())
        corner = edges_near(box, point, _CORNER_REACH)
        if len(corner) == 2:
            return corner
        beyond = np.concatenate([box[:2] - point, point - box[2:]])
        return (int(beyond.argmax()),)

    def reuse_picture(self, old: "Cell") -> None:
        """Take over the picture of an earlier cell, if it is the same."""
        same_pixels = old.cutout is self.cutout and old.box == self.box
        if same_pixels and np.array_equal(old._to_image, self._to_image):
            self._image = old._image

    def paint(self, painter: QPainter, *, selected: bool, dragged: dict[int, QPointF], box: Box | None) -> None:
        """Paint the cell. `dragged` has the position of a landmark that is being dragged, and `box` a dragged box."""
        painter.save()
        shape = QPainterPath()
        shape.addRoundedRect(self.outline, 5, 5)
        painter.fillPath(shape, theme.colour("selected" if selected else "panel"))
        self._paint_caption(painter)
        painter.setClipPath(shape)
        painter.setClipRect(self.box, Qt.ClipOperation.IntersectClip)
        if self.cutout and not self.tile.waiting:
            painter.drawImage(self.box, self._picture(self.cutout, painter.device().devicePixelRatioF()))
            if self.tile.status in (Status.SKIP, Status.LOOK_AGAIN, Status.NO_FACE):
                painter.fillRect(self.box, QColor(0, 0, 0, 130))
            if self.face_box:
                self._paint_box(painter, box or self.face_box)
            if not (self.tile.suggested and self.face_box):  # Points would hide what has to be judged.
                self._paint_handles(painter, dragged)
        self._paint_icon(painter)
        self._paint_note(painter)
        painter.restore()
        if selected:
            painter.strokePath(shape, QPen(theme.colour("accent"), 2))

    def describe(self) -> str:
        """A line about the tile, for the status bar."""
        tile = self.tile
        parts = [tile.file]
        if len(tile.faces) > 1:
            parts.append(f"{'suggestion' if tile.suggested else 'face'} {tile.index + 1} of {len(tile.faces)}")
        parts.append(self.problem or tile.status.title)
        if tile.unsure:
            parts.append("the model is unsure")
        if tile.suspected:
            parts.append(f"Audit: {tile.suspected}")
        return " · ".join(parts)

    def _takes(self, position: QPointF) -> bool:
        """Whether a click at `position` would correct the face."""
        return self.editable and not self.tile.suggested and QRectF(self.box).contains(position)

    def _to_sheet(self, points: np.ndarray) -> np.ndarray:
        return geometry.apply(geometry.invert(self._to_image), points)

    def _transform(self, cutout: Cutout) -> np.ndarray:
        """The similarity from the sheet to the image."""
        pose = cutout.pose
        face = self.tile.face
        focus = self.tile.focus
        angle = 0.0
        if pose is None or face is None:
            side = len(cutout.pixels)
            middle = geometry.apply(cutout.to_image, np.full(2, (side - 1) / 2))
            span = geometry.scale_of(cutout.to_image) * side
        elif is_framed_by_box(face, focus):
            middle = np.array([pose.x, pose.y])
            span = FACE_SPAN * pose.size
        else:
            middle = np.array([pose.x, pose.y])
            span = framing(self.tile.scheme, focus.rows).span * pose.size
            angle = pose.angle
            if self.landmark is not None:
                middle = expected_points(face, self.tile.scheme)[self.landmark]
            elif focus.rows:
                offset = framing(self.tile.scheme, focus.rows).offset * cmath.rect(pose.size, angle)
                middle += offset.real, offset.imag
        to_image = geometry.similarity(scale=span / self.box.width(), angle=angle)
        centre = QRectF(self.box).center()
        to_image[:, 2] = middle - geometry.apply(to_image, np.array([centre.x(), centre.y()]))
        return to_image

    def _picture(self, cutout: Cutout, ratio: float) -> QImage:
        side = round(self.box.width() * ratio)
        if self._image is None or self._image.width() != side:
            step = self.box.width() / side
            first_pixel = (self.box.x() + step / 2, self.box.y() + step / 2)
            to_sheet = geometry.similarity(scale=step, shift=first_pixel)
            to_image = geometry.compose(self._to_image, to_sheet)
            to_cutout = geometry.compose(geometry.invert(cutout.to_image), to_image)
            self._image = to_qimage(warp(cutout.pixels, to_cutout, (side, side)))
        return self._image

    def _paint_handles(self, painter: QPainter, dragged: dict[int, QPointF]) -> None:
        face = self.tile.face
        scheme = self.tile.scheme
        if face is None:
            return
        positions = self.handles | dragged
        states = states_of(face)
        for row in dragged:
            states[row] = PointState.MOVED
        if self.landmark is None:
            if scheme.curves:
                draw_lines(painter, positions, scheme)
            radius = handle_radius(self._to_sheet(face.points), scheme, largest=2.0 if self.face_box else 3.0)
            draw_handles(painter, positions, states, scheme=scheme, radius=radius)
            return
        for row, at in positions.items():
            painter.setPen(QPen(QColor(255, 255, 255, 110), 1))
            painter.drawLines(crosshair(at, inner=14, outer=self.box.width()))
            draw_handle(painter, at, states[row], colour=scheme.colours[row], radius=4.5)

    def _paint_box(self, painter: QPainter, box: Box) -> None:
        tile = self.tile
        offered = tile.suggested and not tile.accepted
        token = "warning" if offered else "good" if tile.accepted else "accent"
        draw_boxes(painter, [to_rect(box)], theme.colour(token, dark=True), dashed=offered)

    def _paint_icon(self, painter: QPainter) -> None:
        if self.ready and not self.problem:
            return
        area = QRect(0, 0, 28, 28)
        area.moveCenter(self.box.center())
        icon = "image-broken-variant" if self.problem else "dots-horizontal"
        theme.draw_icon(painter, area, icon, theme.colour("disabled"))

    def _note(self) -> str:
        status = self.tile.status
        if self.problem:
            return "Missing" if status is Status.MISSING else "Unreadable"
        if not self.ready:
            return ""
        if self.tile.face is None:
            return "No face" if status is Status.NO_FACE else "None found"
        if self.tile.suggested:
            return "Added" if self.tile.accepted else ""
        if self.tile.focus.subject is Subject.BOXES and not self.face_box:
            return "No box"
        return self.tile.suspected if self.handles or self.face_box else "Absent"

    def _paint_note(self, painter: QPainter) -> None:
        note = self._note()
        if note:
            strip = self.box.adjusted(0, self.box.height() - CAPTION, 0, 0)
            painter.fillRect(strip, QColor(0, 0, 0, 170))
            painter.setPen(theme.colour("warning" if self.tile.suspected else "text", dark=True))
            text = painter.fontMetrics().elidedText(note, Qt.TextElideMode.ElideRight, strip.width() - 4)
            painter.drawText(strip, Qt.AlignmentFlag.AlignCenter, text)

    def _paint_caption(self, painter: QPainter) -> None:
        tile = self.tile
        strip = self.outline.adjusted(6, self.box.height(), -5, 0)
        done = tile.face and tile.face.confirmed and not tile.focus.is_to_do_on(tile.face)
        status = Status.UNLABELLED if tile.suggested else Status.CONFIRMED if done else tile.status
        style = STATUS_STYLES.get(status, _UNSURE_STYLE if tile.unsure else None)
        if style:
            area = QRect(strip.right() - 13, strip.y() + 3, 14, 14)
            theme.draw_icon(painter, area, style.icon, theme.colour(style.token))
            strip.adjust(0, 0, -17, 0)
        name = PurePosixPath(tile.file).stem
        if len(tile.faces) > 1:
            name += f" · {tile.index + 1}"
        painter.setPen(theme.colour("muted"))
        text = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideLeft, strip.width())
        painter.drawText(strip, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
