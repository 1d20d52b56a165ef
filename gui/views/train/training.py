"""A training run behind the window, and the folder's models. No widgets."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.base.wording import counted
from faceloupe.core.detection.model import Model
from faceloupe.core.project.model_history import ModelHistory, ModelIndex, ModelRecord
from faceloupe.core.training.run import Outcome, adapt_and_compare, retrain_and_compare
from faceloupe.core.training.scratch import TrainingSettings
from faceloupe.gui.session import Session
from faceloupe.gui.tasks.workers import Worker, describe


@dataclass(frozen=True)
class Scratch:
    """What training from scratch is told."""

    settings: TrainingSettings
    backgrounds: Path | None


@dataclass(frozen=True, eq=False)
class Result:
    """A finished run, and the records of the two models that it compared."""

    outcome: Outcome
    old: ModelRecord
    new: ModelRecord


class Training(QObject):
    """A run works on the labels as they were when it started, and belongs to its folder even if another is opened."""

    started = Signal()
    progressed = Signal(object)  # a Step
    changed = Signal()  # the run ended, or the folder's models changed

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self.result: Result | None = None
        self.failure = ""
        self.folder: Path | None = None  # of the latest run
        self.adapting = True
        self._started_at = 0.0
        self._runner, self._switcher, self._copier = Worker(self), Worker(self), Worker(self)
        session.folder_changed.connect(self._follow_folder)
        session.prelabeller.model_changed.connect(self.changed)

    @property
    def running(self) -> bool:
        return self._runner.busy

    @property
    def elapsed(self) -> float:
        """Seconds since the run started."""
        return time.monotonic() - self._started_at

    def index(self) -> ModelIndex:
        """The open folder's models."""
        session = self._session
        return (
            ModelHistory(session.folder).index_for_display(session.prelabeller.model)
            if session.folder
            else ModelIndex()
        )

    def start(self, scratch: Scratch | None = None) -> None:
        """Adapt the folder's model, or train from scratch, unless a run is under way."""
        store = self._session.store
        if store is None or self.running:
            return
        history, index = ModelHistory(store.folder), self.index()
        before = index.record(index.current)
        assert before

        def work(reporter: Reporter) -> Result:
            history.read_or_rebuild()  # One that cannot take the result should say so now.
            labels, old = store.label_set(), history.load(before.identity)
            if scratch:
                outcome = retrain_and_compare(old, labels, scratch.settings, scratch.backgrounds, progress=reporter)
            else:
                outcome = adapt_and_compare(old, labels, progress=reporter)
            reporter(Progress("Saving", 1.0))
            how = "Trained from scratch on" if scratch else f"{before.title} adapted to"
            summary = f"{how} {counted(outcome.counts.faces, 'face')}. {outcome.finding().capitalize()}."
            return Result(outcome, before, history.add(outcome.model, summary))

        self.result, self.failure = None, ""
        self.folder, self.adapting, self._started_at = store.folder, scratch is None, time.monotonic()
        self._runner.request_with_progress(work, partial(self._finish, history), self._fail, self.progressed.emit)
        self.started.emit()

    def cancel(self) -> None:
        """Stop the run. The folder keeps its model."""
        if self.running:
            self._runner.cancel()
            self._session.notify("Training was cancelled. The model is unchanged.")
            self.changed.emit()

    def use(self, record: ModelRecord) -> None:
        """Predict with one of the folder's models, now and whenever the folder is opened."""
        self._switch(lambda history: record)

    def use_file(self, path: Path) -> None:
        """Copy a model file into the folder's history, and predict with it."""
        self._switch(lambda history: history.add(Model.load(path), f"From the file {path.name}."))

    def save_copy(self, path: Path) -> None:
        """Write the model that is in use to a file of the person's choice."""
        if model := self._session.prelabeller.model:
            self._copier.request(
                partial(model.save, path), lambda _: self._session.notify(f"Saved {path}"), self._complain
            )

    def remove(self, record: ModelRecord) -> None:
        """Delete a model that is not in use."""
        assert self._session.folder
        if self.result and record in (self.result.old, self.result.new):
            self.result = None
        remove = partial(ModelHistory(self._session.folder).remove, record.identity)
        self._copier.request(remove, lambda _: self.changed.emit(), self._complain)

    def _switch(self, find: Callable[[ModelHistory], ModelRecord]) -> None:
        assert self._session.folder
        history = ModelHistory(self._session.folder)

        def load() -> tuple[ModelRecord, Model]:
            record = find(history)
            return record, history.load(record.identity)

        def loaded(answer: tuple[ModelRecord, Model]) -> None:
            if self._adopt(history, *answer):
                self._session.notify(f"{answer[0].title} now places the unconfirmed faces.")

        self._switcher.request(load, loaded, self._complain)

    def _adopt(self, history: ModelHistory, record: ModelRecord, model: Model) -> bool:
        # On the UI thread, so that a cancelled request can never have changed what the folder opens with.
        try:
            history.choose(record.identity)
        except (FaceloupeError, OSError) as error:
            self._complain(error)
            return False
        if history.folder == self._session.folder:
            self._session.prelabeller.set_model(model)
        return True

    def _finish(self, history: ModelHistory, result: Result) -> None:
        self.result = result
        # If the person chose another model meanwhile, the comparison says nothing about that one.
        index = self.index() if history.folder == self._session.folder else history.index_for_display(None)
        earned = result.outcome.no_worse and not result.outcome.unchanged and index.current == result.old.identity
        switched = earned and self._adopt(history, result.new, result.outcome.model)
        effect = "It is now in use." if switched else "The model in use is unchanged."
        self._session.notify(f"{result.outcome.verdict()} {effect}")
        self._follow_folder()

    def _fail(self, error: Exception) -> None:
        self.failure = describe(error)
        self._session.notify(f"Training failed: {self.failure}")
        self.changed.emit()

    def _complain(self, error: Exception) -> None:
        self._session.notify(describe(error))

    def _follow_folder(self) -> None:
        if self._session.folder != self.folder:
            self.result, self.failure = None, ""
        self.changed.emit()
