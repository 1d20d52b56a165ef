"""`faceloupe import`: add a label file's faces to a folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.garbage import collection_paused
from faceloupe.core.base.progress import subrange
from faceloupe.core.base.wording import counted
from faceloupe.core.commands.terminal import progress_bar
from faceloupe.core.exchange.loading import load_for
from faceloupe.core.exchange.merging import ImportPlan, plan_import
from faceloupe.core.labels.store import Store
from faceloupe.core.media.folders import find_images

_LISTED = 20


def command(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The folder of images to label.")],
    labels: Annotated[Path, typer.Argument(metavar="LABELS", help="A label file, or a folder of them.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Change nothing; list every missing image and conflict.")
    ] = False,
) -> None:
    """Add labels in any format to a folder's own.

    Your labels are kept wherever the file disagrees with them. A broken file adds nothing.
    """
    with collection_paused(), progress_bar() as progress:
        files = find_images(folder)
        loaded = load_for(folder, files, labels, subrange(progress, 0, 0.7))
        if not loaded.labels.images:
            name, cause = loaded.unplaced[0]
            raise FaceloupeError(f"{labels}: none of its labels fit an image in {folder}; for {name}: {cause}")
        with Store(folder, writing=not dry_run) as store:
            if not dry_run:
                store.require_saved()
            store.reconcile(files, subrange(progress, 0.7, 0.8))
            plan = plan_import(store, loaded, subrange(progress, 0.8, 0.9))
            if not dry_run:
                store.apply(plan.edit())
                try:
                    store.require_saved()
                finally:
                    store.close(discard=True)
    _describe(plan, dry_run)


def _describe(plan: ImportPlan, dry_run: bool) -> None:
    typer.echo(f"{'Would add' if dry_run else 'Added'} {plan.summary()}, read as {plan.loaded.format}.")
    if plan.already_there:
        typer.echo(f"Already there: {counted(plan.already_there, 'face')}.")
    for note in plan.loaded.notes:
        typer.echo(note)
    limit = None if dry_run else _LISTED
    if unplaced := plan.loaded.unplaced:
        _list(f"Left out the labels of {counted(len(unplaced), 'image')}:", unplaced, limit)
    if conflicts := plan.conflicts:
        heading = f"Kept your labels in {counted(len(conflicts), 'conflict')} (import in the window to settle them):"
        _list(heading, [(conflict.file, conflict.cause) for conflict in conflicts[:limit]], limit, len(conflicts))


def _list(heading: str, rows: Sequence[tuple[str, str]], limit: int | None, total: int | None = None) -> None:
    typer.echo(heading)
    for name, cause in rows[:limit]:
        typer.echo(f"  {name if name.isprintable() else ascii(name)}: {cause}")
    if limit and (more := (total or len(rows)) - limit) > 0:
        typer.echo(f"  and {more:,} more, which --dry-run lists")
