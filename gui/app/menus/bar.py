"""The menu bar, and the order in which the action tables fill it."""

from collections.abc import Callable

from PySide6.QtWidgets import QMenu, QMenuBar

from faceloupe.gui.app import opening
from faceloupe.gui.app.menus.data import data_actions
from faceloupe.gui.app.menus.edit import edit_actions
from faceloupe.gui.app.menus.file import file_actions
from faceloupe.gui.app.menus.go import go_actions
from faceloupe.gui.app.menus.help import help_actions
from faceloupe.gui.app.menus.view import display_actions, view_actions
from faceloupe.gui.session import Context
from faceloupe.gui.views import VIEWS
from faceloupe.gui.widgets.actions import AnyAction

_FIRST_MENUS = ("File", "Edit", "Go", "Data")
_LAST_MENUS = ("View", "Help")
MENUS = (*_FIRST_MENUS, *(view.name for view in VIEWS), *_LAST_MENUS)  # An empty one is hidden.


def all_actions(context: Context) -> list[AnyAction]:
    """Every table's actions for the session's scheme, in the order of the menus."""
    tables: list[Callable[[Context], list[AnyAction]]] = [file_actions, edit_actions, go_actions, view_actions]
    tables += [table for view in VIEWS for table in view.action_tables]
    tables += [display_actions, help_actions]
    actions = [action for table in tables for action in table(context)]
    actions += data_actions(context, actions)
    return sorted(actions, key=lambda action: MENUS.index(action.top_menu))


class MenuBar(QMenuBar):
    """Lists the registry's actions, and shows only the menus that have something for the current view."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.menus = {name: self.addMenu(f"&{name}") for name in MENUS}
        self._context = context
        self._submenus: dict[str, QMenu] = {}
        self._recent = opening.recent_menu(context)
        context.actions.records_changed.connect(self._fill)
        context.views.switched.connect(self._hide_unused)
        self._fill()

    def _fill(self) -> None:
        for submenu in self._submenus.values():
            submenu.deleteLater()
        self._submenus = {}
        for menu in self.menus.values():
            menu.clear()
        registry = self._context.actions
        for name, record in registry.records.items():
            if record.starts_group:
                self.menus[record.top_menu].addSeparator()
            self._menu_for(record).addAction(registry[name])
        self.menus["File"].insertMenu(registry["samples"], self._recent)
        self._hide_unused()

    def _menu_for(self, record: AnyAction) -> QMenu:
        top_menu, _, title = record.menu.partition("/")
        if not title:
            return self.menus[top_menu]
        if record.menu not in self._submenus:
            self._submenus[record.menu] = self.menus[top_menu].addMenu(title)
        return self._submenus[record.menu]

    def _hide_unused(self) -> None:
        view = self._context.views.current_name
        records = self._context.actions.records.values()
        used = {record.top_menu for record in records if record.works_in(view)}
        for name, menu in self.menus.items():
            menu.menuAction().setVisible(name in used)
