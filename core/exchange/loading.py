"""Loading labels from label files or a labelled folder, with each face on the right image."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from faceloupe.core.base.log import log
from faceloupe.core.base.progress import Progress, Reporter, no_progress, subrange
from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import LabelledImage, LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.data.scheme_files import SchemeError
from faceloupe.core.exchange.assembling import Assembler, Example, Implausible, Misfit, Misshapen
from faceloupe.core.exchange.export_selection import unused
from faceloupe.core.exchange.face_finding import placement_problem
from faceloupe.core.exchange.image_index import ImageIndex, index_near
from faceloupe.core.exchange.image_paths import choose_path_rule
from faceloupe.core.exchange.label_files import read_label_files
from faceloupe.core.exchange.resolve_images import NOT_FOUND, Placement, Unplaced
from faceloupe.core.exchange.shape_check import seem_rolled
from faceloupe.core.formats.attributes import SPLIT, described
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.source import LabelError
from faceloupe.core.labels.entry import Entry, Status
from faceloupe.core.labels.reading import open_for_reading
from faceloupe.core.labels.store import Store

_FOLDER_TITLE = "Faceloupe folder"


@dataclass(frozen=True)
class Loaded:
    """A label file's faces on the images of a folder."""

    format: str  # its title
    labels: LabelSet
    unplaced: tuple[Unplaced, ...]
    notes: tuple[str, ...]
    entries: Mapping[str, Entry] = field(default_factory=dict)  # by image: all that a labelled folder says of it
    example: Example | None = None  # of the file's own points, if some of them are left out


class PointsDoNotFit(LabelError):
    """A file's points are not the scheme's landmarks. `example` shows them, so that a person can match them."""

    def __init__(self, message: str, example: Example | None, *, may_be_right: bool) -> None:
        super().__init__(message)
        self.example = example
        self.may_be_right = may_be_right  # Only their shape speaks against them.


class FailsCheck(LabelError):
    """A file can be read, but its labels do not look as if they were made on these images."""


def read_labels(
    path: Path, *, scheme: Scheme | None = FIVE_POINTS, check: bool = True, notify: Callable[[str], None] = log.info
) -> LabelSet:
    """The labels in a file of any format, a folder of such files, or a folder labelled in the window.

    A label file's points are taken for the landmarks of `scheme`, or for None kept as they are. Unless they have the
    shape of faces, `check` refuses them. A missing image stays in the set, so that whoever opens it can name it.
    `notify` gets a line for each kind of thing that is left out.
    """
    store = _store_at(path)
    if store:
        for line in unused(store):
            notify(line)
        return store.label_set()
    _, builder = read_label_files(path, no_progress)
    index = index_near(builder.root, builder.faces_of)
    needs_images = builder.conventions.normalised or builder.conventions.y_up

    def find(name: str) -> list[str]:
        return index.candidates(name) or ([] if needs_images else [name])

    placement = Placement(builder, builder.root, find, every_size=False)
    labels, assembler = _assemble(path, builder, placement, scheme=scheme, matches=None, check=check)
    problems = [image for image in placement.unplaced if image.cause != NOT_FOUND]
    if problems or not labels.images:
        name, cause = (problems or placement.unplaced)[0]
        raise LabelError(f"{path}: {name}: {cause}")
    for line in assembler.notes:
        notify(line)
    if placement.unplaced:
        missing = counted(len(placement.unplaced), "image")
        notify(f"Left out the labels of {missing} that cannot be found, such as {placement.unplaced[0].name}.")
    return labels


def load_for(
    folder: Path,
    files: Sequence[str],
    path: Path,
    progress: Reporter = no_progress,
    *,
    scheme: Scheme | None = FIVE_POINTS,
    matches: Sequence[str] | None = None,
    check: bool = True,
) -> Loaded:
    """The labels at `path` for `files`, which are the images of `folder`. `scheme` is as for `read_labels`.

    `matches` names the landmark, or nothing, for each of the file's points. `check` also looks at the images.
    """
    # A folder's own store is what is being imported into; the label files in it are what is meant.
    is_own_folder = path.exists() and path.samefile(folder)
    store = None if is_own_folder else _store_at(path)
    if store and not matches and (scheme is None or scheme.ids == store.scheme.ids):
        return _load_whole(store, folder, files, scheme=scheme or store.scheme)
    if store:
        title = _FOLDER_TITLE
        builder = _as_builder(store.label_set())
    else:
        format, builder = read_label_files(path, subrange(progress, 0, 0.6))
        title = format.title
    placement = _place(builder, folder, files, path=path, every_size=check, progress=subrange(progress, 0.6, 0.9))
    labels, assembler = _assemble(path, builder, placement, scheme=scheme, matches=matches, check=check)
    if check and not store and _needs_a_look(builder, labels):
        progress(Progress("Checking the labels against the images", 0.95))
        problem = placement_problem(labels)
        if problem:
            raise FailsCheck(f"{path}: {problem}")
    example = assembler.example() if assembler.drops_points or matches else None
    return Loaded(title, labels, unplaced=tuple(placement.unplaced), notes=tuple(assembler.notes), example=example)


