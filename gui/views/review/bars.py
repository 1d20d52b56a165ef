"""The rows above and below the sheet."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPainter, QPixmap
from PySide6.QtWidgets import QButtonGroup, QFrame, QToolButton

from faceloupe.core.base.wording import counted
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.gui.session import Context
from faceloupe.gui.views.panels.list_controls import ListControls
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import ElidedLabel, button, label, row

_CONTROL_KEYS = {Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Space}


class ReviewHeader(QFrame):
    """What the tiles show, and of which images."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self.modes = QButtonGroup(self)
        icons = [theme.icon("account-outline"), *map(_swatch, FIVE_POINTS.colours)]
        for index, name in enumerate(("faces", *FIVE_POINTS.names)):
            action = context.actions[f"review_{name}"]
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
        self.modes.button(0 if landmark is None else landmark + 1).setChecked(True)


class ReviewFooter(QFrame):
    """How to fix a face, where the page is, and the way on."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._commands = commands = context.actions
        self._hint, self.place = ElidedLabel("muted"), label()
        self.confirm = button("", commands["review_confirm"].trigger, primary=True)
        self.confirm.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.confirm.setMinimumWidth(200)
        pager = row(commands.button("review_previous"), self.place, commands.button("review_next"))
        parts = row(self._hint, commands.toolbar("Review"), pager, self.confirm, margins=(14, 6, 10, 6), spacing=16)
        parts.setStretch(0, 1)
        self.setLayout(parts)

    def show_page(self, rows: range, total: int, faces: int | None, *, whole: bool) -> None:
        """`faces` is how many the page would confirm, or None while some have yet to appear."""
        key = self._commands.key_for
        self.setVisible(bool(rows))
        how = "Drag a point, or click where it belongs." if whole else "Click where the point belongs."
        self._hint.setText(f"{how}  {key('review_landmark')}: next landmark.  {key('review_open')}: open in Label.")
        self.place.setText(f"Images {rows.start + 1:,}–{rows.stop:,} of {total:,}")
        last = rows.stop >= total
        verb = f"Confirm {counted(faces, 'face')}" if faces else "Nothing to confirm" if last else "Next page"
        enabled = faces is not None and bool(faces or not last)
        self.confirm.setText(f"{verb} · {key('review_confirm')}" if enabled else "Loading…" if faces is None else verb)
        self.confirm.setEnabled(enabled)


def _swatch(colour: str) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        theme.draw_icon(painter, pixmap.rect().adjusted(8, 8, -8, -8), "circle", QColor(colour))
    return QIcon(pixmap)
