"""Small pictures of the images that are in view, made in the background and kept within a fixed number."""

from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QBrush, QImage, QPainter

from faceloupe.core.media.images import read_preview
from faceloupe.core.media.warp import shrink
from faceloupe.gui.session import Session
from faceloupe.gui.session.pictures import cause_of
from faceloupe.gui.tasks.workers import KeyedWorker
from faceloupe.gui.widgets.canvas.picture import to_qimage

SIDE = 46
_PIXELS = 2 * SIDE  # enough for a display scale of 2
KEPT = 600


class Thumbnails(QObject):
    """A cache of thumbnails. It waits while the person pages fast, when the cores are needed for the pictures."""

    arrived = Signal()

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self._cache: OrderedDict[str, QImage] = OrderedDict()
        self._wanted: Sequence[str] = ()
        self._worker = KeyedWorker(self, _read, self._keep, self._fail)
        session.folder_changed.connect(self._clear)
        session.navigation.picture_changed.connect(self._follow_picture)
        session.navigation.pictures.settled.connect(self._request)
        session.watcher.rewritten.connect(self._forget)
        session.watcher.reconciled.connect(lambda findings: self._forget(findings.files))

    def get(self, file: str) -> QImage | None:
        """An image's thumbnail, if it is ready."""
        return self._cache.get(file)

    def want(self, files: Sequence[str]) -> None:
        """Ask for the thumbnails of the images that are in view."""
        if files != self._wanted:
            self._wanted = files
            self._request()

    def _request(self) -> None:
        session = self._session
        navigation = session.navigation
        current_is_read = navigation.picture or navigation.problem
        if session.folder and current_is_read and not navigation.pictures.paging:
            files = [file for file in self._wanted if file not in self._cache and file not in session.images.unreadable]
            self._worker.want((session.folder, file) for file in files)
        else:
            self._worker.want(())

    def _follow_picture(self) -> None:
        file = self._session.navigation.video or self._session.navigation.file
        picture = self._session.navigation.picture
        if file and picture and file not in self._cache:
            self._keep((Path(), file), _thumbnail(picture.smallest))
        self._request()

    def _keep(self, key: tuple[Path, str], image: QImage) -> None:
        self._cache[key[1]] = image
        while len(self._cache) > KEPT:
            self._cache.popitem(last=False)
        self.arrived.emit()

    def _fail(self, key: tuple[Path, str], error: Exception) -> None:
        self._session.images.note_readable(key[1], cause_of(error))
        self.arrived.emit()

    def _forget(self, files: Sequence[str]) -> None:
        for file in files:
            self._cache.pop(file, None)
        if files:
            self._request()

    def _clear(self) -> None:
        self._worker.cancel()
        self._cache.clear()
        self._wanted = ()


def _read(key: tuple[Path, str]) -> QImage:
    folder, file = key
    preview, _ = read_preview(folder / file, 2 * _PIXELS)
    return _thumbnail(preview)


def _thumbnail(pixels: np.ndarray) -> QImage:
    """A rounded square from the upper middle, where faces mostly are."""
    height, width = pixels.shape[:2]
    side = min(height, width)
    top = (height - side) // 3
    left = (width - side) // 2
    square = shrink(pixels[top : top + side, left : left + side], side / _PIXELS)[0]
    tile = QImage(_PIXELS, _PIXELS, QImage.Format.Format_ARGB32_Premultiplied)
    tile.fill(Qt.GlobalColor.transparent)
    with QPainter(tile) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QBrush(to_qimage(square)))
        painter.drawRoundedRect(tile.rect(), 8, 8)
    return tile
