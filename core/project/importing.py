"""Importing labels in one step, with nobody to ask about conflicts."""

from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, subrange
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.exchange.loading import load_for
from faceloupe.core.exchange.merging import ImportPlan, plan_import
from faceloupe.core.labels.store import Store


def import_labels(
    folder: Path, files: list[str], path: Path, *, scheme: Scheme, dry_run: bool, progress: Reporter
) -> ImportPlan:
    """Add the labels at `path` to those of `folder`, whose images are `files`. A conflict keeps the folder's side."""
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
        if not dry_run:
            store.apply(plan.edit())
            store.require_saved()
    finally:
        store.close(discard=True)
    return plan
