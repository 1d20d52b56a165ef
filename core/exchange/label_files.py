"""Reading a label file, or a folder of them, in whichever format it turns out to be."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.exchange.image_paths import SPLIT_NAME, find_image_root, names_beside
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.registry import FORMAT_TITLES, FORMATS, LABEL_SUFFIXES
from faceloupe.core.formats.source import LabelError, Source
from faceloupe.core.media.folders import find_files, is_image
from faceloupe.core.parallel.batch import map_chunks

_BY_SUFFIX = {suffix: [format for format in FORMATS if suffix in format.suffixes] for suffix in LABEL_SUFFIXES}
_CHUNK = 1000  # files


class _FileGroup(NamedTuple):
    """A folder's files of one format. If it has a file per image, `builder` holds their faces already."""

    format: Format
    builder: LabelBuilder
    files: list[str]


def read_label_files(path: Path, progress: Reporter) -> tuple[Format, LabelBuilder]:
    """The format of the file or folder at `path`, and its faces."""
    if path.suffix.lower() in (".yaml", ".yml") and path.is_file():  # It describes the data set around it.
        path = path.parent
    if path.is_dir():
        format, builder = _read_folder(path, progress)
    else:
        progress(Progress(f"Reading {path.name}", 0.0))
        format, builder = _read_file(path)
    builder.drop_unlabelled_images()
    if not builder.faces_of:
        notes = (f"Left out {what}: {count:,}." for what, count in builder.left_out.items())
        raise LabelError(" ".join([f"{path}: there are no facial landmarks in it.", *notes]))
    if format.per_image:
        builder.rename_images(names_beside(builder.root, list(builder.faces_of)))
    else:
        builder.root = find_image_root(builder.root, list(builder.faces_of), path.stem)
    return format, builder


def _read_file(path: Path) -> tuple[Format, LabelBuilder]:
    source = Source(str(path), path.name)
    builder = LabelBuilder(path.parent)
    with _as_label_errors(source):
        format = _recognise(source, FORMATS)
        if format is None:
            raise source.error(_why_unrecognised(source))
        format.read(source, builder)
    return format, builder


def _read_folder(folder: Path, progress: Reporter) -> tuple[Format, LabelBuilder]:
    files = find_files(folder, LABEL_SUFFIXES)
    chunks = [files[start : start + _CHUNK] for start in range(0, len(files), _CHUNK)]
    groups: dict[str, _FileGroup] = {}
    with closing(map_chunks(partial(_group_files, folder), chunks)) as results:
        for done, chunk_groups in enumerate(results, 1):
            progress(Progress("Reading label files", done / len(chunks)))
            for name, group in chunk_groups.items():
                if name in groups:
                    groups[name].builder.extend(group.builder)
                    groups[name].files.extend(group.files)
                else:
                    groups[name] = group
    format, builder, files = _only_set(folder, groups)
    if not format.per_image:
        for file in files:
            source = Source(f"{folder}/{file}", file)
            with _as_label_errors(source):
                format.read(source, builder)
    return format, builder


def _group_files(folder: Path, files: list[str]) -> dict[str, _FileGroup]:
    """The label files among `files`, by their format's name. Those of a format with a file per image are read too."""
    groups: dict[str, _FileGroup] = {}
    previous = None
    for file in files:
        source = Source(f"{folder}/{file}", file)
        suffix = file[file.rindex(".") :].lower()
        candidates = _BY_SUFFIX[suffix]
        if previous and suffix in previous.suffixes:  # A folder's files are mostly alike.
            candidates = [previous, *candidates]
        with _as_label_errors(source):
            format = _recognise(source, candidates)
            if format is None:
                continue
            if format.name not in groups:
                root = folder if format.per_image else (folder / file).parent
                groups[format.name] = _FileGroup(format, LabelBuilder(root), [])
            group = groups[format.name]
            group.files.append(file)
            if format.per_image:
                format.read(source, group.builder)
                previous = format
    return groups


def _only_set(folder: Path, groups: dict[str, _FileGroup]) -> _FileGroup:
    """The folder's one set of labels. None, or several, is an error."""
    kept = [group for group in groups.values() if group.format.superseded_by not in groups]
    if not kept:
        raise LabelError(f"{folder}: there are no labels in this folder")
    if len(kept) == 1 and _is_one_set(folder, kept[0]):
        return kept[0]
    examples = []
    for group in kept:
        examples += group.files[: 1 if group.format.per_image else 4]
    raise LabelError(f"{folder}: there are several sets of labels in this folder ({', '.join(examples)}); name one")


def _is_one_set(folder: Path, group: _FileGroup) -> bool:
    """Whether the files are one for each image, a single file, or the splits of one set side by side."""
    if group.format.per_image or group.format.per_video or len(group.files) == 1:
        return True
    paths = [folder / file for file in group.files]
    return all(re.fullmatch(SPLIT_NAME, path.stem) and path.parent == group.builder.root for path in paths)


def _recognise(source: Source, formats: Sequence[Format]) -> Format | None:
    for format in formats:
        if format.recognises(source):
            return format
    return None


def _why_unrecognised(source: Source) -> str:
    if is_image(source.name):
        return "this is an image, not a label file"
    if source.head.startswith("PK\3\4"):
        return "this is a ZIP archive or a workbook; unpack it, or save it as CSV"
    if not source.head:
        return "the file is empty"
    return f"this is in none of the label formats ({FORMAT_TITLES})"


@contextmanager
def _as_label_errors(source: Source) -> Iterator[None]:
    """Turn whatever a broken file makes a reader raise into a message that names the file and the position."""
    try:
        yield
    except ValueError as error:
        one_line = " ".join(str(error).split())
        raise source.error(one_line[:400]) from error
    except KeyError as error:
        raise source.error(f"{error} is missing") from error
    except (TypeError, AttributeError, LookupError, OverflowError) as error:
        raise source.error(f"a value here is of the wrong kind ({error})") from error
    except MemoryError as error:
        raise source.error("there is not enough memory to read this file") from error
