"""What commands show on standard error: progress and errors."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import typer
from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as ProgressBar

from faceloupe.core.base.log import log
from faceloupe.core.base.progress import Progress, Reporter

# No markup: file names must come out as they are.
_CONSOLE = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
_QUIET_SECONDS = 2  # Work that is done sooner prints no lines of progress.


def print_error(message: str) -> None:
    """Print one line that names a file and a cause."""
    log.warning("%s", message)
    _CONSOLE.print(f"faceloupe: {message}")


def exit_on_problems(problems: Sequence[str]) -> None:
    """Print each problem, such as an unreadable image, and exit with status 1 if there is any."""
    for problem in problems:
        print_error(problem)
    if problems:
        raise typer.Exit(1)


@contextmanager
def progress_bar() -> Iterator[Reporter]:
    """A reporter that draws a bar on a terminal, and elsewhere prints a line for each tenth of the work."""
    bar = ProgressBar(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=_CONSOLE,
        transient=True,
        disable=not _CONSOLE.is_terminal,
    )
    task = bar.add_task("", total=1.0)
    tenths_printed = 0

    def report(step: Progress) -> None:
        nonlocal tenths_printed
        bar.update(task, description=step.text, completed=step.share)
        tenths = int(step.share * 10)
        if not (bar.disable and tenths_printed < tenths < 10):
            return
        elapsed = bar.tasks[0].elapsed or 0
        if elapsed > _QUIET_SECONDS:
            tenths_printed = tenths
            _CONSOLE.print(f"{step.share:4.0%} {step.text}")

    with bar:
        yield report
