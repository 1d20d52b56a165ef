"""The scheme editor's column: the list of landmarks, and what can be done to those that are picked."""

from collections.abc import Callable

from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QFormLayout,
    QFrame,
    QHeaderView,
    QLineEdit,
    QMenu,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
)

from faceloupe.core.base.wording import counted
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.scheme_edits import CHANGED_NAME
from faceloupe.core.data.scheme_files import MAX_NAME_LENGTH
from faceloupe.gui.views.label.draft import Tool
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.views.label.scheme.choosing import BUILT_IN_TITLES, SchemeMenu
from faceloupe.gui.views.label.scheme.editing import SchemeEditor
from faceloupe.gui.widgets.canvas.handles import swatch
from faceloupe.gui.widgets.common import ElidedLabel, button, column, label, plain_tip, row


class SchemePanel(QFrame):
    """Stands in for the list of images while the scheme is edited. Its selection is the landmarks that are picked."""

    finished = Signal()  # with typing, so the keyboard should go back to the image

    def __init__(self, controller: EditController, close: Callable[[], object]) -> None:
        super().__init__()
        self.editor = editor = SchemeEditor(controller)
        self._controller = controller
        self._session = controller.session
        self._listed: Scheme | None = None
        self._typing_for: list[str] = []  # the ids that the name and the group belong to
        self.setProperty("role", "panel")
        self.menu = SchemeMenu(self, self._session, editor)
        self.choice = button("")
        self.choice.setMenu(self.menu)
        self.add = button("Add by clicking", lambda: controller.take_tool(Tool.LANDMARK), icon="plus")
        self.add.setCheckable(True)
        self.retired = button("")
        self.retired.setMenu(QMenu(self))
        self.list = _landmark_list()
        self.name = QLineEdit(maxLength=MAX_NAME_LENGTH)
        self.group = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.group.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._mirror = ElidedLabel("muted")
        self.pair = _small_button(
            "Pair", editor.toggle_pair, tip="Pair two as mirror images, or put one on the midline"
        )
        self.join = _small_button("Join", lambda: editor.join(closed=False), tip="Join in the order of picking")
        self.loop = _small_button("Loop", lambda: editor.join(closed=True), tip="Join, and close the curve")
        self.unjoin = _small_button("Unjoin", editor.unjoin, tip="Take out of every curve")
        self.up = _small_button("", lambda: editor.move(-1), tip="Move up the order", icon="arrow-up")
        self.down = _small_button("", lambda: editor.move(1), tip="Move down the order", icon="arrow-down")
        self.retire = _small_button("Retire", editor.retire, tip="Take out of use, keeping the labels")
        self._lay_out(button("Done", close))

        self.list.itemSelectionChanged.connect(self._pick_selected)
        self.list.itemDoubleClicked.connect(self._start_naming)
        self.name.editingFinished.connect(self._rename)
        self.name.returnPressed.connect(self.finished)
        group_text = self.group.lineEdit()
        assert group_text
        group_text.setMaxLength(MAX_NAME_LENGTH)
        group_text.editingFinished.connect(lambda: self._regroup() if group_text.isModified() else None)
        group_text.returnPressed.connect(self.finished)
        self.group.activated.connect(self._regroup)
        controller.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _lay_out(self, done: QPushButton) -> None:
        form = QFormLayout()
        form.addRow("Name", self.name)
        form.addRow("Group", self.group)
        mirror = row(self._mirror, self.pair)
        mirror.setStretch(0, 1)
        form.addRow("Mirror", mirror)
        form.addRow("Curve", row(self.join, self.loop, self.unjoin, spacing=4))
        form.addRow("Order", row(self.up, self.down, None, self.retire, spacing=4))
        heading = row(label("Landmarks", "strong"), None, done)
        self.setLayout(column(heading, self.choice, self.add, self.list, self.retired, form, margins=(10, 6, 10, 10)))

    def _refresh(self) -> None:
        if not self.isVisible() or self._controller.move:
            return
        scheme = self._session.scheme
        picked = self._controller.picked
        changed = scheme is not self._listed
        self.list.blockSignals(True)
        if changed:
            self._fill(scheme)
        self._select(picked)
        self.list.blockSignals(False)
        newly_picked = self.editor.picked_ids != self._typing_for
        if changed or newly_picked:
            self._show_fields(scheme, picked)
        adding = self._controller.tool is Tool.LANDMARK
        self.add.setChecked(adding)
        on_curves = {row for curve in scheme.curve_rows for row in curve}
        for widget in (self.group, self.up, self.down):
            widget.setEnabled(bool(picked))
        self.name.setEnabled(len(picked) == 1)
        self.pair.setEnabled(len(picked) in (1, 2))
        self.pair.setText("Unpair" if self.editor.is_paired() else "Midline" if len(picked) == 1 else "Pair")
        self.join.setEnabled(len(picked) > 1)
        self.loop.setEnabled(len(picked) > 2)
        self.unjoin.setEnabled(not on_curves.isdisjoint(picked))
        self.retire.setEnabled(0 < len(picked) < len(scheme))
        if adding and newly_picked and len(picked) == 1:  # The person types next, which must not run the image's keys.
            self._start_naming()

    def _fill(self, scheme: Scheme) -> None:
        self._listed = scheme
        name = "Your own" if scheme.name == CHANGED_NAME else scheme.name
        title = BUILT_IN_TITLES.get(scheme.name, f"{name}: {counted(len(scheme), 'point')}")
        self.choice.setText(self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, 180).replace("&", "&&"))
        scrolled = self.list.verticalScrollBar().value()
        self.list.clear()
        for landmark in scheme.landmarks:
            item = QTreeWidgetItem(self.list, [landmark.title, landmark.group])
            item.setIcon(0, swatch(landmark.colour))
            item.setToolTip(0, plain_tip(f"{landmark.title}\nIn label files: {landmark.name}"))
        self.list.setColumnHidden(1, not scheme.groups)
        self.list.verticalScrollBar().setValue(scrolled)
        self.group.clear()
        self.group.addItems(list(scheme.groups))
        self.retired.setText(f"Bring back ({len(scheme.retired):,})")
        self.retired.setVisible(bool(scheme.retired))
        menu = self.retired.menu()
        menu.clear()
        for landmark in scheme.retired:
            text = landmark.title.replace("&", "&&")
            action = menu.addAction(swatch(landmark.colour), text)
            # Queued, since restoring clears this menu.
            action.triggered.connect(
                lambda _=False, retired=landmark.id: self.editor.restore(retired), Qt.ConnectionType.QueuedConnection
            )

    def _select(self, picked: list[int]) -> None:
        if set(picked) == set(self._selected_rows()):
            return
        model = self.list.model()
        selection = QItemSelection()
        for picked_row in picked:
            selection.select(model.index(picked_row, 0), model.index(picked_row, 1))
        self.list.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        if picked:
            self.list.scrollTo(model.index(picked[-1], 0))

    def _show_fields(self, scheme: Scheme, picked: list[int]) -> None:
        self._typing_for = self.editor.picked_ids
        landmarks = [scheme.landmarks[picked_row] for picked_row in picked]
        groups = {landmark.group for landmark in landmarks}
        self.name.setText(landmarks[0].title if len(landmarks) == 1 else "")
        self.name.setPlaceholderText(f"{len(picked):,} are picked" if picked else "Pick a landmark")
        self.group.setCurrentIndex(-1)
        self.group.setEditText(groups.pop() if len(groups) == 1 else "")
        mirror = ""
        if len(landmarks) == 1:
            partner = scheme.mirror[picked[0]]
            mirror = scheme.titles[partner] if partner != picked[0] else "Itself" if landmarks[0].mirror else "None"
        self._mirror.setText(mirror)

    def _selected_rows(self) -> list[int]:
        return [index.row() for index in self.list.selectionModel().selectedRows()]

    def _pick_selected(self) -> None:
        selected = self._selected_rows()
        still_picked = [picked_row for picked_row in self._controller.picked if picked_row in selected]
        self._controller.pick_several([*still_picked, *sorted(selected)])

    def _start_naming(self) -> None:
        self.name.setFocus()
        self.name.selectAll()

    def _rename(self) -> None:
        ids = self._typing_for
        if self.name.isModified() and len(ids) == 1 and ids[0] in self._session.scheme.index_of:
            self.name.setModified(False)
            self.editor.rename(ids[0], self.name.text())
            self._show_fields(self._session.scheme, self._controller.picked)

    def _regroup(self) -> None:
        ids = [landmark_id for landmark_id in self._typing_for if landmark_id in self._session.scheme.index_of]
        self.editor.set_group(ids, self.group.currentText())


def _landmark_list() -> QTreeWidget:
    made = QTreeWidget(columnCount=2)
    made.setRootIsDecorated(False)
    made.setUniformRowHeights(True)
    made.setHeaderHidden(True)
    made.setAccessibleName("Landmarks")
    made.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.header().setStretchLastSection(False)
    made.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    made.setColumnWidth(1, 72)
    return made


def _small_button(text: str, clicked: Callable[[], object], *, tip: str, icon: str = "") -> QPushButton:
    made = button(text, clicked, icon=icon)
    made.setProperty("role", "small")
    made.setToolTip(tip)
    made.setAccessibleName(text or tip)
    return made
