"""Loading labels from label files or a labelled folder, with each face on the right image."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from faceloupe.core.base.progress import Reporter, no_progress, subrange
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.exchange.image_index import ImageIndex, index_near
from faceloupe.core.exchange.image_paths import choose_path_rule
from faceloupe.core.exchange.label_files import read_label_files
from faceloupe.core.exchange.resolve_images import NOT_FOUND, Unplaced, resolve_images
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.landmarks import MappedFace
from faceloupe.core.formats.source import LabelError
from faceloupe.core.labels.reading import open_for_reading


@dataclass(frozen=True)
class Loaded:
    """A label file's faces on the images of a folder."""

    format: str  # its title
    labels: LabelSet
    unplaced: tuple[Unplaced, ...]
    notes: tuple[str, ...]


def read_labels(path: Path, *, scheme: Scheme = FIVE_POINTS) -> LabelSet:
    """The labels in a file of any format, a folder of such files, or a folder labelled in the window.

    A label file's points are mapped onto `scheme`. An image that is missing stays in the set, so that whoever opens it
    can name it.
    """
    stored = _stored_labels(path)
    if stored:
        return stored
    _, builder = read_label_files(path, scheme, no_progress)
    index = index_near(builder.root, builder.faces_of)

    def find(name: str) -> list[str]:
        files = index.candidates(name)
        if files or builder.normalised:  # Shares of a missing image's size cannot become pixels.
            return files
        return [name]

    labels, unplaced = resolve_images(builder, builder.root, find)
    problems = [image for image in unplaced if image.cause != NOT_FOUND]
    if problems or not labels.images:
        name, cause = (problems or unplaced)[0]
        raise LabelError(f"{path}: {name}: {cause}")
    return labels


def load_for(
    folder: Path, files: Sequence[str], path: Path, progress: Reporter = no_progress, *, scheme: Scheme = FIVE_POINTS
) -> Loaded:
    """The labels at `path`, as landmarks of `scheme`, for `files`, which are the images of `folder`."""
    # A folder's own store is what is being imported into; the label files in it are what is meant.
    is_own_folder = path.exists() and path.samefile(folder)
    stored = None if is_own_folder else _stored_labels(path)
    if stored:
        title = "Faceloupe folder"
        builder = _as_builder(stored)
    else:
        format, builder = read_label_files(path, scheme, subrange(progress, 0, 0.6))
        title = format.title
    index = ImageIndex(files)
    try:
        rule = choose_path_rule(list(builder.faces_of), builder.root, folder=folder, index=index)
    except ValueError as error:
        raise LabelError(f"{path}: {error}") from error

    def find(name: str) -> list[str]:
        return index.candidates(rule(name))

    labels, unplaced = resolve_images(builder, folder, find, progress=subrange(progress, 0.6, 1))
    return Loaded(format=title, labels=labels, unplaced=tuple(unplaced), notes=tuple(builder.notes()))


def _stored_labels(path: Path) -> LabelSet | None:
    """What was confirmed in the window, if `path` is a folder that has been worked on."""
    if not path.is_dir():
        return None
    store = open_for_reading(path)
    return store.label_set() if store.counts() else None


def _as_builder(labels: LabelSet) -> LabelBuilder:
    builder = LabelBuilder(labels.root, labels.scheme)
    for image in labels.images:
        name = builder.add_image(image.file, no_face=image.no_face)
        for face in image.faces:
            mapped = MappedFace(face.points.ravel().tolist(), face.occluded.tolist())
            builder.add_face(name, mapped, confirmed=face.confirmed)
    return builder
