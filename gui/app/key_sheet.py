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
    """A searchable list of every action with its keys, in which they can be changed."""

    def __init__(self, parent: QWidget, registry: ActionRegistry) -> None:
        super().__init__(parent)
        self._registry = registry
        self.setWindowTitle("Keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(600, 640)
        self.search = QLineEdit(placeholderText="Find an action or a key")
        self.search.textChanged.connect(self._filter)
        self.tree = _two_column_tree()
        self.tree.itemActivated.connect(self._capture_key)
        self.rows: dict[AnyAction, QTreeWidgetItem] = {}
        self._groups: dict[str, QTreeWidgetItem] = {}
        for action in registry.records.values():
            group = self._group(action.menu.replace("/", ": "))
            self.rows[action] = QTreeWidgetItem(group, [_row_title(action)])
        for texts in _MOUSE:
            QTreeWidgetItem(self._group("Mouse"), list(texts))
        self.note = label(_HINT, "muted", wrap=True)

        no_key = button("No key", lambda: self._assign(self.tree.currentItem(), ""))
        reset = button("Reset all", registry.reset_keys)
        close = button("Close", self.accept)
        for each in (no_key, reset, close):
            each.setAutoDefault(False)
        buttons = row(no_key, reset, None, close)
        self.setLayout(column(self.search, self.tree, self.note, buttons, margins=(14, 14, 14, 14), spacing=10))
        registry.keys_changed.connect(self._show_keys)
        self._show_keys()

    def _group(self, title: str) -> QTreeWidgetItem:
        if title not in self._groups:
            font = self.font()
            font.setWeight(QFont.Weight.DemiBold)
            item = QTreeWidgetItem(self.tree, [title])
            item.setFlags(Qt.ItemFlag.ItemIsEnabled)
            item.setFont(0, font)
            item.setForeground(0, theme.colour("accent"))
            item.setExpanded(True)
            self._groups[title] = item
        return self._groups[title]

    def _action_of(self, item: QTreeWidgetItem | None) -> AnyAction | None:
        return next((action for action, known in self.rows.items() if known is item), None)

    def _show_keys(self) -> None:
        for action, item in self.rows.items():
            keys = self._registry.keys_of(action)
            item.setText(1, "  or  ".join(map(key_text, keys)))

    def _filter(self, text: str) -> None:
        wanted = text.casefold()
        for title, group in self._groups.items():
            any_shown = False
            for index in range(group.childCount()):
                item = group.child(index)
                assert item is not None
                matches = wanted in f"{title} {item.text(0)} {item.text(1)}".casefold()
                item.setHidden(not matches)
                any_shown |= matches
            group.setHidden(not any_shown)

    def _capture_key(self, item: QTreeWidgetItem) -> None:
        if self._action_of(item) is None:
            return
        editor = QKeySequenceEdit()
        editor.setMaximumSequenceLength(1)

        def finish() -> None:
            editor.editingFinished.disconnect(finish)
            key = editor.keySequence().toString().replace("Num+", "").replace("Enter", "Return")
            if key:
                self._assign(item, key)
            self.tree.removeItemWidget(item, 1)
            self.tree.setFocus()

        editor.editingFinished.connect(finish)
        self.tree.setItemWidget(item, 1, editor)
        editor.setFocus()

    def _assign(self, item: QTreeWidgetItem | None, key: str) -> None:
        action = self._action_of(item)
        if action is None:
            return
        previous_owners = self._registry.assign(action, key)
        titles = " and ".join(f"“{owner.title}”" for owner in previous_owners)
        self.note.setText(f"{key_text(key)} was taken from {titles}." if titles else _HINT)


def _two_column_tree() -> QTreeWidget:
    tree = QTreeWidget(columnCount=2)
    tree.setHeaderHidden(True)
    tree.setRootIsDecorated(False)
    tree.setItemsExpandable(False)
    tree.setStyleSheet("QTreeView::item { padding: 4px 2px; }")
    tree.header().setStretchLastSection(False)
    tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    tree.setColumnWidth(1, 190)
    return tree


def _row_title(action: AnyAction) -> str:
    """An action's title, with its views unless they include Label or its menu names them."""
    title = action.title.rstrip("…")
    if action.works_in("Label") or action.works_in(action.top_menu):
        return title
    return f"{title}, in {' and '.join(action.views)}"
