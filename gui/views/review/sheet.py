"""The grid of tiles, and the mouse on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRect, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from faceloupe.gui.views.review.cell import CAPTION, Cell
from faceloupe.gui.views.review.cutouts import Cutouts
from faceloupe.gui.views.review.pages import PAGE, Tile
from faceloupe.gui.widgets import theme

GAP = 6
MARGIN = 10
LARGEST_SIDE = 260  # of a tile, when there are few
GRAB_RADIUS = 6.0  # within which a press on a whole face grabs a point, rather than putting it under the mouse


@dataclass(kw_only=True)
class _TileDrag:
    """A point that the mouse is dragging."""

    cell: int
    landmark: int
    offset: QPointF  # from the mouse to the point
    at: QPointF


class Sheet(QWidget):
    """A whole page of tiles. It changes no label itself, but says what the person did."""

    picked = Signal(object, object)  # a Tile, and the landmark under the mouse if there is one
    placed = Signal(object, int, object)  # a Tile, a landmark, and its new position in the image
    opened = Signal()  # the tile that was picked last
    hovered = Signal(str)

    def __init__(self, cutouts: Cutouts) -> None:
        super().__init__()
        self.cells: list[Cell] = []
        self.columns = 1
        self.selected = 0
        self._cutouts = cutouts
        self._tiles: Sequence[Tile] = ()
        self._landmark: int | None = None
        self._drag: _TileDrag | None = None
        self._mouse: QPointF | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        font = self.font()
        font.setPixelSize(11)
        self.setFont(font)
        theme.changes.changed.connect(self.update)

    def show_tiles(self, tiles: Sequence[Tile], landmark: int | None, selected: int) -> None:
        """Show whole faces, or the one `landmark` of each."""
        self._tiles = tiles
        self._landmark = landmark
        self.selected = selected
        self.lay_out()

    def lay_out(self) -> None:
        """Place the tiles, with the cutouts that have arrived."""
        old_cells = self.cells
        self.cells = [
            Cell(tile, self._cutouts.get(tile.file, tile.index), box=box, landmark=self._landmark)
            for tile, box in zip(self._tiles, self._boxes(len(self._tiles)), strict=True)
        ]
        for cell, old in zip(self.cells, old_cells, strict=False):
            cell.reuse_picture(old)
        if self._drag:
            index = self._drag.cell
            if index >= len(self.cells) or not _show_the_same(old_cells[index], self.cells[index]):
                self._drag = None
        self.update()

    def cancel(self) -> None:
        """Let go of the point that is being dragged, leaving it where it was."""
        self._drag = None
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        drag = self._drag
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.colour("canvas"))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, cell in enumerate(self.cells):
                if event.region().intersects(_painted_area(cell)):
                    dragged = {drag.landmark: drag.at} if drag and drag.cell == index else {}
                    cell.paint(painter, selected=index == self.selected, dragged=dragged)
            if self._mouse is not None and not drag:
                self._paint_guide(painter, self._mouse)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.cancel()
        position = event.position()
        index = self._index_at(position)
        if index is None:
            return
        cell = self.cells[index]
        landmark = cell.nearest(position)
        if landmark is not None and event.button() == Qt.MouseButton.LeftButton:
            handle = cell.handles().get(landmark, position)
            grabbed = self._landmark is None and QLineF(handle, position).length() <= GRAB_RADIUS
            start = handle if grabbed else position
            self._drag = _TileDrag(cell=index, landmark=landmark, offset=start - position, at=start)
        self.picked.emit(cell.tile, landmark)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # On a picture, the first click has placed a point and the second must not move it again.
        index = self._index_at(event.position())
        if index is None or index != self.selected:
            self.mousePressEvent(event)
        elif self.cells[index].nearest(event.position()) is None:
            self.opened.emit()
        elif self._landmark is None:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(event.position())
        drag = self._drag
        if drag is None:
            return
        cell = self.cells[drag.cell]
        at = event.position() + drag.offset
        # A point stays in its tile, where it can be seen.
        x = np.clip(at.x(), cell.box.left(), cell.box.right())
        y = np.clip(at.y(), cell.box.top(), cell.box.bottom())
        drag.at = QPointF(x, y)
        self.update(_painted_area(cell))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag = self._drag
        if drag is None:
            return
        self.cancel()
        cell = self.cells[drag.cell]
        if drag.at != cell.handles().get(drag.landmark):
            self.placed.emit(cell.tile, drag.landmark, cell.to_image(drag.at))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def _boxes(self, count: int) -> list[QRect]:
        """The squares of `count` tiles, in the grid that makes them largest."""
        if not count:
            return []
        width = self.width() - 2 * MARGIN + GAP
        height = self.height() - 2 * MARGIN + GAP
        # Nearly full pages share one grid, so that it stays still when a false face is deleted.
        slots = max(count, PAGE) if count > PAGE * 3 // 4 else count

        def side_for(columns: int) -> int:
            rows = math.ceil(slots / columns)
            return min(width // columns - GAP, height // rows - GAP - CAPTION, LARGEST_SIDE)

        self.columns = max(range(slots, 0, -1), key=side_for)
        side = max(side_for(self.columns), 8)
        across = side + GAP
        down = side + GAP + CAPTION
        left = MARGIN + (width - self.columns * across) // 2
        top = MARGIN + (height - math.ceil(slots / self.columns) * down) // 2
        positions = (divmod(index, self.columns) for index in range(count))
        return [QRect(left + column * across, top + row * down, side, side) for row, column in positions]

    def _index_at(self, position: QPointF | None) -> int | None:
        if position is None:
            return None
        for index, cell in enumerate(self.cells):
            if cell.outline.contains(position.toPoint()):
                return index
        return None

    def _hover(self, position: QPointF | None) -> None:
        index = self._index_at(position)
        for changed in {self._index_at(self._mouse), index}:
            if changed is not None:
                self.update(_painted_area(self.cells[changed]))
        self._mouse = position
        aiming = index is not None and position is not None and self.cells[index].nearest(position) is not None
        self.setCursor(Qt.CursorShape.CrossCursor if aiming else Qt.CursorShape.ArrowCursor)
        self.hovered.emit("" if index is None else self.cells[index].describe())

    def _paint_guide(self, painter: QPainter, mouse: QPointF) -> None:
        """Draw a line from the mouse to the point that a click would bring to it."""
        index = self._index_at(mouse)
        if index is None or self._landmark is not None:
            return
        cell = self.cells[index]
        landmark = cell.nearest(mouse)
        if landmark is not None:
            painter.setClipRect(cell.box)
            painter.setPen(QPen(QColor(cell.tile.scheme.colours[landmark]), 1.2, Qt.PenStyle.DotLine))
            painter.drawLine(cell.handles()[landmark], mouse)


def _painted_area(cell: Cell) -> QRect:
    return cell.outline.adjusted(-2, -2, 2, 2)


def _show_the_same(first: Cell, second: Cell) -> bool:
    """Whether two cells show the same face in the same place."""
    same_face = first.tile.file == second.tile.file and first.tile.index == second.tile.index
    return same_face and first.handles() == second.handles()
