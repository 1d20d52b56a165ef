"""A pool of worker processes that share one job, and stop when their parent does."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from multiprocessing.synchronize import Event
from typing import Any

from faceloupe.core.base.process import configure_process

_MOST_WORKERS_ON_WINDOWS = 61  # It can wait on no more handles at once.

# Set in worker processes only.
_pickled_job: bytes
_stop: Event | None = None


@contextmanager
def process_pool(job: Callable[[Any], Any], workers: int) -> Iterator[Callable[[Any], Future]]:
    """Start processes, and yield a function that submits a chunk for one of them to call `job` on.

    `job` must pickle. It goes to each worker once.
    """
    # Forking would be quicker, but is unsafe once the caller has threads.
    context = multiprocessing.get_context("spawn")
    stop = context.Event()
    # In shared memory, because a large argument makes each worker's start wait for the one before.
    pickled = pickle.dumps(job)
    shared_job = context.RawArray("B", len(pickled))
    memoryview(shared_job).cast("B")[:] = pickled
    if sys.platform == "win32":
        workers = min(workers, _MOST_WORKERS_ON_WINDOWS)
    pool = ProcessPoolExecutor(workers, context, initializer=_start_worker, initargs=(shared_job, stop))

    def submit(chunk: Any) -> Future:
        with _interrupts_blocked():
            return pool.submit(_run_job, chunk)

    try:
        yield submit
    finally:
        # Workers finish the image in hand, so they leave no half-written file.
        stop.set()
        pool.shutdown(cancel_futures=True)


def stop_requested() -> bool:
    """Whether this is a worker process whose results are no longer wanted."""
    return _stop is not None and _stop.is_set()


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """Block SIGINT. Processes started meanwhile inherit that, so Ctrl+C cannot catch them while they import."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(shared_job: Any, stop: Event) -> None:
    global _pickled_job, _stop
    _pickled_job = bytes(shared_job)
    _stop = stop
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    configure_process()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


@cache
def _job() -> Callable[[Any], Any]:
    """The job, unpickled by the first chunk, so that a failure reaches the caller and does not break the pool."""
    return pickle.loads(_pickled_job)


def _run_job(chunk: Any) -> Any:
    return _job()(chunk)
