"""What an import would add and update, what conflicts and what has no image, each with its picture."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QButtonGroup, QComboBox, QDoubleSpinBox, QStackedWidget, QToolButton, QWidget

from faceloupe.core.base.wording import counted
from faceloupe.core.exchange.conflicts import Choice, Conflict, Side, Tolerance
from faceloupe.core.exchange.merging import ImportPlan
from faceloupe.core.labels.entry import shown
from faceloupe.gui.dialogs.comparison import Comparison
from faceloupe.gui.dialogs.conflicts import ConflictPanel
from faceloupe.gui.dialogs.tables import TextTable
from faceloupe.gui.widgets.common import EmptyState, button, column, container, label, row

ADDITIONS, UPDATES, CONFLICTS, UNPLACED = range(4)
_TAB_TITLES = ("To add", "Updates", "Conflicts", "Not found")
_CHOICE_TITLES = {Side.OURS: "Keep yours", Side.THEIRS: "Take the file's", Side.AVERAGE: "Average"}
_KEYS = {Qt.Key.Key_Left: Side.OURS, Qt.Key.Key_Right: Side.THEIRS, Qt.Key.Key_Equal: Side.AVERAGE}


class Preview(QWidget):
    """Lists what an import would do, and takes the person's choices."""

    choices_changed = Signal()

    def __init__(self, plan: ImportPlan, folder: Path) -> None:
        super().__init__()
        self.plan = plan
        self._choices: dict[Conflict, Choice] = {}
        self._added = list(plan.additions)
        self._updated = list(plan.updates)
        self._tab = ADDITIONS
        self.tabs = self._make_tabs()
        self.table = TextTable()
        self.table.row_chosen.connect(self._show_row)
        self.comparison = Comparison(folder, plan.loaded.labels.scheme)
        self.conflict = ConflictPanel(folder, plan.loaded.labels.scheme)
        self.conflict.side_chosen.connect(self._choose)
        self.conflict.point_chosen.connect(self._choose_point)
        for key, side in _KEYS.items():
            shortcut = QShortcut(QKeySequence(key), self, partial(self._choose, side))
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.keep_all = button("Keep all yours", partial(self._choose_all, Side.OURS))
        self.average_all = button("Average all", partial(self._choose_all, Side.AVERAGE))
        self.take_all = button("Take all the file's", partial(self._choose_all, Side.THEIRS))
        self.tolerance = QDoubleSpinBox(decimals=1, maximum=999, value=plan.tolerance.amount)
        self.tolerance.setKeyboardTracking(False)
        self.unit = QComboBox()
        self.unit.addItems(["% of the eye distance", "pixels"])
        self.tolerance.valueChanged.connect(self._follow_tolerance)
        self.unit.activated.connect(self._follow_tolerance)
        self._message = EmptyState()
        self._detail = QStackedWidget()
        for page in (self.comparison, self.conflict, self._message):
            self._detail.addWidget(page)
        self.headline = label(_headline(plan), "title", wrap=True)
        self.remarks = label(role="muted", wrap=True)
        self._lay_out()
        self.setFocusProxy(self.table)
        filled_tabs = (tab for tab in (CONFLICTS, ADDITIONS, UPDATES, UNPLACED) if self._count(tab))
        self._show_tab(next(filled_tabs, CONFLICTS if plan.differences else ADDITIONS))
        self.table.setFocus()

    @property
    def choices(self) -> dict[Conflict, Choice]:
        """The conflicts that are to be settled otherwise than by keeping the folder's side."""
        chosen = self._choices.items()
        return {conflict: choice for conflict, choice in chosen if not conflict.is_within(self.plan.tolerance)}

    def _count(self, tab: int) -> int:
        return len((self._added, self._updated, self.plan.conflicts, self.plan.loaded.unplaced)[tab])

    def _make_tabs(self) -> list[QToolButton]:
        group = QButtonGroup(self)
        group.idClicked.connect(self._show_tab)
        group.idClicked.connect(lambda: self.table.setFocus())
        tabs = [QToolButton() for _ in _TAB_TITLES]
        for index, tab in enumerate(tabs):
            tab.setProperty("role", "tab")
            tab.setCheckable(True)
            tab.setEnabled(bool(self.plan.differences) if index == CONFLICTS else self._count(index) > 0)
            group.addButton(tab, index)
        return tabs

    def _lay_out(self) -> None:
        tolerance = row(label("Yours stay within"), self.tolerance, self.unit, None)
        self._policies = container("", column(tolerance, row(self.keep_all, self.average_all, self.take_all)))
        listing = column(row(*self.tabs, None, spacing=2), self.table, self._policies)
        body = row(listing, self._detail, spacing=14)
        body.setStretch(0, 2)
        body.setStretch(1, 3)
        self.setLayout(column(self.headline, self.remarks, body, spacing=8))

    def _cells(self, index: int) -> tuple[str, str]:
        if self._tab == UNPLACED:
            return self.plan.loaded.unplaced[index]
        if self._tab == UPDATES:
            return self._updated[index], self.plan.updates[self._updated[index]]
        if self._tab == ADDITIONS:
            faces = self.plan.additions[self._added[index]]
            return self._added[index], counted(len(faces), "face") if faces else "no face"
        conflict = self.plan.conflicts[index]
        choice = self._choices.get(conflict, Choice())
        return conflict.file, "Point by point" if choice.points else _CHOICE_TITLES[choice.side]

    def _show_tab(self, tab: int) -> None:
        self._tab = tab
        for index, title in enumerate(_TAB_TITLES):
            self.tabs[index].setText(f"{title}  {self._count(index):,}")
        self.tabs[tab].setChecked(True)
        self.remarks.setText(_remarks(self.plan))
        self._policies.setVisible(tab == CONFLICTS)
        self.table.fill(self._count(tab), self._cells, widths=(0, 150))
        nothing = "Every difference is within the tolerance" if tab == CONFLICTS else "Nothing here to add"
        self._show_message("check-circle-outline", nothing, "")
        self.table.selectRow(0)

    def _show_row(self, index: int) -> None:
        if index < 0:
            return
        if self._tab == UNPLACED:
            name, cause = self.plan.loaded.unplaced[index]
            self._show_message("image-off-outline", "These labels will be left out", f"{name}: {cause}")
        elif self._tab == CONFLICTS:
            self._detail.setCurrentWidget(self.conflict)
            self.conflict.show_conflict(self.plan.conflicts[index])
            self._show_choice()
        else:
            file, remark = self._cells(index)
            faces = self.plan.additions[file] if self._tab == ADDITIONS else shown(self.plan.entries[file], None)
            title = "The file's" if self._tab == ADDITIONS else "After the import"
            self._detail.setCurrentWidget(self.comparison)
            self.comparison.show_faces(file, faces, titles=("", title), caption=remark)

    def _show_message(self, icon: str, title: str, text: str) -> None:
        self._message.say(icon, title, text)
        self._detail.setCurrentWidget(self._message)

    def _current_conflict(self) -> Conflict | None:
        return self.plan.conflicts[self.table.row] if self._tab == CONFLICTS and self.table.row >= 0 else None

    def _choose(self, side: Side) -> None:
        conflict = self._current_conflict()
        if conflict and (conflict.has_both_sides or side is not Side.AVERAGE):
            self._set_choice(conflict, Choice(side))
            self.table.selectRow(min(self.table.row + 1, len(self.plan.conflicts) - 1))

    def _choose_point(self, landmark: int, side: Side) -> None:
        if conflict := self._current_conflict():
            self._set_choice(conflict, self._choices.get(conflict, Choice()).with_point(landmark, side))

    def _set_choice(self, conflict: Conflict, choice: Choice) -> None:
        self._choices[conflict] = choice
        if choice == Choice():
            del self._choices[conflict]
        self._show_choice()

    def _choose_all(self, side: Side) -> None:
        self._choices = self.plan.all_to(side)
        self.table.setFocus()
        self._show_choice()

    def _follow_tolerance(self) -> None:
        tolerance = Tolerance(self.tolerance.value(), in_pixels=self.unit.currentIndex() == 1)
        self.plan = replace(self.plan, tolerance=tolerance)
        self._show_tab(CONFLICTS)
        self.choices_changed.emit()

    def _show_choice(self) -> None:
        if conflict := self._current_conflict():
            self.conflict.show_choice(self._choices.get(conflict, Choice()))
        self.table.viewport().update()
        self.choices_changed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Enter in the tolerance's box applies the number, and must not go on to import.
        if self.tolerance.hasFocus() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.table.setFocus()
        else:
            super().keyPressEvent(event)


def _headline(plan: ImportPlan) -> str:
    updates = counted(len(plan.updates), "image")
    if plan.additions:
        return f"Adds {plan.summary()}" + (f"; updates {updates}" if plan.updates else "")
    return f"Updates {updates}" if plan.updates else "Nothing new to add"


def _remarks(plan: ImportPlan) -> str:
    remarks = [f"Read as {plan.loaded.format}.", *plan.remarks()]
    if plan.conflicts:
        remarks.append("In a conflict your label stays, unless you choose otherwise.")
    return " ".join([*remarks, *plan.loaded.notes])
