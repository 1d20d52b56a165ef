"""The page of an evaluation's results: charts, tables and close-ups."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QComboBox, QGridLayout, QStackedWidget, QToolButton, QWidget

from faceloupe.core.evaluation import charts
from faceloupe.core.evaluation.close_ups import LEGEND
from faceloupe.core.evaluation.evaluation import Evaluation
from faceloupe.core.evaluation.experiments import attribute_names
from faceloupe.core.evaluation.summary import (
    UNITS,
    breakdown_table,
    finding_table,
    landmark_table,
    measure_table,
)
from faceloupe.gui.views.cards import NumberTable, card, scrolling
from faceloupe.gui.views.evaluate.chart_grid import ChartGrid
from faceloupe.gui.views.evaluate.faces import MOST_FACES, FaceStrip
from faceloupe.gui.widgets.common import ElidedLabel, column, container, label, row

SWEEP = "Sweep"
ERRORS = "Errors"
OVERLAID = "Landmarks overlaid"
FINDING = "Finding"
BREAKDOWN = "Breakdown"
_CAPTIONS = {
    SWEEP: "Accuracy and time at each value",
    ERRORS: "Share of faces within each error",
    OVERLAID: "Share of points within each error",
    FINDING: "Precision (up) against recall (across)",
    BREAKDOWN: "",
}
_LEGEND_COLUMNS = 6
_MOST_IN_A_CELL = 2  # predictors; with more, only the Measures table has room for them all


class Legend(QWidget):
    """The name of each line of some charts, in its colour."""

    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(44, 0, 0, 0)
        self._grid.setHorizontalSpacing(18)
        self._grid.setColumnStretch(_LEGEND_COLUMNS, 1)
        self._entries: list[QWidget] = []

    def describe(self, shown: Sequence[charts.Chart]) -> None:
        """List the lines of these charts."""
        for entry in self._entries:
            entry.deleteLater()
        self._entries = []
        colours = {series.name: series.colour for chart in shown if not chart.marked for series in chart.series}
        for index, (name, colour) in enumerate(colours.items()):
            entry = label(f"━ {name}")
            entry.setStyleSheet(f"color: {colour}; font-size: 12px;")
            self._grid.addWidget(entry, *divmod(index, _LEGEND_COLUMNS))
            self._entries.append(entry)


class Results(QWidget):
    """Shows one group of an evaluation's faces."""

    def __init__(self) -> None:
        super().__init__()
        self._evaluation: Evaluation | None = None
        self._group = ""
        self._swept = ""
        self.tabs = {title: _tab(title) for title in _CAPTIONS}
        self._tab_group = QButtonGroup(self)
        for tab in self.tabs.values():
            self._tab_group.addButton(tab)
        self.tabs[ERRORS].setChecked(True)
        self.caption = ElidedLabel("muted")
        self.caption.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.attribute = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.attribute.setAccessibleName("Attribute")
        self.grid = ChartGrid()
        self.legend = Legend()
        self.breakdown = NumberTable("Value")
        self.measures = NumberTable("Measures")
        self.landmarks = NumberTable("Landmarks")
        self.finding = NumberTable("Finding")
        self.faces = FaceStrip()
        self.which_faces = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.which_faces.setAccessibleName("Faces to show")
        self._lay_out()
        self._tab_group.buttonClicked.connect(self._show_tab)
        self.attribute.activated.connect(self._show_tab)
        self.which_faces.activated.connect(self._show_faces)

    @property
    def attributes(self) -> list[str]:
        """The attribute that is broken down on screen, if any."""
        return [self.attribute.currentText()] if self.tabs[BREAKDOWN].isChecked() else []

    def show_group(self, evaluation: Evaluation, group: str, *, swept: str) -> None:
        """Show a group's results. `swept` names the setting in which the predictors differ, if it is one."""
        new_sweep = swept != self._swept
        self._evaluation = evaluation
        self._group = group
        self._swept = swept
        self.tabs[SWEEP].setVisible(bool(swept))
        if new_sweep:
            self.tabs[SWEEP if swept else ERRORS].setChecked(True)
        if not len(evaluation.scores[group][0]) and not swept:  # Boxes alone have no errors.
            self.tabs[FINDING].setChecked(True)
        _offer(self.attribute, attribute_names(evaluation.labels))
        self._offer_faces(evaluation)
        self._show_tab()
        self._show_faces()

    def _lay_out(self) -> None:
        self._pages = QStackedWidget()
        self._pages.addWidget(container("", column(self.grid, self.legend)))
        self._pages.addWidget(scrolling(container("panel", column(self.breakdown, None, margins=(8, 8, 8, 8)))))
        self.grid.setMinimumSize(440, 220)
        tabs = row(*self.tabs.values(), self.caption, self.attribute, spacing=2)
        tabs.setStretch(len(self.tabs), 1)
        left = container("card", column(tabs, self._pages, margins=(10, 8, 14, 10), spacing=6))
        tables = column(self.measures, self.landmarks, self.finding, None, margins=(0, 0, 6, 0), spacing=14)
        self._tables = scrolling(container("panel", tables))
        self._tables.setToolTip(UNITS)
        self._table_card = container("card", column(self._tables, margins=(14, 12, 8, 12)))
        upper = row(left, self._table_card, spacing=10)
        upper.setStretch(0, 1)
        hint = label(f"{LEGEND} Click a face to open it.", "muted")
        self._faces_card = card("Faces", self.faces, beside=row(hint, self.which_faces, spacing=12))
        parts = column(upper, self._faces_card, margins=(10, 10, 10, 10), spacing=10)
        parts.setStretch(0, 1)
        self.setLayout(parts)

    def _show_tab(self) -> None:
        evaluation = self._evaluation
        checked = self._tab_group.checkedButton()
        if evaluation is None or checked is None:
            return
        tab = checked.text()
        self.caption.setText(_CAPTIONS[tab])
        self.attribute.setVisible(tab == BREAKDOWN)
        self._pages.setCurrentIndex(int(tab == BREAKDOWN))
        if tab == BREAKDOWN:
            self.breakdown.fill(breakdown_table(evaluation, self._group, self.attribute.currentText()))
        shown = self._charts(evaluation, tab)
        self.grid.plot(shown)
        self.legend.describe(shown)
        self._show_tables(evaluation, tab)

    def _charts(self, evaluation: Evaluation, tab: str) -> list[charts.Chart]:
        if tab == SWEEP:
            return charts.sweep_charts(evaluation, self._group, self._swept)
        if tab == OVERLAID:
            return charts.overlaid_charts(evaluation, self._group)
        if tab == FINDING:
            return charts.finding_charts(evaluation, self._group)
        return charts.error_charts(evaluation, self._group)

    def _show_tables(self, evaluation: Evaluation, tab: str) -> None:
        few = len(evaluation.predictors) <= _MOST_IN_A_CELL
        self.measures.fill(measure_table(evaluation, self._group))
        self.landmarks.fill(landmark_table(evaluation.scores[self._group]))
        self.finding.fill(finding_table(evaluation.finding[self._group]))
        self.landmarks.setVisible(few and tab != FINDING)
        self.finding.setVisible(few and tab == FINDING)
        tables = self._tables.widget()
        assert tables
        tables.adjustSize()
        self._tables.setFixedWidth(min(max(tables.sizeHint().width() + 16, 310), self.width() * 2 // 5))
        self._table_card.setVisible(tab != SWEEP)  # Its charts show the same figures, and need the room.

    def _offer_faces(self, evaluation: Evaluation) -> None:
        names = evaluation.names
        choices = [f"Worst: {name}" for name in names]
        if len(names) == 2:
            choices += [f"Better than with {names[1]}", f"Worse than with {names[1]}"]
        _offer(self.which_faces, choices)

    def _show_faces(self) -> None:
        evaluation = self._evaluation
        assert evaluation
        choice = self.which_faces.currentIndex()
        if choice < len(evaluation.names):
            worst = evaluation.scores[self._group][choice].worst(MOST_FACES)
            captioned = [(match, match.verdict()) for match in worst]
        else:
            changes = evaluation.changes(self._group, better=choice == len(evaluation.names))
            captioned = [(change.first, change.verdict()) for change in changes[:MOST_FACES]]
        self.faces.list_faces(evaluation.root, captioned)
        has_points = len(evaluation.scores[self._group][0]) > 0
        self._faces_card.setVisible(has_points)


def _tab(title: str) -> QToolButton:
    tab = QToolButton()
    tab.setText(title)
    tab.setProperty("role", "tab")
    tab.setCheckable(True)
    return tab


def _offer(box: QComboBox, choices: Sequence[str]) -> None:
    """Replace a list's entries, keeping the chosen one if it is still there."""
    chosen = box.currentText()
    box.clear()
    box.addItems(choices)
    box.setCurrentText(chosen)
