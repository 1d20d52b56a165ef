"""Exporting a folder's labels, and perhaps its model's predictions with them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, subrange
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.picture_names import is_video
from faceloupe.core.exchange.exporting import ExportReport, export
from faceloupe.core.exchange.predictions import predicted_images
from faceloupe.core.formats.interface import Holds
from faceloupe.core.formats.registry import EXPORTED
from faceloupe.core.labels.entry import Status
from faceloupe.core.labels.store import Store
from faceloupe.core.project.model_choice import model_for
from faceloupe.core.project.prelabels import parse_settings


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    """The options of `Project.export`, which describes them."""

    where: str = ""
    unconfirmed: bool = False
    predictions: bool = False
    authors: bool = False
    validation: float = 0.0
    seed: int = 0
    overwrite: bool = False


def export_store(
    store: Store,
    files: list[str],
    path: Path,
    *,
    format: str,
    options: ExportOptions,
    narrow: Callable[[LabelSet, str], LabelSet],
    progress: Reporter,
) -> ExportReport:
    """Write the labels of a store that has been fitted to its folder's `files`. `narrow` applies a filter."""
    if format not in EXPORTED:
        raise ValueError(f"format must be one of {', '.join(sorted(EXPORTED))}, not {format!r}")
    chosen = EXPORTED[format]
    if options.predictions and Holds.PREDICTIONS not in chosen.holds:
        raise FaceloupeError(f"{chosen.title} cannot mark a face as a prediction; choose another format")
    labels = store.label_set(unconfirmed=options.unconfirmed)
    if not options.unconfirmed:
        # A confirmed face may still have landmarks to do, which would be exported as absent.
        unfinished = {file for file, status in store.statuses().items() if status is Status.EDITED}
        labels = replace(labels, images=tuple(image for image in labels.images if image.file not in unfinished))
    notes: list[str] = []
    failures: list[str] = []
    if options.predictions:
        labels, notes, failures = _with_predictions(labels, store, files, subrange(progress, 0, 0.8))
        progress = subrange(progress, 0.8, 1)
    report = export(
        narrow(labels, options.where),
        chosen,
        path,
        validation=options.validation,
        seed=options.seed,
        authors=options.authors,
        overwrite=options.overwrite,
        progress=progress,
    )
    return replace(report, notes=(*notes, *report.notes), failures=(*failures, *report.failures))


def _with_predictions(
    labels: LabelSet, store: Store, files: list[str], progress: Reporter
) -> tuple[LabelSet, list[str], list[str]]:
    """The labels with the model's faces on the photos that have none, notes on that, and the failures."""
    choice = model_for(store.folder)
    photos = [file for file in files if not is_video(file) and store.status(file) is Status.UNLABELLED]
    predicted, failures = predicted_images(
        store.folder,
        photos,
        model=choice.load().for_scheme(labels.scheme),
        settings=parse_settings(store.settings.get("pipeline", {})),
        progress=progress,
    )
    # An image that nobody has labelled may yet have tags and a fixed part.
    entries = store.entries()
    images = [
        replace(image, tags=entries[image.file].tags, split=entries[image.file].split)
        if image.file in entries
        else image
        for image in predicted
    ]
    empty = len(photos) - len(images) - len(failures)
    notes = [f"Images with the predictions of {choice.title}, marked as such: {len(images):,}."]
    if empty:
        notes.append(f"Left out images in which it found no face: {empty:,}.")
    if any(map(is_video, files)):
        notes.append("Videos' frames are not predicted here; `faceloupe detect` writes those.")
    return replace(labels, images=(*labels.images, *images)), notes, failures
