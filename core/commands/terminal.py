"""What commands show on standard error: progress and complaints."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as ProgressBar

from faceloupe.core.base.progress import Progress, Reporter

# No markup: file names must come out as they are.
_CONSOLE = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_error(message: str) -> None:
    """Print one line that names a file and a cause."""
    _CONSOLE.print(f"faceloupe: {message}")


@contextmanager
def progress_bar() -> Iterator[Reporter]:
    """A reporter that draws a bar on a terminal, and prints a line per tenth of the work into a log."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with ProgressBar(*columns, console=_CONSOLE, transient=True, disable=not _CONSOLE.is_terminal) as bar:
        task = bar.add_task("", total=1.0)
        tenths = 0

        def report(step: Progress) -> None:
            nonlocal tenths
            bar.update(task, description=step.text, completed=step.share)
            if bar.disable and tenths < int(step.share * 10) < 10 and (bar.tasks[0].elapsed or 0) > 2:
                tenths = int(step.share * 10)
                _CONSOLE.print(f"{step.share:4.0%} {step.text}")

        yield report
