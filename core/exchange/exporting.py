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
from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.output import ExportJob, Output, Tally, split_file_name
from faceloupe.core.labels.entry import Status
from faceloupe.core.labels.store import Store
from faceloupe.core.media.folders import SKIP_MARKER, find_images
from faceloupe.core.outputs.drafts import draft_folder
from faceloupe.core.outputs.files import OutputFile
from faceloupe.core.outputs.folders import OutputFolder
from faceloupe.core.parallel.batch import map_chunks, stop_if_asked

_PackedImage = tuple[str, list[tuple[bytes, bytes]]]  # the file, and each face's points and occlusion

_KIND = "export"
_CHUNK = 500  # images
_LEFT_OUT = {
    Status.UNLABELLED: "not labelled",
    Status.EDITED: "with faces that are not confirmed",
    Status.SKIP: "marked to skip",
    Status.LOOK_AGAIN: "marked to look at again",
    Status.CHANGED: "changed since being labelled",
    Status.CONFLICT: "labelled differently by two people",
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
    phrases = []
    for status in statuses:
        if counts[status] > 0:
            phrases.append(f"{counted(counts[status], 'image')} {_LEFT_OUT[status]}")
    if not phrases:
        return []
    return [f"Left out: {'; '.join(phrases)}."]


def export(
    labels: LabelSet,
    format: Format,
    path: Path,
    *,
    validation: float = 0.0,
    seed: int = 0,
    overwrite: bool = False,
    progress: Reporter = no_progress,
) -> ExportReport:
    """Write `labels` at `path`: one label file if the path is named like one, else a folder with the images too.

    `validation` is the share of the images to set apart, and `seed` chooses which.
    """
    if format.per_image and path.suffix.lower() == ".yaml":
        path = path.parent
    path = Path(os.path.realpath(path))
    paths = targets(format, path, split=validation > 0)
    files = find_images(labels.root)
    folder = None
    if is_folder_export(format, path):
        folder = OutputFolder(path, _KIND, overwrite=overwrite, root=labels.root, sources=files)
    else:
        for target in paths:
            OutputFile(target, _KIND, overwrite=overwrite)
    images = [image for image in labels.images if image.faces or image.no_face]
    if not images:
        raise FaceloupeError(f"{labels.root}: there is nothing to export, since no face is confirmed")
    splits = _split(images, validation, seed)
    with draft_folder(path) as draft:
        job = ExportJob(
            root=labels.root,
            scheme=labels.scheme,
            draft_folder=draft,
            file_name=None if folder else path.name,
            suffix=format.suffixes[0],
            shared_stems=_shared_stems(files),
        )
        output = _write(format, job, splits, progress=progress)
        skipped = output.tally.skipped
        if len(skipped) == len(images):
            raise FaceloupeError(f"no labelled image can be exported; the first is {skipped[images[0].file]}")
        if folder:
            _commit_folder(draft, folder, output, labels.root)
        else:
            _commit_files(draft, path.parent, output, root=labels.root, files=files, overwrite=overwrite)
    return _report(output, paths)


def _commit_folder(draft: Path, folder: OutputFolder, output: Output, root: Path) -> None:
    if folder.path.is_relative_to(root.resolve()):
        output.write(SKIP_MARKER, "")
    others = folder.commit(draft, output.tally.written)
    if others:
        output.notes.append(f"Kept {counted(len(others), 'other file')} in that folder, such as {others[0]}.")


def _commit_files(draft: Path, parent: Path, output: Output, *, root: Path, files: list[str], overwrite: bool) -> None:
    """Put the label files into `parent`, with any folder of copies that goes with them, if all of them may go there."""
    commits: list[Callable[[], object]] = []
    for made in sorted(draft.iterdir()):
        target = parent / made.name
        if made.is_file():
            commits.append(partial(OutputFile(target, _KIND, overwrite=overwrite).commit, made))
            continue
        prefix = f"{made.name}/"
        output.write(prefix + SKIP_MARKER, "")
        written = output.tally.written.items()
        manifest = {name.removeprefix(prefix): digest for name, digest in written if name.startswith(prefix)}
        copies = OutputFolder(target, _KIND, overwrite=overwrite, root=root, sources=files)
        commits.append(partial(copies.commit, made, manifest))
    for commit in commits:
        commit()


def targets(format: Format, path: Path, *, split: bool) -> list[Path]:
    """The folder, or the label files, that exporting to `path` makes."""
    if not split or is_folder_export(format, path):
        return [path]
    return [path.with_name(split_file_name(path.name, name)) for name in ("train", "val")]


def is_folder_export(format: Format, path: Path) -> bool:
    """Whether exporting to `path` makes a folder that holds copies of the images."""
    if format.per_image or path.is_dir():
        return True
    return not path.suffix and format.name != "csv"


def _shared_stems(files: list[str]) -> frozenset[str]:
    stems = Counter(file.rpartition(".")[0].casefold() for file in files)
    return frozenset(stem for stem, count in stems.items() if count > 1)


def _write(format: Format, job: ExportJob, splits: dict[str, list[LabelledImage]], *, progress: Reporter) -> Output:
    assert format.write
    output = Output(job, splits, progress)
    if format.per_image and sum(map(len, splits.values())) > _CHUNK:
        chunks = []
        for split, images in splits.items():
            for start in range(0, len(images), _CHUNK):
                chunks.append((split, list(map(_pack, images[start : start + _CHUNK]))))
        with closing(map_chunks(partial(_write_chunk, format.write, job), chunks)) as tallies:
            for done, tally in enumerate(tallies, 1):
                progress(Progress("Writing", done / len(chunks)))
                output.tally.add(tally)
    else:
        format.write(output)
    if format.write_extras:
        format.write_extras(output)
    return output


def _write_chunk(write: Callable[[Output], None], job: ExportJob, chunk: tuple[str, list[_PackedImage]]) -> Tally:
    split, packed = chunk
    output = Output(job, {split: list(map(_unpack, packed))}, stop_if_asked)
    write(output)
    return output.tally


def _pack(image: LabelledImage) -> _PackedImage:
    """An image's labels as bytes, which pass between processes ten times faster than small arrays."""
    return image.file, [(face.points.tobytes(), face.occluded.tobytes()) for face in image.faces]


def _unpack(packed: _PackedImage) -> LabelledImage:
    file, packed_faces = packed
    faces = []
    for point_bytes, occluded_bytes in packed_faces:
        points = np.frombuffer(point_bytes).reshape(-1, 2)
        faces.append(Face(points, np.frombuffer(occluded_bytes, bool)))
    return LabelledImage(file, tuple(faces))


def _report(output: Output, paths: list[Path]) -> ExportReport:
    tally = output.tally
    image_counts: Counter[str] = Counter()
    face_count = 0
    for split, images in output.splits.items():
        written = [image for image in images if image.file not in tally.skipped]
        image_counts[split] = len(written)
        face_count += sum(len(image.faces) for image in written)
    notes = [f"Left out {what}: {count:,}." for what, count in tally.left_out.items()]
    if tally.converted:
        notes.append(f"Converted {counted(tally.converted, 'image')} to upright JPEG or PNG, which every tool reads.")
    if len(output.splits) > 1:
        training = counted(image_counts["train"], "image")
        notes.append(f"Split: {training} to train on and {image_counts['val']:,} to validate.")
    where = " and ".join(map(str, paths))
    return ExportReport(
        written=f"Wrote {counted(face_count, 'face')} on {counted(image_counts.total(), 'image')} to {where}.",
        notes=(*notes, *output.notes),
        failures=tuple(tally.skipped.values()),
    )


def _split(images: list[LabelledImage], share: float, seed: int) -> dict[str, list[LabelledImage]]:
    """The images under "train" and "val", or all under "" if `share` is 0.

    They are ranked by a hash of their names, so the split is the same on every machine and in every release.
    """
    if not share:
        return {"": images}
    if len(images) < 2 or not 0 < share < 1:
        raise FaceloupeError("a split needs two labelled images or more, and a share between 0 and 1")

    def rank(image: LabelledImage) -> bytes:
        return hashlib.sha256(os.fsencode(f"{seed}/{image.file}")).digest()

    count = round(share * len(images))
    count = min(max(count, 1), len(images) - 1)
    validation = {image.file for image in sorted(images, key=rank)[:count]}
    return {
        "train": [image for image in images if image.file not in validation],
        "val": [image for image in images if image.file in validation],
    }
