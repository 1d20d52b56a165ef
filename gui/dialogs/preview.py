"""What an import would add, what conflicts and what has no image, each with its picture."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QButtonGroup, QHeaderView, QStackedWidget, QTableView, QToolButton, QWidget

from faceloupe.core.base.wording import counted
from faceloupe.core.exchange.merging import Conflict, ImportPlan
from faceloupe.gui.dialogs.comparison import ConflictCanvas
from faceloupe.gui.widgets.common import EmptyState, button, column, label, row

ADDITIONS, CONFLICTS, UNPLACED = range(3)

Index = QModelIndex | QPersistentModelIndex
_TOP = QModelIndex()


class _Rows(QAbstractTableModel):
    """An image and a remark for each row, made only when the row is seen."""

    def __init__(self, count: int, cells: Callable[[int], tuple[str, str]], parent: QWidget) -> None:
        super().__init__(parent)
        self._count, self._cells = count, cells

    def rowCount(self, parent: Index = _TOP) -> int:
        return self._count

    def columnCount(self, parent: Index = _TOP) -> int:
        return 2

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        return self._cells(index.row())[index.column()] if role == Qt.ItemDataRole.DisplayRole else None


class Preview(QWidget):
    """`taken` holds the conflicts in which the person has chosen the file's side."""

    choices_changed = Signal()

    def __init__(self, plan: ImportPlan, folder: Path) -> None:
        super().__init__()
        self.plan = plan
        self.taken: set[Conflict] = set()
        self._added = list(plan.additions.items())
        self._tab = ADDITIONS
        counts = len(self._added), len(plan.conflicts), len(plan.loaded.unplaced)
        cells = self._addition, self._conflict, lambda index: plan.loaded.unplaced[index]
        self._models = [_Rows(count, cell, self) for count, cell in zip(counts, cells, strict=True)]
        self.tabs = [QToolButton() for _ in counts]
        group = QButtonGroup(self)
        for index, (tab, title) in enumerate(zip(self.tabs, ("To add", "Conflicts", "Not found"), strict=True)):
            tab.setText(f"{title}  {counts[index]:,}")
            tab.setProperty("role", "tab")
            tab.setCheckable(True)
            tab.setEnabled(bool(counts[index]))
            group.addButton(tab, index)
        group.idClicked.connect(self._show_tab)
        self.table = _table()
        self.comparison = ConflictCanvas(folder)
        self.comparison.chosen.connect(self._choose)
        for key, theirs in ((Qt.Key.Key_Left, False), (Qt.Key.Key_Right, True)):
            shortcut = QShortcut(QKeySequence(key), self, partial(self._choose, theirs))
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.keep_all = button("Keep all yours", partial(self._choose_all, False))
        self.take_all = button("Take all the file's", partial(self._choose_all, True))
        self._nothing = EmptyState()
        self._detail = QStackedWidget()
        self._detail.addWidget(self.comparison)
        self._detail.addWidget(self._nothing)
        listing = column(row(*self.tabs, None, spacing=2), self.table, row(self.keep_all, self.take_all))
        body = row(listing, self._detail, spacing=14)
        body.setStretch(0, 2)
        body.setStretch(1, 3)
        self.headline = label(f"Adds {plan.summary()}" if plan.additions else "Nothing new to add", "title", wrap=True)
        self.setLayout(column(self.headline, label(_remarks(plan), "muted", wrap=True), body, spacing=8))
        self.setFocusProxy(self.table)
        self._show_tab(next((tab for tab in (CONFLICTS, ADDITIONS, UNPLACED) if counts[tab]), ADDITIONS))

    def _addition(self, index: int) -> tuple[str, str]:
        file, faces = self._added[index]
        return file, counted(len(faces), "face") if faces else "no face"

    def _conflict(self, index: int) -> tuple[str, str]:
        conflict = self.plan.conflicts[index]
        return conflict.file, "Take the file's" if conflict in self.taken else "Keep yours"

    def _show_tab(self, tab: int) -> None:
        self._tab = tab
        self.tabs[tab].setChecked(True)
        self.keep_all.setVisible(tab == CONFLICTS)
        self.take_all.setVisible(tab == CONFLICTS)
        if self.table.model() is not self._models[tab]:
            self.table.setModel(self._models[tab])
            self.table.selectionModel().currentRowChanged.connect(lambda index: self._show_row(index.row()))
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.setColumnWidth(1, 125)
        self._say("check-circle-outline", "Your labels already hold all of these", "")
        self.table.selectRow(0)
        self._show_row(self.table.currentIndex().row())
        self.table.setFocus()

    def _show_row(self, index: int) -> None:
        if index < 0:
            return
        if self._tab == UNPLACED:
            name, cause = self.plan.loaded.unplaced[index]
            self._say("image-off-outline", "These labels will be left out", f"{name}: {cause}")
            return
        if self._tab == ADDITIONS:
            self.comparison.show_faces(*self._added[index])
        else:
            conflict = self.plan.conflicts[index]
            self.comparison.show_faces(conflict.file, conflict.theirs, conflict.ours, conflict.cause)
        self._show_choice()
        self._detail.setCurrentWidget(self.comparison)

    def _say(self, icon: str, title: str, text: str) -> None:
        self._nothing.say(icon, title, text)
        self._detail.setCurrentWidget(self._nothing)

    def _choose(self, theirs: bool) -> None:
        if self._tab == CONFLICTS:
            index = self.table.currentIndex().row()
            (self.taken.add if theirs else self.taken.discard)(self.plan.conflicts[index])
            self.table.selectRow(min(index + 1, len(self.plan.conflicts) - 1))
            self._show_choice()

    def _choose_all(self, theirs: bool) -> None:
        self.taken = set(self.plan.conflicts if theirs else ())
        self.table.setFocus()
        self._show_choice()

    def _show_choice(self) -> None:
        conflicts, index = self.plan.conflicts, self.table.currentIndex().row()
        self.comparison.show_choice(self._tab != CONFLICTS or conflicts[index] in self.taken)
        self.table.viewport().update()
        self.choices_changed.emit()


def _table() -> QTableView:
    table = QTableView()
    table.horizontalHeader().hide()
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(26)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    table.setTabKeyNavigation(False)
    table.setShowGrid(False)
    table.setWordWrap(False)
    return table


def _remarks(plan: ImportPlan) -> str:
    remarks = [f"Read as {plan.loaded.format}."]
    if plan.already_there:
        remarks.append(f"Already there: {counted(plan.already_there, 'face')}.")
    if plan.conflicts:
        remarks.append("In a conflict your label stays, unless you take the file's.")
    return " ".join([*remarks, *plan.loaded.notes])
