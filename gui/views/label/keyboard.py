"""Sharing the keyboard between the image and the controls round it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox, QWidget

# A control that has been reached with Tab takes these keys for itself. A button that stands in for the image gets the
# keyboard unasked, so it leaves alone those that page.
BUTTON_KEYS = {Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter}
CONTROL_KEYS = BUTTON_KEYS | {
    Qt.Key[f"Key_{name}"] for name in ["Left", "Right", "Up", "Down", "Home", "End", "PageUp", "PageDown"]
}


def leave_focus_to_canvas(view: QWidget) -> None:
    """Stop controls from taking the focus on a click, so that the arrows and Enter still work on the face."""
    for child in view.findChildren(QWidget):
        typed_in = isinstance(child, QComboBox) and child.isEditable()
        if isinstance(child, QAbstractButton | QAbstractSlider | QComboBox) and not typed_in:
            child.setFocusPolicy(Qt.FocusPolicy(child.focusPolicy() & Qt.FocusPolicy.TabFocus))
