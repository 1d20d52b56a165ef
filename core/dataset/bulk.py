"""Edits of many images at once. Each is worked out whole, so that it can be previewed and undone in one step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import Face
from faceloupe.core.data.matching import BOX_SIDE
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.shapes import to_points
from faceloupe.core.dataset.attributes import check_name, with_value
from faceloupe.core.dataset.measures import measure_faces
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry, Mark
from faceloupe.core.labels.undo import Edit

MARK_TITLES = {
    Mark.NO_FACE: "Mark as no face",
    Mark.SKIP: "Mark to skip",
    Mark.LOOK_AGAIN: "Mark to look at again",
    Mark.NONE: "Lift the mark",
}


class Target(NamedTuple):
    """A picture that a bulk edit may change."""

    file: str
    entry: Entry
    faces: tuple[Face, ...]  # the person's, else the predictions
    chosen: Sequence[int]  # those of `faces` that pass the filter


class Operation(NamedTuple):
    """What to do to each target. `run` gives the new entries of those that change, and how many faces that touches."""

    title: str
    run: Callable[[Sequence[Target]], tuple[dict[str, Entry], int]]
    on_videos: bool = False  # whether it also applies to a video as a whole, for its frames to inherit


@dataclass(frozen=True, eq=False)
class BulkEdit:
    """What an operation would do. Nothing is changed until its `edit` is applied."""

    edit: Edit
    faces: int  # that it changes, if it works on faces
    unchanged: int  # images among the targets

    @staticmethod
    def plan(operation: Operation, targets: Sequence[Target]) -> "BulkEdit":
        """Work out an operation on some pictures."""
        entries, faces = operation.run(targets)
        return BulkEdit(Edit(operation.title, entries), faces, unchanged=len(targets) - len(entries))

    def summary(self) -> str:
        """What changes, such as "12 faces on 10 images"."""
        images = counted(len(self.edit.entries), "image")
        return f"{counted(self.faces, 'face')} on {images}" if self.faces else images

    def remarks(self) -> list[str]:
        """Sentences to go with the summary."""
        return [f"Left as they are: {counted(self.unchanged, 'image')}."] if self.unchanged else []


@dataclass(frozen=True, eq=False)
class SplitEdit(BulkEdit):
    """What fixing a split would do."""

    totals: dict[str, int]  # the folder's images afterwards, by part; "" for those in none
    companions: int  # images that were not chosen, but must stay with some that were
    moved: int  # images that leave a part in which they were fixed

    def remarks(self) -> list[str]:
        """Sentences to go with the summary."""
        totals = ", ".join(f"{count:,} {part or 'not fixed'}" for part, count in self.totals.items() if count)
        lines = [f"The folder's images afterwards: {totals}."]
        if self.companions:
            lines.append(f"Taken along, as copies or as the same identity: {counted(self.companions, 'image')}.")
        if self.moved:
            lines.append(f"Leaving the part that they were fixed in: {counted(self.moved, 'image')}.")
        return lines


def set_mark(mark: Mark) -> Operation:
    """Give images a mark, or lift theirs. Their faces are kept beneath it."""

    def change(target: Target) -> Entry | None:
        entry = target.entry
        if mark is Mark.NONE:
            return replace(entry, mark=mark) if entry.mark else None
        if entry.mark is mark and not entry.changed:
            return None
        return gestures.toggle_mark(entry, _unconfirmed(target.faces) if entry.changed else target.faces, mark)

    return _on_images(MARK_TITLES[mark], change)


def set_tag(name: str, value: str) -> Operation:
    """Set a tag of images or, with an empty value, clear it."""
    check_name(name)

    def change(target: Target) -> Entry | None:
        entry = target.entry
        if entry.tags.get(name, "") == value:
            return None
        return replace(entry, tags=with_value(entry.tags, name, value))

    return _on_images(f"Set {name}" if value else f"Clear {name}", change)._replace(on_videos=True)


def set_splits(splits: dict[str, str]) -> Operation:
    """Fix each image in its part or, with an empty one, free it."""

    def change(target: Target) -> Entry | None:
        split = splits[target.file]
        return None if target.entry.split == split else replace(target.entry, split=split)

    return _on_images("Fix the split", change)


def predict_again() -> Operation:
    """Drop all but the tags and the split, so that images show the model's faces again."""

    def change(target: Target) -> Entry | None:
        return gestures.clear(target.entry) if target.entry.status else None

    return _on_images("Predict again", change)


