"""The folder's model and settings, and pre-labelling with them: the visible image first, then the rest."""

import hashlib
import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.faces import Prediction
from faceloupe.core.detection.settings import Method, Settings, Strategy
from faceloupe.core.detection.symmetry.settings import SymmetrySettings
from faceloupe.core.labels.store import Store
from faceloupe.core.media.images import ImageError, read_grey
from faceloupe.core.project.queue import prelabel_order
from faceloupe.gui.session.navigation import FolderImages, Navigation
from faceloupe.gui.tasks.workers import Worker, describe

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

BATCH_SECONDS = 0.25  # between reports, and between chances to start again from where the person now is

Found = dict[str, list[Prediction] | Exception]


def _attempt(read: Callable[[], np.ndarray], model: "Model", settings: Settings) -> list[Prediction] | Exception:
    """One image that fails, as for want of memory, must not hold up the rest."""
    from faceloupe.core.detection import pipeline

    try:
        return pipeline.detect(read(), model, settings)
    except Exception as error:
        return error


def _settings_from_json(values: dict[str, Any]) -> Settings:
    parts = {"method": Method, "strategy": Strategy, "vote_radius": float, "symmetry": SymmetrySettings.from_json}
    return Settings(**{name: parse(values[name]) for name, parse in parts.items() if name in values})  # type: ignore[operator]


