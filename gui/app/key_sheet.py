"""The sheet that lists every key and lets a person change them."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QDialog, QHeaderView, QKeySequenceEdit, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.actions import ActionRegistry, AnyAction, key_text
from faceloupe.gui.widgets.common import button, column, label, row

_MOUSE = (
    ("Move a point, on the image or in its loupe", "Drag"),
    ("Put a point there, in its loupe", "Click"),
    ("Put the picked point there, on the image", "Right click"),
    ("Move the whole face", "Shift+drag"),
    ("Pan", "Drag elsewhere"),
    ("Zoom the image or the loupes", "Wheel"),
)
_HINT = "To change a key, choose its row, press Enter or double-click, then press the new key."


class KeySheet(QDialog):
    """One row for each entry of the action table."""

    def __init__(self, parent: QWidget, registry: ActionRegistry) -> None:
        super().__init__(parent)
        self._commands = registry
        self.setWindowTitle("Keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(600, 640)
        self.search = QLineEdit(placeholderText="Find an action or a key")
        self.search.textChanged.connect(self._filter)
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setHeaderHidden(True)
        self.tree.setRootIsDecorated(False)
        self.tree.setItemsExpandable(False)
        self.tree.setStyleSheet("QTreeView::item { padding: 4px 2px; }")
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.setColumnWidth(1, 190)
        self.tree.itemActivated.connect(self._record)
        self.rows: dict[AnyAction, QTreeWidgetItem] = {}
        groups: dict[str, QTreeWidgetItem] = {}
        for entry in registry.records.values():
            if entry.menu not in groups:
                groups[entry.menu] = self._group(entry.menu.replace("/", ": "))
            only_there = entry.views and not {"Label", entry.menu.partition("/")[0]} & set(entry.views)
            where = f", in {' and '.join(entry.views)}" if only_there else ""
            self.rows[entry] = QTreeWidgetItem(groups[entry.menu], [entry.title.rstrip("…") + where])
        mouse = self._group("Mouse")
        for texts in _MOUSE:
            QTreeWidgetItem(mouse, list(texts))
        self.note = label(_HINT, "muted", wrap=True)
        buttons = [
            button("No key", lambda: self._assign(self.tree.currentItem(), "")),
            button("Reset all", self._commands.reset_keys),
            button("Close", self.accept),
        ]
        for made in buttons:
            made.setAutoDefault(False)
        bottom = row(*buttons[:2], None, buttons[2])
        self.setLayout(column(self.search, self.tree, self.note, bottom, margins=(14, 14, 14, 14), spacing=10))
        self._commands.keys_changed.connect(self._show_keys)
        self._show_keys()

    def _group(self, title: str) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self.tree, [title])
        item.setFlags(Qt.ItemFlag.ItemIsEnabled)
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold)
        item.setFont(0, font)
        item.setForeground(0, theme.colour("accent"))
        item.setExpanded(True)
        return item

    def _show_keys(self) -> None:
        for entry, item in self.rows.items():
            item.setText(1, "  or  ".join(map(key_text, self._commands.keys_of(entry))))

    def _filter(self, text: str) -> None:
        for index in range(self.tree.topLevelItemCount()):
            if group := self.tree.topLevelItem(index):
                items = [item for child in range(group.childCount()) if (item := group.child(child))]
                for item in items:
                    item.setHidden(text.casefold() not in f"{group.text(0)} {item.text(0)} {item.text(1)}".casefold())
                group.setHidden(all(item.isHidden() for item in items))

    def _record(self, item: QTreeWidgetItem) -> None:
        if not any(item is known for known in self.rows.values()):
            return
        recorder = QKeySequenceEdit()
        recorder.setMaximumSequenceLength(1)

        def finish() -> None:
            recorder.editingFinished.disconnect(finish)
            if key := recorder.keySequence().toString().replace("Num+", "").replace("Enter", "Return"):
                self._assign(item, key)
            self.tree.removeItemWidget(item, 1)
            self.tree.setFocus()

        recorder.editingFinished.connect(finish)
        self.tree.setItemWidget(item, 1, recorder)
        recorder.setFocus()

    def _assign(self, item: QTreeWidgetItem | None, key: str) -> None:
        for entry, known in self.rows.items():
            if known is item:
                losers = " and ".join(f"“{loser.title}”" for loser in self._commands.assign(entry, key))
                self.note.setText(f"{key_text(key)} was taken from {losers}." if losers else _HINT)
