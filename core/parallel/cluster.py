"""Sending a batch's chunks to a Dask scheduler. Dask redoes the chunks of a worker that is lost."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from faceloupe.core.base.errors import FaceloupeError

Task = Callable[[bytes, Sequence[str]], list[Any]]  # from the pickled job and some files to their results

_CONNECT_SECONDS = 10
_WAIT_FOR_WORKER_SECONDS = 120
_RECOUNT_SECONDS = 2


class Cluster:
    """A connection that has been given one job."""

    def __init__(self, client: Any, task: Task, job: bytes) -> None:
        self._client = client
        # A task, not scattered data: the scheduler can make it again if every worker that held it dies.
        self._job = client.submit(bytes, job, pure=False)
        self._task = task
        self._threads, self._counted = 1, -float("inf")

    def submit(self, files: Sequence[str]) -> Any:
        """A future for the results of `files`."""
        return self._client.submit(self._task, self._job, tuple(files), pure=False)

    def threads(self) -> int:
        """How many chunks the workers can do at once. Workers may come and go."""
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._threads, self._counted = max(1, sum(self._client.nthreads().values())), time.monotonic()
        return self._threads


@contextmanager
def connected(address: str, task: Task, job: bytes) -> Iterator[Cluster]:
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
        yield Cluster(client, task, job)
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
