"""Work off the UI thread. Requests are numbered, and an answer that has gone stale is dropped.

`work` runs on a thread and must touch no widget. Every other callback runs on the UI thread.
A worker has a thread only while it has work.
"""

import threading
import weakref
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject
from shiboken6 import isValid

from faceloupe.core.base.errors import Cancelled, FaceloupeError
from faceloupe.core.base.log import log
from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.gui.tasks.dispatcher import dispatcher, report
from faceloupe.gui.tasks.main_thread_gc import collect_on_this_thread

Result = TypeVar("Result")
Failed = Callable[[Exception], object]

THREAD_NAME = "faceloupe-worker"
_workers: "weakref.WeakSet[_WorkerBase]" = weakref.WeakSet()


def describe(error: BaseException) -> str:
    """One line for the user."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) if isinstance(error, FaceloupeError) else f"{type(error).__name__}: {error}"


def log_if_unexpected(error: Exception) -> None:
    """Log an error with its traceback, unless it is one that a person can understand from its message."""
    if not isinstance(error, FaceloupeError | OSError | Cancelled):
        log.error("Unexpected error", exc_info=error)


def stop_workers(owner: QObject) -> None:
    """Drop the work of `owner` and its descendants, and wait for what is running."""
    lanes = owner.findChildren(_WorkerBase)
    for lane in lanes:
        lane.stopped = True
        lane.cancel()
    for lane in lanes:
        lane.wait()


def any_busy() -> bool:
    """Whether any worker still has an answer to give."""
    return any(isValid(lane) and lane.busy for lane in _workers)


class _WorkerBase(QObject):
    """Runs waiting tasks in order on its threads, and posts their answers to the UI thread."""

    def __init__(self, parent: QObject, threads: int = 1) -> None:
        super().__init__(parent)
        self.stopped = False
        self._most_threads = threads
        self._number = 0
        self._lock = threading.Lock()
        self._waiting: list[Callable[[], None]] = []
        self._threads: list[threading.Thread] = []
        self._mailbox = dispatcher()
        collect_on_this_thread()
        _workers.add(self)

    @property
    def busy(self) -> bool:
        """Whether an answer is still to come."""
        raise NotImplementedError

    def cancel(self) -> None:
        """Forget what is waiting, and drop the answer of what is running."""
        self._number += 1
        self._schedule([])

    def wait(self) -> None:
        """Block until the threads have run out of work."""
        for thread in self._threads.copy():
            thread.join()

    def _schedule(self, tasks: list[Callable[[], None]]) -> None:
        with self._lock:
            self._waiting = tasks[::-1]
            for _ in range(min(len(tasks), self._most_threads - len(self._threads))):
                self._threads.append(threading.Thread(target=self._drain, name=THREAD_NAME, daemon=True))
                self._threads[-1].start()

    def _drain(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._threads.remove(threading.current_thread())
                    return
                task = self._waiting.pop()
            task()

    def _run(self, number: int, work: Callable[[], Result], done: Callable[[Result], object], failed: Failed) -> None:
        try:
            answer = partial(done, work())
        except Exception as error:
            answer = partial(failed, error)
        self._post(number, answer)

    def _post(self, number: int, call: Callable[[], object]) -> None:
        self._mailbox.post(partial(self._deliver, number, call))

    def _deliver(self, number: int, call: Callable[[], object]) -> None:
        if number == self._number and isValid(self):  # The owner, such as a dialog, may have been deleted.
            call()


class Worker(_WorkerBase):
    """Answers only its newest request."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._unanswered = -1

    @property
    def busy(self) -> bool:
        return self._unanswered == self._number

    def request(
        self, work: Callable[[], Result], done: Callable[[Result], object], failed: Failed | None = None
    ) -> None:
        """Call `done(work())`, or `failed(error)`. Without `failed`, the window reports the error."""
        self.request_with_progress(lambda reporter: work(), done, failed)

    def request_with_progress(
        self,
        work: Callable[[Reporter], Result],
        done: Callable[[Result], object],
        failed: Failed | None = None,
        progress: Callable[[Progress], object] | None = None,
    ) -> None:
        """Like `request`. The reporter passes steps to `progress`, and raises `Cancelled` once the request is stale."""
        if self.stopped:
            return
        self._number += 1
        number = self._unanswered = self._number

        newest: deque[Progress] = deque(maxlen=1)

        def reporter(step: Progress) -> None:
            if number != self._number:
                raise Cancelled
            if progress and step.cell:
                self._post(number, partial(progress, step))
            elif progress:
                # Work can report faster than the window can show it, so only the newest step waits its turn.
                newest.append(step)
                self._post(number, lambda: newest and progress(newest.pop()))

        def finish(callback: Callable[[Any], object], answer: object) -> None:
            self._unanswered = -1
            callback(answer)

        outcomes = partial(finish, done), partial(finish, failed or report)
        self._schedule([partial(self._run, number, partial(work, reporter), *outcomes)])


class KeyedWorker(_WorkerBase):
    """Works through a list of wishes that may change at any moment, such as the thumbnails in view."""

    def __init__(
        self,
        parent: QObject,
        work: Callable[[Any], Result],
        done: Callable[[Any, Result], object],
        failed: Callable[[Any, Exception], object],
        *,
        threads: int = 1,
    ) -> None:
        super().__init__(parent, threads)
        self._work, self._done, self._failed = work, done, failed
        self._started: set[Hashable] = set()

    @property
    def busy(self) -> bool:
        return bool(self._threads or self._started)

    def want(self, keys: Iterable[Hashable]) -> None:
        """Replace the waiting keys, most urgent first. One that has already started is still answered, once."""
        if not self.stopped:
            self._schedule([partial(self._start, self._number, self._started, key) for key in keys])

    def cancel(self) -> None:
        self._started = set()
        super().cancel()

    def _start(self, number: int, started: set[Hashable], key: Hashable) -> None:
        def finish(callback: Callable[[Any, Any], object], answer: object) -> None:
            started.discard(key)
            callback(key, answer)

        if key not in started:
            started.add(key)
            self._run(number, partial(self._work, key), partial(finish, self._done), partial(finish, self._failed))
