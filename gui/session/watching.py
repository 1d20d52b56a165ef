"""Opening a folder, and noticing what becomes of its files."""

import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from faceloupe.core.base.errors import describe
from faceloupe.core.base.progress import Reporter
from faceloupe.core.labels.reconcile import Findings
from faceloupe.core.labels.stamps import Stamp, stat_file
from faceloupe.core.media.folders import find_media
from faceloupe.core.project.project import Project
from faceloupe.gui.tasks.workers import Worker

# Polling works on network drives and on any number of subfolders, where the system's notifications do not.
POLL_MILLISECONDS = 2000
# A folder is listed again after this many times the cost of doing so, or sooner if a directory's time has changed.
IDLE_SPACING = 200
CHANGED_SPACING = 5


@dataclass(frozen=True)
class _Poll:
    """What one poll of the folder found."""

    stamps: dict[str, Stamp | None]  # of the watched files
    files: list[str] | None = None  # None if the folder was not listed
    files_changed: bool = False


class Watcher(QObject):
    """Lists the folder and reconciles the labels with it, at the start and whenever it may have changed."""

    opened = Signal(object)  # the Project
    failed = Signal(str)
    noticed = Signal(str)
    listed = Signal()  # the project's files are not what they were
    polled = Signal()
    moved = Signal(object)  # the Path that the open folder has now
    reconciled = Signal(object)  # Findings
    rewritten = Signal(object)  # watched files whose content has changed

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._project: Project | None = None
        self._unclaimed: Project | None = None  # opened by the worker, and perhaps no longer wanted
        self._watched: dict[str, Stamp | None] = {}
        self._directories: dict[str, Stamp | None] = {}
        self._listed_at = 0.0
        self._listing_seconds = 0.0  # with those of reconciling
        self._last_error = ""
        self._reconcile_again = False
        self._lister = Worker(self)
        self._reconciler = Worker(self)
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll_if_idle)

    def open(self, folder: Path) -> None:
        """Open a folder in the background, and answer with `opened` or `failed`."""
        self._lister.request(partial(self._open, folder), self._claim, lambda error: self.failed.emit(describe(error)))

    def stop(self) -> None:
        """Forget the folder."""
        self._lister.cancel()
        self._reconciler.cancel()
        self._timer.stop()
        self._project = None
        self._watched = {}
        self._last_error = ""
        self._close_unclaimed()

    def watch(self, files: set[str]) -> None:
        """Choose the few files whose content is checked at every poll."""
        if self._project:
            folder = self._project.folder
            known = self._watched
            self._watched = {file: known[file] if file in known else stat_file(folder, file) for file in files}

    def check(self) -> None:
        """List the folder again now."""
        self._poll(always_list=True)

    def note_rewritten(self, files: list[str]) -> None:
        """Announce that these files have new content, and fit the labels to it."""
        self.rewritten.emit(files)
        self._reconcile()

    def _close_unclaimed(self) -> None:
        unclaimed, self._unclaimed = self._unclaimed, None
        if unclaimed:
            unclaimed.store.close()

    def _open(self, folder: Path) -> tuple[Project, list[str]]:
        """The project, and a line for each subfolder that cannot be read. Runs on the worker."""
        self._close_unclaimed()
        problems: list[str] = []
        project = Project.open_for_editing(folder, self._list(folder, problems))
        project.store.defers_decoding = True
        self._unclaimed = project
        return project, problems

    def _claim(self, answer: tuple[Project, list[str]]) -> None:
        self._project, problems = answer
        self._unclaimed = None
        self.opened.emit(self._project)
        if len(problems) == 1:
            self.noticed.emit(problems[0])
        elif problems:
            self.noticed.emit(f"{problems[0]}, and {len(problems) - 1:,} more")
        self._reconcile()
        self._timer.start()

    def _list(self, folder: Path, problems: list[str]) -> list[str]:
        started = time.monotonic()
        # Taken first, so that a file that arrives during the listing is noticed by the next poll.
        before = {name: stat_file(folder, name) for name in ("", *self._directories)}
        files = find_media(folder, unreadable=problems.append)
        subfolders = {file.rpartition("/")[0] for file in files if "/" in file}
        self._directories = {name: before.get(name) or stat_file(folder, name) for name in ("", *subfolders)}
        self._listed_at = time.monotonic()
        self._listing_seconds = self._listed_at - started
        return files

    def _is_listing_due(self, folder: Path) -> bool:
        waited = time.monotonic() - self._listed_at
        if waited > IDLE_SPACING * self._listing_seconds:
            return True
        if waited <= CHANGED_SPACING * self._listing_seconds:
            return False
        return any(stat_file(folder, name) != stamp for name, stamp in self._directories.items())

    def _poll_if_idle(self) -> None:
        if not (self._lister.busy or self._reconciler.busy):
            self._poll(always_list=False)

    def _poll(self, *, always_list: bool) -> None:
        if self._project is None:
            return
        folder = self._project.folder
        store = self._project.store
        known_files = self._project.files
        watched = list(self._watched)

        def poll() -> _Poll:
            stamps = {file: stat_file(folder, file) for file in watched}
            has_news = store.has_news()
            if store.moved_to or not (always_list or has_news or self._is_listing_due(folder)):
                return _Poll(stamps)
            files = self._list(folder, [])
            return _Poll(stamps, files, files_changed=files != known_files)

        # A drive that has gone for a moment is no reason to empty the list.
        self._lister.request(poll, self._take_poll, self._report_once)

    def _take_poll(self, poll: _Poll) -> None:
        assert self._project
        if self._project.store.moved_to:
            self.moved.emit(self._project.store.moved_to)
            return
        rewritten = {file: stamp for file, stamp in poll.stamps.items() if self._watched.get(file, stamp) != stamp}
        self._watched.update(rewritten)
        if poll.files is not None and poll.files_changed:
            self._project.files = poll.files
            self.listed.emit()
        if rewritten:
            self.note_rewritten(list(rewritten))
        elif poll.files is not None:
            self._reconcile()
        self.polled.emit()

    def _reconcile(self) -> None:
        project = self._project
        # One that is under way is never replaced: it may have changed the store, so its findings must be heard.
        self._reconcile_again = self._reconciler.busy
        if project is None or self._reconcile_again:
            return

        def reconcile(reporter: Reporter) -> Findings:
            started = time.thread_time()
            findings = project.reconcile(reporter)
            self._listing_seconds += time.thread_time() - started
            return findings

        self._reconciler.request_with_progress(reconcile, self._take_findings, self._report_once)

    def _take_findings(self, findings: Findings) -> None:
        self.reconciled.emit(findings)
        if self._reconcile_again:
            self._reconcile()

    def _report_once(self, error: Exception) -> None:
        """Show an error, unless it is the one that the last poll met."""
        message = describe(error)
        if message != self._last_error:
            self._last_error = message
            self.noticed.emit(message)
