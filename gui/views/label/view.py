"""The Label view."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from gui.canvas.view import Canvas
from gui.widgets import row

if TYPE_CHECKING:
    from gui.window import Window


class LabelView(QWidget):
    """The current image."""

    def __init__(self, window: "Window") -> None:
        super().__init__()
        self.canvas = Canvas()
        self.setLayout(row(self.canvas))
        window.session.picture_changed.connect(lambda: self.canvas.set_picture(window.session.picture))
