"""Exporting a folder's labels: splitting them, having a format write them, and saying what was done."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.garbage import collection_paused
from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.exchange.commit_export import check_replaceable, drafting, publish
from faceloupe.core.formats.csv_writer import check_output
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.output import Draft, Output, Tally, part_name
from faceloupe.core.labels.entry import Status
from faceloupe.core.labels.store import Store
from faceloupe.core.media.folders import find_images
from faceloupe.core.parallel.batch import map_chunks, stop_if_asked

_Packed = tuple[str, list[tuple[bytes, bytes]]]

_CHUNK = 500  # images
_LEFT_OUT = {
    Status.UNLABELLED: "not labelled",
    Status.EDITED: "with faces that are not confirmed",
    Status.SKIP: "marked to skip",
    Status.LOOK_AGAIN: "marked to look at again",
    Status.CHANGED: "changed since being labelled",
    Status.MISSING: "labelled but no longer in the folder",
}


@dataclass(frozen=True)
class ExportReport:
    """What an export did, as lines for the user."""

    written: str
    notes: tuple[str, ...]
    failures: tuple[str, ...]  # an image that could not be read, and the cause


def left_out(store: Store, image_count: int, *, unconfirmed: bool) -> list[str]:
    """What exporting the store's `label_set` leaves behind, as lines for the user."""
    counts = store.counts()
    counts[Status.UNLABELLED] = image_count - counts.total() + counts[Status.MISSING]
    statuses = (Status.UNLABELLED, Status.MISSING) if unconfirmed else _LEFT_OUT
    lines = [f"{counted(counts[status], 'image')} {_LEFT_OUT[status]}" for status in statuses if counts[status] > 0]
    return [f"Left out: {'; '.join(lines)}."] if lines else []


@collection_paused()
def export(
    labels: LabelSet,
    format: Format,
    path: Path,
    *,
    validation: float = 0.0,
    seed: int = 0,
    progress: Reporter = no_progress,
) -> ExportReport:
    """Write `labels` at `path`: one label file if the path is named like one, else a folder with the images too.

    `validation` is the share of the images to set apart, and `seed` chooses which.
    """
    path = Path(os.path.realpath(path.parent if path.suffix.lower() == ".yaml" and format.per_image else path))
    as_folder = is_folder_export(format, path)
    (check_replaceable if as_folder else check_output)(path)
    images = [image for image in labels.images if image.faces or image.no_face]
    if not images:
        raise FaceloupeError(f"{labels.root}: there is nothing to export, since no face is confirmed")
    parts = _split(images, validation, seed)
    with drafting(path) as folder:
        draft = Draft(labels.root, folder, None if as_folder else path.name, format.suffixes[0], _shared_stems(labels))
        output = Output(draft, parts, progress)
        _write(format, draft, output, progress)
        skipped = output.tally.skipped
        if len(skipped) == len(images):
            raise FaceloupeError(f"no labelled image can be exported; the first is {skipped[images[0].file]}")
        moves = {folder: path} if as_folder else {made: path.with_name(made.name) for made in sorted(folder.iterdir())}
        publish(moves, labels.root)
    return _report(output, targets(format, path, split=len(parts) > 1))


def targets(format: Format, path: Path, *, split: bool) -> list[Path]:
    """The folder, or the label files, that exporting to `path` makes."""
    if not split or is_folder_export(format, path):
        return [path]
    return [path.with_name(part_name(path.name, part)) for part in ("train", "val")]


def is_folder_export(format: Format, path: Path) -> bool:
    """Whether exporting to `path` makes a folder that holds copies of the images."""
    return format.per_image or path.is_dir() or (not path.suffix and format.name != "csv")


def _shared_stems(labels: LabelSet) -> frozenset[str]:
    stems = Counter(file.rpartition(".")[0].casefold() for file in find_images(labels.root))
    return frozenset(stem for stem, count in stems.items() if count > 1)


def _write(format: Format, draft: Draft, output: Output, progress: Reporter) -> None:
    assert format.write
    if format.per_image and sum(map(len, output.parts.values())) > _CHUNK:
        chunks = [
            (part, [_packed(image) for image in images[start : start + _CHUNK]])
            for part, images in output.parts.items()
            for start in range(0, len(images), _CHUNK)
        ]
        with closing(map_chunks(partial(_write_chunk, format.write, draft), chunks)) as tallies:
            for done, tally in enumerate(tallies, 1):
                progress(Progress("Writing", done / len(chunks)))
                output.tally.add(tally)
    else:
        format.write(output)
    if format.describe:
        format.describe(output)


def _packed(image: LabelledImage) -> _Packed:
    """Bytes pass between processes ten times faster than small arrays."""
    return image.file, [(face.points.tobytes(), face.occluded.tobytes()) for face in image.faces]


def _write_chunk(write: Callable[[Output], None], draft: Draft, chunk: tuple[str, list[_Packed]]) -> Tally:
    images = [
        LabelledImage(
            file, tuple(Face(np.frombuffer(xy).reshape(-1, 2), np.frombuffer(hid, bool)) for xy, hid in faces)
        )
        for file, faces in chunk[1]
    ]
    output = Output(draft, {chunk[0]: images}, stop_if_asked)
    write(output)
    return output.tally


def _report(output: Output, places: list[Path]) -> ExportReport:
    tally = output.tally
    kept = {
        part: [image for image in images if image.file not in tally.skipped] for part, images in output.parts.items()
    }
    notes = [f"Left out {what}: {count:,}." for what, count in tally.left_out.items()]
    if tally.converted:
        notes.append(f"Converted {counted(tally.converted, 'image')} to upright JPEG or PNG, which every tool reads.")
    if len(kept) > 1:
        notes.append(f"Split: {counted(len(kept['train']), 'image')} to train on and {len(kept['val']):,} to validate.")
    faces = counted(sum(len(image.faces) for images in kept.values() for image in images), "face")
    written = f"Wrote {faces} on {counted(sum(map(len, kept.values())), 'image')} to {' and '.join(map(str, places))}."
    return ExportReport(written, (*notes, *output.notes), tuple(tally.skipped.values()))


def _split(items: list[LabelledImage], share: float, seed: int) -> dict[str, list[LabelledImage]]:
    """Images are ranked by a hash of their names, so the split is the same on every machine and in every release."""
    if not share:
        return {"": items}
    if len(items) < 2 or not 0 < share < 1:
        raise FaceloupeError("a split needs two labelled images or more, and a share between 0 and 1")
    ranked = sorted(items, key=lambda item: hashlib.sha256(os.fsencode(f"{seed}/{item.file}")).digest())
    apart = {item.file for item in ranked[: min(max(1, round(share * len(items))), len(items) - 1)]}
    return {
        "train": [item for item in items if item.file not in apart],
        "val": [item for item in items if item.file in apart],
    }
