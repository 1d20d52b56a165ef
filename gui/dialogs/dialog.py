"""What the import and export dialogs share: a worker whose progress shows above the buttons."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QDialog, QProgressBar, QPushButton

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.gui.session import Context
from faceloupe.gui.tasks.workers import Result, Worker, describe
from faceloupe.gui.widgets.common import ElidedLabel, button, column, row

_BAR_STEPS = 1000


class WorkDialog(QDialog):
    """Holds the window still, so that the labels do not change under it."""

    _reconciled = Signal(object)

    def __init__(self, context: Context, title: str) -> None:
        super().__init__(context.window)
        self.session = context.session
        assert self.session.store
        self.store = self.session.store
        self.worker = Worker(self)
        self._reconciled.connect(self.session.watcher.reconciled)
        self.close_button = button("Cancel", self.reject)
        self._activity = ElidedLabel("muted")
        self._bar = QProgressBar()
        self._bar.setRange(0, _BAR_STEPS)
        self._bar.hide()
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def footer(self, primary: QPushButton) -> QBoxLayout:
        """The bottom row. Enter presses `primary`."""
        primary.setDefault(True)
        footer = row(column(self._activity, self._bar, spacing=3), self.close_button, primary, spacing=10)
        footer.setStretch(0, 1)
        return footer

    def run(
        self, work: Callable[[Reporter], Result], done: Callable[[Result], object], failed: Callable[[str], object]
    ) -> None:
        """Do `work` off the UI thread. `failed` gets a line for the user."""

        def finish(callback: Callable[..., object], answer: object) -> None:
            self._bar.hide()
            self._activity.clear()
            callback(answer)

        self._show_step(Progress("Starting", 0.0))
        self._bar.show()
        self.worker.request_with_progress(
            work, lambda result: finish(done, result), lambda error: finish(failed, describe(error)), self._show_step
        )

    def reconcile(self, progress: Reporter) -> None:
        """For `work` to call first: the window may not yet have followed renames or taken in labelled subfolders."""
        self._reconciled.emit(self.store.reconcile(self.session.images.files, progress))

    def done(self, result: int) -> None:
        self.worker.cancel()
        super().done(result)

    def _show_step(self, step: Progress) -> None:
        self._activity.setText(f"{step.text}…")
        self._bar.setValue(round(step.share * _BAR_STEPS))
