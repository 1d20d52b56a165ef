"""Training in the background, and switching among the folder's models. It has no widgets."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from faceloupe.core.base.errors import FaceloupeError, describe
from faceloupe.core.base.progress import Reporter
from faceloupe.core.detection.model import Model
from faceloupe.core.project.model_history import ModelHistory, ModelIndex, ModelRecord
from faceloupe.core.project.retraining import FromScratch, TrainingRun, train_cascades, train_successor
from faceloupe.core.training.scratch import TrainingSettings
from faceloupe.gui.session import Session
from faceloupe.gui.tasks.workers import Result, Worker


class Training(QObject):
    """The Train view's controller.

    A run works on the labels as they were when it started, and belongs to its folder even if another is opened.
    """

    started = Signal()
    progressed = Signal(object)  # a Progress
    changed = Signal()  # the run ended, or the folder's models changed

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self.result: TrainingRun | None = None
        self.failure = ""
        self.folder: Path | None = None  # of the latest run
        self.adapting = True
        self._started_at = 0.0
        self._training_worker = Worker(self)
        self._loading_worker = Worker(self)
        self._file_worker = Worker(self)
        session.folder_changed.connect(self._follow_folder)
        session.prelabeller.model_changed.connect(self.changed)

    @property
    def running(self) -> bool:
        """Whether a run is under way."""
        return self._training_worker.busy

    @property
    def elapsed(self) -> float:
        """Seconds since the run started."""
        return time.monotonic() - self._started_at

    def index(self) -> ModelIndex:
        """The open folder's models."""
        project = self._session.project
        if project is None:
            return ModelIndex()
        return project.models.index_for_display(self._session.prelabeller.model)

    def start(self, scratch: FromScratch | None = None) -> None:
        """Adapt the folder's model, or train from scratch, unless a run is under way."""
        project = self._session.project
        if project is None or self.running:
            return
        old = self.index().base_record
        where = self._session.listing.query.where

        def work(progress: Reporter) -> TrainingRun:
            labels = project.dataset.narrow(project.labels(), where, to_train=True)
            return train_successor(project.models, old, labels, scratch=scratch, progress=progress)

        self._begin(project.folder, work, partial(self._finish, project.models), adapting=scratch is None)

    def start_cascade(self, row: int) -> None:
        """Train a cascade for a landmark of the folder's scheme, unless a run is under way."""
        project = self._session.project
        if project is None or self.running:
            return
        title = project.scheme.titles[row]
        where = self._session.listing.query.where

        def work(progress: Reporter) -> ModelRecord:
            labels = project.dataset.narrow(project.labels(), where, to_train=True)
            return train_cascades(project.models, labels, [row], settings=TrainingSettings(), progress=progress)

        def finish(record: ModelRecord) -> None:
            self._session.notify(f"{record.title} has a cascade for {title}.")
            if project.folder == self._session.folder:
                self.use(record)
            self.changed.emit()

        self._begin(project.folder, work, finish, adapting=False)

    def cancel(self) -> None:
        """Stop the run. The folder keeps its model."""
        if self.running:
            self._training_worker.cancel()
            self._session.notify("Training was cancelled. The model is unchanged.")
            self.changed.emit()

    def use(self, record: ModelRecord) -> None:
        """Predict with one of the folder's models, now and whenever the folder is opened."""
        self._switch(lambda history: record)

    def use_file(self, path: Path) -> None:
        """Copy a model file into the folder's history, and predict with it."""
        scheme = self._session.scheme

        def add(history: ModelHistory) -> ModelRecord:
            model = Model.load(path)
            model.check_scheme(scheme, name=path.name)
            return history.add(model, f"From the file {path.name}.")

        self._switch(add)

    def save_copy(self, path: Path) -> None:
        """Write the model that is in use to a file of the person's choice."""
        model = self._session.prelabeller.model
        if model is not None:
            self._file_worker.request(
                partial(model.save, path, overwrite=True),  # The file dialog has asked.
                lambda _: self._session.notify(f"Saved {path}"),
                self._show_error,
            )

    def remove(self, record: ModelRecord) -> None:
        """Delete a model that is not in use."""
        assert self._session.project
        if self.result and record in (self.result.old, self.result.new):
            self.result = None
        self._file_worker.request(
            partial(self._session.project.models.remove, record.identity),
            lambda _: self.changed.emit(),
            self._show_error,
        )

    def _begin(
        self, folder: Path, work: Callable[[Reporter], Result], finish: Callable[[Result], None], *, adapting: bool
    ) -> None:
        self.result = None
        self.failure = ""
        self.folder = folder
        self.adapting = adapting
        self._started_at = time.monotonic()
        self._training_worker.request_with_progress(work, finish, self._fail, self.progressed.emit)
        self.started.emit()

    def _switch(self, find_record: Callable[[ModelHistory], ModelRecord]) -> None:
        assert self._session.project
        history = self._session.project.models
        scheme = self._session.scheme

        def load() -> tuple[ModelRecord, Model]:
            record = find_record(history)
            return record, history.load(record.identity).for_scheme(scheme)

        def loaded(answer: tuple[ModelRecord, Model]) -> None:
            record, model = answer
            if self._choose(history, record, model):
                self._session.notify(f"{record.title} now places the unconfirmed faces.")

        self._loading_worker.request(load, loaded, self._show_error)

    def _choose(self, history: ModelHistory, record: ModelRecord, model: Model) -> bool:
        # On the UI thread, so that a cancelled request can never have changed what the folder opens with.
        try:
            history.choose(record.identity)
        except (FaceloupeError, OSError) as error:
            self._show_error(error)
            return False
        if history.folder == self._session.folder:
            self._session.prelabeller.set_model(model)
        return True

    def _finish(self, history: ModelHistory, run: TrainingRun) -> None:
        self.result = run
        still_open = history.folder == self._session.folder
        index = self.index() if still_open else history.index_for_display(None)
        effect = "The model in use is unchanged."
        if run.takes_over_from(index) and self._choose(history, run.new, run.outcome.model):
            effect = "It is now in use."
        self._session.notify(f"{run.outcome.verdict()} {effect}")
        self._follow_folder()

    def _fail(self, error: Exception) -> None:
        self.failure = describe(error)
        self._session.notify(f"Training failed: {self.failure}")
        self.changed.emit()

    def _show_error(self, error: Exception) -> None:
        self._session.notify(describe(error))

    def _follow_folder(self) -> None:
        if self._session.folder != self.folder:
            self.result = None
            self.failure = ""
        self.changed.emit()
