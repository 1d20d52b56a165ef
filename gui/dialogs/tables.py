"""Tables of plain text for dialogs, whose cells are made only when their row is seen."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from faceloupe.gui.widgets import theme

Index = QModelIndex | QPersistentModelIndex
Cells = Callable[[int], Sequence[str]]

ROW_HEIGHT = 26
_TOP = QModelIndex()


class TextTable(QTableView):
    """A read-only table with one selected row. A column of width 0 stretches, and only those align left by default."""

    row_chosen = Signal(int)

    def __init__(self, *, alignment: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignRight) -> None:
        super().__init__()
        self._rows = _Rows(self, alignment)
        self.setModel(self._rows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        self.horizontalHeader().setHighlightSections(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.selectionModel().currentRowChanged.connect(lambda index: self.row_chosen.emit(index.row()))

    @property
    def row(self) -> int:
        """The selected row; −1 if there is none."""
        return self.currentIndex().row()

    def fill(
        self,
        count: int,
        cells: Cells,
        *,
        widths: Sequence[int],
        headings: Sequence[str] = (),
        warns: Callable[[int], bool] = lambda row: False,
    ) -> None:
        """Replace the contents. The rows that `warns` picks take the warning colour."""
        rows = self._rows
        rows.beginResetModel()
        rows.count = count
        rows.cells = cells
        rows.widths = widths
        rows.headings = headings
        rows.warns = warns
        rows.endResetModel()
        header = self.horizontalHeader()
        header.setVisible(bool(headings))
        for column, width in enumerate(widths):
            header.setSectionResizeMode(
                column, QHeaderView.ResizeMode.Fixed if width else QHeaderView.ResizeMode.Stretch
            )
            self.setColumnWidth(column, width)

    def text(self, row: int) -> Sequence[str]:
        """What a row shows."""
        return self._rows.cells(row)


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QWidget, alignment: Qt.AlignmentFlag) -> None:
        super().__init__(parent)
        self.count = 0
        self.cells: Cells = lambda row: ()
        self.widths: Sequence[int] = ()
        self.headings: Sequence[str] = ()
        self.warns: Callable[[int], bool] = lambda row: False
        self._alignment = alignment

    def rowCount(self, parent: Index = _TOP) -> int:
        return self.count

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.widths)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.cells(index.row())[index.column()]
        if role == Qt.ItemDataRole.ForegroundRole and self.warns(index.row()):
            return theme.colour("warning")
        return self._alignment_of(index.column()) if role == Qt.ItemDataRole.TextAlignmentRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.headings):
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return self.headings[section]
        return self._alignment_of(section) if role == Qt.ItemDataRole.TextAlignmentRole else None

    def _alignment_of(self, column: int) -> Qt.AlignmentFlag:
        across = self._alignment if self.widths[column] else Qt.AlignmentFlag.AlignLeft
        return across | Qt.AlignmentFlag.AlignVCenter
