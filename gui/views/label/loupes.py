"""The loupes of the selected face: one for each of a few landmarks, or a close-up and the face's parts for many."""

import math

import numpy as np
from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from faceloupe.core.data.expected import expected_points, pose_of
from faceloupe.core.data.face_parts import nearest_parts
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.gui.views.label.draft import Move
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.views.label.loupe import AlignedFace, BoxLoupe, CloseUp, Loupe, PartLoupe
from faceloupe.gui.views.label.picking import least_sure_first
from faceloupe.gui.widgets import preferences
from faceloupe.gui.widgets.canvas.picture import NEUTRAL, Tone

SPAN = 0.8  # face sizes across a loupe, until the wheel changes it
GAP = 6

_MOST_IN_TWO_COLUMNS = 6
_MOST_OWN_LOUPES = 12  # A scheme with more landmarks gets the close-up.
_CLOSE_UP_ROWS = 2
_WELL_IN_VIEW = 0.36  # of a loupe's side, from its middle
_BOX_MARGIN = 0.7  # of a box, on each side
_LEAST_FACE_SIZE = 20.0  # pixels; a smaller face is magnified no more, since a few pixels show nothing
_LEAST_PART = 0.5  # face sizes
_PART_MARGIN = 1.3
_PARTS = ("Left eye", "Brows", "Right eye", "Nose", "Mouth", "Outline")


def parts_of(scheme: Scheme) -> dict[str, list[int]]:
    """The rows in each small loupe: a scheme's own groups if they fit, else the usual parts of a face."""
    grouped = sum(map(len, scheme.groups.values()))
    if 1 < len(scheme.groups) <= len(_PARTS) and grouped == len(scheme):
        return scheme.groups
    parts: dict[str, list[int]] = {part: [] for part in _PARTS}
    for row, part in enumerate(nearest_parts(scheme.mean_shape)):
        part = "Brows" if part.endswith("brow") else part
        parts.get(part, parts["Outline"]).append(row)
    return {part: rows for part, rows in parts.items() if rows}


