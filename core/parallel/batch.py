"""Running one function over many images: in this process, on several cores, or on a Dask cluster."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any, TypeVar

from faceloupe.core.base.errors import Cancelled, FaceloupeError
from faceloupe.core.base.process import configure_process
from faceloupe.core.base.progress import Progress

Result = TypeVar("Result")

_LARGEST_CHUNK = 32  # images; enough to hide the cost of a message between processes
_CHUNKS_AHEAD = 4  # for each worker; this bounds the results that wait in memory
_FEW_IMAGES = 8  # so few are done before another process could start

# Set in worker processes only.
_job: bytes
_stop: Event | None = None


@dataclass(frozen=True)
class Failure:
    """Stands for the result of an image that could not be done. The message names the file and the cause."""

    message: str


def usable_cores() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_batch(
    function: Callable[[Path], Result],
    root: Path,
    files: Sequence[str],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[str, Result | Failure]]:
    """Yield each file with `function(root / file)`, in order. Close the generator to stop the workers early.

    `function` must pickle, as a module's function or a `partial` of one does; it goes to each worker once.
    `jobs` is the number of processes, one per core by default. With the address of a Dask `scheduler`, its workers
    do the work instead; they need `root` to be absolute.
    """
    jobs = min(jobs or usable_cores(), len(files))
    if scheduler:
        results = _on_cluster(pickle.dumps((function, root)), files, scheduler)
    elif jobs > 1 and len(files) > _FEW_IMAGES:
        results = _on_cores(pickle.dumps((function, root)), root, files, jobs)
    else:
        results = (_attempt(function, root / file) for file in files)
    with closing(results):
        yield from zip(files, results, strict=True)


def map_chunks(function: Callable[[Any], Result], chunks: Sequence[Any]) -> Generator[Result]:
    """`map`, on every core if there are enough chunks to pay for starting processes. Any failure ends it."""
    jobs = min(usable_cores(), len(chunks) // 4)
    if jobs < 2:
        yield from map(function, chunks)
        return
    try:
        with _pool(pickle.dumps(function), jobs) as submit:
            waiting: deque[Any] = deque()
            for chunk in chunks:
                waiting.append(submit(_call_in_worker, chunk))
                if len(waiting) > _CHUNKS_AHEAD * jobs:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
    except BrokenProcessPool as error:
        raise FaceloupeError("a worker process died, perhaps for lack of memory") from error


def stop_if_asked(step: Progress) -> None:
    """The reporter for a function given to `map_chunks`, so that a worker gives up its chunk when the caller does."""
    if _stop and _stop.is_set():
        raise Cancelled


def _attempt(function: Callable[[Path], Result], path: Path) -> Result | Failure:
    try:
        return function(path)
    except FaceloupeError as error:
        return Failure(str(error))
    except MemoryError:
        return Failure(f"{path}: there is not enough memory for this image")
    except (OSError, ImportError, Cancelled):  # Such as a full disk, which every other image would meet too.
        raise
    except Exception as error:  # One odd image must not cost a batch of millions.
        return Failure(f"{path}: {type(error).__name__}: {' '.join(str(error).split())}")


_unpack = lru_cache(maxsize=1)(pickle.loads)


def do_chunk(job: bytes, files: Sequence[str], stop: Event | None = None) -> list[Any]:
    """What every kind of worker runs. `job` is the pickled function and root."""
    configure_process()
    function, root = _unpack(job)
    return [_attempt(function, root / file) for file in files if not (stop and stop.is_set())]


def _in_order(
    submit: Callable[[Sequence[str]], Any], files: Sequence[str], workers: Callable[[], int]
) -> Iterator[Any]:
    """Submit chunks a little ahead of the reader, and yield their results one by one."""
    waiting: deque[Any] = deque()
    start = 0
    while start < len(files) or waiting:
        ahead = _CHUNKS_AHEAD * workers()
        while start < len(files) and len(waiting) < ahead:
            # Chunks shrink towards the end, so that the workers finish together.
            size = max(1, min(_LARGEST_CHUNK, (len(files) - start) // (2 * ahead)))
            waiting.append(submit(files[start : start + size]))
            start += size
        yield from waiting.popleft().result()


def _on_cores(job: bytes, root: Path, files: Sequence[str], jobs: int) -> Generator[Any]:
    done = 0
    alone = 0  # After a worker dies, this many files go one at a time, to find the one that kills it.
    while done < len(files):
        singly = alone > 0
        try:
            with _pool(job, 1 if singly else jobs) as run:
                submit = partial(run, _do_chunk_in_worker)
                if singly:
                    results = (submit([file]).result()[0] for file in files[done : done + alone])
                    for result in results:
                        done, alone = done + 1, alone - 1
                        yield result
                else:
                    for result in _in_order(submit, files[done:], lambda: jobs):
                        done += 1
                        yield result
        except BrokenProcessPool:
            if singly:
                yield Failure(f"{root / files[done]}: the process working on it died, perhaps for lack of memory")
                done += 1
            alone = 0 if singly else _LARGEST_CHUNK * _CHUNKS_AHEAD * jobs


@contextmanager
def _pool(job: bytes, jobs: int) -> Iterator[Callable[..., Any]]:
    # Forking would be quicker, but is unsafe once the caller has threads.
    context = multiprocessing.get_context("spawn")
    stop = context.Event()
    # In shared memory, because a large argument makes each worker's start wait for the one before.
    shared_job = context.RawArray("B", len(job))
    memoryview(shared_job).cast("B")[:] = job
    pool = ProcessPoolExecutor(jobs, context, initializer=_start_worker, initargs=(shared_job, stop))

    def submit(function: Callable[[Any], Any], chunk: Any) -> Any:
        with _interrupts_held():
            return pool.submit(function, chunk)

    try:
        yield submit
    finally:
        # Workers finish the image in hand, so they leave no half-written file.
        stop.set()
        pool.shutdown(cancel_futures=True)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Processes started in this block inherit the hold, so Ctrl+C cannot catch them while they import."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(job: Any, stop: Event) -> None:
    global _job, _stop
    _job, _stop = bytes(job), stop
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    configure_process()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _do_chunk_in_worker(files: Sequence[str]) -> list[Any]:
    return do_chunk(_job, files, _stop)


def _call_in_worker(chunk: Any) -> Any:
    return _unpack(_job)(chunk)


def _on_cluster(job: bytes, files: Sequence[str], address: str) -> Generator[Any]:
    from faceloupe.core.parallel.cluster import connected

    with connected(address, do_chunk, job) as cluster:
        yield from _in_order(cluster.submit, files, cluster.threads)
