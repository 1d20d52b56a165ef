"""Exporting a folder's labels: splitting them, having a format write them, and saying what was done."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Progress, Reporter, keep_alive, no_progress
from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.dataset.splits import TEST
from faceloupe.core.exchange.export_selection import covers_ignored, exportable, split_images
from faceloupe.core.formats.attributes import described
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.output import ExportJob, Output, Tally, split_file_name
from faceloupe.core.media.folders import SKIP_MARKER, find_media
from faceloupe.core.outputs.drafts import draft_folder
from faceloupe.core.outputs.files import OutputFile
from faceloupe.core.outputs.folders import OutputFolder
from faceloupe.core.parallel.batch import map_chunks, stop_if_asked

_PackedImage = tuple[str, list[tuple[bytes, bytes]]] | LabelledImage  # the file, and each face's points and occlusion

_KIND = "export"
_CHUNK = 500  # images


@dataclass(frozen=True)
class ExportReport:
    """What an export did, as lines for the user."""

    written: str
    notes: tuple[str, ...]
    failures: tuple[str, ...]  # an image that could not be read, and the cause


def export(
    labels: LabelSet,
    format: Format,
    path: Path,
    *,
    validation: float = 0.0,
    seed: int = 0,
    authors: bool = False,
    overwrite: bool = False,
    progress: Reporter = no_progress,
) -> ExportReport:
    """Write `labels` at `path`: one label file if the path is named like one, else a folder with the images too.

    `validation` is the share of the images to set apart, and `seed` chooses which. `authors` keeps
    the names of those who labelled.
    """
    if format.per_image and path.suffix.lower() == ".yaml":
        path = path.parent
    path = Path(os.path.realpath(path))
    paths = [path]
    files = find_media(labels.root)
    folder = None
    if is_folder_export(format, path):
        folder = OutputFolder(path, _KIND, overwrite=overwrite, root=labels.root, sources=files)
    else:
        for split in ("train", "val") if validation else ("",):
            OutputFile(path.with_name(split_file_name(path.name, split)), _KIND, overwrite=overwrite)
    lost: Counter[str] = Counter()
    images = exportable(labels, format, authors=authors, copies_images=bool(folder), lost=lost)
    if not images:
        cause = f"it has only {next(iter(lost))}" if lost else "no image has all of its faces confirmed"
        raise FaceloupeError(f"{labels.root}: there is nothing to export, since {cause}")
    splits = split_images(
        labels, images, share=validation, seed=seed, progress=keep_alive(progress, Progress("Splitting", 0))
    )
    with draft_folder(path) as draft:
        job = ExportJob(
            root=labels.root,
            scheme=labels.scheme,
            draft_folder=draft,
            file_name=None if folder else path.name,
            suffix=format.suffixes[0],
            shared_stems=_shared_stems(files),
            covers_ignored=covers_ignored(format),
        )
        output = _write(format, job, splits, progress=progress)
        output.tally.left_out += lost
        skipped = output.tally.skipped
        if len(skipped) == len(images):
            raise FaceloupeError(f"no labelled image can be exported; the first is {skipped[images[0].file]}")
        if folder:
            _commit_folder(draft, folder, output, labels.root)
        else:
            _commit_files(draft, path.parent, output, root=labels.root, files=files, overwrite=overwrite)
    if format.per_video and not folder:
        paths = [path.with_name(name) for name in output.tally.written if name.endswith(path.suffix)]
    elif not folder:
        paths = [path.with_name(split_file_name(path.name, name)) for name in splits]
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
    """Plain labels as bytes, which pass between processes ten times faster than small arrays."""
    if image.ignored or image.tags or any(map(_has_details, image.faces)):
        return image
    return image.file, [(face.points.tobytes(), face.occluded.tobytes()) for face in image.faces]


def _has_details(face: Face) -> bool:
    return bool(face.box or described(face) or face.track is not None or not face.confirmed)


def _unpack(packed: _PackedImage) -> LabelledImage:
    if isinstance(packed, LabelledImage):
        return packed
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
        test = (
            f" The {image_counts['test']:,} that are fixed as the test part are apart." if image_counts["test"] else ""
        )
        notes.append(f"Split: {training} to train on and {image_counts['val']:,} to validate.{test}")
    elif any(image.split == TEST for image in output.splits[""]):
        notes.append("The images that are fixed as the test part are among these. A split keeps them apart.")
    where = " and ".join(map(str, paths))
    return ExportReport(
        written=f"Wrote {counted(face_count, 'face')} on {counted(image_counts.total(), 'image')} to {where}.",
        notes=(*notes, *output.notes),
        failures=tuple(tally.skipped.values()),
    )
