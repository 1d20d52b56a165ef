"""Decoding the current image and its neighbours, so that paging finds a picture waiting."""

import math
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from faceloupe.core.base.errors import describe
from faceloupe.core.labels.stamps import Stamp, stat_file
from faceloupe.core.media.images import ImageError, image_size, read_image, read_preview
from faceloupe.gui.tasks.workers import KeyedWorker
from faceloupe.gui.widgets.canvas.picture import Picture

PREVIEW_SIDE = 900  # a preview's longest side is between this and twice this
HELD_BYTES = 100_000_000  # for the neighbours; fewer are decoded ahead when they are large
SETTLE_MILLISECONDS = 220  # a person who stays this long on an image is not just passing


def first_picture(path: Path) -> Picture:
    """The quickest picture of an image: a preview of a large JPEG, and the full pixels of anything else."""
    if path.suffix.lower() in (".jpg", ".jpeg", ".jpe", ".jfif"):
        side = max(image_size(path))
        # JPEG decodes at a half, a quarter or an eighth for much less than the whole.
        reduction = next((factor for factor in (8, 4, 2) if side >= factor * PREVIEW_SIDE), None)
        if reduction:
            return Picture(*read_preview(path, math.ceil(side / reduction)))
    return _full_picture(path)


def _full_picture(path: Path) -> Picture:
    return Picture(read_image(path))


def _stamp(path: Path) -> Stamp | None:
    return stat_file(path.parent, path.name)


def cause_of(error: Exception) -> str:
    """Why an image could not be read, without its path."""
    return error.cause if isinstance(error, ImageError) else describe(error)


class PictureCache(QObject):
    """The decoded pictures of the current image and those near it, and of no others, so that memory stays flat."""

    arrived = Signal()  # the current image's picture or problem changed
    settled = Signal()  # paging has stopped

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._near: list[Path] = []  # the current image, then its neighbours by urgency
        self._held: dict[Path, Picture | str] = {}  # a string says why there is no picture
        self._stamps: dict[Path, Stamp | None] = {}  # of each file, from just before it was read
        self._resting = True  # on the current image, for long enough to look at it
        self._paging = False
        self._first_reader = KeyedWorker(self, self._read_first, self._keep, self._fail, threads=2)
        self._full_reader = KeyedWorker(self, _full_picture, self._keep, self._fail)
        self._settle_timer = QTimer(self, singleShot=True, interval=SETTLE_MILLISECONDS)
        self._settle_timer.timeout.connect(self._stop_paging)

    @property
    def current(self) -> Picture | str | None:
        """The current image's picture, why it has none, or None while it is being read."""
        return self._held.get(self._near[0]) if self._near else None

    @property
    def paging(self) -> bool:
        """Whether images are going by too fast for anything but their previews to matter."""
        return self._paging

    @property
    def outdated(self) -> bool:
        """Whether the current image's file has changed since it was read."""
        return self.current is not None and self._stamps.get(self._near[0]) != _stamp(self._near[0])

    def show(self, near: Sequence[Path]) -> None:
        """Make the first of `near` the current image, and get the others ready."""
        moved = list(near[:1]) != self._near[:1]
        if moved:
            self._paging = bool(self._near) and not self._resting
            self._resting = False
        self._near = list(near)
        self._held = {path: held for path, held in self._held.items() if path in self._near}
        for path in set(self._stamps).difference(near):
            del self._stamps[path]
        if moved and self.outdated:
            del self._held[near[0]]
        if moved:
            self._wait_to_settle()
        self._request()

    def reload(self) -> None:
        """Read everything again, because files have changed."""
        self._first_reader.cancel()
        self._full_reader.cancel()
        self._held = {}
        self._request()

    def _read_first(self, path: Path) -> Picture:
        self._stamps[path] = _stamp(path)
        return first_picture(path)

    def _wait_to_settle(self) -> None:
        """Start the wait for `settled`, which counts from when there is something to look at."""
        if self.current is None and self._near:
            self._settle_timer.stop()
        else:
            self._settle_timer.start()

    def _stop_paging(self) -> None:
        self._paging = False
        self._resting = True
        self._request()
        self.settled.emit()

    def _request(self) -> None:
        # Until the current image is there, only its next neighbour may compete with it.
        may_read_ahead = (self.current is not None or self._paging) and self._bytes_ahead() <= HELD_BYTES
        wanted = self._near if may_read_ahead else self._near[:2]
        self._first_reader.want([path for path in wanted if path not in self._held])

        wanted_in_full = []
        if self.current is not None and not self._paging:
            wanted_in_full = self._near[:2] if self._resting else self._near[:1]
        self._full_reader.want([path for path in wanted_in_full if self._holds_preview(path)])

    def _bytes_ahead(self) -> int:
        ahead = (self._held.get(path) for path in self._near[2:])
        return sum(held.pixels.nbytes for held in ahead if isinstance(held, Picture))

    def _holds_preview(self, path: Path) -> bool:
        held = self._held.get(path)
        return isinstance(held, Picture) and not held.complete

    def _keep(self, path: Path, picture: Picture | str) -> None:
        if path not in self._near:
            return
        is_first = path not in self._held
        self._held[path] = picture
        if path == self._near[0]:
            if is_first:
                self._wait_to_settle()
            self.arrived.emit()
        self._request()

    def _fail(self, path: Path, error: Exception) -> None:
        self._keep(path, cause_of(error))
