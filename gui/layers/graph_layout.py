"""The pipeline's graph as boxes and arrows, for the strip and for slides."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPen, QPolygonF

from faceloupe.gui.layers.graph import Node, Role
from faceloupe.gui.layers.layer import Group
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.text import font

GRAPH_HEIGHT = 3.9  # in letter sizes

_ROW_HEIGHT = 1.75
_PADDING = 0.7
_ARROW = 1.6
_REMARKS = {Role.FEEDS: "", Role.ASIDE: " · does not feed the answer", Role.IDLE: " · not run"}


class _Words(NamedTuple):
    """What a box says: its title, and a fainter note."""

    title: str
    note: str


class GraphLayout:
    """Where each node lies in `area`. The letters are `size` pixels high, or smaller if the row would not fit."""

    def __init__(self, nodes: Sequence[Node], area: QRectF, size: float) -> None:
        self._nodes = nodes
        self._area = area
        self._size = size
        self.boxes: dict[Group | None, QRectF] = {}  # None is the image
        self._lay_out()
        while self._size > 5 and max(box.right() for box in self.boxes.values()) > area.right():
            self._size -= 1
            self._lay_out()

    def paint(self, painter: QPainter, current: Group | None) -> None:
        """Draw the graph, with the `current` part highlighted."""
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_box(painter, self.boxes[None], _Words("Image", ""), role=Role.FEEDS, lit=False)
        for node in self._nodes:
            self._paint_arrow(painter, node)
            self._paint_box(painter, self.boxes[node.group], _words(node), role=node.role, lit=node.group is current)
        painter.restore()

    def _lay_out(self) -> None:
        size = self._size
        height = _ROW_HEIGHT * size
        self.boxes = {None: QRectF(self._area.left(), self._area.top(), self._width(_Words("Image", "")), height)}
        for node in self._nodes:
            parent = self.boxes[node.parent]
            corner = parent.topRight() + QPointF(_ARROW * size, 0)
            if node.branch:
                corner = QPointF(
                    parent.center().x() + _ARROW * size, parent.top() + (GRAPH_HEIGHT - _ROW_HEIGHT) * size
                )
            self.boxes[node.group] = QRectF(corner.x(), corner.y(), self._width(_words(node)), height)

    def _title_width(self, title: str) -> float:
        return QFontMetricsF(font(self._size, QFont.Weight.DemiBold)).horizontalAdvance(title)

    def _width(self, words: _Words) -> float:
        note_width = QFontMetricsF(font(self._size)).horizontalAdvance(words.note)
        gaps = 3 if words.note else 2
        return self._title_width(words.title) + note_width + gaps * _PADDING * self._size

    def _pen(self, token: str, role: Role) -> QPen:
        style = Qt.PenStyle.SolidLine if role is Role.FEEDS else Qt.PenStyle.DashLine
        return QPen(theme.colour(token), max(1, self._size / 11), style)

    def _paint_arrow(self, painter: QPainter, node: Node) -> None:
        parent = self.boxes[node.parent]
        box = self.boxes[node.group]
        tip = QPointF(box.left(), box.center().y())
        path = [QPointF(parent.right(), tip.y()), tip]
        if node.branch:
            path = [QPointF(parent.center().x(), parent.bottom()), QPointF(parent.center().x(), tip.y()), tip]
        token = "disabled" if node.role is Role.IDLE else "muted"
        painter.setPen(self._pen(token, node.role))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPolyline(QPolygonF(path))
        head = 0.3 * self._size
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(token))
        painter.drawPolygon(QPolygonF([tip, tip + QPointF(-1.6 * head, head), tip + QPointF(-1.6 * head, -head)]))

    def _paint_box(self, painter: QPainter, box: QRectF, words: _Words, *, role: Role, lit: bool) -> None:
        size = self._size
        painter.setPen(self._pen("accent" if lit else "disabled", role))
        painter.setBrush(theme.colour("selected" if lit else "raised" if role is Role.FEEDS else "panel"))
        painter.drawRoundedRect(box, 0.45 * size, 0.45 * size)
        flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
        text_area = box.adjusted(_PADDING * size, 0, 0, 0)
        painter.setFont(font(size, QFont.Weight.DemiBold))
        painter.setPen(theme.colour("disabled" if role is Role.IDLE else "text"))
        painter.drawText(text_area, flags, words.title)
        painter.setFont(font(size))
        painter.setPen(theme.colour("disabled" if role is Role.IDLE else "muted"))
        painter.drawText(
            text_area.adjusted(self._title_width(words.title) + _PADDING * size, 0, 0, 0), flags, words.note
        )


def _words(node: Node) -> _Words:
    if node.branch:
        return _Words(node.group, node.kind + _REMARKS[node.role])
    # In the main row there is room for only one note.
    return _Words(node.group, {Role.FEEDS: node.kind, Role.ASIDE: "not used", Role.IDLE: "not run"}[node.role])
