"""Importing labels in one step, with nobody to ask about conflicts."""

from dataclasses import replace
from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, subrange
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.exchange.conflicts import Side, Tolerance
from faceloupe.core.exchange.loading import load_for
from faceloupe.core.exchange.merging import ImportPlan, plan_import
from faceloupe.core.labels.store import Store


def import_labels(
    folder: Path,
    files: list[str],
    path: Path,
    *,
    scheme: Scheme,
    dry_run: bool,
    on_conflict: str,
    tolerance: str,
    progress: Reporter,
) -> ImportPlan:
    """Add the labels at `path` to those of `folder`, whose images are `files`. Every conflict goes to one side."""
    side = Side(on_conflict)
    within = Tolerance.parse(tolerance)
    # The store is opened for writing only afterwards, so that a broken file leaves nothing in the folder.
    loaded = load_for(folder, files, path, subrange(progress, 0, 0.7), scheme=scheme)
    if not loaded.labels.images:
        name, cause = loaded.unplaced[0]
        raise FaceloupeError(f"{path}: none of its labels fit an image in {folder}; for {name}: {cause}")

    store = Store(folder, writing=not dry_run)
    try:
        if not dry_run:
            store.require_saved()
        store.reconcile(files, subrange(progress, 0.7, 0.8))
        plan = plan_import(store, loaded, subrange(progress, 0.8, 0.9))
        plan = replace(plan, tolerance=within)
        if not dry_run:
            store.apply(plan.edit(plan.all_to(side)))
            store.require_saved()
    finally:
        store.close(discard=True)
    return plan
