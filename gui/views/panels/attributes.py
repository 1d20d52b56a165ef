"""The controls for the selected face's attributes and comment, and its image's tags."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from faceloupe.core.dataset.attributes import UNSET, Attribute
from faceloupe.gui.session import Context
from faceloupe.gui.widgets.actions import key_text
from faceloupe.gui.widgets.common import ElidedLabel, button, column, label, row

_WIDEST_TITLE = 120  # pixels


def attribute_action_name(attribute: Attribute) -> str:
    """The name of the action that sets an attribute."""
    return f"attribute:{attribute.name}"


class AttributePanel(QWidget):
    """A control for each attribute that the folder defines, the comment, and who last changed the face."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._session = session = context.session
        self._actions = context.actions
        self._views = context.views
        self.controls: dict[Attribute, QCheckBox | QComboBox | _TextBox] = {}
        self._form = QFormLayout(verticalSpacing=5)
        self.comment = _TextBox(session.attributes.set_comment, self._done)
        self.comment.setPlaceholderText("Comment on this face")
        self.others = label(role="muted", wrap=True)
        self.author = ElidedLabel("muted")
        define = button("Define…", context.actions["define_attributes"].trigger)
        define.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        last_row = row(self.author, define)
        last_row.setStretch(0, 1)
        self.setLayout(column(self._form, self.others, self.comment, last_row, margins=(4, 0, 0, 4)))
        context.actions.keys_changed.connect(self._build)
        session.selection.faces_changed.connect(self._refresh)
        session.selection.changed.connect(self._refresh)
        self._build()

    def _done(self) -> None:
        """Give the keyboard back to the view."""
        self._views.current.setFocus()

    def _build(self) -> None:
        while self._form.rowCount():
            self._form.removeRow(0)
        self.controls = {attribute: self._control(attribute) for attribute in self._session.attributes.definitions}
        for attribute, control in self.controls.items():
            record = self._actions.records.get(attribute_action_name(attribute))
            keys = self._actions.keys_of(record) if record else []
            name = self.fontMetrics().elidedText(attribute.name, Qt.TextElideMode.ElideRight, _WIDEST_TITLE)
            line = row(control, label(key_text(keys[0]) if keys else "", "muted"))
            line.setStretch(0, 1)
            control.setAccessibleName(attribute.name)
            self._form.addRow(label(name), line)
        self._refresh()

    def _control(self, attribute: Attribute) -> "QCheckBox | QComboBox | _TextBox":
        set_value = partial(self._session.attributes.set, attribute)
        if not attribute.values:
            return _TextBox(set_value, self._done)
        if len(attribute.values) == 1:
            flag = QCheckBox()
            flag.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            flag.clicked.connect(lambda checked: set_value(attribute.values[0] if checked else ""))
            return flag
        box = QComboBox()
        box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        box.setMinimumWidth(60)
        box.addItems(["", *attribute.values])
        box.textActivated.connect(set_value)
        return box

    def _refresh(self) -> None:
        session = self._session
        for attribute, control in self.controls.items():
            value = session.attributes.value(attribute)
            control.setEnabled(session.attributes.can_set(attribute))
            if isinstance(control, QCheckBox):
                control.setChecked(value.casefold() not in UNSET)
            elif isinstance(control, QComboBox):
                if control.findText(value) < 0:
                    control.addItem(value)
                control.setCurrentText(value)
            else:
                control.show_value(value, self._subject())
        face = session.selection.face
        self.comment.setEnabled(face is not None)
        self.comment.show_value(face.comment if face else "", self._subject())
        self.author.setText(f"Last changed by {face.author}" if face and face.author else "")
        self.others.setText(self._other_values())
        self.others.setVisible(bool(self.others.text()))

    def _subject(self) -> object:
        return self._session.navigation.file, self._session.selection.face_index

    def _other_values(self) -> str:
        """The split, and the attributes and tags that have no definition and so no control."""
        session = self._session
        if not (session.store and session.navigation.file):
            return ""
        file = session.navigation.file
        entry = session.store.inheriting(file, session.store.entry(file))
        face = session.selection.face
        defined = {attribute.name for attribute in self.controls}
        values = {"split": entry.split, **entry.tags, **(face.attributes if face else {})}
        return "  ·  ".join(f"{name}: {value[:40]}" for name, value in values.items() if value and name not in defined)


class _TextBox(QLineEdit):
    """A line of text that is saved on Enter, or as the focus leaves it."""

    def __init__(self, save: Callable[[str], object], done: Callable[[], object]) -> None:
        super().__init__()
        self._save = save
        self._subject: object = None
        self.returnPressed.connect(self._commit)
        self.returnPressed.connect(done)

    def show_value(self, value: str, subject: object) -> None:
        """Show what is saved of a subject, unless the person is typing about that same one."""
        if subject != self._subject or not self.isModified():
            self._subject = subject
            self.setText(value)
            self.setCursorPosition(0)

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        # A shortcut that the box leaves to the window may quit, or go to another face, while the focus stays here.
        is_key = event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and event.text()
        if is_key and not event.isAccepted():
            self._commit()
        return handled

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._commit()
        super().focusOutEvent(event)

    def _commit(self) -> None:
        if self.isModified():
            self.setModified(False)
            self._save(self.text().strip())
