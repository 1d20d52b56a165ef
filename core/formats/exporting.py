"""Exporting a folder's labels: choosing them, splitting them, and putting the result in place only once it is whole."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from core.errors import FaceloupeError
from core.faces import LabelledImage, LabelSet
from core.folders import SKIP_MARKER
from core.formats.interface import Format
from core.formats.output import Item, Output, part_name
from core.formats.spreadsheet import check_output
from core.images import ImageError, read_header
from core.labels.entry import Status
from core.labels.store import Store
from core.progress import Reporter, Step, silent
from core.wording import counted

# Written last into an exported folder, which may be replaced for as long as nothing in it is newer than this.
_RECEIPT = ".faceloupe-export"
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


def export(
    labels: LabelSet,
    format: Format,
    path: Path,
    *,
    validation: float = 0.0,
    seed: int = 0,
    progress: Reporter = silent,
) -> ExportReport:
    """Write `labels` at `path`: one label file if the path is named like one, else a folder with the images too.

    `validation` is the share of the images to set apart, and `seed` chooses which.
    """
    assert format.write
    path = Path(os.path.realpath(path.parent if path.suffix.lower() == ".yaml" and format.per_image else path))
    as_folder = is_folder_export(format, path)
    if as_folder:
        _check_replaceable(path)
    else:
        check_output(path)
    items, failures = _items(labels, progress)
    if not items:
        cause = (
            f"none of its labelled images can be read, such as {failures[0]}" if failures else "nothing is confirmed"
        )
        raise FaceloupeError(f"{labels.root}: there is nothing to export: {cause}")
    parts = _split(items, validation, seed)
    with _drafting(path) as draft:
        file_name = None if as_folder else path.name
        output = Output(
            labels.root, parts, draft=draft, file_name=file_name, suffix=format.suffixes[0], progress=progress
        )
        format.write(output)
        moves = {draft: path} if as_folder else {made: path.with_name(made.name) for made in sorted(draft.iterdir())}
        _publish(moves, labels.root)
    kept = {part: [item for item in items if item.file not in output.skipped] for part, items in parts.items()}
    notes = [f"Left out {what}: {count:,}." for what, count in output.left_out.items()]
    if output.converted:
        notes.append(
            f"{counted(output.converted, 'image')} went as upright JPEG or PNG, so that every tool reads them."
        )
    if len(kept) > 1:
        notes.append(f"Split: {counted(len(kept['train']), 'image')} to train on and {len(kept['val']):,} to validate.")
    faces = sum(len(item.faces) for items in kept.values() for item in items)
    places = " and ".join(map(str, targets(format, path, split=len(parts) > 1)))
    written = f"Wrote {counted(faces, 'face')} on {counted(sum(map(len, kept.values())), 'image')} to {places}."
    return ExportReport(written, (*notes, *output.notes), (*failures, *output.skipped.values()))


def targets(format: Format, path: Path, *, split: bool) -> list[Path]:
    """The folder, or the label files, that exporting to `path` makes."""
    if not split or is_folder_export(format, path):
        return [path]
    return [path.with_name(part_name(path.name, part)) for part in ("train", "val")]


def is_folder_export(format: Format, path: Path) -> bool:
    """Whether exporting to `path` makes a folder that holds copies of the images."""
    return format.per_image or path.is_dir() or (not path.suffix and format.name != "csv")


def _items(labels: LabelSet, progress: Reporter) -> tuple[list[Item], list[str]]:
    items, failures = [], []
    for done, image in enumerate(labels.images):
        if done % 200 == 0:
            progress(Step("Checking the images", 0.3 * done / len(labels.images)))
        if not image.faces and not image.no_face:
            continue
        try:
            items.append(Item(image.file, read_header(_inside(labels.root, image)), image.faces))
        except ImageError as error:
            failures.append(str(error))
    return items, failures


def _inside(root: Path, image: LabelledImage) -> str:
    """The image's path. Copies are named after it, so one that climbs out of the folder would take them along."""
    file = image.file.replace(os.sep, "/")
    if file.startswith("/") or "/../" in f"/{file}" or os.path.splitdrive(file)[0]:
        raise ImageError(image.file, "this image is outside the folder")
    return f"{root}/{file}"


def _split(items: list[Item], share: float, seed: int) -> dict[str, list[Item]]:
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


@contextmanager
def _drafting(path: Path) -> Iterator[Path]:
    draft = _hidden_beside(path)
    try:
        draft.mkdir(parents=True)
        yield draft
    except OSError as error:
        if error.filename is None or str(error.filename).startswith(str(draft)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _hidden_beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(6)}.part")


def _publish(moves: dict[Path, Path], root: Path) -> None:
    for made, target in moves.items():
        if made.is_dir():
            _check_replaceable(target)
            if target.is_relative_to(root.resolve()):
                (made / SKIP_MARKER).touch()
            (made / _RECEIPT).touch()
            os.utime(made / _RECEIPT)  # Making it moved the folder's own time.
        else:
            with made.open("rb+") as written:
                os.fsync(written.fileno())
    for made, target in moves.items():
        if made.is_dir() and target.exists():
            earlier = target.rename(_hidden_beside(target))
            made.rename(target)
            shutil.rmtree(earlier)
        else:
            made.replace(target)


def _check_replaceable(folder: Path) -> None:
    """Only an empty folder, or an earlier export that nobody has touched since, may give way to an export."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if (folder / _RECEIPT).exists():
        exported = (folder / _RECEIPT).stat().st_mtime_ns
        # A folder's own time moves when anything is put into it, even a file that keeps an older time.
        paths = (f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in (".", *names))
        if all(os.lstat(path).st_mtime_ns <= exported for path in paths):
            return
        raise FaceloupeError(f"{folder}: this earlier export has been changed since; choose a new or empty folder")
    raise FaceloupeError(f"{folder}: this exists already; choose a new or empty folder")
