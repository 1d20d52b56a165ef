"""One tile as it is laid out on the sheet: what part of the image it shows, and how it is painted."""

from pathlib import PurePosixPath

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fill_missing_points
from faceloupe.core.labels.entry import Status
from faceloupe.core.media.warp import warp
from faceloupe.gui.views.panels.status_style import STATUS_LOOKS
from faceloupe.gui.views.review.cutouts import Cutout
from faceloupe.gui.views.review.pages import Tile
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.handles import PointState, draw_mark, state_of
from faceloupe.gui.widgets.canvas.picture import to_qimage

CAPTION = 20  # pixels under the picture
# What a tile spans, in face sizes.
FACE_SPAN, LANDMARK_SPAN = 2.1, 0.8


class Cell:
    """Shows the face upright, or with `landmark` that point alone, in the very middle."""

    def __init__(self, tile: Tile, cutout: Cutout | str | None, box: QRect, landmark: int | None) -> None:
        self.tile, self.box, self.landmark = tile, box, landmark
        self.cutout = cutout if isinstance(cutout, Cutout) else None
        self.problem = cutout if isinstance(cutout, str) else ""
        self.outline = box.adjusted(0, 0, 0, CAPTION)
        self._image: QImage | None = None
        # From the sheet's coordinates, whose whole numbers are the corners of pixels.
        self._to_image = self._view() if self.cutout else geometry.IDENTITY

    @property
    def ready(self) -> bool:
        """Whether it shows all that it is going to."""
        return bool(self.problem) or (self.cutout is not None and not self.tile.waiting)

    @property
    def editable(self) -> bool:
        return self.cutout is not None and self.tile.face is not None and not self.tile.waiting

    def to_image(self, position: QPointF) -> np.ndarray:
        return geometry.apply(self._to_image, np.array([position.x(), position.y()]))

    def to_sheet(self, point: np.ndarray) -> QPointF:
        return QPointF(*geometry.apply(geometry.invert(self._to_image), point).tolist())

    def marks(self) -> dict[int, QPointF]:
        """Where on the sheet each landmark that it shows is."""
        face = self.tile.face
        if face is None or self.cutout is None:
            return {}
        shown = range(len(FIVE_POINTS)) if self.landmark is None else [self.landmark]
        return {index: self.to_sheet(face.points[index]) for index in shown if np.isfinite(face.points[index]).all()}

    def nearest(self, position: QPointF) -> int | None:
        """The landmark that a click at `position` would move."""
        if not self.editable or not QRectF(self.box).contains(position):
            return None
        marks = self.marks()
        return min(marks, key=lambda index: QLineF(marks[index], position).length(), default=self.landmark)

    def inherit(self, old: "Cell") -> None:
        """Take over the picture of an earlier cell, if it is the same."""
        if old.cutout is self.cutout and old.box == self.box and np.array_equal(old._to_image, self._to_image):
            self._image = old._image

    def paint(self, painter: QPainter, *, selected: bool, carried: tuple[int, QPointF] | None) -> None:
        """`carried` is a landmark that is being dragged, and where it has got to."""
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
            self._paint_marks(painter, carried)
        self._paint_note(painter)
        painter.restore()
        if selected:
            painter.strokePath(shape, QPen(theme.colour("accent"), 2))

    def describe(self) -> str:
        tile = self.tile
        which = f"face {tile.index + 1} of {len(tile.faces)}" if len(tile.faces) > 1 else ""
        doubt = "the model is unsure" if tile.unsure else ""
        return " · ".join(filter(None, [tile.file, which, self.problem or tile.status.title, doubt]))

    def _view(self) -> np.ndarray:
        assert self.cutout
        frame, face, side = self.cutout.frame, self.tile.face, self.box.width()
        if frame is None or face is None:
            count = len(self.cutout.pixels)
            middle = geometry.apply(self.cutout.to_image, np.full(2, (count - 1) / 2))
            view = geometry.similarity(scale=geometry.scale_of(self.cutout.to_image) * count / side)
        elif self.landmark is None or np.isnan(face.points).all():
            middle = np.array([frame.x, frame.y])
            view = geometry.similarity(scale=FACE_SPAN * frame.size / side, angle=frame.angle)
        else:
            middle = fill_missing_points(face.points, FIVE_POINTS)[self.landmark]
            view = geometry.similarity(scale=LANDMARK_SPAN * frame.size / side, angle=frame.angle)
        centre = QRectF(self.box).center()
        view[:, 2] = middle - geometry.apply(view, np.array([centre.x(), centre.y()]))
        return view

    def _picture(self, cutout: Cutout, ratio: float) -> QImage:
        side = round(self.box.width() * ratio)
        if self._image is None or self._image.width() != side:
            step = self.box.width() / side
            to_sheet = geometry.similarity(scale=step, shift=(self.box.x() + step / 2, self.box.y() + step / 2))
            to_cutout = geometry.compose(geometry.invert(cutout.to_image), geometry.compose(self._to_image, to_sheet))
            self._image = to_qimage(warp(cutout.pixels, to_cutout, (side, side)))
        return self._image

    def _paint_marks(self, painter: QPainter, carried: tuple[int, QPointF] | None) -> None:
        if (face := self.tile.face) is None:
            return
        for index, at in (self.marks() | dict([carried] if carried else [])).items():
            state = PointState.MOVED if carried and index == carried[0] else state_of(face, index)
            if self.landmark is not None:
                arms = [QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)]
                painter.setPen(QPen(QColor(255, 255, 255, 110), 1))
                painter.drawLines([QLineF(at + arm * 14, at + arm * self.box.width()) for arm in arms])
            draw_mark(painter, at, index, state, 3.0 if self.landmark is None else 4.5)

    def _paint_note(self, painter: QPainter) -> None:
        tile = self.tile
        if self.problem:
            note, icon = "Missing" if tile.status is Status.MISSING else "Unreadable", "image-broken-variant"
        elif not self.ready:
            note, icon = "", "dots-horizontal"
        elif tile.face is None:
            note, icon = "No face" if tile.status is Status.NO_FACE else "None found", ""
        else:
            note, icon = "" if self.marks() else "Absent", ""
        if icon:
            place = QRect(0, 0, 28, 28)
            place.moveCenter(self.box.center())
            theme.draw_icon(painter, place, icon, theme.colour("disabled"))
        if note:
            strip = self.box.adjusted(0, self.box.height() - CAPTION, 0, 0)
            painter.fillRect(strip, QColor(0, 0, 0, 170))
            painter.setPen(QColor("white"))
            painter.drawText(strip, Qt.AlignmentFlag.AlignCenter, note)

    def _paint_caption(self, painter: QPainter) -> None:
        tile = self.tile
        strip = self.outline.adjusted(6, self.box.height(), -5, 0)
        status = Status.CONFIRMED if tile.face and tile.face.confirmed else tile.status
        icon, colour = STATUS_LOOKS.get(status, ("help-circle-outline", "warning") if tile.unsure else ("", ""))
        if icon:
            theme.draw_icon(painter, QRect(strip.right() - 13, strip.y() + 3, 14, 14), icon, theme.colour(colour))
            strip.adjust(0, 0, -17, 0)
        name = PurePosixPath(tile.file).stem + (f" · {tile.index + 1}" if len(tile.faces) > 1 else "")
        painter.setPen(theme.colour("muted"))
        text = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideLeft, strip.width())
        painter.drawText(strip, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
