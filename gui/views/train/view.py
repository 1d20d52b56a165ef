"""The Train view, which connects its cards to the session and to a `Training`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from faceloupe.core.base.progress import Progress
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.dataset.filters import FilterError
from faceloupe.core.project.project import Project
from faceloupe.core.training.data.training_set import Counts, count_examples
from faceloupe.gui.dialogs.filter_box import FilterBox
from faceloupe.gui.session import Context
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.cards import scrolling
from faceloupe.gui.views.train.grid import SubClassifierGrid, cells_of
from faceloupe.gui.views.train.learning import LearningCard
from faceloupe.gui.views.train.models import ModelList
from faceloupe.gui.views.train.sample_windows import SampleWindows
from faceloupe.gui.views.train.setup import TrainingSetup
from faceloupe.gui.views.train.status import TrainingStatusCard
from faceloupe.gui.views.train.training import Training
from faceloupe.gui.widgets.common import EmptyState, button, column, container, label, row


class _CountedLabels(NamedTuple):
    labels: LabelSet
    counts: Counts
    unconfirmed_images: int


class TrainView(QWidget):
    """Starts training and shows how it goes. A run carries on behind other views, with its share in the status bar."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._session = context.session
        self.training = Training(self, self._session)
        self._counting_worker = Worker(self)
        self._counts_are_current = False
        self._count_soon = QTimer(self, singleShot=True, interval=0)
        self._count_soon.timeout.connect(self._count)

        self.setup = TrainingSetup()
        self.models = ModelList(self.training)
        self.status = TrainingStatusCard(self.training, lambda: context.views.switch_to("Label"))
        self.learning = LearningCard(self._session.learner)
        self.grid = SubClassifierGrid()
        self.windows = SampleWindows()
        self.train = button("Train", self._start, primary=True, icon="play")
        self.share = label(role="strong")
        self.share.setContentsMargins(0, 0, 10, 0)
        context.window.statusBar().addPermanentWidget(self.share)
        no_folder = EmptyState("school-outline", "No folder is open", "Open a folder and confirm some faces.")
        self._pages = QStackedWidget()
        self._pages.addWidget(no_folder)
        self._pages.addWidget(self._lay_out())
        self.setLayout(column(self._pages))

        self._session.labels.changed.connect(self._follow_labels)
        self._session.listing.where_changed.connect(self._follow_labels)
        self._session.folder_changed.connect(self._follow_folder)
        self.windows.landmark.activated.connect(self._show_model)
        self.windows.cascade_requested.connect(
            lambda: self.training.start_cascade(self.windows.landmark.currentIndex())
        )
        self.setup.changed.connect(self._refresh)
        self.training.changed.connect(self._refresh)
        self.training.changed.connect(self._show_model)
        self.training.started.connect(self._follow_start)
        self.training.progressed.connect(self._follow_progress)
        self._follow_folder()

    def showEvent(self, event: QShowEvent) -> None:
        self._count_soon.start()
        self._refresh()

    def _lay_out(self) -> QWidget:
        setup_area = scrolling(self.setup)
        setup_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        setup_area.viewport().setAutoFillBackground(False)
        self.setup.setAutoFillBackground(False)
        self.train.setMinimumHeight(34)
        train_row = column(FilterBox(self._session), self.train, margins=(16, 0, 16, 14))
        left = container("panel", column(setup_area, train_row))
        left.setFixedWidth(280)

        middle = column(self.status, self.grid, self.windows, spacing=10)
        middle.setStretch(1, 1)
        self.models.setFixedWidth(264)
        self.learning.setFixedWidth(264)
        right = column(self.learning, self.models, spacing=10)
        right.setStretch(1, 1)
        cards = row(middle, right, margins=(10, 10, 10, 10), spacing=10)
        return container("", row(left, cards, spacing=0))

    def _start(self) -> None:
        self.training.start(self.setup.scratch_options())

    def _follow_folder(self) -> None:
        self._counting_worker.cancel()
        self._pages.setCurrentIndex(self._session.has_folder())
        no_labels = LabelSet(Path(), (), self._session.scheme)
        self._show_labels(_CountedLabels(no_labels, count_examples(no_labels), 0))
        self._follow_labels()
        self._show_model()

    def _follow_labels(self) -> None:
        self._counts_are_current = False
        self._count_soon.start()

    def _count(self) -> None:
        project = self._session.project
        if project and self.isVisible() and not self._counts_are_current:
            self._counts_are_current = True
            where = self._session.listing.query.where
            self._counting_worker.request(partial(_count_labels, project, where), self._show_labels)

    def _show_labels(self, counted: _CountedLabels) -> None:
        self.setup.show_counts(counted.counts, counted.unconfirmed_images)
        self.windows.sample(counted.labels, self._session.prelabeller.model)

    def _refresh(self) -> None:
        running = self.training.running
        why_not_ready = self.setup.why_not_ready()
        index = self.training.index()
        self.train.setEnabled(not (why_not_ready or running))
        self.windows.train_cascade.setEnabled(not (why_not_ready or running))
        self.train.setToolTip(why_not_ready)
        self.status.refresh(why_not_ready, index.current)
        self.models.show_index(index)
        if not running:
            self._show_share("")

    def _show_model(self) -> None:
        # The grid keeps a run's stages, with their rates, for as long as its result is on show.
        if not (self.training.running or self.training.result):
            self.grid.reset(cells_of(self._session.prelabeller.model, self.windows.landmark.currentIndex()))

    def _follow_start(self) -> None:
        model = self._session.prelabeller.model if self.training.adapting else None
        self.grid.reset(cells_of(model))
        self._refresh()

    def _follow_progress(self, step: Progress) -> None:
        self._show_share(f"Training {step.share:.0%}")
        if step.cell:
            self.grid.add(step.cell)

    def _show_share(self, text: str) -> None:
        self.share.setText(text)
        self.share.setVisible(bool(text))


def _count_labels(project: Project, where: str) -> _CountedLabels:
    labels = project.labels()
    unconfirmed_images = max(0, len(project.files) - len(labels.images))
    try:
        labels = project.dataset.narrow(labels, where)
    except FilterError:  # The filter's box says what is wrong with it.
        labels = replace(labels, images=())
    return _CountedLabels(labels, count_examples(labels), unconfirmed_images)
