"""Opening a folder, and noticing what becomes of its files."""

import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from faceloupe.core.base.progress import Reporter
from faceloupe.core.labels.entry import Stamp
from faceloupe.core.labels.reconcile import Findings
from faceloupe.core.labels.stamps import stat_file
from faceloupe.core.labels.store import Store
from faceloupe.core.media.folders import find_images
from faceloupe.gui.tasks.workers import Worker, describe

# Polling works on network drives and on any number of subfolders, where the system's notifications do not.
POLL_MILLISECONDS = 2000
# A folder is listed again after this many times the cost of doing so, or sooner if a directory's time has changed.
IDLE_SPACING, CHANGED_SPACING = 200, 5


class Watcher(QObject):
    """Lists the folder and reconciles the labels with it, at the start and whenever it may have changed."""

    opened = Signal(object, object)  # the store and its files
    failed = Signal(str)
    noticed = Signal(str)
    listed = Signal(object)  # the files, when they are not what they were
    polled = Signal()
    reconciled = Signal(object)  # Findings
    rewritten = Signal(object)  # watched files whose content has changed

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._store: Store | None = None
        self._arriving: Store | None = None  # opened by the worker, and perhaps no longer wanted
        self._files: list[str] = []
        self._watched: dict[str, Stamp | None] = {}
        self._directories: dict[str, Stamp | None] = {}
        self._listed_at = self._cost = 0.0
        self._complaint = ""
        self._worker, self._reconciler = Worker(self), Worker(self)
        self._reconcile_again = False
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)

    def open(self, folder: Path) -> None:
        """Answer with `opened` or `failed`."""
        self._worker.request(partial(self._open, folder), self._adopt, lambda error: self.failed.emit(describe(error)))

    def stop(self) -> None:
        """Forget the folder."""
        self._worker.cancel()
        self._reconciler.cancel()
        self._timer.stop()
        self._store, self._watched, self._complaint = None, {}, ""
        self._drop_arriving()

    def watch(self, files: set[str]) -> None:
        """Choose the few files whose content is checked at every poll."""
        if store := self._store:
            old = self._watched
            self._watched = {file: old[file] if file in old else stat_file(store.folder, file) for file in files}

    def check(self) -> None:
        """List the folder again now."""
        self._look(thorough=True)

    def note_rewritten(self, files: list[str]) -> None:
        """Announce that these files have new content, and fit the labels to it."""
        self.rewritten.emit(files)
        self._reconcile()

    def _drop_arriving(self) -> None:
        arriving, self._arriving = self._arriving, None
        if arriving:
            arriving.close()

    def _open(self, folder: Path) -> tuple[Store, list[str], list[str]]:
        self._drop_arriving()
        problems: list[str] = []
        files = self._list(folder, problems)
        self._arriving = store = Store.open(folder)
        return store, files, problems

    def _adopt(self, answer: tuple[Store, list[str], list[str]]) -> None:
        store, self._files, problems = answer
        self._store, self._arriving = store, None
        self.opened.emit(store, self._files)
        if problems:
            self.noticed.emit(problems[0] + (f", and {len(problems) - 1:,} more" if problems[1:] else ""))
        self._reconcile()
        self._timer.start()

    def _list(self, folder: Path, problems: list[str]) -> list[str]:
        started = time.monotonic()
        # Taken first, so that a file that arrives during the listing is noticed by the next poll.
        before = {name: stat_file(folder, name) for name in ("", *self._directories)}
        files = find_images(folder, unreadable=problems.append)
        names = {"", *(file.rpartition("/")[0] for file in files if "/" in file)}
        self._directories = {name: before.get(name) or stat_file(folder, name) for name in names}
        self._listed_at = time.monotonic()
        self._cost = self._listed_at - started
        return files

    def _poll(self) -> None:
        if not (self._worker.busy or self._reconciler.busy):
            self._look(thorough=False)

    def _look(self, *, thorough: bool) -> None:
        if self._store is None:
            return
        folder, watched, known = self._store.folder, list(self._watched), self._files

        def work() -> tuple[list[str] | None, dict[str, Stamp | None]]:
            stamps = {file: stat_file(folder, file) for file in watched}
            waited = time.monotonic() - self._listed_at
            moved = (stat_file(folder, name) != stamp for name, stamp in self._directories.items())
            if thorough or waited > IDLE_SPACING * self._cost or (waited > CHANGED_SPACING * self._cost and any(moved)):
                files = self._list(folder, [])
                return known if files == known else files, stamps
            return None, stamps

        # A drive that has gone for a moment is no reason to empty the list.
        self._worker.request(work, self._compare, self._complain)

    def _compare(self, answer: tuple[list[str] | None, dict[str, Stamp | None]]) -> None:
        files, stamps = answer
        rewritten = {file: stamp for file, stamp in stamps.items() if self._watched.get(file, stamp) != stamp}
        self._watched.update(rewritten)
        if files is not None and files is not self._files:
            self._files = files
            self.listed.emit(files)
        if rewritten:
            self.note_rewritten(list(rewritten))
        elif files is not None:
            self._reconcile()
        self.polled.emit()

    def _reconcile(self) -> None:
        # One that is under way is never replaced: it may have changed the store, so its findings must be heard.
        self._reconcile_again = self._reconciler.busy
        if self._reconcile_again:
            return
        store, files = self._store, self._files

        def work(reporter: Reporter) -> Findings:
            assert store
            started = time.thread_time()
            findings = store.reconcile(files, reporter)
            self._cost += time.thread_time() - started
            return findings

        def done(findings: Findings) -> None:
            self.reconciled.emit(findings)
            if self._reconcile_again:
                self._reconcile()

        self._reconciler.request_with_progress(work, done, self._complain)

    def _complain(self, error: Exception) -> None:
        """Once, though every poll may meet the same trouble."""
        if describe(error) != self._complaint:
            self._complaint = describe(error)
            self.noticed.emit(self._complaint)
