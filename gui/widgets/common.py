"""Small widgets that every view shares. None of them takes a file name for rich text."""

import html
from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from faceloupe.gui.widgets import theme

Choice = tuple[str, Callable[[], object]]  # a button's text, and what it does


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A label of plain text. Roles: title, heading, strong, muted, good, warning, danger."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    made.setProperty("role", role)
    return made


def set_role(widget: QWidget, role: str, name: str = "role") -> None:
    """Restyle a widget that may already be showing."""
    if widget.property(name) != role:
        widget.setProperty(name, role)
        widget.style().polish(widget)


def plain_tip(text: str) -> str:
    """`text` in the form that makes a tooltip show it literally."""
    return f"<p style='white-space: pre'>{html.escape(text)}</p>"


def button(
    text: str, clicked: Callable[[], object] | None = None, *, primary: bool = False, icon: str = ""
) -> QPushButton:
    """A push button. A view has at most one primary button."""
    made = QPushButton(text.replace("&", "&&"))
    made.setProperty("role", "primary" if primary else "")
    if icon:
        made.setIcon(theme.icon(icon, "on_accent" if primary else "text"))
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def container(role: str, layout: QLayout | None = None) -> QFrame:
    """A styled background. Roles: panel (a side column), card (rounded), bar (a row over a line), rule."""
    made = QFrame()
    made.setProperty("role", role)
    if layout:
        made.setLayout(layout)
    return made


def row(*parts: QWidget | QLayout | None, margins: Sequence[int] = (0, 0, 0, 0), spacing: int = 6) -> QBoxLayout:
    """A layout of parts from left to right; None stretches."""
    return _fill(QHBoxLayout(), parts, margins, spacing)


def column(*parts: QWidget | QLayout | None, margins: Sequence[int] = (0, 0, 0, 0), spacing: int = 6) -> QBoxLayout:
    """A layout of parts from top to bottom; None stretches."""
    return _fill(QVBoxLayout(), parts, margins, spacing)


def _fill(
    box: QBoxLayout, parts: Sequence[QWidget | QLayout | None], margins: Sequence[int], spacing: int
) -> QBoxLayout:
    box.setContentsMargins(*margins)
    box.setSpacing(spacing)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def tell(parent: QWidget, title: str, text: str) -> None:
    """Show a message, without blocking the caller."""
    _message(parent, title, text, QMessageBox.StandardButton.Ok).open()


def ask(parent: QWidget, title: str, text: str, verb: str) -> bool:
    """Whether the person chose `verb` rather than Cancel, which is the default."""
    box = _message(parent, title, text, QMessageBox.StandardButton.Cancel)
    agreed: list[bool] = []
    box.addButton(verb, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: agreed.append(True))
    box.exec()
    return bool(agreed)


def _message(parent: QWidget, title: str, text: str, default: QMessageBox.StandardButton) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, "", default, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setDefaultButton(default)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


class ElidedLabel(QLabel):
    """One line of plain text that gives way, with an ellipsis, rather than widen the window."""

    def __init__(self, role: str = "", mode: Qt.TextElideMode = Qt.TextElideMode.ElideRight) -> None:
        super().__init__()
        self._mode = mode
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), self._mode, self.width())
            painter.drawText(self.rect(), self.alignment() | Qt.TextFlag.TextSingleLine, text)


class _Buttons(QWidget):
    """A row of buttons, which is rebuilt only when their texts change."""

    def __init__(self, *, first_is_primary: bool) -> None:
        super().__init__()
        self._row = row(spacing=8)
        self._first_is_primary = first_is_primary
        self._choices: Sequence[Choice] = ()
        self.setLayout(self._row)

    def offer(self, choices: Sequence[Choice]) -> None:
        unchanged = [text for text, _ in choices] == [text for text, _ in self._choices]
        self._choices = choices
        self.setVisible(bool(choices))
        if unchanged:
            return
        for old in self.findChildren(QPushButton):
            self._row.removeWidget(old)
            old.hide()
            old.deleteLater()
        for index, (text, _) in enumerate(choices):
            self._add(index, text)

    def _add(self, index: int, text: str) -> None:
        made = button(text, lambda: self._choices[index][1](), primary=self._first_is_primary and not index)
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._row.addWidget(made)


class EmptyState(QWidget):
    """A page that says why there is nothing to show, and offers the way forward."""

    def __init__(self, icon: str = "", title: str = "", text: str = "", choices: Sequence[Choice] = ()) -> None:
        super().__init__()
        self._icon = QToolButton()
        self._icon.setIconSize(QSize(48, 48))
        self._icon.setEnabled(False)
        self.title = label(role="title", wrap=True)
        self.text = label(role="muted", wrap=True)
        self._buttons = _Buttons(first_is_primary=True)
        for text_label in (self.title, self.text):
            text_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = column(None, row(None, self._icon, None), self.title, self.text, row(None, self._buttons, None), None)
        middle.setSpacing(10)
        outer = row(None, middle, None, margins=(16, 16, 16, 16))
        outer.setStretch(1, 3)
        self.setLayout(outer)
        self.say(icon, title, text, choices)

    def say(self, icon: str, title: str, text: str = "", choices: Sequence[Choice] = ()) -> None:
        """Replace the message."""
        if icon:
            self._icon.setIcon(theme.icon(icon))
        self.title.setText(title)
        self.text.setText(text)
        self._buttons.offer(choices)


class Banner(QFrame):
    """A line across a view, hidden until there is something to say."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self.text = label(wrap=True)
        self._buttons = _Buttons(first_is_primary=False)
        layout = row(self.text, self._buttons, margins=(14, 6, 8, 6), spacing=12)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def say(self, text: str, level: str = "accent", choices: Sequence[Choice] = ()) -> None:
        """Show `text`, or hide if it is empty. Levels: quiet, accent, warning, danger."""
        self.text.setText(text)
        set_role(self, level, "level")
        set_role(self.text, "muted" if level == "quiet" else "")
        self._buttons.offer(choices)
        self.setVisible(bool(text))


class Section(QWidget):
    """A titled part of a side column, which folds away."""

    def __init__(self, title: str, content: QWidget, *, expanded: bool = True) -> None:
        super().__init__()
        self._content = content
        self.header = QToolButton()
        self.header.setText(title.upper())
        self.header.setProperty("role", "section")
        self.header.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.header.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.header.clicked.connect(lambda: self.expand(content.isHidden()))
        self.setLayout(column(row(self.header, None), content, spacing=4))
        self.expand(expanded)

    def expand(self, expanded: bool) -> None:
        """Show or fold the content."""
        self._content.setVisible(expanded)
        self.header.setIcon(theme.icon("chevron-down" if expanded else "chevron-right", "muted"))
