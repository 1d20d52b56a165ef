"""`faceloupe import`: add a label file's faces to a folder."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.garbage import collection_paused
from faceloupe.core.base.wording import counted
from faceloupe.core.commands.terminal import progress_bar
from faceloupe.core.exchange.conflicts import Side
from faceloupe.core.exchange.loading import FailsCheck, PointsDoNotFit
from faceloupe.core.exchange.merging import ImportPlan
from faceloupe.core.project.project import Project

_MOST_LISTED = 20
_DRY_RUN_HELP = "Change nothing; list every missing image and conflict."
_TOLERANCE_HELP = "Points this close are no conflict, and yours stay: pixels as 2px, or a share of the eye distance."
_SCHEME_HELP = "Change the folder's scheme: five, ibug68, a scheme file, or labels to keep the file's own points."
_POINTS_HELP = "The landmark that each of the file's points is, with commas between. An empty name leaves one out."
_LANDMARKS_HELP = "Have the model place points in boxes that have none. Those faces are then to be confirmed."
_NO_CHECK_HELP = "Import labels even if they lack a face's shape or do not seem to fit the images."
_KEEP_POINTS = "--scheme labels keeps the file's own points"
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
    scheme: Annotated[str | None, typer.Option(metavar="NAME", help=_SCHEME_HELP)] = None,
    points: Annotated[str | None, typer.Option(metavar="NAMES", help=_POINTS_HELP)] = None,
    landmarks: Annotated[bool, typer.Option("--landmarks", help=_LANDMARKS_HELP)] = False,
    no_check: Annotated[bool, typer.Option("--no-check", help=_NO_CHECK_HELP)] = False,
) -> None:
    """Add labels in any format to a folder's own.

    Unless you say otherwise, your labels are kept wherever the file disagrees with them. A broken file adds nothing.
    """
    try:
        with collection_paused(), progress_bar() as progress:
            plan = Project(folder).import_labels(
                labels,
                dry_run=dry_run,
                on_conflict=on_conflict,
                tolerance=tolerance,
                scheme=scheme,
                points=None if points is None else [name.strip() for name in points.split(",")],
                landmarks=landmarks,
                check=not no_check,
                progress=progress,
            )
    except PointsDoNotFit as error:
        raise FaceloupeError(f"{error}. --points says which is which, and {_KEEP_POINTS}") from error
    except FailsCheck as error:
        raise FaceloupeError(f"{error}. If they are right, add --no-check") from error
    _print_plan(plan, dry_run=dry_run)
    if plan.loaded.example and points is None:
        typer.echo(f"{_KEEP_POINTS}.")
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
