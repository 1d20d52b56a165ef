"""Asking the model, off the UI thread, for the faces that a person's hints describe."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.labels import gestures
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import read_image
from faceloupe.gui.session import Session
from faceloupe.gui.tasks.dispatcher import report_uncaught
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.widgets.canvas.picture import Picture


@dataclass(frozen=True, kw_only=True)
class _Request:
    """One face that is waiting for the model."""

    title: str
    file: str
    path: Path
    picture: Picture
    make: Callable[[np.ndarray], Face]
    replacing: Face | None
    box: Box | None  # shown meanwhile


class Proposer(QObject):
    """Works through requests in order, so that boxes drawn in quick succession all become faces, even after paging."""

    changed = Signal()
    storing = Signal()  # An edit is about to be made, so a gesture that is under way must end.

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self._worker = Worker(self)
        self._requests: deque[_Request] = deque()
        session.folder_changed.connect(self._forget)
        session.labels.scheme_changed.connect(self._forget)

    @property
    def busy(self) -> bool:
        """Whether a face is still to come."""
        return bool(self._requests)

    @property
    def waiting_boxes(self) -> list[Box]:
        """The boxes on the current image that have yet to become faces."""
        file = self._session.navigation.file
        return [request.box for request in self._requests if request.box and request.file == file]

    def propose(
        self, title: str, make: Callable[[np.ndarray], Face], *, replacing: Face | None = None, box: Box | None = None
    ) -> None:
        """Add the face that `make` finds in the current image's pixels, or put it in place of another."""
        folder = self._session.folder
        file = self._session.navigation.file
        picture = self._session.navigation.picture
        if not (folder and file and picture):
            return
        self._requests.append(
            _Request(
                title=title, file=file, path=folder / file, picture=picture, make=make, replacing=replacing, box=box
            )
        )
        if len(self._requests) == 1:
            self._start()
        self.changed.emit()

    def store(self, title: str, file: str, face: Face, *, replacing: Face | None = None) -> None:
        """Add a face to an image and select it, or put it in place of one that has not changed since."""
        session = self._session
        assert session.store
        self.storing.emit()
        entry = session.store.entry(file)
        faces = session.selection.faces_of(file)
        index = len(faces) if replacing is None else _index_of(replacing, faces)
        if index is None:
            return
        if replacing is None:
            entry = gestures.add_face(entry, faces, face)
        else:
            entry = gestures.with_face(entry, faces, index, gestures.with_points_of(faces[index], face))
        applied = session.labels.apply(Edit(title, {file: entry}, index))
        if applied and file == session.navigation.file:
            session.selection.select_face(index)

    def _start(self) -> None:
        request = self._requests[0]
        picture = request.picture

        def work() -> Face:
            return request.make(picture.pixels if picture.complete else read_image(request.path))

        def done(face: Face) -> None:
            self._go_on()
            self.store(request.title, request.file, face, replacing=request.replacing)

        def failed(error: Exception) -> None:
            self._go_on()
            report_uncaught(error)

        self._worker.request(work, done, failed)

    def _go_on(self) -> None:
        self._requests.popleft()
        if self._requests:
            self._start()
        self.changed.emit()

    def _forget(self) -> None:
        self._worker.cancel()
        self._requests.clear()


def _index_of(wanted: Face, faces: Sequence[Face]) -> int | None:
    """The index of the face that still has exactly these points and this box."""
    for index, face in enumerate(faces):
        if face.box == wanted.box and np.array_equal(face.points, wanted.points, equal_nan=True):
            return index
    return None
