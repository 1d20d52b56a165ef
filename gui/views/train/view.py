"""Wires the Train view's parts to the session and to a `Training`."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from faceloupe.core.base.progress import Progress
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.labels.store import Store
from faceloupe.core.training.data.training_set import Counts, count_examples
from faceloupe.gui.session import Context
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.cards import scrolling
from faceloupe.gui.views.train.grid import SubClassifierGrid, cells_of
from faceloupe.gui.views.train.models import Models
from faceloupe.gui.views.train.setup import Setup
from faceloupe.gui.views.train.status import TrainingStatusCard
from faceloupe.gui.views.train.training import Training
from faceloupe.gui.views.train.windows import SampleWindows
from faceloupe.gui.widgets.common import EmptyState, button, column, frame, label, row


class TrainView(QWidget):
    """A run carries on while other views are shown, and its progress shows in the status bar."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._session = context, context.session
        self.training = Training(self, self._session)
        self._counter, self._counted = Worker(self), False
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._count)

        self.setup, self.models = Setup(), Models(self.training)
        self.status = TrainingStatusCard(self.training, lambda: context.views.switch_to("Label"))
        self.grid, self.windows = SubClassifierGrid(), SampleWindows()
        self.train = button("Train", lambda: self.training.start(self.setup.scratch()), primary=True, icon="play")
        self.share = label(role="strong")
        self.share.setContentsMargins(0, 0, 10, 0)
        context.window.statusBar().addPermanentWidget(self.share)
        self._pages = QStackedWidget()
        self._pages.addWidget(
            EmptyState("school-outline", "No folder is open", "Open a folder and confirm some faces.")
        )
        self._pages.addWidget(self._lay_out())
        self.setLayout(column(self._pages))

        self._session.labels.changed.connect(self._outdate)
        self._session.folder_changed.connect(self._follow_folder)
        self.setup.changed.connect(self._refresh)
        self.training.changed.connect(self._refresh)
        self.training.changed.connect(self._show_model)
        self.training.started.connect(self._begin)
        self.training.progressed.connect(self._advance)
        self._follow_folder()

    def showEvent(self, event: QShowEvent) -> None:
        self._soon.start()
        self._refresh()

    def _lay_out(self) -> QWidget:
        choices = scrolling(self.setup)
        choices.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for part in (choices.viewport(), self.setup):
            part.setAutoFillBackground(False)
        self.train.setMinimumHeight(34)
        left = frame("panel", column(choices, row(self.train, margins=(16, 0, 16, 14))))
        left.setFixedWidth(280)
        self.models.setFixedWidth(264)
        middle = column(self.status, self.grid, self.windows, spacing=10)
        middle.setStretch(1, 1)
        return frame("", row(left, row(middle, self.models, margins=(10, 10, 10, 10), spacing=10), spacing=0))

    def _follow_folder(self) -> None:
        self._counter.cancel()
        self._pages.setCurrentIndex(self._session.store is not None)
        self._show_labels((None, count_examples(LabelSet(Path(), ())), 0))
        self._outdate()
        self._show_model()

    def _outdate(self) -> None:
        self._counted = False
        self._soon.start()

    def _count(self) -> None:
        store, images = self._session.store, len(self._session.images.files)
        if store and self.isVisible() and not self._counted:
            self._counted = True
            self._counter.request(lambda: _take_stock(store, images), self._show_labels)

    def _show_labels(self, stock: tuple[LabelSet | None, Counts, int]) -> None:
        labels, counts, unconfirmed_images = stock
        self.setup.show_counts(counts, unconfirmed_images)
        self.windows.sample(labels)

    def _refresh(self) -> None:
        running, obstacle, index = self.training.running, self.setup.obstacle(), self.training.index()
        self.train.setEnabled(not (obstacle or running))
        self.train.setToolTip(obstacle)
        self.status.refresh(obstacle, index.current)
        self.models.show_index(index)
        if not running:
            self._show_share("")

    def _show_model(self) -> None:
        """The grid keeps a run's stages, with their rates, for as long as its result is on show."""
        if not (self.training.running or self.training.result):
            self.grid.reset(cells_of(self._session.prelabeller.model) if self._session.prelabeller.model else [])

    def _begin(self) -> None:
        model = self._session.prelabeller.model
        self.grid.reset(cells_of(model) if model and self.training.adapting else [])
        self._refresh()

    def _advance(self, step: Progress) -> None:
        self._show_share(f"Training {step.share:.0%}")
        if step.cell:
            self.grid.add(step.cell)

    def _show_share(self, text: str) -> None:
        self.share.setText(text)
        self.share.setVisible(bool(text))


def _take_stock(store: Store, images: int) -> tuple[LabelSet, Counts, int]:
    labels = store.label_set()
    return labels, count_examples(labels), max(0, images - len(labels.images))