class Loupes(QWidget):
    """The loupes in a grid, made anew for each scheme. The five points have mirror pairs side by side."""

    rebuilt = Signal()

    def __init__(self, controller: EditController) -> None:
        super().__init__()
        self.loupes: list[Loupe] = []
        self.aligned = AlignedFace(controller)
        self.aligned.setParent(self)
        self.box_loupe = BoxLoupe(controller)
        self.box_loupe.setParent(self)
        self.box_loupe.hide()
        self._controller = controller
        self._scheme = controller.session.scheme
        self._close_up: CloseUp | None = None  # above the cells
        self._cells: list[QWidget] = []
        self._columns = 2
        self._tone = NEUTRAL
        self._span: float = preferences.load("loupe span", SPAN)
        self._shown_face: object = None  # which face of which image; None makes every loupe centre again
        self._last_move: Move | None = None
        self._face_size = 1.0
        self._build()
        session = controller.session
        for signal in (controller.changed, session.navigation.picture_changed, session.folder_changed):
            signal.connect(self._refresh)

    def height_for(self, width: int) -> int:
        """The height at which the loupes are square."""
        return self._rows() * ((width + GAP) // self._columns) - GAP

    def sizeHint(self) -> QSize:
        return QSize(276, self.height_for(276))

    def set_tone(self, tone: Tone) -> None:
        """Show the image with this brightness, contrast and gamma."""
        self._tone = tone
        self.box_loupe.set_tone(tone)
        self.aligned.tone = tone
        self.aligned.update()
        for loupe in self.loupes:
            loupe.set_tone(tone)

    def zoom_by(self, factor: float) -> None:
        """Magnify all the landmarks' loupes alike."""
        self._span = min(max(self._span / factor, 0.02), 3.0)
        self._shown_face = None
        preferences.save("loupe span", self._span)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()
        self._refresh()

    def _build(self) -> None:
        controller = self._controller
        scheme = self._scheme
        for old in self.loupes:
            old.hide()
            old.deleteLater()
        self._close_up = None
        self._columns = 2 if len(scheme) <= _MOST_IN_TWO_COLUMNS else 3
        if len(scheme) > _MOST_OWN_LOUPES:
            parts = [PartLoupe(controller, title, rows) for title, rows in parts_of(scheme).items()]
            self._close_up = CloseUp(controller, 0)
            self.loupes = [self._close_up, *parts]
            self._cells = list(parts)
        else:
            self.loupes = [Loupe(controller, landmark) for landmark in range(len(scheme))]
            self._cells = list(self.loupes)
        has_room = len(self._cells) % self._columns != 0 and sum(map(bool, scheme.anchors)) > 1
        self.aligned.setVisible(has_room)
        if has_room:
            unpaired = (row for row, partner in enumerate(scheme.mirror) if row == partner and self._columns == 2)
            self._cells.insert(next(unpaired, len(scheme)) + 1, self.aligned)
        for loupe in self.loupes:
            loupe.setParent(self)
            loupe.set_tone(self._tone)
            loupe.wheeled.connect(self.zoom_by)
            loupe.show()
        self._lay_out()
        self.updateGeometry()

    def _rows(self) -> int:
        return math.ceil(len(self._cells) / self._columns) + (_CLOSE_UP_ROWS if self._close_up else 0)

    def _lay_out(self) -> None:
        across = (self.width() + GAP) // self._columns
        down = (self.height() + GAP) // self._rows()
        self.box_loupe.setGeometry(0, 0, self._columns * across - GAP, self._rows() * down - GAP)
        self.box_loupe.raise_()
        top = 0
        if self._close_up:
            top = _CLOSE_UP_ROWS * down
            self._close_up.setGeometry(0, 0, self._columns * across - GAP, top - GAP)
        for index, cell in enumerate(self._cells):
            row, column = divmod(index, self._columns)
            cell.setGeometry(column * across, top + row * down, across - GAP, down - GAP)
        self._shown_face = None

    def _refresh(self) -> None:
        controller = self._controller
        if controller.session.scheme is not self._scheme:
            self._scheme = controller.session.scheme
            self._build()
            self.rebuilt.emit()
        navigation = controller.session.navigation
        face = controller.face
        picture = navigation.picture if face else None
        shown_face = (navigation.file, controller.face_index, len(controller.faces))
        other_face = shown_face != self._shown_face
        self._shown_face = shown_face
        for loupe in self.loupes:
            if loupe.picture is not picture:
                loupe.set_picture(picture, keep_view=True)
        only_box = face.box if face and np.isnan(face.points).all() else None
        self.box_loupe.setVisible(only_box is not None)
        if self.box_loupe.picture is not picture:
            self.box_loupe.set_picture(picture, keep_view=True)
        if only_box and not self.box_loupe.dragging:
            self.box_loupe.zoom_to(np.reshape(only_box, (2, 2)), margin=_BOX_MARGIN)
        if face:
            self._centre_on(face, other_face=other_face)
        self.box_loupe.overlays_hidden = self.loupes[0].overlays_hidden
        self._repaint()

    def _centre_on(self, face: Face, *, other_face: bool) -> None:
        controller = self._controller
        points = np.nan_to_num(expected_points(face, self._scheme))
        if other_face or not (face.moved.any() or controller.move):
            self._face_size = max(abs(pose_of(face, self._scheme)[1]), _LEAST_FACE_SIZE)
        other_landmark = self._choose_close_up(face)
        for loupe in self.loupes:
            if loupe.dragging:
                continue
            if isinstance(loupe, PartLoupe):
                if not controller.move:
                    self._show_part(loupe, points[loupe.rows])
                continue
            point = points[loupe.landmark]
            zoom = loupe.width() / max(self._span * self._face_size, 6)
            # A point that the person has corrected here stays where they left it, while it is well in view.
            offset = np.abs(point - loupe.centre).max() * zoom
            stays = face.moved[loupe.landmark] and offset <= _WELL_IN_VIEW * min(loupe.width(), loupe.height())
            if not (stays and not other_face and not other_landmark and not self._dragged_elsewhere(loupe.landmark)):
                _look(loupe, point, zoom)

    def _choose_close_up(self, face: Face) -> bool:
        """Turn the close-up to the picked landmark, else to the least sure. Says whether it must centre again."""
        close_up = self._close_up
        if close_up is None:
            return False
        landmark = self._controller.landmark
        if landmark is None:
            landmark = next(iter(least_sure_first(face, self._controller.session.selection.prediction)), 0)
        changed = landmark != close_up.landmark
        close_up.landmark = landmark
        return changed

    def _show_part(self, loupe: PartLoupe, points: np.ndarray) -> None:
        low, high = points.min(axis=0), points.max(axis=0)
        extent = np.maximum(high - low, _LEAST_PART * self._face_size) * _PART_MARGIN
        _look(loupe, (low + high) / 2, min(loupe.width() / extent[0], loupe.height() / extent[1]))

    def _dragged_elsewhere(self, landmark: int) -> bool:
        move = self._controller.move
        return bool(move and not move.by_keys and move.shift is not None and move.affects(landmark))

    def _repaint(self) -> None:
        move = self._controller.move
        same_move = move if move is self._last_move else None
        self._last_move = move
        landmark = self._controller.landmark
        # During a drag, only the loupes of the points that move have anything new to show.
        for loupe in self.loupes:
            if isinstance(loupe, PartLoupe):
                if same_move is None or landmark is None or landmark in loupe.rows:
                    loupe.update()
            elif same_move is None or same_move.affects(loupe.landmark):
                loupe.update()
        self.aligned.update()
        self.box_loupe.update()


def _look(loupe: Loupe, centre: np.ndarray, zoom: float) -> None:
    if zoom != loupe.zoom or (centre != loupe.centre).any():
        loupe.look_at(centre, zoom)