class Prelabeller(QObject):
    """The pipeline is imported only on worker threads, because Numba would delay the first picture."""

    model_changed = Signal()  # or the settings
    predictions_changed = Signal(object)  # a list of files
    progressed = Signal()
    failed = Signal()  # on the current image, or on all
    noticed = Signal(str)

    def __init__(self, parent: QObject, *, images: FolderImages, navigation: Navigation) -> None:
        super().__init__(parent)
        self._images = images
        self._navigation = navigation
        self._store: Store | None = None
        navigation.picture_changed.connect(self._follow_picture)
        images.became_readable.connect(self.start_over)
        self.model: Model | None = None
        self.settings = Settings()
        self.problem = ""  # why nothing can be predicted
        self.confidences: dict[str, float] = {}  # of each seen image's least sure face; 0 if none was found
        self.failures: dict[str, str] = {}  # why the pipeline failed on an image that could be read
        self.finished = False
        self.enabled = True  # for the images that are not in view
        self._key = ""
        self._warm = False
        self._preferred: Sequence[str] = ()
        self._upcoming: Iterator[str] | None = None
        self._loader, self._visible, self._background, self._warmer = (Worker(self) for _ in range(4))

    def reset(self, store: Store | None) -> None:
        """Forget the last folder, and take up the settings of `store`."""
        self._forget()
        self._store = store
        self.model, self.problem, self.settings, self._preferred = None, "", Settings(), ()
        try:
            self.settings = _settings_from_json(store.settings.get("pipeline", {}) if store else {})
        except (FaceloupeError, ValueError, TypeError, AttributeError) as error:
            self.noticed.emit(f"This folder's settings cannot be used, so the defaults are: {error}")

    def announce(self) -> None:
        self.model_changed.emit()

    def restart(self) -> None:
        self.use(self.model, self.settings)

    def set_model(self, model: "Model") -> None:
        self.use(model, self.settings)
        self.model_changed.emit()

    def apply_settings(self, settings: Settings) -> None:
        if self._store:
            self._store.settings.set("pipeline", asdict(settings))
        self.use(self.model, settings)
        self.model_changed.emit()

    def _follow_picture(self) -> None:
        navigation = self._navigation
        if navigation.file and (navigation.picture or navigation.problem):
            self._images.note_readable(navigation.file, navigation.problem)
            self.start()
            self.predict_visible()

    def start(self) -> None:
        """Load the folder's model, unless that has been done."""
        folder = self._store.folder if self._store else None
        if folder is None or self.model or self.problem or self._loader.busy:
            return

        def load() -> "tuple[Model, str]":
            from faceloupe.core.detection.first_launch import compile_in_parallel
            from faceloupe.core.project.model_history import current_model

            compile_in_parallel()
            return current_model(folder)

        def loaded(answer: "tuple[Model, str]") -> None:
            self.set_model(answer[0])
            if answer[1]:
                self.noticed.emit(answer[1])

        self._loader.request(load, loaded, self._give_up)

    def use(self, model: "Model | None", settings: Settings) -> None:
        """Predict everything again, with these. What they predicted before is still in the store."""
        self._forget()
        self.model, self.settings, self.problem = model, settings, ""
        if (store := self._store) is None or model is None:
            self.start()
            return
        digest = hashlib.sha256(json.dumps(asdict(settings), sort_keys=True).encode()).hexdigest()
        self._key = key = f"{model.identity}-{digest[:8]}"

        def recall() -> dict[str, float]:
            return {file: 0.0 if math.isnan(low) else low for file, low in store.predictions.confidences(key).items()}

        def recalled(confidences: dict[str, float]) -> None:
            confidences.update(self.confidences)
            self.confidences = confidences
            self.predictions_changed.emit(self._images.files)
            self.start_over()

        self._loader.request(recall, recalled)
        self.predict_visible()

    def of(self, file: str) -> list[Prediction] | None:
        """The current model's faces in an image, or None if it has yet to look."""
        store = self._store
        found = store.predictions.get(self._key, file) if store and self._key else None
        if found is None and self.confidences.pop(file, None) is not None:  # The image has changed since.
            self.start_over()
        return found

    def prefer(self, files: Sequence[str]) -> None:
        """Do these next, as a view that shows many images needs."""
        self._preferred = files
        self.resume()

    def enable(self, enabled: bool) -> None:
        """Switch the pre-labelling of the rest of the folder on or off."""
        self.enabled = enabled
        self.resume()
        self.progressed.emit()

    def start_over(self) -> None:
        """Go through the folder again, because it has images that are new."""
        self.finished = False
        self.resume()

    def resume(self) -> None:
        """Carry on in the background from where the person now is."""
        self._upcoming = None
        self._next_batch()

    def predict_visible(self) -> None:
        """Predict the current image from the pixels that are already decoded, if it needs it."""
        file, picture, model, settings = self._navigation.file, self._navigation.picture, self.model, self.settings
        if not (file and picture and picture.complete and model) or self.of(file) is not None:
            return

        self._visible.request(
            lambda: {file: _attempt(lambda: picture.grey, model, settings)}, self._take, self._give_up
        )

    def _forget(self) -> None:
        for worker in (self._loader, self._visible, self._background):
            worker.cancel()
        self.failures = {}
        self._key, self.confidences, self.finished, self._upcoming = "", {}, False, None

    def _give_up(self, error: Exception) -> None:
        self.problem = describe(error)
        self.noticed.emit(f"Landmarks cannot be predicted: {self.problem}")
        self.failed.emit()

    def _next_batch(self) -> None:
        model, settings = self.model, self.settings
        folder = self._store.folder if self._store else None
        waiting = self._background.busy or self._loader.busy or self._navigation.pictures.paging
        if model is None or folder is None or self.finished or waiting:
            return
        seen, unreadable, failures = self.confidences, self._images.unreadable, self.failures
        whole_folder = self.enabled
        if self._upcoming is None:
            self._upcoming = iter(self._preferred)
            if whole_folder:
                near = prelabel_order(self._navigation.order, self._navigation.row or 0, seen)
                self._upcoming = chain(self._upcoming, near, self._images.files)
        upcoming = self._upcoming

        def work(reporter: Reporter) -> tuple[Found, bool]:
            found: Found = {}
            deadline = time.monotonic() + BATCH_SECONDS
            for file in upcoming:
                if file in seen or file in unreadable or file in failures or file in found:
                    continue
                reporter(Progress(file, 0))
                found[file] = _attempt(partial(read_grey, folder / file), model, settings)
                if time.monotonic() > deadline or self._navigation.pictures.paging:
                    return found, False
            return found, True

        def done(answer: tuple[Found, bool]) -> None:
            found, exhausted = answer
            exhausted &= upcoming is self._upcoming
            self.finished = exhausted and whole_folder
            self._take(found)
            if not exhausted:
                self._next_batch()

        self._background.request_with_progress(work, done, self._give_up)

    def _take(self, found: Found) -> None:
        assert self._store
        predicted = {file: faces for file, faces in found.items() if not isinstance(faces, Exception)}
        self._store.predictions.put_many(self._key, predicted)
        for file, faces in found.items():
            if isinstance(faces, ImageError):
                self._images.note_readable(file, faces.cause)
            elif isinstance(faces, Exception):
                self.failures[file] = describe(faces)
                if file == self._navigation.file:
                    self.failed.emit()
            else:
                self.confidences[file] = min((float(face.confidence) for face in faces), default=0.0)
        self.predictions_changed.emit(list(found))
        self.progressed.emit()
        if predicted and not self._warm:
            # Only now, so that on the very first launch the landmarks do not wait for everything else to compile.
            from faceloupe.core.detection import pipeline

            self._warm = True
            self._warmer.request(pipeline.warm_up, lambda _: None)
