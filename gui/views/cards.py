"""The parts that the Train and Evaluate views are laid out with."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QLayout, QScrollArea, QWidget

from faceloupe.gui.widgets.common import column, frame, label, row, set_role


def card(title: str, *parts: QWidget | QLayout | None, beside: QWidget | QLayout | None = None) -> QFrame:
    """A rounded panel under a heading, which may have a control `beside` it."""
    heading = row(label(title.upper(), "heading"), None, beside) if beside else label(title.upper(), "heading")
    return frame("card", column(heading, *parts, margins=(14, 12, 14, 12), spacing=8))


def scrolling(content: QWidget) -> QScrollArea:
    """`content`, which scrolls when the window is too small for it."""
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setWidget(content)
    return area


class FigureTable(QWidget):
    """Rows of plain text: a name on the left and figures on the right. With a `title`, the first is a header."""

    def __init__(self, title: str = "") -> None:
        super().__init__()
        self.rows: list[list[str]] = []
        self._title = title
        self._cells: dict[tuple[int, int], QLabel] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(16)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(0, 1)

    def fill(self, rows: Sequence[Sequence[str]], roles: dict[tuple[int, int], str] | None = None) -> None:
        """Replace the text. `roles` styles some cells, by (row, column)."""
        self.rows = [list(texts) for texts in rows]
        texts = {(down, across): text for down, line in enumerate(rows) for across, text in enumerate(line)}
        styles = {(0, across): "muted" if across else "heading" for across in range(len(rows[0])) if self._title}
        if self._title:
            texts[0, 0] = self._title.upper()
        for place in texts.keys() - self._cells.keys():
            cell = self._cells[place] = label()
            side = Qt.AlignmentFlag.AlignRight if place[1] else Qt.AlignmentFlag.AlignLeft
            cell.setAlignment(side | Qt.AlignmentFlag.AlignVCenter)
            self._grid.addWidget(cell, *place)
        for place, cell in self._cells.items():
            cell.setText(texts.get(place, ""))
            cell.setVisible(place in texts)
            set_role(cell, (styles | (roles or {})).get(place, ""))
