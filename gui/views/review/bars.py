"""The rows above and below the sheet."""

from dataclasses import replace

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QComboBox, QFrame, QToolButton

from faceloupe.core.base.wording import counted
from faceloupe.core.data.scheme import Scheme
from faceloupe.gui.session import Context
from faceloupe.gui.views.panels.list_controls import ListControls
from faceloupe.gui.views.review.focus import (
    BOXES,
    SUGGESTIONS,
    WHOLE_FACES,
    Focus,
    Subject,
    group_focuses,
    landmark_focus,
)
from faceloupe.gui.views.review.pages import Pages
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.actions import landmark_action_name
from faceloupe.gui.widgets.canvas.handles import swatch
from faceloupe.gui.widgets.common import ElidedLabel, button, column, label, row

_MOST_TABS = 7
_MOST_TAB_LETTERS = 75
_NARROWEST_TAB = 34  # pixels: its icon alone
_CONTROL_KEYS = {Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Space}


class ReviewHeader(QFrame):
    """The controls that choose what the tiles show, and of which images."""

    chosen = Signal(object)  # a Focus

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._actions = context.actions
        self._tabs: dict[Focus, QToolButton] = {}
        self._listed: list[Focus] = []
        self._tab_row = row(spacing=2)
        self.landmarks = QComboBox(placeholderText="A group or a landmark", maxVisibleItems=24)
        self.landmarks.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.landmarks.setMinimumContentsLength(20)
        self.landmarks.activated.connect(lambda index: self.chosen.emit(self._listed[index]))
        self.controls = ListControls(context.session, in_a_row=True)
        for box in (self.landmarks, self.controls.filter, self.controls.sort):
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, the keys still belong to the sheet.
        subjects = row(self._tab_row, self.landmarks, None, spacing=2)
        self.setLayout(column(subjects, self.controls, margins=(8, 4, 8, 5), spacing=4))
        context.actions.records_changed.connect(lambda: self._offer(context.session.scheme))
        self._offer(context.session.scheme)

    def _offer(self, scheme: Scheme) -> None:
        """Offer a scheme's landmarks: as tabs if they fit, else in a list with its groups."""
        for old in self._tabs.values():
            old.hide()
            old.deleteLater()
        self._tabs = {}
        singles = [landmark_focus(scheme, index) for index in range(len(scheme))]
        as_tabs = len(scheme) <= _MOST_TABS and sum(map(len, scheme.titles)) <= _MOST_TAB_LETTERS
        self._add_tab(WHOLE_FACES, theme.icon("account-outline"), "review_faces")
        for focus, landmark in zip(singles if as_tabs else [], scheme.landmarks, strict=False):
            self._add_tab(focus, swatch(landmark.colour), landmark_action_name("review", landmark.name))
        self._add_tab(BOXES, theme.icon("vector-square"), "review_boxes")
        self._add_tab(SUGGESTIONS, theme.icon("account-question-outline"), "review_suggestions")
        self._listed = [] if as_tabs else group_focuses(scheme) + singles
        self.landmarks.clear()
        for focus in self._listed:
            count = f" ({len(focus.rows)})" if focus.landmark is None else ""
            self.landmarks.addItem(swatch(scheme.colours[focus.rows[0]]), focus.title + count)
        self.landmarks.setVisible(not as_tabs)

    def event(self, event: QEvent) -> bool:
        # Enter in the search box must not confirm the page.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(event.key() in _CONTROL_KEYS)
            return event.isAccepted()
        return super().event(event)

    def show_focus(self, focus: Focus) -> None:
        """Highlight what is on show."""
        focus = replace(focus, to_do=False)
        for offered, tab in self._tabs.items():
            tab.setChecked(offered == focus)
        self.landmarks.setCurrentIndex(self._listed.index(focus) if focus in self._listed else -1)

    def _add_tab(self, focus: Focus, icon: QIcon, action: str) -> None:
        tab = QToolButton()
        tab.setText(focus.title.replace("&", "&&"))
        tab.setIcon(icon)
        tab.setToolTip(self._actions[action].toolTip())
        tab.setProperty("role", "tab")
        tab.setCheckable(True)
        tab.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        tab.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        tab.setMinimumWidth(_NARROWEST_TAB)
        tab.clicked.connect(lambda: self.chosen.emit(focus))
        self._tabs[focus] = tab
        self._tab_row.addWidget(tab)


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

    def show_page(self, pages: Pages, total: int, faces: int | None) -> None:
        """Describe a page. `faces` is how many the page would confirm, or None while some have yet to appear."""
        key = self._actions.key_for
        rows = pages.rows
        self.setVisible(bool(rows))
        self._hint.setText(self._how(pages))
        position = f"Images {rows.start + 1:,}–{rows.stop:,} of {total:,}"
        if pages.parts > 1:
            position = f"Image {pages.tiles[0].row + 1:,} of {total:,}, sheet {pages.part + 1} of {pages.parts}"
        self.position.setText(position)
        more = rows.stop < total or pages.part + 1 < pages.parts
        if faces is None:
            self.confirm.setText("Loading…")
        elif faces:
            self.confirm.setText(f"Confirm {counted(faces, 'face')} · {key('review_confirm')}")
        elif more:
            self.confirm.setText(f"Next page · {key('review_confirm')}")
        else:
            self.confirm.setText("Nothing to confirm")
        self.confirm.setEnabled(faces is not None and (faces > 0 or more))

    def _how(self, pages: Pages) -> str:
        key = self._actions.key_for
        focus = pages.focus
        opens = f"{key('review_open')}: open in Label."
        if focus.subject is Subject.SUGGESTIONS:
            return f"Click each that is a face, to add it.  {key('review_delete')}: not a face.  {opens}"
        if focus.subject is Subject.BOXES:
            return f"Click or drag where an edge belongs.  {opens}"
        how = "Drag a point, or click where it belongs." if focus.landmark is None else "Click where the point belongs."
        if focus.to_do:
            return f"Only faces on which this is to do.  {how}  {key('review_landmark')}: next landmark."
        if any(tile.face and tile.face.confirmed and tile.face.todo.any() for tile in pages.tiles):
            return f"{how}  {key('review_to_do')}: go through a new landmark.  {opens}"
        if any(len(tile.faces) != 1 for tile in pages.tiles):
            return f"{how}  {key('review_suggestions')}: faces that may be missing.  {opens}"
        return f"{how}  {key('review_landmark')}: next landmark.  {opens}"
