"""The video that the current picture is a frame of: its length, and its tracks, which are found in the background."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QLockFile, QObject, Signal

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.picture_names import split_name
from faceloupe.core.detection.settings import Settings
from faceloupe.core.labels.entry import shown
from faceloupe.core.labels.store import Store
from faceloupe.core.project.prelabels import prediction_key
from faceloupe.core.project.project import Project
from faceloupe.core.tracking.clip import Clip
from faceloupe.core.tracking.track_file import TrackFile, cache_path
from faceloupe.gui.session.labels import Labels
from faceloupe.gui.session.navigation import Navigation
from faceloupe.gui.session.pictures import cause_of
from faceloupe.gui.session.prelabeller import Prelabeller
from faceloupe.gui.tasks.workers import Worker

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_FRAMES_BETWEEN_REPORTS = 2000  # while a file that has no table of frames is counted


@dataclass(frozen=True)
class Length:
    """How long a video is."""

    frames: int
    rate: float  # frames a second, on average
    problem: str = ""


class Footage(QObject):
    """Tracks the current video, and answers for its frames in place of the pre-labeller."""

    opened = Signal()  # another video, or none
    changed = Signal()  # its length or its tracks

    def __init__(self, parent: QObject, *, navigation: Navigation, labels: Labels, prelabeller: Prelabeller) -> None:
        super().__init__(parent)
        self.file: str | None = None
        self.length: Length | None = None  # None until it is known
        self.clip: Clip | None = None  # None until the model has loaded
        self.problem = ""  # why it cannot be tracked, or which part cannot
        self._navigation = navigation
        self._prelabeller = prelabeller
        self._project: Project | None = None
        self._arriving: Clip | None = None  # the current model's tracks, which `clip` is once they reach this frame
        self._edited: set[str] = set()  # while `_arriving` was being loaded
        self._lock: QLockFile | None = None
        self._measurer = Worker(self)
        self._tracker = Worker(self)
        prelabeller.tracked = self.predictions
        navigation.move_started.connect(self._follow_move)
        labels.scheme_changed.connect(self.reload)
        labels.changed.connect(self._follow_labels)
        prelabeller.model_changed.connect(self._start_tracking)

    @property
    def share_tracked(self) -> float | None:
        """How far tracking has come, or None if it is not under way."""
        if not self._tracker.busy:
            return None
        return self._arriving.frames_done / self.length.frames if self._arriving and self.length else 0.0

    def reset(self, project: Project | None) -> None:
        """Take up another folder."""
        self._project = project
        self._open(None)

    def reload(self) -> None:
        """Read the video again, because its file or the scheme has changed."""
        self._open(self.file)

    def predictions(self, name: str) -> list[Prediction] | None:
        """The tracked faces of a picture, with their corrections; None unless it is a frame that has been tracked."""
        file, frame = split_name(name)
        if self.clip is None or frame is None or file != self.file:
            return None
        return self.clip.predictions(frame)

    def faces(self, name: str, predictions: list[Prediction] | None) -> tuple[Face, ...]:
        """The faces that any picture of the open folder shows, given its predictions."""
        assert self._project
        file, frame = split_name(name)
        if self.clip is None or frame is None or file != self.file:
            return shown(self._project.store.entry(name), predictions, self._project.scheme)
        return self.clip.faces(frame, predictions)

    def _follow_move(self) -> None:
        if self._navigation.video != self.file:
            self._open(self._navigation.video)

    def _open(self, file: str | None) -> None:
        self._measurer.cancel()
        self.file = file
        self.length = None
        self.clip = None
        self.problem = ""
        if self._project and file:
            self._measurer.request_with_progress(
                partial(_measure, self._project.folder / file), self._take_length, self._fail
            )
        self._start_tracking()
        self.opened.emit()

    def _take_length(self, length: Length) -> None:
        self.length = length
        self._take_problem(length.problem)

    def _fail(self, error: Exception) -> None:
        self._take_problem(cause_of(error))

    def _take_problem(self, problem: str) -> None:
        self.problem = problem or self.problem
        self.changed.emit()

    def _start_tracking(self) -> None:
        self._tracker.cancel()
        self._arriving = None
        self._edited = set()
        self._lock = None
        project = self._project
        model = self._prelabeller.model
        if project and self.file and model and model.scheme == project.scheme:
            key = prediction_key(model, self._prelabeller.settings)
            directory = project.store.settings.directory
            locate = partial(cache_path, directory, project.folder / self.file, key)
            self._tracker.request(locate, self._load, self._fail)
        self.changed.emit()

    def _load(self, path: Path | None) -> None:
        assert self._project and self.file
        if path:  # A second window on this video tracks it without the cache.
            self._lock = QLockFile(str(path.with_suffix(".lock")))
            self._lock.setStaleLockTime(0)
            path = path if self._lock.tryLock(0) else None
        self._tracker.request(partial(_load_clip, self.file, path, self._project.store), self._track, self._fail)

    def _track(self, clip: Clip) -> None:
        assert self._project and self._prelabeller.model
        self._arriving = clip.updated(self._project.store, self._edited)
        path = self._project.folder / clip.file
        work = partial(_track_rest, clip.source, path, self._prelabeller.model, self._prelabeller.settings)
        self._tracker.request_with_progress(work, self._finish, self._fail, self._take_batch)
        self._take_batch()

    def _finish(self, problem: str) -> None:
        self.problem = problem or self.problem
        self._take_batch()

    def _take_batch(self, _: Progress | None = None) -> None:
        assert self._arriving
        old = self.clip
        new = self._arriving = self._arriving.updated()
        frame = self._navigation.frame or 0
        is_same_model = old is not None and old.source is new.source
        # The last model's tracks stay until the new one's have come as far as the person has.
        if old is None or is_same_model or new.source.finished or frame < new.frames_done:
            self.clip = new
            if not (old and is_same_model and frame < old.frames_done):
                self._announce_predictions()
        self.changed.emit()

    def _follow_labels(self, files: Collection[str]) -> None:
        own = [name for name in files if split_name(name)[0] == self.file] if self.file else []
        if not (own and self._project):
            return
        self._edited.update(own)
        store = self._project.store
        is_current = self.clip is self._arriving
        self._arriving = self._arriving and self._arriving.updated(store, own)
        self.clip = self._arriving if is_current else self.clip and self.clip.updated(store, own)
        self._announce_predictions()
        self.changed.emit()

    def _announce_predictions(self) -> None:
        self._prelabeller.predictions_changed.emit([self._navigation.file])


def _measure(path: Path, reporter: Reporter) -> Length:
    from faceloupe.core.media.video import Video

    with Video(path) as video:
        counted = 0
        while video.index.has_frame(counted):
            reporter(Progress("Counting frames", math.nan))
            counted += _FRAMES_BETWEEN_REPORTS
        return Length(len(video), video.index.rate, video.problem)


def _load_clip(file: str, path: Path | None, store: Store) -> Clip:
    return Clip.load(file, TrackFile(path, store.scheme), store)


def _track_rest(source: TrackFile, path: Path, model: "Model", settings: Settings, reporter: Reporter) -> str:
    from faceloupe.core.tracking.videos import track_into

    for step in track_into(source, path, model, settings):
        reporter(step)
    return source.problem
