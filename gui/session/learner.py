"""Learning in the background as faces are confirmed."""

import time
from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from faceloupe.core.base.errors import FaceloupeError, describe
from faceloupe.core.base.progress import Reporter
from faceloupe.core.labels.entry import Status
from faceloupe.core.project.project import Project
from faceloupe.gui.session.labels import Labels
from faceloupe.gui.session.navigation import Navigation
from faceloupe.gui.session.prelabeller import Prelabeller
from faceloupe.gui.tasks.workers import Worker

if TYPE_CHECKING:
    from faceloupe.core.project.background_learning import BackgroundLearning, Update

_ENABLED_SETTING, _CURVE_SETTING = "learn_while_labelling", "learning_curve"
_CHANGES_PER_IMAGE = 0.02  # Past 50 confirmed images, one more teaches too little to predict the folder anew for.
_GLANCE_SECONDS = 2.0  # Once a picture has been in view for longer, its points stay as the person has seen them.
_LONGEST_CURVE = 300


class CurvePoint(NamedTuple):
    """The mean errors, in face sizes, on the faces that one run held out."""

    faces: int  # that the run learnt from
    base_error: float  # of the model that it started from
    error: float  # of the model that it left in use


class Learner(QObject):
    """Runs `BackgroundLearning` after confirmations, and hands the models that pass to the pre-labeller."""

    changed = Signal()

    def __init__(self, parent: QObject, *, navigation: Navigation, labels: Labels, prelabeller: Prelabeller) -> None:
        super().__init__(parent)
        self.curve: list[CurvePoint] = []  # by the number of faces
        self.problem = ""  # why the last run failed
        self._navigation = navigation
        self._prelabeller = prelabeller
        self._project: Project | None = None
        self._learning: BackgroundLearning | None = None
        self._waiting: Update | None = None  # for the next picture
        self._confirmed = 0  # images
        self._changes = 0  # to those, since the last run began
        self._shown = (navigation.file, time.monotonic())
        self._worker = Worker(self)
        labels.definitions_changed.connect(self._follow_scheme)
        labels.changed.connect(self._follow_labels)
        navigation.picture_changed.connect(self._follow_picture)
        prelabeller.model_changed.connect(self._start)

    @property
    def enabled(self) -> bool:
        """Whether the open folder learns while it is labelled."""
        return self._project is not None and self._project.store.settings.get(_ENABLED_SETTING) is not False

    def enable(self, enabled: bool) -> None:
        """Switch learning on or off for the open folder. The model in use stays."""
        if self._project:
            self._project.store.settings.set(_ENABLED_SETTING, enabled)
            self._stop()
            self._changes = self._confirmed
            self._start()
            self.changed.emit()

    def reset(self, project: Project | None) -> None:
        """Take up another folder."""
        self._stop()
        self._project = project
        self._changes = 0
        self._confirmed = project.store.counts()[Status.CONFIRMED] if project else 0
        self.curve = _parse_curve(project.store.settings.get(_CURVE_SETTING), project) if project else []
        self.problem = ""
        self.changed.emit()

    def _stop(self) -> None:
        self._worker.cancel()
        self._learning = None
        self._waiting = None

    def _follow_scheme(self) -> None:
        self.reset(self._project)
        self._changes = self._confirmed

    def _follow_labels(self, files: Collection[str]) -> None:
        if self._project is None:
            return
        store = self._project.store
        before, self._confirmed = self._confirmed, store.counts()[Status.CONFIRMED]
        edited = len(files) == 1 and store.status(next(iter(files))) is Status.CONFIRMED
        self._changes += max(abs(self._confirmed - before), edited)
        if self._confirmed > before:
            self._hand_over()
        self._start()

    def _follow_picture(self) -> None:
        if self._navigation.file != self._shown[0]:
            self._shown = (self._navigation.file, time.monotonic())
            self._hand_over()

    def _start(self) -> None:
        project = self._project
        due = self._changes > _CHANGES_PER_IMAGE * (self._confirmed - 1) and self._changes > 0
        if project and due and self.enabled and self._prelabeller.model and not self._worker.busy:
            self._changes = 0
            self._worker.request_with_progress(partial(_learn, project, self._learning), self._finish, self._fail)

    def _finish(self, answer: "tuple[BackgroundLearning, Update]") -> None:
        self._learning, update = answer
        self.problem = ""
        self._waiting = update
        self._extend_curve(update)
        file, since = self._shown
        assert self._project
        is_done = file is None or self._project.store.status(file) is Status.CONFIRMED
        if is_done or time.monotonic() - since < _GLANCE_SECONDS:
            self._hand_over()
        self.changed.emit()
        self._start()

    def _fail(self, error: Exception) -> None:
        self.problem = describe(error)
        self.changed.emit()
        self._start()

    def _hand_over(self) -> None:
        update, self._waiting = self._waiting, None
        project, in_use = self._project, self._prelabeller.model
        if not (update and project and in_use) or update.model.scheme != project.scheme:
            return
        try:
            index = project.models.read()
            # If the person chose another model meanwhile, the test says nothing about that one.
            if index.base_record != update.base or index.current == update.record.identity:
                return
            project.models.choose(update.record.identity)
        except (FaceloupeError, OSError) as error:
            self.problem = describe(error)
            self.changed.emit()
        else:
            self._prelabeller.set_model(update.model)

    def _extend_curve(self, update: "Update") -> None:
        if update.outcome is None:
            self.curve = []
            return
        comparison, faces = update.outcome.comparison, update.outcome.counts.faces
        if not (comparison and comparison.independent and comparison.point_errors and self._project):
            return
        base_error, new_error = comparison.point_errors
        point = CurvePoint(faces, base_error, base_error if update.record == update.base else new_error)
        saved = _parse_curve(self._project.store.settings.get(_CURVE_SETTING), self._project)
        self.curve = [*(each for each in saved if each.faces < faces), point][-_LONGEST_CURVE:]
        self._project.store.settings.set(_CURVE_SETTING, {"landmarks": self._project.scheme.ids, "points": self.curve})


def _learn(
    project: Project, learning: "BackgroundLearning | None", progress: Reporter
) -> "tuple[BackgroundLearning, Update]":
    from faceloupe.core.project.background_learning import BackgroundLearning  # Late, since it imports Numba.

    learning = learning or BackgroundLearning(project.models)
    return learning, learning.run(project.labels(), progress)


def _parse_curve(saved: object, project: Project) -> list[CurvePoint]:
    """The curve in a folder's settings, unless it is damaged or was measured on other landmarks."""
    try:
        if not isinstance(saved, dict) or tuple(saved["landmarks"]) != project.scheme.ids:
            return []
        return [CurvePoint(int(faces), float(base), float(error)) for faces, base, error in saved["points"]]
    except (LookupError, TypeError, ValueError, OverflowError):
        return []
