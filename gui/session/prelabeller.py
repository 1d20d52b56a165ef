"""The folder's model and settings, and pre-labelling with them: the visible image first, then the rest."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from faceloupe.core.base.errors import FaceloupeError, describe
from faceloupe.core.base.progress import Reporter
from faceloupe.core.data.faces import Prediction
from faceloupe.core.detection.settings import Settings
from faceloupe.core.labels.predictions import image_confidence
from faceloupe.core.media.images import ImageError
from faceloupe.core.project.prelabels import lowest_confidences, prediction_key
from faceloupe.core.project.project import Project
from faceloupe.core.project.queue import prelabel_order
from faceloupe.gui.session import detecting
from faceloupe.gui.session.detecting import Batch, LoadedModel
from faceloupe.gui.session.navigation import FolderImages, Navigation
from faceloupe.gui.tasks.workers import Worker

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model


class Prelabeller(QObject):
    """Predicts the folder's faces in the background, and keeps them in the store's cache, apart from the labels."""

    model_changed = Signal()  # or the settings
    predictions_changed = Signal(object)  # a list of files
    progressed = Signal()
    compiling_started = Signal()
    failed = Signal()  # on the current image, or on all
    noticed = Signal(str)

    def __init__(self, parent: QObject, *, images: FolderImages, navigation: Navigation) -> None:
        super().__init__(parent)
        self.model: Model | None = None  # None until it has loaded
        self.settings = Settings()
        self.problem = ""  # why nothing can be predicted
        self.confidences: dict[str, float] = {}  # each predicted image's `image_confidence`
        self.failures: dict[str, str] = {}  # why the pipeline failed on an image that could be read
        self.compiling = False  # from a first launch until its first prediction
        self.finished = False
        self.enabled = True  # for the images that are not in view
        # A video's frame has its tracked faces, and is predicted alone only until tracking reaches it.
        self.tracked: Callable[[str], list[Prediction] | None] = lambda file: None
        self._images = images
        self._navigation = navigation
        self._project: Project | None = None
        self._cache_key = ""
        self._large_faces: dict[str, list[Prediction]] = {}  # of the visible image, until its small ones follow
        self._preferred: Sequence[str] = ()
        self._upcoming: Iterator[str] | None = None
        self._loader = Worker(self)
        self._visible_worker = Worker(self)
        self._background_worker = Worker(self)
        self._compiler = Worker(self)
        navigation.picture_changed.connect(self._follow_picture)
        images.became_readable.connect(self.start_over)

    def reset(self, project: Project | None) -> None:
        """Take up the settings of another folder. Its model loads once there is a picture to look at."""
        self._forget_predictions()
        self._project = project
        self._preferred = ()
        self.model = None
        self.settings = Settings()
        if project:
            try:
                self.settings = project.settings
            except FaceloupeError as error:
                self.noticed.emit(f"This folder's settings cannot be used, so the defaults are: {error}")

    def announce(self) -> None:
        """Tell the views to read the model and the settings again."""
        self.model_changed.emit()

    def set_model(self, model: "Model") -> None:
        """Predict with another model from now on. People's labels stay as they are."""
        self.model = model
        self.restart()
        self.announce()

    def apply_settings(self, settings: Settings) -> None:
        """Make these the folder's own settings."""
        if self._project:
            self._project.save_settings(settings)
        self.settings = settings
        self.restart()
        self.announce()

    def restart(self) -> None:
        """Begin again from what the store has cached for the current model and settings, and the folder's scheme."""
        self._forget_predictions()
        if self._project and self.model and self.model.scheme != self._project.scheme:
            self.model = None
        if self._project is None or self.model is None:
            self._load_model()
            return
        self._cache_key = prediction_key(self.model, self.settings)
        read_cache = partial(lowest_confidences, self._project.store, self._cache_key)
        self._loader.request(read_cache, self._take_cached)
        self._predict_visible()

    def of(self, file: str) -> list[Prediction] | None:
        """The current model's faces in an image, or None if it has yet to predict them."""
        predictions = self._cached(file)
        return self._large_faces.get(file) if predictions is None else predictions

    def is_partial(self, file: str) -> bool:
        """Whether `of` gives only an image's large faces so far."""
        return file in self._large_faces and self._cached(file) is None

    def stored(self, file: str) -> list[Prediction] | None:
        """What the cache has of the current model for an image. Unlike `of`, a worker may call it."""
        project = self._project
        return project.store.predictions.get(self._cache_key, file) if project and file in self.confidences else None

    def suggestions(self, file: str) -> list[Prediction]:
        """The candidates in an image that fell just short of the current model's threshold."""
        if self._project is None or not self._cache_key:
            return []
        return self._project.store.predictions.get(self._cache_key, file, suggested=True) or []

    def prefer(self, files: Sequence[str]) -> None:
        """Predict these next, as a view that shows many images needs."""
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
        self._request_batch()

    def _cached(self, file: str) -> list[Prediction] | None:
        predictions = self.tracked(file)
        if predictions is None and self._project and self._cache_key:
            predictions = self._project.store.predictions.get(self._cache_key, file)
        if predictions is None and file in self.confidences:  # The image has changed since.
            del self.confidences[file]
            self.start_over()
        return predictions

    def _forget_predictions(self) -> None:
        for worker in (self._loader, self._visible_worker, self._background_worker):
            worker.cancel()
        self.problem = ""
        self.confidences = {}
        self.failures = {}
        self._large_faces = {}
        self.finished = False
        self._cache_key = ""
        self._upcoming = None

    def _follow_picture(self) -> None:
        navigation = self._navigation
        if navigation.file and (navigation.picture or navigation.problem):
            self._images.note_readable(navigation.file, navigation.problem)
            self._load_model()
            self._predict_visible()

    def _load_model(self) -> None:
        project = self._project
        if project is None or self.model or self.problem or self._loader.busy:
            return

        def load(must_compile: bool) -> None:
            self._loader.request(partial(detecting.load_model, project), self._take_model, self._give_up)
            if must_compile:
                self.compiling = True
                self.compiling_started.emit()

        self._loader.request(detecting.is_first_launch, load, self._give_up)

    def _take_model(self, loaded: LoadedModel) -> None:
        self.set_model(loaded.model)
        if loaded.warning:
            self.noticed.emit(loaded.warning)

    def _take_cached(self, confidences: dict[str, float]) -> None:
        confidences.update(self.confidences)
        self.confidences = confidences
        self.predictions_changed.emit(self._images.files)
        self.start_over()

    def _give_up(self, error: Exception) -> None:
        self.problem = describe(error)
        self.noticed.emit(f"Landmarks cannot be predicted: {self.problem}")
        self.failed.emit()

    def _predict_visible(self) -> None:
        """Predict the current image from the pixels that are already decoded, if it needs it."""
        file = self._navigation.file
        picture = self._navigation.picture
        model = self.model
        settings = self.settings
        self._large_faces = {}
        if not (file and picture and picture.complete and model) or self._cached(file) is not None:
            return

        def detect() -> Batch:
            batch = Batch()
            batch.detect(file, lambda: picture.pixels, model, settings)
            return batch

        def detect_all(_: Exception | None = None) -> None:
            self._visible_worker.request(detect, self._take_batch, self._give_up)

        def show_large(faces: list[Prediction]) -> None:
            detect_all()
            if faces and file == self._navigation.file:
                self._large_faces = {file: faces}
                self.predictions_changed.emit([file])

        if detecting.is_slow_to_scan(picture.size, model, settings):
            detect_large = partial(detecting.detect_large_faces, picture.pixels, model, settings)
            self._visible_worker.request(detect_large, show_large, detect_all)
        else:
            detect_all()

    def _files_to_predict(self) -> Iterator[str]:
        if not self.enabled:
            return iter(self._preferred)
        nearest_first = prelabel_order(self._navigation.listed, self._navigation.row or 0, self.confidences)
        return chain(self._preferred, nearest_first, self._images.files)

    def _request_batch(self) -> None:
        project = self._project
        model = self.model
        pictures = self._navigation.pictures
        must_wait = self._background_worker.busy or self._loader.busy or pictures.paging
        if project is None or model is None or self.finished or must_wait:
            return
        if self._upcoming is None:
            self._upcoming = self._files_to_predict()
        upcoming = self._upcoming
        settings = self.settings
        whole_folder = self.enabled
        confidences = self.confidences
        unreadable = self._images.unreadable
        failures = self.failures

        def detect(reporter: Reporter) -> Batch:
            return detecting.detect_files(
                project.folder,
                upcoming,
                model=model,
                settings=settings,
                is_done=lambda file: file in confidences or file in unreadable or file in failures,
                should_stop=lambda: pictures.paging,
                reporter=reporter,
            )

        def take(batch: Batch) -> None:
            exhausted = batch.is_last and upcoming is self._upcoming
            self.finished = exhausted and whole_folder
            self._take_batch(batch)
            if not exhausted:
                self._request_batch()

        self._background_worker.request_with_progress(detect, take, self._give_up)

    def _take_batch(self, batch: Batch) -> None:
        assert self._project
        self._project.store.predictions.put_many(self._cache_key, batch.predictions)
        for file, faces in batch.predictions.items():
            self.confidences[file] = image_confidence(faces)
        for file, error in batch.errors.items():
            self._large_faces.pop(file, None)
            if isinstance(error, ImageError):
                self._images.note_readable(file, error.cause)
                continue
            self.failures[file] = describe(error)
            if file == self._navigation.file:
                self.failed.emit()
        self.predictions_changed.emit([*batch.predictions, *batch.errors])
        self.progressed.emit()
        if batch.predictions and self.compiling:
            # Only now, so that the very first landmarks do not wait for everything else to compile.
            self.compiling = False
            self._compiler.request(detecting.compile_remaining_kernels, lambda _: None)
