"""A row of close-ups: the faces that a model placed worst, or that changed most between two."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from faceloupe.core.evaluation.close_ups import close_up
from faceloupe.core.evaluation.metrics import Match
from faceloupe.gui.tasks.workers import KeyedWorker
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.picture import to_qimage
from faceloupe.gui.widgets.common import plain_tip

MOST_FACES = 40
_SIDE = 112


class _CloseUpRequest(NamedTuple):
    row: int
    root: Path
    match: Match


class FaceStrip(QListWidget):
    """Captioned close-ups of labelled faces. A click, or Enter, chooses one."""

    chosen = Signal(object)  # a Match

    def __init__(self) -> None:
        super().__init__()
        self.matches: list[Match] = []
        self._worker = KeyedWorker(self, _draw_close_up, self._show_close_up, self._show_failure)
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setWrapping(False)
        self.setIconSize(QSize(_SIDE, _SIDE))
        self.setHorizontalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(_SIDE + 38)
        self.setStyleSheet("QListWidget { font-size: 12px; }")
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)

    def list_faces(self, root: Path, captioned: Sequence[tuple[Match, str]]) -> None:
        """Show faces whose images are under `root`. Each cell is as wide as its caption needs."""
        self._worker.cancel()
        self.clear()
        self.ensurePolished()
        self.matches = [match for match, _ in captioned]
        placeholder = QPixmap(_SIDE, _SIDE)
        placeholder.fill(theme.colour("raised"))
        for match, caption in captioned:
            item = QListWidgetItem(QIcon(placeholder), caption, self)
            width = max(_SIDE, self.fontMetrics().horizontalAdvance(caption))
            item.setSizeHint(QSize(width + 24, _SIDE + 26))
            item.setToolTip(plain_tip(f"{match.file}\n{caption}"))
        self._worker.want([_CloseUpRequest(row, root, match) for row, match in enumerate(self.matches)])

    def _choose(self, item: QListWidgetItem) -> None:
        self.chosen.emit(self.matches[self.row(item)])

    def _show_close_up(self, request: _CloseUpRequest, image: QImage) -> None:
        icon = QIcon()
        for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):  # Qt would tint the selected one.
            icon.addPixmap(QPixmap.fromImage(image), mode)
        self.item(request.row).setIcon(icon)

    def _show_failure(self, request: _CloseUpRequest, error: Exception) -> None:
        item = self.item(request.row)
        item.setIcon(theme.icon("image-broken-variant", "disabled"))
        item.setText("Unreadable")


def _draw_close_up(request: _CloseUpRequest) -> QImage:
    return to_qimage(close_up(request.root, request.match, 3 * _SIDE))
