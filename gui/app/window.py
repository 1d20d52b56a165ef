"""The main window, which only wires the parts together."""

import pkgutil
from pathlib import Path

from PySide6.QtCore import QByteArray, QMimeData, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QMainWindow, QSizePolicy, QStackedWidget, QToolButton, QWidget

from faceloupe.core.labels.save_status import State
from faceloupe.gui.app import opening
from faceloupe.gui.app.commands import Commands
from faceloupe.gui.session import Session
from faceloupe.gui.tasks.workers import stop_workers
from faceloupe.gui.views import VIEWS
from faceloupe.gui.views.panels.status_bar import StatusBar
from faceloupe.gui.widgets import preferences, theme
from faceloupe.gui.widgets.common import Banner, ask, column, frame, row

FIRST_SIZE = QSize(1440, 900)


class Window(QMainWindow):
    """Holds the session, the commands and one view at a time."""

    def __init__(self) -> None:
        super().__init__()
        self.session = session = Session(self)
        self.commands = Commands(self)
        self.use_light_theme(self.commands["light"].isChecked())
        self.views: dict[str, QWidget] = {}  # those that have been shown
        self.view_name = ""
        self.tabs: dict[str, QToolButton] = {}
        self.banner = Banner()
        self.status = StatusBar(session)
        self._stack = QStackedWidget()
        self.setCentralWidget(frame("", column(self._top_bar(), self.banner, self._stack, spacing=0)))
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.setWindowIcon(theme.icon("face-recognition", "accent"))
        if not self.restoreGeometry(QByteArray.fromBase64(preferences.load("geometry", "").encode())):
            self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize()))

        session.may_discard = lambda message: ask(self, "Edits are not saved", message, "Discard the edits")
        session.predictor.enable(self.commands["prelabel"].isChecked())
        session.folder_changed.connect(self._follow_folder)
        session.labels_changed.connect(self._show_condition)
        for signal in (session.folder_changed, session.picture_changed, session.faces_changed, session.labels_changed):
            signal.connect(self._refresh_commands)
        self._follow_folder()
        self.show_view(VIEWS[0].name)

    @property
    def view(self) -> QWidget:
        """The view that is showing."""
        return self.views[self.view_name]

    def show_view(self, name: str) -> None:
        """Switch to a view, building it if this is the first time."""
        if name not in self.views:
            self.views[name] = pkgutil.resolve_name(next(view.widget for view in VIEWS if view.name == name))(self)
            self._stack.addWidget(self.views[name])
        self.view_name = name
        self.status.readout.clear()
        self._stack.setCurrentWidget(self.view)
        self.tabs[name].setChecked(True)
        self.view.setFocus()
        self._refresh_commands()

    def use_light_theme(self, light: bool) -> None:
        theme.apply_theme(dark=not light)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(_dropped_path(event.mimeData()) is not None)

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _dropped_path(event.mimeData()):
            # Never a move, after which a file manager would delete the folder.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.session.open(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.session.close():
            event.ignore()
            return
        preferences.save("geometry", self.saveGeometry().toBase64().toStdString())
        self.hide()
        stop_workers(self)
        self.session.watcher.stop()  # A folder may have finished opening meanwhile.

    def _top_bar(self) -> QFrame:
        menus = self.commands.menu_bar()
        menus.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)
        self.commands.menus["File"].insertMenu(self.commands["samples"], opening.recent_menu(self))
        group = QButtonGroup(self)
        for view in VIEWS:
            tab = self.tabs[view.name] = QToolButton()
            tab.setText(view.name)
            tab.setIcon(theme.icon(view.icon, "muted"))
            tab.setProperty("role", "tab")
            tab.setCheckable(True)
            tab.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            tab.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            group.addButton(tab)
        group.buttonClicked.connect(lambda tab: self.show_view(tab.text()))
        right = row(None, self.commands.toolbar("Window"))
        if "present" in self.commands:
            right.addWidget(self.commands.button("present", with_text=True))
        parts = row(row(menus, None), row(*self.tabs.values(), spacing=2), right, margins=(6, 5, 8, 6))
        parts.setStretch(0, 1)
        parts.setStretch(2, 1)
        return frame("bar", parts)

    def _refresh_commands(self) -> None:
        self.commands.refresh()
        store = self.session.store
        self.commands["undo"].setText(f"Undo {store.history.undo_title if store else ''}".strip())
        self.commands["redo"].setText(f"Redo {store.history.redo_title if store else ''}".strip())

    def _follow_folder(self) -> None:
        folder = self.session.folder
        # Qt takes [*] in a title for its "modified" mark, unless it is doubled.
        self.setWindowTitle(f"{folder.name.replace('[*]', '[*][*]')} – Faceloupe" if folder else "Faceloupe")
        if folder:
            opening.note_opened(folder)
        self._show_condition()

    def _show_condition(self) -> None:
        if self.session.store is None:
            self.banner.say("")
            return
        condition = self.session.store.condition
        level = {State.SAVED: "accent", State.LOCKED: "warning"}.get(condition.state, "danger")
        remedies = [(condition.remedy, self.session.recover)] if condition.remedy else []
        self.banner.say(condition.message, level, remedies)


def _dropped_path(data: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()), None)
