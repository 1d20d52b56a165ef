"""Sending a batch's chunks to a Dask scheduler. Dask redoes the chunks of a worker that is lost."""

import math
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.process import configure_process

_CONNECT_SECONDS = 10
_WAIT_FOR_WORKER_SECONDS = 120
_RECOUNT_SECONDS = 2

_unpickle = lru_cache(maxsize=1)(pickle.loads)


class Cluster:
    """A connection to a scheduler, whose workers call one job on each chunk of files that is submitted."""

    def __init__(self, client: Any, job: Callable[[Sequence[str]], Any]) -> None:
        self._client = client
        # A task, not scattered data: the scheduler can make it again if every worker that held it dies.
        self._job = client.submit(bytes, pickle.dumps(job), pure=False)
        self._threads = 1
        self._counted_at = -math.inf

    def submit(self, files: Sequence[str]) -> Any:
        """A future for the results of `files`."""
        return self._client.submit(_run_job, self._job, tuple(files), pure=False)

    def count_threads(self) -> int:
        """How many chunks the workers can do at once. Workers may come and go."""
        if time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            threads_by_worker = self._client.nthreads()
            self._threads = max(1, sum(threads_by_worker.values()))
            self._counted_at = time.monotonic()
        return self._threads


def _run_job(pickled_job: bytes, files: Sequence[str]) -> Any:
    configure_process()
    return _unpickle(pickled_job)(files)


@contextmanager
def connect(address: str, job: Callable[[Sequence[str]], Any]) -> Iterator[Cluster]:
    """Connect to the scheduler at `address` and wait for its first worker."""
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
        from distributed.comm import CommClosedError
        from distributed.exceptions import WorkerStartTimeoutError
    except ImportError as error:
        raise FaceloupeError("--scheduler needs Dask: install Faceloupe with its `cluster` extra") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FaceloupeError(f"{address}: no Dask scheduler answers at this address") from error
    try:
        client.wait_for_workers(1, timeout=_WAIT_FOR_WORKER_SECONDS)
        yield Cluster(client, job)
    except WorkerStartTimeoutError as error:
        raise FaceloupeError(f"{address}: the scheduler has no workers") from error
    except ModuleNotFoundError as error:
        raise FaceloupeError(f"{address}: a worker lacks `{error.name}`; install Faceloupe on every worker") from error
    except KilledWorker as error:
        raise FaceloupeError(f"{address}: the same images killed several workers; they may need more memory") from error
    except (FutureCancelledError, CommClosedError) as error:
        raise FaceloupeError(f"{address}: the connection to the scheduler was lost") from error
    finally:
        client.close()
