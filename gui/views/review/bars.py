"""The rows above and below the sheet."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPainter, QPixmap
from PySide6.QtWidgets import QButtonGroup, QFrame, QToolButton

from faceloupe.core.base.wording import counted
from faceloupe.gui.session import Context
from faceloupe.gui.views.panels.list_controls import ListControls
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.actions import landmark_action_name
from faceloupe.gui.widgets.common import ElidedLabel, button, label, row

_CONTROL_KEYS = {Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Space}


class ReviewHeader(QFrame):
    """The controls that choose what the tiles show, and of which images."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self.modes = QButtonGroup(self)
        scheme = context.session.scheme
        icons = [theme.icon("account-outline"), *map(_swatch, scheme.colours)]
        names = ["review_faces", *(landmark_action_name("review", name) for name in scheme.names)]
        for index, name in enumerate(names):
            action = context.actions[name]
            mode = QToolButton()
            mode.setText(action.text())
            mode.setIcon(icons[index])
            mode.setToolTip(action.toolTip())
            mode.setProperty("role", "tab")
            mode.setCheckable(True)
            mode.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            mode.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            mode.clicked.connect(action.trigger)
            self.modes.addButton(mode, index)
        self.controls = ListControls(context.session, in_a_row=True)
        for box in (self.controls.filter, self.controls.sort):
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, the keys still belong to the sheet.
        self.setLayout(row(*self.modes.buttons(), None, self.controls, margins=(8, 4, 8, 5), spacing=2))

    def event(self, event: QEvent) -> bool:
        # Enter in the search box must not confirm the page.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(event.key() in _CONTROL_KEYS)
            return event.isAccepted()
        return super().event(event)

    def show_landmark(self, landmark: int | None) -> None:
        """Highlight the landmark that is on show, or with None the whole faces."""
        self.modes.button(0 if landmark is None else landmark + 1).setChecked(True)


class ReviewFooter(QFrame):
    """The row that says how to fix a face and where the page is, with the button that confirms it."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        actions = context.actions
        self._actions = actions
        self._hint = ElidedLabel("muted")
        self.position = label()
        self.confirm = button("", actions["review_confirm"].trigger, primary=True)
        self.confirm.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.confirm.setMinimumWidth(200)
        pager = row(actions.button("review_previous"), self.position, actions.button("review_next"))
        parts = row(self._hint, actions.toolbar("Review"), pager, self.confirm, margins=(14, 6, 10, 6), spacing=16)
        parts.setStretch(0, 1)
        self.setLayout(parts)

    def show_page(self, rows: range, total: int, faces: int | None, *, whole: bool) -> None:
        """Describe a page. `faces` is how many the page would confirm, or None while some have yet to appear."""
        key = self._actions.key_for
        self.setVisible(bool(rows))
        how = "Drag a point, or click where it belongs." if whole else "Click where the point belongs."
        self._hint.setText(f"{how}  {key('review_landmark')}: next landmark.  {key('review_open')}: open in Label.")
        self.position.setText(f"Images {rows.start + 1:,}–{rows.stop:,} of {total:,}")
        if faces is None:
            self.confirm.setText("Loading…")
        elif faces:
            self.confirm.setText(f"Confirm {counted(faces, 'face')} · {key('review_confirm')}")
        elif rows.stop < total:
            self.confirm.setText(f"Next page · {key('review_confirm')}")
        else:
            self.confirm.setText("Nothing to confirm")
        self.confirm.setEnabled(faces is not None and (faces > 0 or rows.stop < total))


def _swatch(colour: str) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        theme.draw_icon(painter, pixmap.rect().adjusted(8, 8, -8, -8), "circle", QColor(colour))
    return QIcon(pixmap)
