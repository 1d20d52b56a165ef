"""The grid of tiles, and the mouse on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from faceloupe.core.data.boxes import Box
from faceloupe.gui.views.review.cell import CAPTION, Cell
from faceloupe.gui.views.review.cutouts import Cutouts
from faceloupe.gui.views.review.pages import PAGE, Tile
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.boxes import resize_cursor, with_edges_moved

GAP = 6
MARGIN = 10
LARGEST_SIDE = 260  # of a tile, when there are few
GRAB_RADIUS = 6.0  # within which a press on a whole face grabs a point, rather than putting it under the mouse


@dataclass(kw_only=True)
class _TileDrag:
    """A point, or one or two edges of a box, that the mouse is dragging."""

    cell: int
    landmark: int | None = None
    edges: tuple[int, ...] = ()
    offset: QPointF  # from the mouse to the point
    at: QPointF


class Sheet(QWidget):
    """A whole page of tiles. It changes no label itself, but says what the person did."""

    picked = Signal(object, object)  # a Tile, and the landmark under the mouse if there is one
    placed = Signal(object, int, object)  # a Tile, a landmark, and its new position in the image
    resized = Signal(object, object)  # a Tile, and its face's new box in the image
    toggled = Signal(object)  # the Tile of a suggestion, which is to be accepted or taken back
    opened = Signal()  # the tile that was picked last
    hovered = Signal(str)

    def __init__(self, cutouts: Cutouts) -> None:
        super().__init__()
        self.cells: list[Cell] = []
        self.columns = 1
        self.selected = 0
        self._cutouts = cutouts
        self._tiles: Sequence[Tile] = ()
        self._drag: _TileDrag | None = None
        self._mouse: QPointF | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        font = self.font()
        font.setPixelSize(11)
        self.setFont(font)
        theme.changes.changed.connect(self.update)

    def show_tiles(self, tiles: Sequence[Tile], selected: int) -> None:
        """Show these tiles, with one of them selected."""
        self._tiles = tiles
        self.selected = selected
        self.lay_out()

    def lay_out(self) -> None:
        """Place the tiles, with the cutouts that have arrived."""
        old_cells = self.cells
        self.cells = [
            Cell(tile, self._cutouts.get(tile.file, tile.pose), box=box)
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
                    held = drag if drag and drag.cell == index else None
                    dragged = {held.landmark: held.at} if held and held.landmark is not None else {}
                    box = _dragged_box(cell, held) if held else None
                    cell.paint(painter, selected=index == self.selected, dragged=dragged, box=box)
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
        edges = cell.nearest_edges(position)
        left_button = event.button() == Qt.MouseButton.LeftButton
        if edges and left_button:
            self._drag = _TileDrag(cell=index, edges=edges, offset=QPointF(), at=position)
        if landmark is not None and left_button:
            handle = cell.handles.get(landmark, position)
            grabbed = cell.landmark is None and QLineF(handle, position).length() <= GRAB_RADIUS
            start = handle if grabbed else position
            self._drag = _TileDrag(cell=index, landmark=landmark, offset=start - position, at=start)
        self.picked.emit(cell.tile, landmark)
        if left_button and cell.tile.suggested and cell.editable and QRectF(cell.box).contains(position):
            self.toggled.emit(cell.tile)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # On a picture, the first click has placed a point and the second must not move it again.
        index = self._index_at(event.position())
        if index is None or index != self.selected:
            self.mousePressEvent(event)
        elif not (self.cells[index].editable and QRectF(self.cells[index].box).contains(event.position())):
            self.opened.emit()
        elif self.cells[index].landmark is None and not self.cells[index].tile.suggested:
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
        box = _dragged_box(cell, drag)
        if box and cell.tile.face and cell.tile.face.box:
            corners = np.concatenate([cell.to_image(QPointF(*box[:2])), cell.to_image(QPointF(*box[2:]))])
            moved = np.isin(range(len(box)), drag.edges)
            self.resized.emit(cell.tile, Box(*np.where(moved, corners, cell.tile.face.box).tolist()))
        elif drag.landmark is not None and drag.at != cell.handles.get(drag.landmark):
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
        if index is None or position is None:
            self.unsetCursor()
        else:
            self.setCursor(_cursor(self.cells[index], position))
        self.hovered.emit("" if index is None else self.cells[index].describe())

    def _paint_guide(self, painter: QPainter, mouse: QPointF) -> None:
        """Draw a line from the mouse to the point that a click would bring to it."""
        index = self._index_at(mouse)
        if index is None or self.cells[index].landmark is not None:
            return
        cell = self.cells[index]
        landmark = cell.nearest(mouse)
        if landmark is not None:
            painter.setClipRect(cell.box)
            painter.setPen(QPen(QColor(cell.tile.scheme.colours[landmark]), 1.2, Qt.PenStyle.DotLine))
            painter.drawLine(cell.handles[landmark], mouse)


def _dragged_box(cell: Cell, drag: _TileDrag) -> Box | None:
    """The cell's box on the sheet with the dragged edges under the mouse, if edges are being dragged."""
    box = cell.face_box
    if not (box and drag.edges):
        return None
    shift = np.zeros(2)
    for edge in drag.edges:
        shift[edge % 2] = drag.at.toTuple()[edge % 2] - box[edge]
    return with_edges_moved(box, drag.edges, shift)


def _cursor(cell: Cell, position: QPointF) -> Qt.CursorShape:
    edges = cell.nearest_edges(position)
    if edges:
        return resize_cursor(edges)
    if cell.nearest(position) is not None:
        return Qt.CursorShape.CrossCursor
    return Qt.CursorShape.PointingHandCursor if cell.tile.suggested else Qt.CursorShape.ArrowCursor


def _painted_area(cell: Cell) -> QRect:
    return cell.outline.adjusted(-2, -2, 2, 2)


def _show_the_same(first: Cell, second: Cell) -> bool:
    """Whether two cells show the same face in the same place."""
    same_face = first.tile.file == second.tile.file and first.tile.index == second.tile.index
    return same_face and first.handles == second.handles and first.face_box == second.face_box
