"""The grid of tiles, and the mouse on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRect, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.gui.views.review.cell import CAPTION, Cell
from faceloupe.gui.views.review.cutouts import Cutouts
from faceloupe.gui.views.review.pages import PAGE, Tile
from faceloupe.gui.widgets import theme

GAP, MARGIN = 6, 10
LARGEST = 260  # a tile's side, when there are few
REACH = 6.0  # within which a press on a whole face takes hold of a point, rather than putting it under the cursor


@dataclass
class _Drag:
    cell: int
    landmark: int
    hold: QPointF  # from the cursor to the point
    at: QPointF


class Sheet(QWidget):
    """Fits a whole page in view. It changes no label itself, but says what the person did."""

    picked = Signal(object, object)  # a Tile, and the landmark under the cursor if there is one
    placed = Signal(object, int, object)  # a Tile, a landmark, and its new place in the image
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
        self._drag: _Drag | None = None
        self._cursor: QPointF | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        font = self.font()
        font.setPixelSize(11)
        self.setFont(font)
        theme.changes.changed.connect(self.update)

    def show_tiles(self, tiles: Sequence[Tile], landmark: int | None, selected: int) -> None:
        """Show whole faces, or the one `landmark` of each."""
        self._tiles, self._landmark, self.selected = tiles, landmark, selected
        self.lay_out()

    def lay_out(self) -> None:
        """Place the tiles, with the cutouts that have arrived."""
        old = self.cells
        self.cells = [
            Cell(tile, self._cutouts.get(tile.file, tile.index), box, self._landmark)
            for tile, box in zip(self._tiles, self._boxes(len(self._tiles)), strict=True)
        ]
        for cell, before in zip(self.cells, old, strict=False):
            cell.inherit(before)
        if (drag := self._drag) and not (drag.cell < len(self.cells) and _alike(old[drag.cell], self.cells[drag.cell])):
            self._drag = None
        self.update()

    def cancel(self) -> None:
        """Let go of the point that is being dragged, leaving it where it was."""
        self._drag = None
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.colour("canvas"))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            drag = self._drag
            for index, cell in enumerate(self.cells):
                if event.region().intersects(_surround(cell)):
                    carried = (drag.landmark, drag.at) if drag and drag.cell == index else None
                    cell.paint(painter, selected=index == self.selected, carried=carried)
            if self._cursor is not None and not drag:
                self._paint_hint(painter, self._cursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.cancel()
        position = event.position()
        if (index := self._index_at(position)) is None:
            return
        cell = self.cells[index]
        landmark = cell.nearest(position)
        if landmark is not None and event.button() == Qt.MouseButton.LeftButton:
            mark = cell.marks().get(landmark, position)
            holding = self._landmark is None and QLineF(mark, position).length() <= REACH
            self._drag = _Drag(
                index, landmark, mark - position if holding else QPointF(), mark if holding else position
            )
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
        self._follow(event.position())
        if drag := self._drag:
            box, at = self.cells[drag.cell].box, event.position() + drag.hold
            # A point stays in its tile, where it can be seen.
            drag.at = QPointF(np.clip(at.x(), box.left(), box.right()), np.clip(at.y(), box.top(), box.bottom()))
            self.update(_surround(self.cells[drag.cell]))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (drag := self._drag) is None:
            return
        self.cancel()
        cell = self.cells[drag.cell]
        if drag.at != cell.marks().get(drag.landmark):
            self.placed.emit(cell.tile, drag.landmark, cell.to_image(drag.at))

    def leaveEvent(self, event: QEvent) -> None:
        self._follow(None)

    def _boxes(self, count: int) -> list[QRect]:
        width, height = self.width() - 2 * MARGIN + GAP, self.height() - 2 * MARGIN + GAP

        def side_for(columns: int) -> int:
            return min(width // columns - GAP, height // math.ceil(room / columns) - GAP - CAPTION, LARGEST)

        if not count:
            return []
        # Nearly full pages share one grid, so that it stays still when a false face is deleted.
        room = max(count, PAGE) if count > PAGE * 3 // 4 else count
        self.columns = max(range(room, 0, -1), key=side_for)
        side = max(side_for(self.columns), 8)
        across, down = side + GAP, side + GAP + CAPTION
        left = MARGIN + (width - self.columns * across) // 2
        top = MARGIN + (height - math.ceil(room / self.columns) * down) // 2
        places = (divmod(index, self.columns) for index in range(count))
        return [QRect(left + column * across, top + row * down, side, side) for row, column in places]

    def _index_at(self, position: QPointF | None) -> int | None:
        if position is None:
            return None
        return next((index for index, cell in enumerate(self.cells) if cell.outline.contains(position.toPoint())), None)

    def _follow(self, position: QPointF | None) -> None:
        index = self._index_at(position)
        for changed in {self._index_at(self._cursor), index}:
            if changed is not None:
                self.update(_surround(self.cells[changed]))
        self._cursor = position
        aiming = index is not None and position is not None and self.cells[index].nearest(position) is not None
        self.setCursor(Qt.CursorShape.CrossCursor if aiming else Qt.CursorShape.ArrowCursor)
        self.hovered.emit("" if index is None else self.cells[index].describe())

    def _paint_hint(self, painter: QPainter, cursor: QPointF) -> None:
        """Tie the cursor to the point that a click would bring to it."""
        index = self._index_at(cursor)
        landmark = None if index is None else self.cells[index].nearest(cursor)
        if index is not None and landmark is not None and self._landmark is None:
            painter.setClipRect(self.cells[index].box)
            painter.setPen(QPen(QColor(FIVE_POINTS.colours[landmark]), 1.2, Qt.PenStyle.DotLine))
            painter.drawLine(self.cells[index].marks()[landmark], cursor)


def _surround(cell: Cell) -> QRect:
    return cell.outline.adjusted(-2, -2, 2, 2)


def _alike(first: Cell, second: Cell) -> bool:
    """Whether two cells show the same face in the same place."""
    return (first.tile.file, first.tile.index, first.marks()) == (second.tile.file, second.tile.index, second.marks())
