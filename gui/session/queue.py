"""Offering the least confident image next."""

from itertools import islice
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from faceloupe.core.project.queue import next_in_queue, queue_order
from faceloupe.gui.session.listing import finished_files
from faceloupe.gui.tasks.workers import Worker

if TYPE_CHECKING:
    from faceloupe.gui.session.session import Session


class Queue(QObject):
    """Works on the listed images, so a search or filter narrows it."""

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._session = session
        self._passed: set[str] = set()
        self._offered: str | None = None
        self._worker = Worker(self)
        session.folder_changed.connect(self._passed.clear)
        session.image_changed.connect(self._leave)

    @property
    def active(self) -> bool:
        """Whether the queue chose the current image, in which case confirming it goes on along the queue."""
        return self._offered is not None

    def advance(self) -> None:
        """Go to the least confident image that is unfinished."""
        session = self._session
        order, confidences, unreadable = session.order, session.predictor.confidences, list(session.unreadable)
        store, enough = session.store, len(self._passed) + 2

        def work() -> list[str]:
            assert store
            finished = finished_files(store).union(unreadable)
            # Images that are yet to be predicted come last, so of half a million only the first few can matter.
            unseen = islice((file for file in order if file not in confidences and file not in finished), enough)
            return queue_order([*filter(confidences.__contains__, order), *unseen], confidences, finished)

        self._worker.request(work, self._offer)

    def _offer(self, queue: list[str]) -> None:
        session = self._session
        file = next_in_queue(queue, session.file, self._passed)
        if file is None:
            session.notify("No other image is waiting.")
            return
        self._offered = file
        untouched = session.store and session.store.entry(file).faces is None
        confidences = [face.confidence for face in session.predictor.of(file) or ()] if untouched else []
        session.go_to(file, confidences.index(min(confidences)) if confidences else None)

    def _leave(self) -> None:
        self._worker.cancel()
        if self._session.file != self._offered:
            self._offered = None
