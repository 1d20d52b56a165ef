"""The action table brought to life: Qt actions, menus, buttons and the person's own keys."""

import pkgutil
from operator import attrgetter
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QBoxLayout, QMenu, QMenuBar, QToolButton

from faceloupe.gui.app.actions import ACTIONS, MENUS, Action
from faceloupe.gui.widgets import preferences, theme
from faceloupe.gui.widgets.common import frame, row

if TYPE_CHECKING:
    from faceloupe.gui.app.window import Window


def key_text(key: str) -> str:
    """A key as this platform's keyboards name it."""
    return QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")


class Commands(QObject):
    """`commands[name]` is the QAction of a table entry."""

    keys_changed = Signal()

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window = window
        self._own_keys: dict[str, list[str]] = preferences.load("keys", {})
        self._switches: dict[str, bool] = preferences.load("switches", {})
        self._actions = {entry.name: self._make(entry) for entry in ACTIONS}
        self._enabled = set(self._actions)
        self.menus: dict[str, QMenu] = {}
        window.addActions(list(self._actions.values()))
        self._bind_keys()

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def __contains__(self, name: str) -> bool:
        return name in self._actions

    def keys_of(self, entry: Action) -> list[str]:
        """The keys that run `entry` now."""
        return self._own_keys.get(entry.name, list(entry.keys))

    def key_for(self, name: str) -> str:
        """The first key of an action, for hints; its title if it has none."""
        action = self[name]
        return key_text(action.shortcut().toString()) or f"“{action.text()}”"

    def assign(self, entry: Action, key: str) -> list[Action]:
        """Make `key`, or nothing if it is empty, the key of `entry`. Returns the entries that lost it."""
        losers = [
            other
            for other in ACTIONS
            if other is not entry
            and key in self.keys_of(other)
            and (not entry.views or not other.views or set(entry.views) & set(other.views))
        ]
        for other in losers:
            self._own_keys[other.name] = [kept for kept in self.keys_of(other) if kept != key]
        self._own_keys[entry.name] = [key] if key else []
        self._keep_keys()
        return losers

    def reset_keys(self) -> None:
        """Go back to the table's keys."""
        self._own_keys = {}
        self._keep_keys()

    def refresh(self) -> None:
        """Enable what makes sense in the current view and session."""
        view, session = self._window.view_name, self._window.session
        here = [entry for entry in ACTIONS if not entry.views or view in entry.views]
        enabled = {
            entry.name for entry in here if not entry.needs or getattr(session, entry.needs) not in (None, False)
        }
        for name in enabled ^ self._enabled:
            self[name].setEnabled(name in enabled)
        self._enabled = enabled
        for name in MENUS:
            self.menus[name].menuAction().setVisible(any(entry.menu == name for entry in here))

    def menu_bar(self) -> QMenuBar:
        """The menus, built once."""
        bar = QMenuBar()
        self.menus = {name: bar.addMenu(f"&{name}") for name in MENUS}
        for entry in ACTIONS:
            parent, _, submenu = entry.menu.partition("/")
            if entry.divided:
                self.menus[parent].addSeparator()
            if entry.menu not in self.menus:
                self.menus[entry.menu] = self.menus[parent].addMenu(submenu)
            self.menus[entry.menu].addAction(self[entry.name])
        return bar

    def button(self, name: str, *, with_text: bool = False) -> QToolButton:
        """A button that runs an action and never takes the keyboard from the view."""
        made = QToolButton()
        made.setDefaultAction(self[name])
        made.setIconSize(QSize(19, 19))
        made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if with_text:
            made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        return made

    def toolbar(self, name: str) -> QBoxLayout:
        """A row of buttons for the entries that name this toolbar."""
        buttons = row(spacing=1)
        for entry in ACTIONS:
            if entry.toolbar == name:
                if entry.divided and buttons.count():
                    rule = frame("rule")
                    rule.setFixedSize(1, 16)
                    buttons.addLayout(row(rule, margins=(4, 0, 4, 0)))
                buttons.addWidget(self.button(entry.name))
        return buttons

    def _make(self, entry: Action) -> QAction:
        action = QAction(entry.title, self)
        action.setAutoRepeat(entry.repeats)
        if entry.icon:
            action.setIcon(theme.icon(entry.icon))
        if entry.checked is not None:
            action.setCheckable(True)
            action.setChecked(self._switches.get(entry.name, entry.checked))
        action.triggered.connect(lambda: self._run(entry))
        return action

    def _run(self, entry: Action) -> None:
        state = () if entry.checked is None else (self[entry.name].isChecked(),)
        if entry.remembered:
            self._switches[entry.name] = state[0] if state else False
            preferences.save("switches", self._switches)
        if ":" in entry.run:
            pkgutil.resolve_name(entry.run)(self._window, *entry.arguments, *state)
        else:
            attrgetter(entry.run)(self._window)(*entry.arguments, *state)

    def _keep_keys(self) -> None:
        preferences.save("keys", self._own_keys)
        self._bind_keys()
        self.keys_changed.emit()

    def _bind_keys(self) -> None:
        for entry in ACTIONS:
            keys = self.keys_of(entry)
            # Qt tells the two Enter keys apart, and people do not.
            twins = [key.replace("Return", "Enter") for key in keys if "Return" in key]
            action = self[entry.name]
            action.setShortcuts([QKeySequence(key) for key in dict.fromkeys(keys + twins)])
            action.setToolTip(entry.title.rstrip("…") + (f"  ({key_text(keys[0])})" if keys else ""))
