"""Working through a folder of images from a command: progress, errors and the exit status."""

import signal
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import typer

from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.core.base.wording import counted
from faceloupe.core.commands.terminal import print_error, progress_bar
from faceloupe.core.data.picture_names import is_video
from faceloupe.core.media.folders import images_at
from faceloupe.core.parallel.batch import Failure, Result, run_batch


class Batch:
    """The images and videos that a command was given. `root` is absolute and `files` are relative to it."""

    def __init__(self, path: Path, *, jobs: int | None, scheduler: str | None) -> None:
        self._failed = False
        self._images_done = 0
        self._videos_done = 0
        self.progress: Reporter = no_progress  # the progress bar, while the batch runs
        self._jobs = jobs
        self._scheduler = scheduler
        root, self.files = images_at(path, videos=True, unreadable=self.fail)
        self.root = root.absolute()

    def fail(self, message: str) -> None:
        """Name something that could not be done, and carry on."""
        self._failed = True
        print_error(message)

    @contextmanager
    def running(self, function: Callable[[Path], Result], activity: str) -> Iterator[Iterator[tuple[str, Result]]]:
        """Give each file that `function` could do, with its result, in order. Leaving the block stops the workers."""
        # SIGTERM cleans up as Ctrl+C does.
        previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with closing(self._results(function, activity)) as results:
                yield results
        finally:
            signal.signal(signal.SIGTERM, previous_handler)

    def finish(self, summary: str, *, images_without_faces: int) -> None:
        """Print `summary` with the counts of images, and exit with status 1 if anything failed."""
        done = [counted(self._images_done, "image")] if self._images_done or not self._videos_done else []
        if self._videos_done:
            done.append(counted(self._videos_done, "video"))
        line = f"{summary} in {' and '.join(done)}"
        if images_without_faces:
            line += f"; {images_without_faces:,} had none"
        typer.echo(f"{line}.", err=True)
        if self._failed:
            raise typer.Exit(1)

    def _results(self, function: Callable[[Path], Result], activity: str) -> Generator[tuple[str, Result]]:
        total = len(self.files)
        results = run_batch(function, self.root, self.files, jobs=self._jobs, scheduler=self._scheduler)
        with progress_bar() as progress, closing(results):
            self.progress = progress
            for done, (file, result) in enumerate(results, 1):
                if isinstance(result, Failure):
                    self.fail(result.message)
                else:
                    self._videos_done += is_video(file)
                    self._images_done += not is_video(file)
                    yield file, result
                progress(Progress(f"{activity} {done:,} of {total:,}", done / total))