def set_attribute(name: str, value: str) -> Operation:
    """Set an attribute of faces or, with an empty value, clear it."""
    check_name(name)

    def change(face: Face) -> Face:
        if face.attributes.get(name, "") == value:
            return face
        return replace(face, attributes=with_value(face.attributes, name, value))

    return _on_faces(f"Set {name}" if value else f"Clear {name}", lambda faces: list(map(change, faces)))


def unconfirm() -> Operation:
    """Make faces unconfirmed, with their points as they are."""
    return _on_faces("Unconfirm faces", _unconfirmed)


def delete_faces(scheme: Scheme) -> Operation:
    """Delete faces, as the key does one by one."""

    def run(targets: Sequence[Target]) -> tuple[dict[str, Entry], int]:
        entries = {}
        for file, entry, faces, chosen in targets:
            for index in reversed(chosen):
                shown = _unconfirmed(faces) if entry.changed else faces
                entry = gestures.delete_face(entry, shown, index, scheme=scheme)
                faces = entry.faces or ()
                entries[file] = entry
        return entries, sum(len(target.chosen) for target in targets)

    return Operation("Delete faces", run)


def shift_landmark(scheme: Scheme, landmark: int, shift: tuple[float, float], *, relative: bool) -> Operation:
    """Move one landmark by (x, y) pixels or, if `relative`, by per cent of the eye distance along the face's axes."""
    if not np.isfinite(shift).all():
        raise FaceloupeError("a shift must be two numbers")

    def change(faces: Sequence[Face]) -> Sequence[Face]:
        shifts = np.full(len(faces), complex(*shift))
        if relative:
            measures = measure_faces(faces, scheme)
            shifts *= measures.size / BOX_SIDE / 100 * np.exp(1j * np.radians(measures.roll))
        points = np.array([face.points for face in faces])
        moved = np.array([face.moved for face in faces])
        points[:, landmark] += to_points(shifts)
        moved[:, landmark] = True
        changes = np.isfinite(points[:, landmark, 0]) & (shifts != 0)
        rows = zip(faces, changes.tolist(), points, moved, strict=True)
        return [replace(face, points=new, moved=flags) if differs else face for face, differs, new, flags in rows]

    return _on_faces(f"Shift {scheme.titles[landmark].lower()}", change)


def swap_landmarks(scheme: Scheme, first: int, second: int) -> Operation:
    """Exchange the labels of two landmarks, such as a left and a right that were mixed up."""
    order = np.arange(len(scheme))
    order[[first, second]] = second, first

    def change(faces: Sequence[Face]) -> Sequence[Face]:
        points = np.array([face.points for face in faces]).take(order, axis=1)
        occluded = np.array([face.occluded for face in faces]).take(order, axis=1)
        moved = np.array([face.moved for face in faces]).take(order, axis=1)
        todo = np.array([face.todo for face in faces]).take(order, axis=1)
        changes = np.isfinite(points[:, [first, second], 0]).any(axis=1) & (first != second)
        swapped = list(faces)
        for row in np.flatnonzero(changes).tolist():
            swapped[row] = replace(
                faces[row], points=points[row], occluded=occluded[row], moved=moved[row], todo=todo[row], edited=True
            )
        return swapped

    return _on_faces(f"Swap {scheme.titles[first].lower()} and {scheme.titles[second].lower()}", change)


def _unconfirmed(faces: Sequence[Face]) -> list[Face]:
    return [replace(face, confirmed=False, edited=True) if face.confirmed else face for face in faces]


def _on_images(title: str, change: Callable[[Target], Entry | None]) -> Operation:
    """The operation that calls `change` on each image. That gives None for one that stays as it is."""

    def run(targets: Sequence[Target]) -> tuple[dict[str, Entry], int]:
        return {target.file: entry for target in targets if (entry := change(target))}, 0

    return Operation(title, run)


def _on_faces(title: str, change: Callable[[Sequence[Face]], Sequence[Face]]) -> Operation:
    """The operation that calls `change` once, on all chosen faces. That gives back as it is a face that stays so."""

    def run(targets: Sequence[Target]) -> tuple[dict[str, Entry], int]:
        before = [target.faces[index] for target in targets for index in target.chosen]
        after = iter(change(before) if before else ())
        entries = {}
        count = 0
        for file, entry, faces, chosen in targets:
            new_faces = list(faces)
            count_before = count
            for index in chosen:
                new_faces[index] = next(after)
                count += new_faces[index] is not faces[index]
            if count > count_before:
                # Nobody has looked at a changed image, so an edit must not vouch for its faces.
                entries[file] = replace(entry, faces=tuple(_unconfirmed(new_faces) if entry.changed else new_faces))
        return entries, count

    return Operation(title, run)
