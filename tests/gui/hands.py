"""A person's hands: mouse and key events that enter at the window and find their own way to a widget."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QScrollArea

LEFT, RIGHT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.NoButton
PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


def press(window, *keys):
    """Type keys such as "D" or "Ctrl+Z"."""
    for key in keys:
        combination = QKeySequence(key)[0]
        QTest.keyClick(window.windowHandle(), combination.key(), combination.keyboardModifiers())


def mouse(widget, kind, position, button=LEFT, modifiers=PLAIN):
    """`kind` is "press", "move" or "release", and `position` is (x, y) in the widget, fractions and all."""
    types = {"press": QEvent.Type.MouseButtonPress, "move": QEvent.Type.MouseMove}
    place = widget.mapTo(widget.window(), QPointF(*position))
    event = QMouseEvent(
        types.get(kind, QEvent.Type.MouseButtonRelease),
        place,
        widget.window().mapToGlobal(place),
        NO_BUTTON if kind == "move" else button,
        NO_BUTTON if kind == "release" else button,
        modifiers,
    )
    QApplication.sendEvent(widget.window().windowHandle(), event)


def click(widget, position=None, button=LEFT):
    position = (widget.width() / 2, widget.height() / 2) if position is None else position
    mouse(widget, "press", position, button)
    mouse(widget, "release", position, button)


def click_button(parent, text):
    """Click the visible button whose text starts so, scrolling to it if need be."""
    QApplication.processEvents()
    buttons = parent.findChildren(QAbstractButton)
    button = next(button for button in buttons if button.isVisible() and button.text().startswith(text))
    for area in button.window().findChildren(QScrollArea):
        if area.isAncestorOf(button):
            area.ensureWidgetVisible(button)
    click(button)


def drag(widget, start, end, modifiers=PLAIN, *, release=True):
    mouse(widget, "press", start, modifiers=modifiers)
    for position in np.linspace(start, end, 5)[1:]:
        mouse(widget, "move", position, modifiers=modifiers)
    if release:
        mouse(widget, "release", end, modifiers=modifiers)


def wheel(widget, position, notches):
    at = QPointF(*position)
    turn = QPoint(0, 120 * notches)
    event = QWheelEvent(
        at, widget.mapToGlobal(at), QPoint(), turn, NO_BUTTON, PLAIN, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(widget, event)


def choose(box, text):
    """Pick an item from a combo box's list."""
    box.showPopup()
    box.view().setCurrentIndex(box.model().index(box.findText(text), 0))
    QTest.keyClick(box.view(), Qt.Key.Key_Return)
    box.window().activateWindow()
    assert QTest.qWaitForWindowActive(box.window())


def aim(canvas, point):
    """Where to put the cursor for it to be on an image point."""
    return canvas.to_widget(np.asarray(point, float)) - 0.5 / canvas.devicePixelRatioF()


def pixels_of(widget):
    """What the widget shows, as RGB, one entry for each of the screen's own pixels."""
    image = widget.grab().toImage().convertToFormat(widget.grab().toImage().Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]
