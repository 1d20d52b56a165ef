"""One tile as it is laid out on the sheet: what part of the image it shows, and how it is painted."""

from pathlib import PurePosixPath

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from faceloupe.core.data import geometry
from faceloupe.core.data.shapes import fill_missing_points
from faceloupe.core.labels.entry import Status
from faceloupe.core.media.warp import warp
from faceloupe.gui.views.panels.status_style import STATUS_STYLES, StatusStyle
from faceloupe.gui.views.review.cutouts import Cutout
from faceloupe.gui.views.review.pages import Tile
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.crosshair import crosshair
from faceloupe.gui.widgets.canvas.handles import PointState, draw_handle, state_of
from faceloupe.gui.widgets.canvas.picture import to_qimage

CAPTION = 20  # pixels under the picture
# What a tile spans, in face sizes.
FACE_SPAN = 2.1
LANDMARK_SPAN = 0.8

_UNSURE_STYLE = StatusStyle("help-circle-outline", "warning")


class Cell:
    """A tile's square on the sheet. It shows the face upright or, with `landmark`, that point in its very middle."""

    def __init__(self, tile: Tile, cutout: Cutout | str | None, *, box: QRect, landmark: int | None) -> None:
        self.tile = tile
        self.box = box
        self.landmark = landmark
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
        x, y = geometry.apply(geometry.invert(self._to_image), point).tolist()
        return QPointF(x, y)

    def handles(self) -> dict[int, QPointF]:
        """The position on the sheet of each landmark that it shows."""
        face = self.tile.face
        if face is None or self.cutout is None:
            return {}
        shown = range(len(face.points)) if self.landmark is None else [self.landmark]
        present = np.isfinite(face.points).all(axis=1)
        return {index: self.to_sheet(face.points[index]) for index in shown if present[index]}

    def nearest(self, position: QPointF) -> int | None:
        """The landmark that a click at `position` would move."""
        if not self.editable or not QRectF(self.box).contains(position):
            return None
        handles = self.handles()
        return min(handles, key=lambda index: QLineF(handles[index], position).length(), default=self.landmark)

    def reuse_picture(self, old: "Cell") -> None:
        """Take over the picture of an earlier cell, if it is the same."""
        same_pixels = old.cutout is self.cutout and old.box == self.box
        if same_pixels and np.array_equal(old._to_image, self._to_image):
            self._image = old._image

    def paint(self, painter: QPainter, *, selected: bool, dragged: dict[int, QPointF]) -> None:
        """Paint the cell. `dragged` gives the position of a landmark that is being dragged."""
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
            parts.append(f"face {tile.index + 1} of {len(tile.faces)}")
        parts.append(self.problem or tile.status.title)
        if tile.unsure:
            parts.append("the model is unsure")
        return " · ".join(parts)

    def _transform(self, cutout: Cutout) -> np.ndarray:
        """The similarity from the sheet to the image."""
        pose = cutout.pose
        face = self.tile.face
        angle = 0.0
        if pose is None or face is None:
            side = len(cutout.pixels)
            middle = geometry.apply(cutout.to_image, np.full(2, (side - 1) / 2))
            span = geometry.scale_of(cutout.to_image) * side
        elif self.landmark is None or np.isnan(face.points).all():
            middle = np.array([pose.x, pose.y])
            span = FACE_SPAN * pose.size
            angle = pose.angle
        else:
            middle = fill_missing_points(face.points, self.tile.scheme)[self.landmark]
            span = LANDMARK_SPAN * pose.size
            angle = pose.angle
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
        if face is None:
            return
        radius = 3.0 if self.landmark is None else 4.5
        for index, at in (self.handles() | dragged).items():
            state = PointState.MOVED if index in dragged else state_of(face, index)
            if self.landmark is not None:
                painter.setPen(QPen(QColor(255, 255, 255, 110), 1))
                painter.drawLines(crosshair(at, inner=14, outer=self.box.width()))
            draw_handle(painter, at, state, colour=self.tile.scheme.colours[index], radius=radius)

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
        return "" if self.handles() else "Absent"

    def _paint_note(self, painter: QPainter) -> None:
        note = self._note()
        if note:
            strip = self.box.adjusted(0, self.box.height() - CAPTION, 0, 0)
            painter.fillRect(strip, QColor(0, 0, 0, 170))
            painter.setPen(QColor("white"))
            painter.drawText(strip, Qt.AlignmentFlag.AlignCenter, note)

    def _paint_caption(self, painter: QPainter) -> None:
        tile = self.tile
        strip = self.outline.adjusted(6, self.box.height(), -5, 0)
        status = Status.CONFIRMED if tile.face and tile.face.confirmed else tile.status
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
