"""The main window, which only wires the parts together."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QMimeData, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QMainWindow, QScrollArea, QSizePolicy, QToolButton, QWidget

from faceloupe.core.labels.save_status import State
from faceloupe.gui.app import opening
from faceloupe.gui.app.menus.bar import MenuBar, all_actions
from faceloupe.gui.session import Context, Session
from faceloupe.gui.tasks.workers import stop_workers
from faceloupe.gui.views import VIEWS, View
from faceloupe.gui.views.panels.status_bar import StatusBar
from faceloupe.gui.widgets import preferences, theme
from faceloupe.gui.widgets.actions import ActionRegistry
from faceloupe.gui.widgets.common import Banner, ask, column, container, row
from faceloupe.gui.widgets.view_stack import ViewStack

FIRST_SIZE = QSize(1440, 900)
_LEAST_SIZE = QSize(800, 440)  # A view that needs more scrolls.
_NAMED_TABS_WIDTH = 1150  # In a narrower window only the current tab has its name.
_DECORATION_SIZE = QSize(8, 40)  # room for the title bar and borders, whose size is unknown until the window shows
_BANNER_LEVELS = {State.SAVED: "accent", State.LOCKED: "warning"}  # Any other state is "danger".


class Window(QMainWindow):
    """The application's window: the session, the actions, and one view at a time."""

    def __init__(self) -> None:
        super().__init__()
        self.session = Session(self)
        self.registry = ActionRegistry(self)
        self.views = ViewStack(self._build_view)
        self.status = StatusBar(self.session)
        self.context = Context(
            session=self.session, actions=self.registry, views=self.views, readout=self.status.readout, window=self
        )
        self._actions_scheme = self.session.scheme
        self.registry.set_records(all_actions(self.context))
        theme.apply_theme(dark=not self.registry["light"].isChecked())
        self.session.prelabeller.enable(self.registry["prelabel"].isChecked())
        self.session.may_discard = self._ask_to_discard

        self.menu_bar = MenuBar(self.context)
        self.tabs = {view.name: _tab(view) for view in VIEWS}
        self.banner = Banner()
        self.setCentralWidget(container("", column(self._top_bar(), self.banner, _scrolling(self.views), spacing=0)))
        self.setMinimumSize(_LEAST_SIZE)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.setWindowIcon(theme.icon("face-recognition", "accent"))
        self._restore_geometry()

        self._connect_signals()
        self._follow_folder()
        self.views.switch_to(VIEWS[0].name)

    @property
    def view(self) -> QWidget:
        """The view that is showing."""
        return self.views.current

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(_dropped_path(event.mimeData()) is not None)

    def dropEvent(self, event: QDropEvent) -> None:
        path = _dropped_path(event.mimeData())
        if path:
            # Never a move, after which a file manager would delete the folder.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.session.open(path)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_tabs()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.session.close():
            event.ignore()
            return
        preferences.save("geometry", self.saveGeometry().toBase64().toStdString())
        self.hide()
        stop_workers(self)
        self.session.watcher.stop()  # A folder may have finished opening meanwhile.

    def _build_view(self, name: str) -> QWidget:
        view = next(view for view in VIEWS if view.name == name)
        return view.build(self.context)

    def _restore_geometry(self) -> None:
        saved = QByteArray.fromBase64(preferences.load("geometry", "").encode())
        if not self.restoreGeometry(saved):
            self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize() - _DECORATION_SIZE))

    def _top_bar(self) -> QFrame:
        self.menu_bar.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)
        tab_group = QButtonGroup(self)
        for tab in self.tabs.values():
            tab_group.addButton(tab)
        tab_group.buttonClicked.connect(lambda tab: self.views.switch_to(tab.text()))
        left = row(self.menu_bar, None)
        middle = row(*self.tabs.values(), spacing=2)
        right = row(None, self.registry.toolbar("Window"), self.registry.button("present", with_text=True))
        bar = row(left, middle, right, margins=(6, 5, 8, 6))
        bar.setStretch(0, 1)
        bar.setStretch(2, 1)
        return container("bar", bar)

    def _fit_tabs(self) -> None:
        styles = Qt.ToolButtonStyle
        for tab in self.tabs.values():
            is_named = tab.isChecked() or self.width() >= _NAMED_TABS_WIDTH
            tab.setToolButtonStyle(styles.ToolButtonTextBesideIcon if is_named else styles.ToolButtonIconOnly)

    def _connect_signals(self) -> None:
        session = self.session
        self.views.switched.connect(self._follow_view)
        session.folder_changed.connect(self._follow_folder)
        session.attributes.definitions_changed.connect(self._follow_attributes)
        session.labels.definitions_changed.connect(self._follow_scheme)
        session.labels.changed.connect(self._show_save_status)
        session.labels.changed.connect(self._refresh_actions)
        session.navigation.picture_changed.connect(self._refresh_actions)
        session.selection.faces_changed.connect(self._refresh_actions)

    def _ask_to_discard(self, message: str) -> bool:
        return ask(self, "Edits are not saved", message, "Discard the edits")

    def _refresh_actions(self) -> None:
        labels = self.session.labels
        self.registry.refresh(self.views.current_name)
        self.registry["undo"].setText(f"Undo {labels.undo_title}".strip())
        self.registry["redo"].setText(f"Redo {labels.redo_title}".strip())

    def _follow_attributes(self) -> None:
        self.registry.set_records(all_actions(self.context))
        self._refresh_actions()

    def _follow_view(self, name: str) -> None:
        self.status.readout.clear()
        self.tabs[name].setChecked(True)
        self._fit_tabs()
        self._refresh_actions()

    def _follow_folder(self) -> None:
        folder = self.session.folder
        if folder:
            # Qt takes [*] in a title for its "modified" sign, unless it is doubled.
            self.setWindowTitle(f"{folder.name.replace('[*]', '[*][*]')} – Faceloupe")
            opening.note_opened(folder)
        else:
            self.setWindowTitle("Faceloupe")
        self._show_save_status()
        self._follow_scheme()

    def _follow_scheme(self) -> None:
        if self.session.scheme != self._actions_scheme:
            self._actions_scheme = self.session.scheme
            self.registry.set_records(all_actions(self.context))
        self._refresh_actions()

    def _show_save_status(self) -> None:
        if self.session.store is None:
            self.banner.say("")
            return
        status = self.session.store.save_status
        remedies = [(status.remedy, self.session.labels.recover)] if status.remedy else []
        self.banner.say(status.message, _BANNER_LEVELS.get(status.state, "danger"), remedies)


def _tab(view: View) -> QToolButton:
    tab = QToolButton()
    tab.setText(view.name)
    tab.setIcon(theme.icon(view.icon, "muted"))
    tab.setProperty("role", "tab")
    tab.setCheckable(True)
    tab.setToolTip(view.name)
    tab.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return tab


def _scrolling(views: ViewStack) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(views)
    return area


def _dropped_path(data: QMimeData) -> Path | None:
    paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
    return paths[0] if paths else None
