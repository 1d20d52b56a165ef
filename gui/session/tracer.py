"""The current image's Trace, computed only while something wants to show it."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from faceloupe.gui.tasks.workers import Worker

if TYPE_CHECKING:
    from faceloupe.core.detection.trace import Trace
    from faceloupe.gui.session.session import Session


class Tracer(QObject):
    """`trace` is None whenever there is none for the current pixels and model."""

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._session = session
        self.trace: Trace | None = None
        self._wanting: set[int] = set()
        self._inputs: tuple[object, ...] = (None, None, None)  # picture, model and settings, as last requested
        self._worker = Worker(self)
        session.picture_changed.connect(self.refresh)
        session.model_changed.connect(self.refresh)

    def want(self, owner: object, wanted: bool) -> None:
        """Say whether `owner` needs a trace."""
        (self._wanting.add if wanted else self._wanting.discard)(id(owner))
        self.refresh()

    def refresh(self) -> None:
        """Bring the trace up to date, or drop it."""
        session = self._session
        picture, model, settings = session.picture, session.model, session.settings
        if picture is not self._inputs[0] or model is not self._inputs[1]:
            self._worker.cancel()
            self._inputs = (None, None, None)
            self._set(None)
        if not (self._wanting and picture and picture.complete and model) or settings == self._inputs[2]:
            return
        self._inputs, previous = (picture, model, settings), self.trace

        def work() -> "Trace":
            from faceloupe.core.detection import pipeline

            return pipeline.trace(picture.grey, model, settings, previous=previous)

        self._worker.request(work, self._set)

    def _set(self, trace: "Trace | None") -> None:
        if trace is not self.trace:
            self.trace = trace
            self._session.trace_changed.emit()
