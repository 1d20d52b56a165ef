"""Present's keys, and its bar of buttons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QToolButton

from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import container, row


@dataclass(frozen=True)
class Control:
    """Something that the presenter can do. It has a button if it has an icon."""

    title: str
    run: Callable[[], object]
    keys: tuple[str, ...]
    icon: str = ""


class Controls:
    """Runs the control for a key, and holds the `bar` with the `buttons`, by title."""

    def __init__(self, controls: Sequence[Control]) -> None:
        self._by_key = {key: control for control in controls for key in control.keys}
        self.buttons = {control.title: _button(control) for control in controls if control.icon}
        self.bar = container("card", row(*self.buttons.values(), margins=(8, 6, 8, 6), spacing=4))

    def press(self, event: QKeyEvent) -> None:
        """Run the control that has this key, if any does."""
        control = self._by_key.get(QKeySequence(event.key()).toString())
        if control:
            control.run()


def _button(control: Control) -> QToolButton:
    button = QToolButton()
    button.setText(control.title)
    button.setToolTip(f"{control.title}  ({control.keys[0]})")
    button.setIcon(theme.icon(control.icon))
    button.setIconSize(QSize(28, 28))
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.clicked.connect(lambda: control.run())
    return button
