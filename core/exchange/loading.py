"""Reading labels: finding the files, recognising their format, and putting the faces on the right images."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from faceloupe.core.base.garbage import collection_paused
from faceloupe.core.base.progress import Progress, Reporter, no_progress, subrange
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.exchange.image_paths import SPLIT_NAME, ImageIndex, images_beside, likely_root, renaming_into
from faceloupe.core.exchange.resolve_images import NOT_FOUND, place
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.registry import FORMATS
from faceloupe.core.formats.source import LabelError, Source
from faceloupe.core.labels.reading import open_for_reading
from faceloupe.core.media.folders import find_files, is_image
from faceloupe.core.parallel.batch import map_chunks

_SUFFIXES = tuple({suffix for format in FORMATS for suffix in format.suffixes})
_BY_SUFFIX = {suffix: [format for format in FORMATS if suffix in format.suffixes] for suffix in _SUFFIXES}
_CHUNK = 1000  # files


@dataclass(frozen=True)
class Loaded:
    """A label file's faces on the images of a folder."""

    format: str  # its title
    labels: LabelSet
    unplaced: tuple[tuple[str, str], ...]  # an image's name in the file, and why its labels have no place
    notes: tuple[str, ...]


@collection_paused()
def read_labels(path: Path) -> LabelSet:
    """The labels in a file of any format, a folder of such files, or a folder labelled in the window.

    An image that is missing stays in the set, so that whoever opens it can name it.
    """
    if stored := _stored_labels(path):
        return stored
    _, reading = _read(path, no_progress)
    index = images_beside(reading.root, reading.faces_of)

    def find(name: str) -> list[str]:
        return index.candidates(name) or ([] if reading.normalised else [name])

    labels, unplaced = place(reading, reading.root, find, no_progress)
    if unplaced and (not labels.images or any(cause != NOT_FOUND for _, cause in unplaced)):
        name, cause = max(unplaced, key=lambda entry: entry[1] != NOT_FOUND)
        raise LabelError(f"{path}: {name}: {cause}")
    return labels


@collection_paused()
def load_for(folder: Path, files: Sequence[str], path: Path, progress: Reporter = no_progress) -> Loaded:
    """The labels at `path`, for `files`, which are the images of `folder`."""
    # A folder's own store is what is being imported into; the label files in it are what is meant.
    if stored := None if path.exists() and path.samefile(folder) else _stored_labels(path):
        title, reading = "Faceloupe folder", _as_reading(stored)
    else:
        format, reading = _read(path, progress)
        title = format.title
    index = ImageIndex(files)
    try:
        rename = renaming_into(folder, index, reading.root, list(reading.faces_of))
    except ValueError as error:
        raise LabelError(f"{path}: {error}") from error
    labels, unplaced = place(reading, folder, lambda name: index.candidates(rename(name)), subrange(progress, 0.6, 1))
    return Loaded(title, labels, tuple(unplaced), tuple(reading.notes()))


def _stored_labels(path: Path) -> LabelSet | None:
    """What was confirmed in the window, if `path` is a folder that has been worked on."""
    if not path.is_dir():
        return None
    store = open_for_reading(path)
    return store.label_set() if store.counts() else None


def _as_reading(labels: LabelSet) -> LabelBuilder:
    reading = LabelBuilder(labels.root)
    for image in labels.images:
        name = reading.add_image(image.file, no_face=image.no_face)
        for face in image.faces:
            reading.add_face(name, face.points.ravel().tolist(), face.occluded.tolist(), confirmed=face.confirmed)
    return reading


def _read(path: Path, progress: Reporter) -> tuple[Format, LabelBuilder]:
    if path.suffix.lower() in (".yaml", ".yml") and path.is_file():  # It describes the data set around it.
        path = path.parent
    if path.is_dir():
        format, reading = _read_folder(path, progress)
    else:
        progress(Progress(f"Reading {path.name}", 0.0))
        source, reading = Source(str(path), path.name), LabelBuilder(path.parent)
        with _explaining(source):
            format = _recognise(source, FORMATS) or _refuse(source)
            format.read(source, reading)
    reading.faces_of = {name: faces for name, faces in reading.faces_of.items() if faces or name in reading.no_face}
    if not reading.faces_of:
        raise LabelError(" ".join([f"{path}: there are no facial landmarks in it.", *reading.notes()]))
    if not format.per_image:
        reading.root = likely_root(reading.root, list(reading.faces_of), path.stem)
    return format, reading