def _needs_a_look(builder: LabelBuilder, labels: LabelSet) -> bool:
    """Whether only the pictures can show that labels fit them. Looking means loading the model."""
    knows_size = builder.sizes or builder.conventions.normalised
    may_be_padded = ".rf." in next(iter(builder.faces_of))  # by Roboflow
    return not knows_size or may_be_padded or seem_rolled(labels)


def _place(
    builder: LabelBuilder, folder: Path, files: Sequence[str], *, path: Path, every_size: bool, progress: Reporter
) -> Placement:
    index = ImageIndex(files)
    try:
        rule = choose_path_rule(list(builder.faces_of), builder.root, folder=folder, index=index)
    except ValueError as error:
        raise LabelError(f"{path}: {error}") from error
    return Placement(
        builder, folder, lambda name: index.candidates(rule(name)), every_size=every_size, progress=progress
    )


def _assemble(
    path: Path,
    builder: LabelBuilder,
    placement: Placement,
    *,
    scheme: Scheme | None,
    matches: Sequence[str] | None,
    check: bool,
) -> tuple[LabelSet, Assembler]:
    try:
        assembler = Assembler(builder, placement)
        chosen = scheme or assembler.own_scheme(path.stem[:100].strip() or "labels") or FIVE_POINTS
        labels = assembler.labels(chosen, matches=matches, check=check, is_own=scheme is None)
    except Misfit as error:
        raise PointsDoNotFit(
            f"{path}: {error}", assembler.example(), may_be_right=isinstance(error, Misshapen)
        ) from error
    except Implausible as error:
        raise FailsCheck(f"{path}: {error}") from error
    except (ValueError, SchemeError) as error:
        raise LabelError(f"{path}: {error}") from error
    if not (labels.images or placement.unplaced):
        raise LabelError(" ".join([f"{path}: there are no faces in it.", *assembler.notes]))
    return labels, assembler


def _store_at(path: Path) -> Store | None:
    """The labels made in the window, if `path` is a folder that has been worked on."""
    if not path.is_dir():
        return None
    store = open_for_reading(path)
    return store if store.counts() else None


def _load_whole(store: Store, folder: Path, files: Sequence[str], *, scheme: Scheme) -> Loaded:
    """All that another folder in the same scheme says of these images."""
    theirs = {image.file: image for image in store.label_set().images}
    for file, status in store.statuses().items():
        if status not in (Status.CHANGED, Status.MISSING):
            theirs.setdefault(file, LabelledImage(file))
    builder = LabelBuilder(store.folder)
    builder.faces_of = {file: [] for file in theirs}
    placement = _place(builder, folder, files, path=store.folder, every_size=False, progress=no_progress)
    images = tuple(replace(theirs[name], file=file) for name, file in placement.files.items())
    entries = {file: store.entry(name) for name, file in placement.files.items()}
    labels = LabelSet(folder, images, scheme)
    return Loaded(_FOLDER_TITLE, labels, unplaced=tuple(placement.unplaced), notes=(), entries=entries)


def _as_builder(labels: LabelSet) -> LabelBuilder:
    builder = LabelBuilder(labels.root)
    builder.conventions.ours = True
    builder.conventions.marks_absent = True
    builder.conventions.scheme = labels.scheme
    for image in labels.images:
        name = builder.add_image(image.file, no_face=image.no_face)
        builder.add_tags(name, {**image.tags, SPLIT: image.split})
        for region in image.ignored:
            builder.add_ignored(name, region)
        for face in image.faces:
            builder.add_face(
                name,
                face.points.ravel().tolist(),
                face.occluded.tolist(),
                names=labels.scheme.names,
                box=face.box,
                track=face.track,
                attributes=described(face),
            )
    builder.drop_unlabelled_images()
    return builder
