"""A row of the faces that a model placed worst."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from faceloupe.core.evaluation.close_ups import close_up
from faceloupe.core.evaluation.metrics import Match, Scores
from faceloupe.gui.tasks.workers import KeyedWorker
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.picture import to_qimage
from faceloupe.gui.widgets.common import plain_tip

_COUNT = 40
_SIDE = 112
_CELL = QSize(_SIDE + 32, _SIDE + 26)

_Wish = tuple[int, Path, Match]  # the row, the folder and the face


class WorstFaces(QListWidget):
    """A click, or Enter, chooses one."""

    chosen = Signal(object)  # a Match

    def __init__(self) -> None:
        super().__init__()
        self.matches: list[Match] = []
        self._pictures = KeyedWorker(self, _picture, self._show_picture, self._show_failure)
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setWrapping(False)
        self.setIconSize(QSize(_SIDE, _SIDE))
        self.setHorizontalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(_CELL.height() + 12)
        self.setStyleSheet("QListWidget { font-size: 12px; }")
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        for signal in (self.itemClicked, self.itemActivated):
            signal.connect(lambda item: self.chosen.emit(self.matches[self.row(item)]))

    def list_worst(self, root: Path, scores: Scores) -> None:
        """Show the worst of `scores`, whose images are under `root`."""
        self._pictures.cancel()
        self.clear()
        self.matches = scores.worst(_COUNT)
        waiting = QPixmap(_SIDE, _SIDE)
        waiting.fill(theme.colour("raised"))
        for match in self.matches:
            item = QListWidgetItem(QIcon(waiting), match.verdict(), self)
            item.setSizeHint(_CELL)
            item.setToolTip(plain_tip(f"{match.file}\n{match.verdict()}"))
        self._pictures.want([(index, root, match) for index, match in enumerate(self.matches)])

    def _show_picture(self, wish: _Wish, picture: QImage) -> None:
        icon = QIcon()
        for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):  # Qt would tint the selected one.
            icon.addPixmap(QPixmap.fromImage(picture), mode)
        self.item(wish[0]).setIcon(icon)

    def _show_failure(self, wish: _Wish, error: Exception) -> None:
        self.item(wish[0]).setIcon(theme.icon("image-broken-variant", "disabled"))
        self.item(wish[0]).setText("Unreadable")


def _picture(wish: _Wish) -> QImage:
    return to_qimage(close_up(*wish[1:], 3 * _SIDE))
