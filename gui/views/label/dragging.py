"""What the image and the loupes share: the mouse drags points and edges."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QMouseEvent

from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.widgets.canvas.view import CLICK_SLOP, Canvas


class _Grab(NamedTuple):
    """Where a drag began."""

    press: QPointF  # in the widget
    origin: np.ndarray  # the image point under the mouse that means no shift


class DraggingCanvas(Canvas):
    """A canvas on which the mouse drags points. A point keeps its offset from the mouse, so it never jumps."""

    def __init__(self, controller: EditController) -> None:
        super().__init__()
        self.controller = controller
        self.overlays_hidden = False
        self._grab: _Grab | None = None
        self._clicked_landmark: int | None = None  # picked alone if the mouse is released without moving

    @property
    def dragging(self) -> bool:
        """Whether the mouse is moving something on this canvas."""
        return self._grab is not None and self.controller.move is not None

    def begin_drag(self, event: QMouseEvent, landmark: int | None, *, jump: bool = False) -> None:
        """Start moving a landmark with any that are picked beside it, or with None the whole face.

        With `jump`, the landmark alone comes to the mouse at once.
        """
        controller = self.controller
        rows = None
        if landmark is not None:
            others = controller.picked if landmark in controller.picked and not jump else []
            rows = [*(row for row in others if row != landmark), landmark]
            controller.pick_several(rows)
        move = controller.begin_move(rows)
        if move is None:
            return
        under_mouse = self.under(event.position())
        self._grab = _Grab(event.position(), move.start if jump else under_mouse)
        self._clicked_landmark = landmark
        if jump:
            controller.shift_to(under_mouse - move.start)

    def begin_group_drag(self, event: QMouseEvent, rows: list[int]) -> None:
        """Pick these landmarks and start moving them together."""
        self.controller.pick_several(rows)
        self.begin_drag(event, self.controller.landmark)
        self._clicked_landmark = None

    def begin_resize(self, event: QMouseEvent, edges: tuple[int, ...]) -> None:
        """Start moving edges of the selected box or ignore region."""
        if self.controller.begin_resize(edges):
            self._grab = _Grab(event.position(), self.under(event.position()))
            self._clicked_landmark = None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        move = self.controller.move
        if self._grab and move:
            travelled = (event.position() - self._grab.press).manhattanLength()
            if move.shift is not None or travelled >= CLICK_SLOP - 1:
                self.controller.shift_to(self.under(event.position()) - self._grab.origin)
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grab:
            move = self.controller.move
            self._grab = None
            self.controller.end_move()
            if move and move.shift is None and self._clicked_landmark is not None:
                self.controller.pick(self._clicked_landmark)
        super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
