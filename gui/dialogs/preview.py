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
    """A table model of an image and a remark for each row, which are made only when the row is seen."""

    def __init__(self, count: int, cells: Callable[[int], tuple[str, str]], parent: QWidget) -> None:
        super().__init__(parent)
        self._count = count
        self._cells = cells

    def rowCount(self, parent: Index = _TOP) -> int:
        return self._count

    def columnCount(self, parent: Index = _TOP) -> int:
        return 2

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return self._cells(index.row())[index.column()]


class Preview(QWidget):
    """Lists what an import would do. `taken` holds the conflicts in which the person has chosen the file's side."""

    choices_changed = Signal()

    def __init__(self, plan: ImportPlan, folder: Path) -> None:
        super().__init__()
        self.plan = plan
        self.taken: set[Conflict] = set()
        self._added = list(plan.additions.items())
        self._tab = ADDITIONS
        self._models = [
            _Rows(len(self._added), self._addition, self),
            _Rows(len(plan.conflicts), self._conflict, self),
            _Rows(len(plan.loaded.unplaced), lambda index: plan.loaded.unplaced[index], self),
        ]
        self.tabs = self._make_tabs()
        self.table = _table()
        self.comparison = ConflictCanvas(folder, plan.loaded.labels.scheme)
        self.comparison.chosen.connect(self._choose)
        for key, theirs in ((Qt.Key.Key_Left, False), (Qt.Key.Key_Right, True)):
            shortcut = QShortcut(QKeySequence(key), self, partial(self._choose, theirs))
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.keep_all = button("Keep all yours", partial(self._choose_all, False))
        self.take_all = button("Take all the file's", partial(self._choose_all, True))
        self._message = EmptyState()
        self._detail = QStackedWidget()
        self._detail.addWidget(self.comparison)
        self._detail.addWidget(self._message)
        summary = f"Adds {plan.summary()}" if plan.additions else "Nothing new to add"
        self.headline = label(summary, "title", wrap=True)
        self._lay_out()
        self.setFocusProxy(self.table)
        filled_tabs = (tab for tab in (CONFLICTS, ADDITIONS, UNPLACED) if self._models[tab].rowCount())
        self._show_tab(next(filled_tabs, ADDITIONS))

    def _make_tabs(self) -> list[QToolButton]:
        group = QButtonGroup(self)
        group.idClicked.connect(self._show_tab)
        tabs = []
        for index, title in enumerate(("To add", "Conflicts", "Not found")):
            count = self._models[index].rowCount()
            tab = QToolButton()
            tab.setText(f"{title}  {count:,}")
            tab.setProperty("role", "tab")
            tab.setCheckable(True)
            tab.setEnabled(count > 0)
            group.addButton(tab, index)
            tabs.append(tab)
        return tabs

    def _lay_out(self) -> None:
        tabs = row(*self.tabs, None, spacing=2)
        listing = column(tabs, self.table, row(self.keep_all, self.take_all))
        body = row(listing, self._detail, spacing=14)
        body.setStretch(0, 2)
        body.setStretch(1, 3)
        remarks = label(_remarks(self.plan), "muted", wrap=True)
        self.setLayout(column(self.headline, remarks, body, spacing=8))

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
        self._show_message("check-circle-outline", "Your labels already hold all of these", "")
        self.table.selectRow(0)
        self._show_row(self.table.currentIndex().row())
        self.table.setFocus()

    def _show_row(self, index: int) -> None:
        if index < 0:
            return
        if self._tab == UNPLACED:
            name, cause = self.plan.loaded.unplaced[index]
            self._show_message("image-off-outline", "These labels will be left out", f"{name}: {cause}")
            return
        if self._tab == ADDITIONS:
            self.comparison.show_faces(*self._added[index])
        else:
            conflict = self.plan.conflicts[index]
            self.comparison.show_faces(conflict.file, conflict.theirs, ours=conflict.ours, cause=conflict.cause)
        self._show_choice()
        self._detail.setCurrentWidget(self.comparison)

    def _show_message(self, icon: str, title: str, text: str) -> None:
        self._message.say(icon, title, text)
        self._detail.setCurrentWidget(self._message)

    def _choose(self, theirs: bool) -> None:
        if self._tab != CONFLICTS:
            return
        conflicts = self.plan.conflicts
        index = self.table.currentIndex().row()
        if theirs:
            self.taken.add(conflicts[index])
        else:
            self.taken.discard(conflicts[index])
        self.table.selectRow(min(index + 1, len(conflicts) - 1))
        self._show_choice()

    def _choose_all(self, theirs: bool) -> None:
        self.taken = set(self.plan.conflicts if theirs else ())
        self.table.setFocus()
        self._show_choice()

    def _show_choice(self) -> None:
        index = self.table.currentIndex().row()
        takes_theirs = self._tab != CONFLICTS or self.plan.conflicts[index] in self.taken
        self.comparison.show_choice(takes_theirs)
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