def _read_folder(folder: Path, progress: Reporter) -> tuple[Format, LabelBuilder]:
    files = find_files(folder, _SUFFIXES)
    chunks = [files[start : start + _CHUNK] for start in range(0, len(files), _CHUNK)]
    found: dict[str, tuple[Format, LabelBuilder, list[str]]] = {}
    with closing(map_chunks(partial(_read_files, folder), chunks)) as results:
        for done, result in enumerate(results, 1):
            progress(Progress("Reading label files", 0.6 * done / len(chunks)))
            for name, (reading, read) in result.items():
                if name in found:
                    found[name][1].extend(reading)
                    found[name][2].extend(read)
                else:
                    found[name] = next(format for format in FORMATS if format.name == name), reading, read
    kinds = [kind for kind in found.values() if kind[0].yields_to not in found]
    if not kinds:
        raise LabelError(f"{folder}: there are no labels in this folder")
    format, reading, read = kinds[0]
    halves = all(re.fullmatch(SPLIT_NAME, Path(file).stem) and (folder / file).parent == reading.root for file in read)
    if len(kinds) > 1 or not (format.per_image or len(read) == 1 or halves):
        examples = ", ".join(file for kind, _, read in kinds for file in read[: 1 if kind.per_image else 4])
        raise LabelError(f"{folder}: there are several sets of labels in this folder ({examples}); name one")
    for file in () if format.per_image else read:
        with _explaining(source := Source(f"{folder}/{file}", file)):
            format.read(source, reading)
    return format, reading


def _read_files(folder: Path, files: list[str]) -> dict[str, tuple[LabelBuilder, list[str]]]:
    """By format, the files that are in it. Those of a format with a file per image are read too."""
    found: dict[str, tuple[LabelBuilder, list[str]]] = {}
    likely: list[Format] = []  # A folder's files are mostly alike.
    for file in files:
        source, suffix = Source(f"{folder}/{file}", file), file[file.rindex(".") :].lower()
        with _explaining(source):
            if format := _recognise(
                source, [*(kind for kind in likely if suffix in kind.suffixes), *_BY_SUFFIX[suffix]]
            ):
                if format.name not in found:
                    found[format.name] = LabelBuilder(folder if format.per_image else (folder / file).parent), []
                reading, read = found[format.name]
                read.append(file)
                if format.per_image:
                    format.read(source, reading)
                    likely = [format]
    return found


def _recognise(source: Source, formats: Sequence[Format]) -> Format | None:
    return next((format for format in formats if format.recognises(source)), None)


def _refuse(source: Source) -> Format:
    if is_image(source.name):
        raise source.error("this is an image, not a label file")
    if source.head.startswith("PK\3\4"):
        raise source.error("this is a ZIP archive or a workbook; unpack it, or save it as CSV")
    if not source.head:
        raise source.error("the file is empty")
    titles = ", ".join(sorted((format.title for format in FORMATS), key=str.casefold))
    raise source.error(f"this is in none of the label formats ({titles})")


@contextmanager
def _explaining(source: Source) -> Iterator[None]:
    """Turn whatever a broken file makes a reader raise into a message that names the file and the place."""
    try:
        yield
    except ValueError as error:
        raise source.error(" ".join(str(error).split())[:400]) from error
    except KeyError as error:
        raise source.error(f"{error} is missing") from error
    except (TypeError, AttributeError, LookupError, OverflowError) as error:
        raise source.error(f"a value here is of the wrong kind ({error})") from error
    except MemoryError as error:
        raise source.error("there is not enough memory to read this file") from error
