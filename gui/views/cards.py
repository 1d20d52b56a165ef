"""The widgets that the Train and Evaluate views are laid out with."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QLayout, QScrollArea, QWidget

from faceloupe.gui.widgets.common import column, container, label, row, set_role

PROGRESS_STEPS = 1000  # of a progress bar

Position = tuple[int, int]  # row and column


def card(title: str, *parts: QWidget | QLayout | None, beside: QWidget | QLayout | None = None) -> QFrame:
    """A rounded panel under a heading, which may have a control `beside` it."""
    heading: QWidget | QLayout = label(title.upper(), "heading")
    if beside:
        heading = row(heading, None, beside)
    return container("card", column(heading, *parts, margins=(14, 12, 14, 12), spacing=8))


def scrolling(content: QWidget) -> QScrollArea:
    """An area that scrolls `content` when the window is too small for it."""
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setWidget(content)
    return area


class NumberTable(QWidget):
    """Rows of plain text: a name on the left and numbers on the right. With a `title`, the first row is a header."""

    def __init__(self, title: str = "") -> None:
        super().__init__()
        self.rows: list[list[str]] = []
        self._title = title
        self._cells: dict[Position, QLabel] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(16)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(0, 1)

    def fill(self, rows: Sequence[Sequence[str]], roles: Mapping[Position, str] | None = None) -> None:
        """Replace the text. `roles` styles some cells."""
        self.rows = [list(texts) for texts in rows]
        texts = {}
        for row_index, row_texts in enumerate(rows):
            for column_index, text in enumerate(row_texts):
                texts[row_index, column_index] = text

        styles = {}
        if self._title:
            styles = {(0, index): "muted" for index in range(len(rows[0]))}
            styles[0, 0] = "heading"
            texts[0, 0] = self._title.upper()
        styles.update(roles or {})

        for position in texts.keys() - self._cells.keys():
            self._add_cell(*position)
        for position, cell in self._cells.items():
            cell.setText(texts.get(position, ""))
            cell.setVisible(position in texts)
            set_role(cell, styles.get(position, ""))

    def _add_cell(self, row_index: int, column_index: int) -> None:
        cell = label()
        side = Qt.AlignmentFlag.AlignRight if column_index else Qt.AlignmentFlag.AlignLeft
        cell.setAlignment(side | Qt.AlignmentFlag.AlignVCenter)
        self._grid.addWidget(cell, row_index, column_index)
        self._cells[row_index, column_index] = cell
