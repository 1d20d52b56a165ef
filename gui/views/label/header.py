"""The bar over the Label view's image."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame

from faceloupe.gui.widgets.common import ElidedLabel, label, row

_TITLE_WIDTH = 200  # pixels that the position and the name need, with the margins


class Header(QFrame):
    """The image's position in the list, its name, and the tools, which get a row of their own if room is short."""

    def __init__(self, tools: QBoxLayout) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self.position = label(role="muted")
        self.name = ElidedLabel("strong", Qt.TextElideMode.ElideMiddle)
        self._tools = tools
        title = row(self.position, self.name, spacing=10)
        title.setStretch(1, 1)
        self._parts = row(title, tools, margins=(12, 4, 6, 4))
        self._parts.setStretch(0, 1)
        self.setLayout(self._parts)

    def resizeEvent(self, event: QResizeEvent) -> None:
        fits = self.width() >= self._tools.sizeHint().width() + _TITLE_WIDTH
        self._parts.setDirection(QBoxLayout.Direction.LeftToRight if fits else QBoxLayout.Direction.TopToBottom)
