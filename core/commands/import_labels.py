"""`faceloupe import`: add a label file's faces to a folder."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.garbage import collection_paused
from faceloupe.core.base.wording import counted
from faceloupe.core.commands.terminal import progress_bar
from faceloupe.core.exchange.conflicts import Side
from faceloupe.core.exchange.merging import ImportPlan
from faceloupe.core.project.project import Project

_MOST_LISTED = 20
_DRY_RUN_HELP = "Change nothing; list every missing image and conflict."
_TOLERANCE_HELP = "Points this close are no conflict, and yours stay: pixels as 2px, or a share of the eye distance."
_SETTLED = {
    Side.OURS: "your labels stay",
    Side.THEIRS: "the file's labels win",
    Side.AVERAGE: "the points are averaged",
}


def command(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The folder of images to label.")],
    labels: Annotated[Path, typer.Argument(metavar="LABELS", help="A label file, or a folder of them.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help=_DRY_RUN_HELP)] = False,
    on_conflict: Annotated[Side, typer.Option(help="Whose label to keep where the two disagree.")] = Side.OURS,
    tolerance: Annotated[str, typer.Option(metavar="DISTANCE", help=_TOLERANCE_HELP)] = "5%",
) -> None:
    """Add labels in any format to a folder's own.

    Unless you say otherwise, your labels are kept wherever the file disagrees with them. A broken file adds nothing.
    """
    with collection_paused(), progress_bar() as progress:
        plan = Project(folder).import_labels(
            labels, dry_run=dry_run, on_conflict=on_conflict, tolerance=tolerance, progress=progress
        )
    _print_plan(plan, dry_run=dry_run)
    _print_conflicts(plan, on_conflict, dry_run=dry_run)


def _print_plan(plan: ImportPlan, *, dry_run: bool) -> None:
    verb = "Would add" if dry_run else "Added"
    typer.echo(f"{verb} {plan.summary()}, read as {plan.loaded.format}.")
    for note in (*plan.remarks(), *plan.loaded.notes):
        typer.echo(note)

    unplaced = plan.loaded.unplaced
    if unplaced:
        typer.echo(f"Left out the labels of {counted(len(unplaced), 'image')}:")
        _print_causes(unplaced, total=len(unplaced), in_full=dry_run)


def _print_conflicts(plan: ImportPlan, side: Side, *, dry_run: bool) -> None:
    settled = plan.all_to(side)
    kept = [conflict for conflict in plan.conflicts if conflict not in settled]
    for conflicts, outcome in ((list(settled), side), (kept, Side.OURS)):
        if conflicts:
            advice = " (--on-conflict, or the window, settles them otherwise)" if outcome is Side.OURS else ""
            typer.echo(f"In {counted(len(conflicts), 'conflict')} {_SETTLED[outcome]}{advice}:")
            causes = ((conflict.file, conflict.cause) for conflict in conflicts)
            _print_causes(causes, total=len(conflicts), in_full=dry_run)


def _print_causes(causes: Iterable[tuple[str, str]], *, total: int, in_full: bool) -> None:
    listed = total if in_full else _MOST_LISTED
    for name, cause in islice(causes, listed):
        printable_name = name if name.isprintable() else ascii(name)
        typer.echo(f"  {printable_name}: {cause}")
    if total > listed:
        typer.echo(f"  and {total - listed:,} more, which --dry-run lists")
