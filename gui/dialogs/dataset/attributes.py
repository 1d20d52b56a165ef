"""The dialog that defines a folder's attributes and tags."""

import string

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QComboBox, QDialog, QKeySequenceEdit, QLineEdit, QScrollArea, QToolButton, QWidget

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.dataset.attributes import YES, Attribute
from faceloupe.core.dataset.splits import IDENTITY
from faceloupe.gui.session import Context
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.actions import key_text
from faceloupe.gui.widgets.common import button, column, container, label, row

VIEWS = ("Label", "Review")  # in which the keys work
_FLAG, _CHOICE, _TEXT = range(3)
_ADVICE = (
    "A key switches a flag, steps through a choice, or asks for text. "
    f"Images with the same “{IDENTITY}” stay on one side of every split. Removing a line changes no label."
)


class AttributeLine(QWidget):
    """The controls for one definition."""

    def __init__(self, attribute: Attribute) -> None:
        super().__init__()
        self._flag_value = attribute.values if len(attribute.values) == 1 else (YES,)
        self.name = QLineEdit(attribute.name, placeholderText="Name, such as glasses")
        self.subject = QComboBox()
        self.subject.addItems(["of a face", "of an image"])
        self.subject.setCurrentIndex(attribute.is_tag)
        self.kind = QComboBox()
        self.kind.addItems(["Flag", "Choice", "Text"])
        self.values = QLineEdit(", ".join(attribute.values) if len(attribute.values) > 1 else "")
        self.key = QKeySequenceEdit(QKeySequence(attribute.key), maximumSequenceLength=1, clearButtonEnabled=True)
        self.key.setFixedWidth(100)
        self.key.setAccessibleName("Key")
        self.remove = QToolButton()
        self.remove.setIcon(theme.icon("close", "muted"))
        self.remove.setToolTip("Remove")
        self.setLayout(row(self.name, self.subject, self.kind, self.values, self.key, self.remove))
        self.kind.currentIndexChanged.connect(self._follow_kind)
        self.kind.setCurrentIndex({0: _TEXT, 1: _FLAG}.get(len(attribute.values), _CHOICE))
        self._follow_kind()

    def attribute(self) -> Attribute:
        """What the controls say."""
        typed = tuple(dict.fromkeys(filter(None, map(str.strip, self.values.text().split(",")))))
        values = (self._flag_value, typed, ())[self.kind.currentIndex()]
        key = self.key.keySequence().toString()
        return Attribute(self.name.text().strip(), values, self.subject.currentIndex() == 1, key)

    def _follow_kind(self) -> None:
        is_choice = self.kind.currentIndex() == _CHOICE
        self.values.setEnabled(is_choice)
        self.values.setPlaceholderText("Values, such as none, some, much" if is_choice else "")


class AttributesDialog(QDialog):
    """A line for each attribute or tag. Saving them is one undo step."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window)
        self._session = context.session
        registry = context.actions
        self._owners = {
            QKeySequence(key).toString(): record.title
            for name, record in registry.records.items()
            for key in registry.keys_of(record)
            if any(map(record.works_in, VIEWS)) and not name.startswith("attribute:")
        }
        self.lines: list[AttributeLine] = []
        self._list = column(None)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(container("", self._list))
        self.problem = label(role="danger", wrap=True)
        save = button("Save", self._save, primary=True)
        save.setDefault(True)
        footer = row(button("Add", self.add, icon="plus"), None, button("Cancel", self.reject), save, spacing=10)
        advice = label(_ADVICE, "muted", wrap=True)
        self.setLayout(column(advice, scroll, self.problem, footer, margins=(18, 14, 18, 14), spacing=10))
        self.setWindowTitle("Attributes and tags")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(820, 380)
        self._session.folder_changed.connect(self.reject)
        for attribute in self._session.attributes.definitions or (None,):
            self.add(attribute)

    def add(self, attribute: Attribute | None = None) -> AttributeLine:
        """Add a line, by default for a new flag with a key that is free."""
        line = AttributeLine(attribute or Attribute("", key=self._free_key("")))
        if attribute is None:
            line.name.textEdited.connect(lambda name: self._suggest_key(line, name))
        line.remove.clicked.connect(lambda: self._remove(line))
        self._list.insertWidget(len(self.lines), line)
        self.lines.append(line)
        line.name.setFocus()
        return line

    def _suggest_key(self, line: AttributeLine, name: str) -> None:
        if len(name) == 1:
            line.key.clear()
            line.key.setKeySequence(QKeySequence(self._free_key(name)))

    def _free_key(self, name: str) -> str:
        """A key that nothing has: the name's initial if possible, with Shift if need be."""
        taken = {*self._owners, *(line.attribute().key for line in self.lines)}
        initial = [letter for letter in name[:1].upper() if letter in string.ascii_uppercase]
        candidates = [*initial, *(f"Shift+{letter}" for letter in initial), *string.ascii_uppercase]
        return next((key for key in candidates if key not in taken), "")

    def _remove(self, line: AttributeLine) -> None:
        self.lines.remove(line)
        line.deleteLater()

    def _save(self) -> None:
        lines = [line for line in self.lines if line.name.text().strip()]
        try:
            for line in lines:
                self._check(line)
            if self._session.attributes.define([line.attribute() for line in lines]):
                self.accept()
        except FaceloupeError as error:
            self.problem.setText(str(error))

    def _check(self, line: AttributeLine) -> None:
        attribute = line.attribute()
        if line.kind.currentIndex() == _CHOICE and len(attribute.values) < 2:
            raise FaceloupeError(f"“{attribute.name}” needs two values or more, with commas between them")
        if attribute.key in self._owners:
            raise FaceloupeError(f"{key_text(attribute.key)} is already the key for “{self._owners[attribute.key]}”")
