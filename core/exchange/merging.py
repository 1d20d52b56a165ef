"""Merging imported labels into a folder's own. A person's label changes only if that person chooses so."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import Face, LabelledImage
from faceloupe.core.data.matching import is_same_face, match_faces
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.exchange.loading import Loaded
from faceloupe.core.labels.entry import Entry, Mark, Status, shown
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit

_ROUNDING = 0.05  # pixels; points this close differ only by how a format wrote them


@dataclass(frozen=True, eq=False)
class Conflict:
    """A disagreement about a face, or about whether there is any. The side that says there is none is empty."""

    file: str
    ours: tuple[Face, ...]
    theirs: tuple[Face, ...]
    scheme: Scheme

    @property
    def cause(self) -> str:
        """The disagreement, in a few words."""
        if not self.theirs:
            return "the file says that there is no face"
        if not self.ours:
            return "the file has a face where you said there is none"
        ours = self.ours[0]
        theirs = self.theirs[0]
        gaps = np.nan_to_num(np.linalg.norm(ours.points - theirs.points, axis=1))
        if gaps.max() > _ROUNDING:
            return f"{self._title(gaps)} is {gaps.max():,.1f} px apart"
        absent_on_one_side = np.isnan(ours.points[:, 0]) != np.isnan(theirs.points[:, 0])
        if absent_on_one_side.any():
            return f"{self._title(absent_on_one_side)} is absent on one side only"
        return f"{self._title(ours.occluded != theirs.occluded)} is occluded on one side only"

    def _title(self, differences: np.ndarray) -> str:
        """The title of the landmark that differs most."""
        return self.scheme.titles[differences.argmax()].lower()


@dataclass(frozen=True, eq=False)
class ImportPlan:
    """What an import would do. Nothing is changed until its `edit` is applied."""

    loaded: Loaded
    entries: dict[str, Entry]  # with the additions made, for each image that has an addition or a conflict
    additions: dict[str, tuple[Face, ...]]  # by image; none for one that is to be marked as holding no face
    conflicts: tuple[Conflict, ...]
    already_there: int  # faces

    def edit(self, take_theirs: Collection[Conflict] = ()) -> Edit:
        """The additions, and the file's side of these conflicts, as one undo step."""
        entries = {file: self.entries[file] for file in self.additions}
        for conflict in take_theirs:
            entry = entries.get(conflict.file) or self.entries[conflict.file]
            entries[conflict.file] = _with_theirs(entry, conflict)
        return Edit("Import labels", entries)

    def summary(self) -> str:
        """The additions in a phrase, such as "12 faces on 10 images"."""
        faces = [face for added in self.additions.values() for face in added]
        empty = sum(not added for added in self.additions.values())
        text = f"{counted(len(faces), 'face')} on {counted(len(self.additions) - empty, 'image')}"
        unconfirmed = sum(not face.confirmed for face in faces)
        if unconfirmed:
            text += f" ({unconfirmed:,} still to be confirmed)"
        if empty:
            text += f", and {counted(empty, 'image')} marked as holding no face"
        return text


def plan_import(store: Store, loaded: Loaded, progress: Reporter = no_progress) -> ImportPlan:
    """Compare what was read with what the folder has."""
    images = loaded.labels.images
    entries = {}
    additions = {}
    conflicts = []
    already_there = 0
    for done, image in enumerate(images):
        if done % 1000 == 0:
            progress(Progress("Comparing with your labels", done / len(images)))
        if len(image.faces) > 1:
            image = replace(image, faces=_without_repeats(image.faces))
        if store.status(image.file) is Status.UNLABELLED:
            entries[image.file] = Entry.of(image)
            additions[image.file] = image.faces
            continue
        entry = store.entry(image.file)
        if entry.changed:  # Its faces must be confirmed again, and an import is not that.
            entry = Entry(shown(entry, None) or None)
        added, disputed = _compare(entry, image, loaded.labels.scheme)
        disputed_faces = sum(len(conflict.theirs) for conflict in disputed)
        already_there += len(image.faces) - len(added) - disputed_faces
        conflicts += disputed
        if added:
            additions[image.file] = added
            entries[image.file] = _with_faces_added(entry, added)
        elif disputed:
            entries[image.file] = entry
    return ImportPlan(
        loaded=loaded,
        entries=entries,
        additions=additions,
        conflicts=tuple(conflicts),
        already_there=already_there,
    )


def _compare(entry: Entry, image: LabelledImage, scheme: Scheme) -> tuple[tuple[Face, ...], list[Conflict]]:
    """The file's faces that are new to an image that has been worked on, and those that are disputed."""

    def conflict(ours: tuple[Face, ...] = (), theirs: tuple[Face, ...] = ()) -> Conflict:
        return Conflict(image.file, ours=ours, theirs=theirs, scheme=scheme)

    own_faces = () if entry.mark is Mark.NO_FACE else entry.faces or ()
    if own_faces and not image.faces:
        return (), [conflict(ours=own_faces)]
    if image.faces and entry.mark is Mark.NO_FACE:
        return (), [conflict(theirs=image.faces)]

    theirs = _without_agreeing(image.faces, own_faces)
    if not theirs:
        return (), []
    ours = _without_agreeing(own_faces, image.faces)
    matches = match_faces(theirs, ours, scheme)
    conflicts = [conflict(ours=(ours[own],), theirs=(theirs[other],)) for other, own in matches.items()]
    added = []
    for index, face in enumerate(theirs):
        if index in matches:
            continue
        if any(is_same_face(deleted, face, scheme) for deleted in entry.false_faces):
            conflicts.append(conflict(theirs=(face,)))
        else:
            added.append(face)
    return tuple(added), conflicts


def _with_theirs(entry: Entry, conflict: Conflict) -> Entry:
    """`entry` with the file's side of a conflict."""
    if not conflict.theirs:
        return replace(entry, mark=Mark.NO_FACE)
    if entry.mark is Mark.NO_FACE:
        return Entry(conflict.theirs)
    if not conflict.ours:
        return _with_faces_added(entry, conflict.theirs)
    faces = (conflict.theirs[0] if face is conflict.ours[0] else face for face in entry.faces or ())
    return replace(entry, faces=tuple(faces))


def _with_faces_added(entry: Entry, faces: tuple[Face, ...]) -> Entry:
    return replace(entry, faces=(entry.faces or ()) + faces)


def _without_agreeing(faces: Sequence[Face], others: Sequence[Face]) -> list[Face]:
    return [face for face in faces if not any(_agree(face, other) for other in others)]


def _without_repeats(faces: Sequence[Face]) -> tuple[Face, ...]:
    return tuple({face.points.tobytes(): face for face in faces}.values())


def _agree(first: Face, second: Face) -> bool:
    """Whether two labels say the same, but for a format's rounding."""
    # Plain floats: NumPy's overhead on ten numbers would be most of a large import's time.
    for one, other in zip(first.points.ravel().tolist(), second.points.ravel().tolist(), strict=True):
        if abs(one - other) > _ROUNDING or (one != one) != (other != other):
            return False
    return first.occluded.tolist() == second.occluded.tolist()
