"""Work off the UI thread. Each request starts a new generation, and an answer of an older one is dropped.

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
from faceloupe.gui.tasks.dispatcher import dispatcher, report_uncaught

Result = TypeVar("Result")
Failed = Callable[[Exception], object]

THREAD_NAME = "faceloupe-worker"
_workers: "weakref.WeakSet[_WorkerBase]" = weakref.WeakSet()


def log_if_unexpected(error: Exception) -> None:
    """Log an error with its traceback, unless it is one that a person can understand from its message."""
    if not isinstance(error, FaceloupeError | OSError | Cancelled):
        log.error("Unexpected error", exc_info=error)


def stop_workers(owner: QObject) -> None:
    """Drop the work of `owner` and its descendants, and wait for what is running."""
    workers = owner.findChildren(_WorkerBase)
    for worker in workers:
        worker.stopped = True
        worker.cancel()
    for worker in workers:
        worker.wait()


def any_busy() -> bool:
    """Whether any worker still has an answer to give."""
    return any(isValid(worker) and worker.busy for worker in _workers)


class _WorkerBase(QObject):
    """Runs waiting tasks in order on its threads, and posts their answers to the UI thread."""

    def __init__(self, parent: QObject, *, threads: int = 1) -> None:
        super().__init__(parent)
        self.stopped = False
        self._max_threads = threads
        self._generation = 0
        self._lock = threading.Lock()
        self._waiting: list[Callable[[], None]] = []
        self._threads: list[threading.Thread] = []
        self._dispatcher = dispatcher()
        _workers.add(self)

    @property
    def busy(self) -> bool:
        """Whether an answer is still to come."""
        raise NotImplementedError

    def cancel(self) -> None:
        """Forget what is waiting, and drop the answer of what is running."""
        self._generation += 1
        self._schedule([])

    def wait(self) -> None:
        """Block until the threads have run out of work."""
        for thread in self._threads.copy():
            thread.join()

    def _schedule(self, tasks: list[Callable[[], None]]) -> None:
        with self._lock:
            self._waiting = tasks[::-1]
            room = self._max_threads - len(self._threads)
            for _ in range(min(len(tasks), room)):
                thread = threading.Thread(target=self._drain, name=THREAD_NAME, daemon=True)
                self._threads.append(thread)
                thread.start()

    def _drain(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._threads.remove(threading.current_thread())
                    return
                task = self._waiting.pop()
            task()

    def _run(
        self, generation: int, work: Callable[[], Result], *, done: Callable[[Result], object], failed: Failed
    ) -> None:
        try:
            answer = partial(done, work())
        except Exception as error:
            answer = partial(failed, error)
        self._post(generation, answer)

    def _post(self, generation: int, call: Callable[[], object]) -> None:
        self._dispatcher.post(partial(self._deliver, generation, call))

    def _deliver(self, generation: int, call: Callable[[], object]) -> None:
        if generation == self._generation and isValid(self):  # The owner, such as a dialog, may have been deleted.
            call()


class Worker(_WorkerBase):
    """Answers only its newest request."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._unanswered = -1

    @property
    def busy(self) -> bool:
        return self._unanswered == self._generation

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
        self._generation += 1
        generation = self._unanswered = self._generation
        reporter = self._reporter(generation, progress)

        def finish(result: Result) -> None:
            self._unanswered = -1
            done(result)

        def fail(error: Exception) -> None:
            self._unanswered = -1
            if failed is None:
                report_uncaught(error)
            else:
                log_if_unexpected(error)
                failed(error)

        self._schedule([partial(self._run, generation, partial(work, reporter), done=finish, failed=fail)])

    def _reporter(self, generation: int, progress: Callable[[Progress], object] | None) -> Reporter:
        # Work can report faster than the window can show it, so only the newest step waits its turn.
        newest: deque[Progress] = deque(maxlen=1)

        def show_newest() -> None:
            if progress and newest:
                progress(newest.pop())

        def reporter(step: Progress) -> None:
            if generation != self._generation:
                raise Cancelled
            if progress is None:
                return
            if step.cell:
                self._post(generation, partial(progress, step))
            else:
                newest.append(step)
                self._post(generation, show_newest)

        return reporter


class KeyedWorker(_WorkerBase):
    """Works through a list of keys that may change at any moment, such as the thumbnails in view."""

    def __init__(
        self,
        parent: QObject,
        work: Callable[[Any], Result],
        done: Callable[[Any, Result], object],
        failed: Callable[[Any, Exception], object],
        *,
        threads: int = 1,
    ) -> None:
        super().__init__(parent, threads=threads)
        self._work = work
        self._done = done
        self._failed = failed
        self._started: set[Hashable] = set()

    @property
    def busy(self) -> bool:
        return bool(self._threads or self._started)

    def want(self, keys: Iterable[Hashable]) -> None:
        """Replace the waiting keys, most urgent first. One that has already started is still answered, once."""
        if not self.stopped:
            self._schedule([partial(self._start, self._generation, self._started, key) for key in keys])

    def cancel(self) -> None:
        self._started = set()
        super().cancel()

    def _start(self, generation: int, started: set[Hashable], key: Hashable) -> None:
        def finish(result: Any) -> None:
            started.discard(key)
            self._done(key, result)

        def fail(error: Exception) -> None:
            started.discard(key)
            log_if_unexpected(error)
            self._failed(key, error)

        if key not in started:
            started.add(key)
            self._run(generation, partial(self._work, key), done=finish, failed=fail)
