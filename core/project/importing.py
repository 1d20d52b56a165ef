"""Importing labels into a folder: reading them as the options say, and storing them with nobody to ask."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, subrange
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.scheme import BUILT_IN_NAMES, Scheme, built_in
from faceloupe.core.data.scheme_files import read_scheme
from faceloupe.core.exchange.conflicts import Side, Tolerance
from faceloupe.core.exchange.face_finding import with_landmarks
from faceloupe.core.exchange.loading import Loaded, load_for
from faceloupe.core.exchange.merging import ImportPlan, plan_import
from faceloupe.core.labels.store import Store
from faceloupe.core.project.model_choice import model_for

OWN_SCHEME = "labels"  # the name that stands for a label file's own points


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """The options of `Project.import_labels`, which describes them."""

    dry_run: bool = False
    on_conflict: str = "ours"
    tolerance: str = "5%"
    scheme: Scheme | str | None = None
    points: Sequence[str] | None = None
    landmarks: bool = False
    check: bool = True


def named_scheme(scheme: Scheme | str) -> Scheme | None:
    """The scheme that a built-in name or a scheme file's path means; None for `OWN_SCHEME`."""
    if isinstance(scheme, Scheme):
        return scheme
    if scheme == OWN_SCHEME:
        return None
    if scheme in BUILT_IN_NAMES:
        return built_in(scheme)
    if not Path(scheme).is_file():
        raise FaceloupeError(f"{scheme}: a scheme is {', '.join(BUILT_IN_NAMES)}, {OWN_SCHEME} or a scheme file")
    return read_scheme(Path(scheme))


def load(store: Store, files: list[str], path: Path, options: ImportOptions, *, progress: Reporter) -> Loaded:
    """The labels at `path` on `files`, which are the images of the store's folder."""
    scheme = store.scheme if options.scheme is None else named_scheme(options.scheme)
    reading = subrange(progress, 0, 0.3 if options.landmarks else 1)
    loaded = load_for(store.folder, files, path, reading, scheme=scheme, matches=options.points, check=options.check)
    if scheme is None and not _has_points(loaded.labels):  # Boxes alone bring no scheme.
        return load(store, files, path, replace(options, scheme=None), progress=progress)
    if loaded.labels.scheme.ids == store.scheme.ids:  # The folder's may have other titles and curves.
        loaded = replace(loaded, labels=replace(loaded.labels, scheme=store.scheme))
    if options.landmarks:
        model = model_for(store.folder).load().for_scheme(loaded.labels.scheme)
        labels = with_landmarks(loaded.labels, model, subrange(progress, 0.3, 1))
        return replace(loaded, labels=labels, entries={})
    return loaded


def import_labels(
    folder: Path, files: list[str], path: Path, options: ImportOptions, *, progress: Reporter
) -> ImportPlan:
    """Add the labels at `path` to those of `folder`, whose images are `files`. Every conflict goes to one side."""
    side = Side(options.on_conflict)
    within = Tolerance.parse(options.tolerance)
    # The store is opened for writing only afterwards, so that a broken file leaves nothing in the folder.
    store = Store(folder, writing=False)
    loaded = load(store, files, path, options, progress=subrange(progress, 0, 0.7))
    if not loaded.labels.images:
        name, cause = loaded.unplaced[0]
        raise FaceloupeError(f"{path}: none of its labels fit an image in {folder}; for {name}: {cause}")

    if not options.dry_run:
        store = Store(folder, writing=True)
    try:
        if not options.dry_run:
            store.require_saved()
        store.reconcile(files, subrange(progress, 0.7, 0.8))
        plan = plan_import(store, loaded, subrange(progress, 0.8, 0.9))
        plan = replace(plan, tolerance=within)
        if not options.dry_run:
            store.apply(plan.edit(plan.all_to(side)), subrange(progress, 0.9, 1))
            store.require_saved()
    finally:
        store.close(discard=True)
    return plan


def _has_points(labels: LabelSet) -> bool:
    return any(np.isfinite(face.points).any() for image in labels.images for face in image.faces)
