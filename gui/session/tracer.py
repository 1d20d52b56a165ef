"""The current image's Trace, computed only while something wants to show it."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from faceloupe.core.detection.settings import Settings
from faceloupe.gui.session.navigation import Navigation
from faceloupe.gui.session.prelabeller import Prelabeller
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.widgets.canvas.picture import Picture

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model
    from faceloupe.core.detection.trace import Trace

_REST_MILLISECONDS = 150  # An image that is only paged past is not traced.


class Tracer(QObject):
    """Keeps `trace` up to date. It is None whenever there is none for the current pixels and model."""

    changed = Signal()

    def __init__(self, parent: QObject, *, navigation: Navigation, prelabeller: Prelabeller) -> None:
        super().__init__(parent)
        self.trace: Trace | None = None
        self._navigation = navigation
        self._prelabeller = prelabeller
        self._owners: set[int] = set()
        # The inputs of the last request.
        self._picture: Picture | None = None
        self._model: Model | None = None
        self._settings: Settings | None = None
        self._worker = Worker(self)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(self._refresh)
        navigation.picture_changed.connect(self._rest.start)
        navigation.picture_changed.connect(self._refresh)
        prelabeller.model_changed.connect(self._refresh)

    @property
    def resting(self) -> bool:
        """Whether a trace is wanted, but waits for the picture to have been in view for a moment."""
        return bool(self._owners) and self._rest.isActive()

    def want(self, owner: object, wanted: bool) -> None:
        """Say whether `owner` needs a trace. One is kept for as long as any owner does."""
        if wanted:
            self._owners.add(id(owner))
        else:
            self._owners.discard(id(owner))
        self._refresh()

    def _refresh(self) -> None:
        picture = self._navigation.picture
        model = self._prelabeller.model
        settings = self._prelabeller.settings
        if picture is not self._picture or model is not self._model:
            self._worker.cancel()
            self._picture = self._model = self._settings = None
            self._set_trace(None)
        if not (self._owners and picture and picture.complete and model):
            return
        if settings == self._settings or self._rest.isActive():
            return
        self._picture = picture
        self._model = model
        self._settings = settings
        previous = self.trace

        def compute() -> "Trace":
            from faceloupe.core.detection import pipeline

            return pipeline.trace(picture.pixels, model, settings, previous=previous)

        self._worker.request(compute, self._set_trace)

    def _set_trace(self, trace: "Trace | None") -> None:
        if trace is not self.trace:
            self.trace = trace
            self.changed.emit()
