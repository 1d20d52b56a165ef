"""`faceloupe import`: add a label file's faces to a folder."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.garbage import collection_paused
from faceloupe.core.base.wording import counted
from faceloupe.core.commands.terminal import progress_bar
from faceloupe.core.exchange.merging import ImportPlan
from faceloupe.core.project.project import Project

_MOST_LISTED = 20
_DRY_RUN_HELP = "Change nothing; list every missing image and conflict."


def command(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The folder of images to label.")],
    labels: Annotated[Path, typer.Argument(metavar="LABELS", help="A label file, or a folder of them.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help=_DRY_RUN_HELP)] = False,
) -> None:
    """Add labels in any format to a folder's own.

    Your labels are kept wherever the file disagrees with them. A broken file adds nothing.
    """
    with collection_paused(), progress_bar() as progress:
        plan = Project(folder).import_labels(labels, dry_run=dry_run, progress=progress)
    _print_plan(plan, dry_run=dry_run)


def _print_plan(plan: ImportPlan, *, dry_run: bool) -> None:
    verb = "Would add" if dry_run else "Added"
    typer.echo(f"{verb} {plan.summary()}, read as {plan.loaded.format}.")
    if plan.already_there:
        typer.echo(f"Already there: {counted(plan.already_there, 'face')}.")
    for note in plan.loaded.notes:
        typer.echo(note)

    unplaced = plan.loaded.unplaced
    if unplaced:
        typer.echo(f"Left out the labels of {counted(len(unplaced), 'image')}:")
        _print_causes(unplaced, total=len(unplaced), in_full=dry_run)
    if plan.conflicts:
        total = len(plan.conflicts)
        typer.echo(f"Kept your labels in {counted(total, 'conflict')} (import in the window to settle them):")
        causes = ((conflict.file, conflict.cause) for conflict in plan.conflicts)
        _print_causes(causes, total=total, in_full=dry_run)


def _print_causes(causes: Iterable[tuple[str, str]], *, total: int, in_full: bool) -> None:
    listed = total if in_full else _MOST_LISTED
    for name, cause in islice(causes, listed):
        printable_name = name if name.isprintable() else ascii(name)
        typer.echo(f"  {printable_name}: {cause}")
    if total > listed:
        typer.echo(f"  and {total - listed:,} more, which --dry-run lists")
