"""The parts that frame the Inspect view: the bar above it, and its columns of pages."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QButtonGroup, QScrollArea, QSizePolicy, QStackedWidget, QToolButton, QWidget

from faceloupe.core.base.wording import counted
from faceloupe.gui.session import Context
from faceloupe.gui.views.inspect.stage_column import CAPTION_WIDTH
from faceloupe.gui.widgets.common import ElidedLabel, column, container, label, plain_tip, row, set_role


class HeaderBar(QWidget):
    """The bar with the file's name, the diagnosis, and the buttons that go to other images and faces."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._session = context.session
        actions = context.actions
        self.file_name = ElidedLabel("strong", Qt.TextElideMode.ElideMiddle)
        self.file_name.setFixedWidth(CAPTION_WIDTH - 46)
        self.file_name.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        self.diagnosis = ElidedLabel()
        self.face_count = label()
        self._face_chooser = QWidget()
        self._face_chooser.setLayout(row(actions.button("previous_face"), self.face_count, actions.button("next_face")))
        layout = row(
            row(actions.button("previous"), actions.button("next"), spacing=1),
            self.file_name,
            self.diagnosis,
            self._face_chooser,
            actions.toolbar("Inspect"),
            margins=(8, 4, 8, 4),
            spacing=8,
        )
        layout.setStretchFactor(self.diagnosis, 1)
        self.setLayout(column(container("bar", layout)))

    def show_position(self, *, at_spot: bool) -> None:
        """Name the session's current image, and its face unless a clicked spot is being explained."""
        selection = self._session.selection
        self.file_name.setText(self._session.navigation.file or "")
        count = len(selection.faces)
        self.face_count.setText(counted(count, "face") if at_spot else f"Face {selection.face_index + 1} of {count}")
        self._face_chooser.setVisible(len(selection.faces) > 1)

    def show_diagnosis(self, text: str, role: str) -> None:
        """Say what happened to this face, in the colour of a role of the theme."""
        self.diagnosis.setText(text)
        self.diagnosis.setToolTip(plain_tip(text))
        set_role(self.diagnosis, role)


class TabbedColumn(QWidget):
    """A row of tabs over the page of the current one."""

    picked = Signal(str)

    def __init__(self, pages: Mapping[str, QWidget]) -> None:
        super().__init__()
        self.tabs: dict[str, QToolButton] = {}
        self._pages = QStackedWidget()
        group = QButtonGroup(self)
        group.buttonClicked.connect(lambda tab: self.picked.emit(tab.text()))
        for name, page in pages.items():
            tab = QToolButton()
            tab.setText(name)
            tab.setCheckable(True)
            tab.setChecked(not self.tabs)
            tab.setProperty("role", "tab")
            tab.setStyleSheet("padding-left: 2px; padding-right: 2px")  # Five must fit the column.
            tab.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            group.addButton(tab)
            self.tabs[name] = tab
            self._pages.addWidget(page)
        tab_row = row(*self.tabs.values(), None, margins=(8, 8, 4, 0), spacing=0)
        self.setLayout(column(container("panel", column(tab_row, self._pages, spacing=0))))

    def show_page(self, name: str) -> None:
        """Make a tab the current one."""
        self.tabs[name].setChecked(True)
        self._pages.setCurrentIndex(list(self.tabs).index(name))


def scrolling(content: QWidget) -> QScrollArea:
    """A page that scrolls `content` up and down."""
    area = QScrollArea(widgetResizable=True)
    area.setWidget(container("panel", column(content, None, margins=(12, 10, 12, 10), spacing=0)))
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setBackgroundRole(QPalette.ColorRole.Base)
    area.setAutoFillBackground(True)
    return area
