"""What the import and export dialogs share: a worker whose progress shows above the buttons."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QBoxLayout, QDialog, QProgressBar, QPushButton

from faceloupe.core.base.errors import Cancelled, describe
from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.labels.reconcile import Findings
from faceloupe.gui.session import Context
from faceloupe.gui.tasks.workers import Result, Worker
from faceloupe.gui.widgets.common import ElidedLabel, button, column, row

_BAR_STEPS = 1000


class WorkDialog(QDialog):
    """A dialog that works on the open folder off the UI thread. It is modal, so the labels do not change under it.

    It can be closed at any moment. It then hides at once, and is deleted when its work has stopped.
    """

    def __init__(self, context: Context, title: str) -> None:
        super().__init__(context.window)
        self.session = context.session
        assert self.session.project
        self.project = self.session.project
        self._worker = Worker(self)
        self._closed = threading.Event()
        self.close_button = button("Cancel", self.reject)
        self._activity = ElidedLabel("muted")
        self._bar = QProgressBar()
        self._bar.setRange(0, _BAR_STEPS)
        self._bar.hide()
        self.setWindowTitle(title)
        self.session.folder_changed.connect(self._abandon)

    def footer(self, primary: QPushButton) -> QBoxLayout:
        """The bottom row. Enter presses `primary`."""
        primary.setDefault(True)
        progress = column(self._activity, self._bar, spacing=3)
        footer = row(progress, self.close_button, primary, spacing=10)
        footer.setStretch(0, 1)
        return footer

    def run(
        self, work: Callable[[Reporter], Result], done: Callable[[Result], object], failed: Callable[[str], object]
    ) -> None:
        """Do `work` off the UI thread, unless the dialog is closed first. `failed` gets a line for the user."""
        closed = self._closed

        def stoppable_work(progress: Reporter) -> Result:
            def report(step: Progress) -> None:
                if closed.is_set():
                    raise Cancelled
                progress(step)

            return work(report)

        self._start(stoppable_work, partial(self._finish, done), failed)

    def reconcile_and_run(
        self, work: Callable[[Reporter], Result], done: Callable[[Result], object], failed: Callable[[str], object]
    ) -> None:
        """Like `run`, after fitting the labels to the images: the window may not yet have followed renames.

        Reconciling changes the store, so it goes on if the dialog is closed, and the window still gets its findings.
        """

        def reconciled(findings: Findings) -> None:
            self.session.watcher.reconciled.emit(findings)
            self._finish(lambda _: self.run(work, done, failed), findings)

        self._start(self.project.reconcile, reconciled, failed)

    def done(self, result: int) -> None:
        self._closed.set()
        super().done(result)
        if not self._worker.busy:
            self.deleteLater()

    def _start(
        self, work: Callable[[Reporter], Result], done: Callable[[Result], object], failed: Callable[[str], object]
    ) -> None:
        def fail(error: Exception) -> None:
            self._finish(failed, describe(error))

        self._show_step(Progress("Starting", 0.0))
        self._bar.show()
        self._worker.request_with_progress(work, done, fail, progress=self._show_step)

    def _finish(self, callback: Callable[[Any], object], answer: object) -> None:
        if self._closed.is_set():
            self.deleteLater()
            return
        self._bar.hide()
        self._activity.clear()
        callback(answer)

    def _abandon(self) -> None:
        """Drop the work, whose folder is no longer open."""
        self._worker.cancel()
        self.done(QDialog.DialogCode.Rejected)

    def _show_step(self, step: Progress) -> None:
        self._activity.setText(f"{step.text}…")
        self._bar.setValue(round(step.share * _BAR_STEPS))
