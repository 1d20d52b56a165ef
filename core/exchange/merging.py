"""Merging imported labels into a folder's own. A person's label changes only if that person chooses so."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import Face, LabelledImage
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.exchange.loading import Loaded
from faceloupe.core.labels.entry import Entry, Mark, Status, shown
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit

_ROUNDING = 0.05  # pixels; points this close differ only by how a format wrote them
_SAME_FACE = 1.25  # labels this close, in units of the span of their points, are of one face


@dataclass(frozen=True, eq=False)
class Conflict:
    """A disagreement about a face, or about whether there is any. The side that says there is none is empty."""

    file: str
    ours: tuple[Face, ...]
    theirs: tuple[Face, ...]

    @property
    def cause(self) -> str:
        """The disagreement, in a few words."""
        if not self.theirs:
            return "the file says that there is no face"
        if not self.ours:
            return "the file has a face where you said there is none"
        ours, theirs = self.ours[0], self.theirs[0]
        gaps = np.nan_to_num(np.linalg.norm(ours.points - theirs.points, axis=1))
        if gaps.max() > _ROUNDING:
            return f"{FIVE_POINTS.titles[gaps.argmax()].lower()} is {gaps.max():,.1f} px apart"
        absent = np.isnan(ours.points[:, 0]) != np.isnan(theirs.points[:, 0])
        state, differs = ("absent", absent) if absent.any() else ("occluded", ours.occluded != theirs.occluded)
        return f"{FIVE_POINTS.titles[differs.argmax()].lower()} is {state} on one side only"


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
            entries[conflict.file] = _settled(entries.get(conflict.file) or self.entries[conflict.file], conflict)
        return Edit("Import labels", entries)

    def summary(self) -> str:
        """The additions in a phrase, such as "12 faces on 10 images"."""
        faces = [face for added in self.additions.values() for face in added]
        empty = sum(not added for added in self.additions.values())
        text = f"{counted(len(faces), 'face')} on {counted(len(self.additions) - empty, 'image')}"
        if unconfirmed := sum(not face.confirmed for face in faces):
            text += f" ({unconfirmed:,} still to be confirmed)"
        return f"{text}, and {counted(empty, 'image')} marked as holding no face" if empty else text


def plan_import(store: Store, loaded: Loaded, progress: Reporter = no_progress) -> ImportPlan:
    """Compare what was read with what the folder has."""
    entries, additions, conflicts, already_there = {}, {}, [], 0
    for done, image in enumerate(loaded.labels.images):
        if done % 1000 == 0:
            progress(Progress("Comparing with your labels", done / len(loaded.labels.images)))
        if len(image.faces) > 1:
            image = replace(image, faces=_without_repeats(image.faces))
        if store.status(image.file) is Status.UNLABELLED:
            entries[image.file], additions[image.file] = Entry.of(image), image.faces
            continue
        entry = store.entry(image.file)
        if entry.changed:  # Its faces must be confirmed again, and an import is not that.
            entry = Entry(shown(entry, None) or None)
        added, disputed = _compare(entry, image)
        already_there += len(image.faces) - len(added) - sum(len(conflict.theirs) for conflict in disputed)
        conflicts += disputed
        if added:
            additions[image.file] = added
            entries[image.file] = replace(entry, faces=(*(entry.faces or ()), *added))
        elif disputed:
            entries[image.file] = entry
    return ImportPlan(loaded, entries, additions, tuple(conflicts), already_there)


def _compare(entry: Entry, image: LabelledImage) -> tuple[tuple[Face, ...], list[Conflict]]:
    """The file's faces that are new to an image that has been worked on, and those that are disputed."""
    if entry.mark is Mark.NO_FACE:
        return (), [Conflict(image.file, (), image.faces)] if image.faces else []
    ours = entry.faces or ()
    if not image.faces:
        return (), [Conflict(image.file, ours, ())] if ours else []
    theirs = [face for face in image.faces if not any(_agree(face, own) for own in ours)]
    free = [own for own in ours if theirs and not any(_agree(face, own) for face in image.faces)]
    conflicts = []
    pairs = [(_gap(own.points, face.points), own, face) for own in free for face in theirs]
    for gap, own, face in sorted(pairs, key=lambda pair: pair[0]):
        if gap < _SAME_FACE and own in free and face in theirs:
            conflicts.append(Conflict(image.file, (own,), (face,)))
            free.remove(own)
            theirs.remove(face)
    deleted = [face for face in theirs if any(_gap(false, face.points) < _SAME_FACE for false in entry.false_faces)]
    conflicts += [Conflict(image.file, (), (face,)) for face in deleted]
    return tuple(face for face in theirs if face not in deleted), conflicts


def _settled(entry: Entry, conflict: Conflict) -> Entry:
    """`entry` with the file's side of a conflict."""
    if not conflict.theirs:
        return replace(entry, mark=Mark.NO_FACE)
    if entry.mark is Mark.NO_FACE:
        return Entry(conflict.theirs)
    if conflict.ours:
        faces = (conflict.theirs[0] if face is conflict.ours[0] else face for face in entry.faces or ())
        return replace(entry, faces=tuple(faces))
    return replace(entry, faces=(*(entry.faces or ()), *conflict.theirs))


def _without_repeats(faces: Sequence[Face]) -> tuple[Face, ...]:
    return tuple({face.points.tobytes(): face for face in faces}.values())


def _agree(first: Face, second: Face) -> bool:
    # Plain floats: NumPy's overhead on ten numbers would be most of a large import's time.
    pairs = zip(first.points.ravel().tolist(), second.points.ravel().tolist(), strict=True)
    close = all(abs(one - other) <= _ROUNDING or (one != one and other != other) for one, other in pairs)
    return close and first.occluded.tolist() == second.occluded.tolist()


def _gap(first: np.ndarray, second: np.ndarray) -> float:
    """How far apart the middles of two sets of points are, in units of the larger one's span."""
    middles, span = [], 1.0
    for points in (first, second):
        xs, ys = zip(*(point for point in points.tolist() if point[0] == point[0]), strict=True)
        middles.append(complex(sum(xs), sum(ys)) / len(xs))
        span = max(span, max(xs) - min(xs), max(ys) - min(ys))
    return abs(middles[0] - middles[1]) / span
