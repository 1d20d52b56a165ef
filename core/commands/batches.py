"""What the commands that work through a folder of images share: options, progress, complaints and exit status."""

import signal
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.progress import Progress
from faceloupe.core.commands.terminal import print_error, progress_bar
from faceloupe.core.media.folders import images_at
from faceloupe.core.parallel.batch import Failure, Result, run_batch

Images = Annotated[Path, typer.Argument(metavar="PATH", help="An image, or a folder to read recursively.")]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes to use.  [default: one per core]")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler instead.")
]


class Batch:
    """The images that a command was given. `root` is absolute and `files` are relative to it."""

    def __init__(self, path: Path, jobs: int | None, scheduler: str | None) -> None:
        self.failures = 0
        root, self.files = images_at(path, unreadable=self.fail)
        self.root = root.absolute()
        self._jobs, self._scheduler = jobs, scheduler

    def fail(self, message: str) -> None:
        """Name something that could not be done, and carry on."""
        self.failures += 1
        print_error(message)

    @contextmanager
    def running(self, function: Callable[[Path], Result], activity: str) -> Iterator[Iterator[tuple[str, Result]]]:
        """Each file that `function` could do, with its result, in order. Leaving the block stops the workers."""
        # A polite kill cleans up as Ctrl+C does.
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with closing(self._results(function, activity)) as results:
                yield results
        finally:
            signal.signal(signal.SIGTERM, before)

    def finish(self) -> None:
        """Exit with status 1 if anything failed."""
        if self.failures:
            raise typer.Exit(1)

    def _results(self, function: Callable[[Path], Result], activity: str) -> Generator[tuple[str, Result]]:
        results = run_batch(function, self.root, self.files, jobs=self._jobs, scheduler=self._scheduler)
        with progress_bar() as report, closing(results):
            for done, (file, result) in enumerate(results, 1):
                if isinstance(result, Failure):
                    self.fail(result.message)
                else:
                    yield file, result
                report(Progress(f"{activity} {done:,} of {len(self.files):,}", done / len(self.files)))
