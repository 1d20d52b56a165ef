"""Actions as records, and the registry that gives each a QAction, a button and the person's own keys."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QBoxLayout, QToolButton, QWidget

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.gui.widgets import preferences, theme
from faceloupe.gui.widgets.common import container, row

ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}  # each key's direction, as x and y
MOST_LANDMARK_ACTIONS = 20  # The later landmarks of a scheme would only flood the menus and the list of keys.


@dataclass(frozen=True, kw_only=True, eq=False)
class _Described:
    """The fields that an `Action` and a `Toggle` share."""

    name: str  # A person's own keys are remembered under it, so it must never change.
    title: str
    menu: str  # "Label/Nudge" is a submenu
    keys: tuple[str, ...] = ()
    icon: str = ""
    views: tuple[str, ...] = ()  # the only views in which it works, if not all
    enabled: Callable[[], bool] | None = None  # whether it can run now, if not always
    toolbar: str = ""  # "Window", or a name that a view passes to `ActionRegistry.toolbar`
    starts_group: bool = False  # puts a separator before it

    @property
    def top_menu(self) -> str:
        """The menu of the menu bar under which it is found."""
        return self.menu.partition("/")[0]

    def works_in(self, view: str) -> bool:
        """Whether it belongs to the view of that name."""
        return not self.views or view in self.views

    def shares_a_view(self, other: "_Described") -> bool:
        """Whether both work in some view, and so cannot have the same key."""
        return not self.views or any(other.works_in(view) for view in self.views)


@dataclass(frozen=True, kw_only=True, eq=False)
class Action(_Described):
    """Something that a person can do by menu, button or key."""

    run: Callable[[], object]
    repeats: bool = False  # while its key is held down


@dataclass(frozen=True, kw_only=True, eq=False)
class Toggle(_Described):
    """An action that is on or off. `run` is given the new state."""

    run: Callable[[bool], object]
    checked: bool = False  # at first
    remembered: bool = False  # between launches


AnyAction = Action | Toggle


def only_in(
    views: Iterable[str], actions: Iterable[AnyAction], *, enabled: Callable[[], bool] | None = None
) -> list[AnyAction]:
    """A table's actions, limited to some views. `enabled` is the condition of those that have none of their own."""
    names = tuple(views)
    return [replace(action, views=names, enabled=action.enabled or enabled) for action in actions]


def landmark_action_name(prefix: str, landmark: str) -> str:
    """The name of the action that a table, known by its `prefix`, has for one landmark."""
    if landmark in FIVE_POINTS.names:  # People's own keys are already saved under these names.
        return f"{prefix}_{landmark}"
    # The colon keeps a landmark called "all" or "left" from taking the name of another action.
    return f"{prefix}:{landmark}"


def landmark_keys(index: int) -> tuple[str, ...]:
    """The default keys for a scheme's landmark: 1 to 9 for the first nine."""
    return (str(index + 1),) if index < 9 else ()


def key_text(key: str) -> str:
    """A key as this platform's keyboards name it."""
    native = QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)
    return native.replace("Return", "Enter")


