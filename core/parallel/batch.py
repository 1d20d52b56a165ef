"""Running one function over many images: in this process, on several cores, or on a Dask cluster."""

import os
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from faceloupe.core.base.errors import Cancelled, FaceloupeError
from faceloupe.core.base.log import log
from faceloupe.core.base.process import is_own_process
from faceloupe.core.base.progress import Progress
from faceloupe.core.parallel.cluster import connect
from faceloupe.core.parallel.pool import process_pool, stop_requested

Result = TypeVar("Result")
_Job = Callable[[Sequence[str]], list[Any]]  # from a chunk of files to their results

_LARGEST_CHUNK = 32  # images; enough to hide the cost of a message between processes
_CHUNKS_AHEAD = 4  # for each worker; this bounds the results that wait in memory
_FEW_IMAGES = 8  # so few are done before another process could start
_CHUNKS_WORTH_A_PROCESS = 4


@dataclass(frozen=True)
class Failure:
    """Stands for the result of an image that could not be done. The message names the file and the cause."""

    message: str
    traceback: str = field(default="", compare=False)  # for the log, if the failure was not foreseen


def usable_cores() -> int:
    """How many cores this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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
    workers = min(jobs or usable_cores(), len(files))
    job = partial(_attempt_chunk, function, root)
    if scheduler:
        results = _on_cluster(job, files, scheduler)
    elif workers > 1 and len(files) > _FEW_IMAGES:
        results = _on_cores(job, files, root=root, workers=workers)
    else:
        results = (_attempt(function, root / file) for file in files)
    with closing(results):
        for file, result in zip(files, results, strict=True):
            if isinstance(result, Failure):
                log.warning("%s", f"{result.message}\n{result.traceback}".rstrip())
            yield file, result


def map_chunks(function: Callable[[Any], Result], chunks: Sequence[Any]) -> Generator[Result]:
    """`map`, on every core if there are enough chunks to pay for starting processes. Any failure ends it."""
    workers = min(usable_cores(), len(chunks) // _CHUNKS_WORTH_A_PROCESS)
    # A new process runs the caller's script again, unless that has a `__main__` guard, as only ours is sure to.
    if workers < 2 or not is_own_process():
        yield from map(function, chunks)
        return
    try:
        with process_pool(function, workers) as submit:
            yield from _in_order(submit, chunks, lambda: workers)
    except BrokenProcessPool as error:
        raise FaceloupeError("a worker process died, perhaps for lack of memory") from error


def stop_if_asked(progress: Progress) -> None:
    """The reporter for a function given to `map_chunks`, so that a worker gives up its chunk when the caller does."""
    if stop_requested():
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
        detail = " ".join(str(error).split())
        return Failure(f"{path}: {type(error).__name__}: {detail}", traceback.format_exc())


def _attempt_chunk(function: Callable[[Path], Result], root: Path, files: Sequence[str]) -> list[Result | Failure]:
    return [_attempt(function, root / file) for file in files if not stop_requested()]


def _in_order(submit: Callable[[Any], Any], chunks: Iterable[Any], count_workers: Callable[[], int]) -> Iterator[Any]:
    """Submit chunks a little ahead of the reader, and yield the result of each in order."""
    futures: deque[Any] = deque()
    for chunk in chunks:
        futures.append(submit(chunk))
        while len(futures) >= _CHUNKS_AHEAD * count_workers():
            yield futures.popleft().result()
    while futures:
        yield futures.popleft().result()


def _chunks_of(files: Sequence[str], count_workers: Callable[[], int]) -> Iterator[Sequence[str]]:
    """`files` in chunks that shrink towards the end, so that the workers finish together."""
    start = 0
    while start < len(files):
        remaining = len(files) - start
        size = remaining // (2 * _CHUNKS_AHEAD * count_workers())
        size = max(1, min(_LARGEST_CHUNK, size))
        yield files[start : start + size]
        start += size


def _each_result(submit: Callable[[Any], Any], files: Sequence[str], count_workers: Callable[[], int]) -> Iterator[Any]:
    for results in _in_order(submit, _chunks_of(files, count_workers), count_workers):
        yield from results


def _on_cores(job: _Job, files: Sequence[str], *, root: Path, workers: int) -> Generator[Any]:
    done = 0
    while done < len(files):
        try:
            with process_pool(job, workers) as submit:
                for result in _each_result(submit, files[done:], lambda: workers):
                    done += 1
                    yield result
        except BrokenProcessPool:
            in_flight = _LARGEST_CHUNK * _CHUNKS_AHEAD * workers
            with closing(_until_a_crash(job, files[done : done + in_flight], root)) as results:
                for result in results:
                    done += 1
                    yield result


def _until_a_crash(job: _Job, files: Sequence[str], root: Path) -> Generator[Any]:
    """Do `files` one at a time in one process, to find the one that kills it. That one's Failure is the last result."""
    with process_pool(job, 1) as submit:
        for file in files:
            try:
                (result,) = submit([file]).result()
            except BrokenProcessPool:
                yield Failure(f"{root / file}: the process working on it died, perhaps for lack of memory")
                return
            yield result


def _on_cluster(job: _Job, files: Sequence[str], address: str) -> Generator[Any]:
    with connect(address, job) as cluster:
        yield from _each_result(cluster.submit, files, cluster.count_threads)