class ActionRegistry(QObject):
    """The window's actions. `registry[name]` is the QAction of a record."""

    records_changed = Signal()
    keys_changed = Signal()

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.records: dict[str, AnyAction] = {}  # by name, in the order of the menus
        self._window = window
        self._own_keys: dict[str, list[str]] = preferences.load("keys", {})
        self._toggle_states: dict[str, bool] = preferences.load("switches", {})
        self._qt_actions: dict[str, QAction] = {}
        self._enabled: set[str] = set()

    def __getitem__(self, name: str) -> QAction:
        return self._qt_actions[name]

    def set_records(self, records: Iterable[AnyAction]) -> None:
        """Replace all actions. One whose name stays keeps its QAction, and so its buttons and its state."""
        self.records = {}
        for record in records:
            if record.name in self.records:
                raise ValueError(f"two actions are named {record.name!r}")
            self.records[record.name] = record
        for name in self._qt_actions.keys() - self.records.keys():
            removed = self._qt_actions.pop(name)
            self._enabled.discard(name)
            self._window.removeAction(removed)
            removed.setEnabled(False)
            removed.deleteLater()
        for name, record in self.records.items():
            if name not in self._qt_actions:
                self._add(record)
            self[name].setText(record.title.replace("&", "&&"))
        self._bind_keys()
        self.records_changed.emit()

    def refresh(self, view: str) -> None:
        """Enable the actions that can run now in this view, and disable the rest."""
        enabled = {
            name
            for name, record in self.records.items()
            if record.works_in(view) and (record.enabled is None or record.enabled())
        }
        for name in enabled ^ self._enabled:
            self[name].setEnabled(name in enabled)
        self._enabled = enabled

    def keys_of(self, record: AnyAction) -> list[str]:
        """The keys that run an action now."""
        if record.name in self._own_keys:
            return self._own_keys[record.name]
        # An action that came with a folder's scheme must not take a key that the person has given to another.
        taken = {
            key
            for name, keys in self._own_keys.items()
            if name in self.records and record.shares_a_view(self.records[name])
            for key in keys
        }
        return [key for key in record.keys if key not in taken]

    def key_for(self, name: str) -> str:
        """The first key of an action, for hints; its title if it has none."""
        action = self[name]
        return key_text(action.shortcut().toString()) or f"“{action.text()}”"

    def assign(self, record: AnyAction, key: str) -> list[AnyAction]:
        """Make `key`, or nothing if it is empty, the key of an action. Returns the actions that lost it."""
        previous_owners = [
            other
            for other in self.records.values()
            if other.name != record.name and other.shares_a_view(record) and key in self.keys_of(other)
        ]
        for other in previous_owners:
            self._own_keys[other.name] = [kept for kept in self.keys_of(other) if kept != key]
        self._own_keys[record.name] = [key] if key else []
        self._save_keys()
        return previous_owners

    def reset_keys(self) -> None:
        """Go back to the default keys."""
        self._own_keys = {}
        self._save_keys()

    def button(self, name: str, *, with_text: bool = False) -> QToolButton:
        """A button that runs an action and never takes the keyboard from the view."""
        button = QToolButton()
        button.setDefaultAction(self[name])
        button.setIconSize(QSize(19, 19))
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if with_text:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        return button

    def toolbar(self, name: str) -> QBoxLayout:
        """A row of buttons for the actions that name this toolbar."""
        buttons = row(spacing=1)
        for record in self.records.values():
            if record.toolbar != name:
                continue
            if record.starts_group and buttons.count():
                separator = container("rule")
                separator.setFixedSize(1, 16)
                buttons.addLayout(row(separator, margins=(4, 0, 4, 0)))
            buttons.addWidget(self.button(record.name))
        return buttons

    def _add(self, record: AnyAction) -> None:
        name = record.name
        action = QAction(self)
        action.setAutoRepeat(isinstance(record, Action) and record.repeats)
        if record.icon:
            action.setIcon(theme.icon(record.icon))
        if isinstance(record, Toggle):
            action.setCheckable(True)
            action.setChecked(self._toggle_states.get(name, record.checked))
        action.triggered.connect(lambda: self._run(name))
        self._qt_actions[name] = action
        self._enabled.add(name)
        self._window.addAction(action)

    def _run(self, name: str) -> None:
        record = self.records[name]
        if isinstance(record, Action):
            record.run()
            return
        checked = self[name].isChecked()
        if record.remembered:
            self._toggle_states[name] = checked
            preferences.save("switches", self._toggle_states)
        record.run(checked)

    def _save_keys(self) -> None:
        preferences.save("keys", self._own_keys)
        self._bind_keys()

    def _bind_keys(self) -> None:
        for name, record in self.records.items():
            keys = self.keys_of(record)
            # Qt tells the two Enter keys apart, and people do not.
            keypad_keys = [key.replace("Return", "Enter") for key in keys if "Return" in key]
            self[name].setShortcuts([QKeySequence(key) for key in dict.fromkeys(keys + keypad_keys)])
            tip = record.title.rstrip("…")
            if keys:
                tip += f"  ({key_text(keys[0])})"
            self[name].setToolTip(tip)
        self.keys_changed.emit()
