"""What each gesture does to an image's entry.

Each function takes the entry and the faces that the image shows, and returns a new entry. Touching one predicted face
makes all the faces shown the person's own, so that no later model moves anything on an image that is being worked on.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.data.shapes import fill_missing_points
from faceloupe.core.labels.entry import Entry, Mark


def move_point(entry: Entry, faces: Sequence[Face], face: int, landmark: int, position: ArrayLike) -> Entry:
    """Place one landmark, which brings it back if it was absent."""
    old = faces[face]
    points = _with_item(old.points, landmark, position)
    moved = _with_item(old.moved, landmark, True)
    new = replace(old, points=points, moved=moved)
    return with_face(entry, faces, face, new)


def move_face(entry: Entry, faces: Sequence[Face], face: int, shift: ArrayLike) -> Entry:
    """Move every landmark of a face by (x, y) pixels."""
    old = faces[face]
    points = old.points + np.asarray(shift)
    new = replace(old, points=points, moved=_present(old))
    return with_face(entry, faces, face, new)


def toggle_occluded(entry: Entry, faces: Sequence[Face], face: int, landmark: int) -> Entry:
    """Say that a landmark is hidden, or that it is not. An absent one cannot be."""
    old = faces[face]
    if not _present(old)[landmark]:
        return entry
    occluded = _with_item(old.occluded, landmark, not old.occluded[landmark])
    new = replace(old, occluded=occluded)
    return with_face(entry, faces, face, new)


def toggle_absent(
    entry: Entry,
    faces: Sequence[Face],
    face: int,
    landmark: int,
    position: ArrayLike | None = None,
    *,
    scheme: Scheme = FIVE_POINTS,
) -> Entry:
    """Take a landmark away, or put it back at `position`, else where the others suggest. The last one stays."""
    old = faces[face]
    present = _present(old)
    if not present[landmark]:
        if position is None:
            position = fill_missing_points(old.points, scheme)[landmark]
        points = _with_item(old.points, landmark, position)
        # The position is a guess, so the face needs confirming again.
        new = replace(old, points=points, confirmed=False)
    elif present.sum() == 1:
        return entry
    else:
        new = replace(
            old,
            points=_with_item(old.points, landmark, np.nan),
            occluded=_with_item(old.occluded, landmark, False),
            moved=_with_item(old.moved, landmark, False),
        )
    return with_face(entry, faces, face, new)


def confirm(entry: Entry, faces: Sequence[Face], face: int | None = None) -> Entry:
    """Confirm one face, or all, which also lifts a mark. With no face to confirm, nothing changes."""
    if not faces:
        return entry
    new_faces = list(faces)
    for index, old in enumerate(faces):
        if face is None or face == index:
            new_faces[index] = replace(old, confirmed=True)
    return Entry(tuple(new_faces), _false_faces(entry))


def add_face(entry: Entry, faces: Sequence[Face], face: Face) -> Entry:
    """Add a face after the others."""
    return _with_faces(entry, (*faces, face))


def delete_face(entry: Entry, faces: Sequence[Face], face: int) -> Entry:
    """Remove a face. One that the model alone placed is remembered as a false face, to learn from."""
    deleted = faces[face]
    rest = _with_faces(entry, (*faces[:face], *faces[face + 1 :]))
    confirmation_hidden = entry.changed or (entry.faces is not None and entry.mark)
    edited = deleted.moved.any() or not _present(deleted).all()
    if deleted.confirmed or confirmation_hidden or edited:
        return rest
    return replace(rest, false_faces=(*rest.false_faces, deleted.points))


def toggle_mark(entry: Entry, faces: Sequence[Face], mark: Mark) -> Entry:
    """Set a mark, or lift it if it is set. The person's faces are kept beneath it."""
    if entry.changed:
        kept = tuple(faces) if entry.faces else None
        return Entry(kept, mark=mark)
    if entry.mark is mark:
        mark = Mark.NONE
    return Entry(entry.faces, entry.false_faces, mark)


def with_face(entry: Entry, faces: Sequence[Face], index: int, face: Face) -> Entry:
    """Replace the face at `index`."""
    new_faces = list(faces)
    new_faces[index] = face
    return _with_faces(entry, tuple(new_faces))


def _with_faces(entry: Entry, faces: tuple[Face, ...]) -> Entry:
    mark = Mark.NONE if entry.mark is Mark.NO_FACE else entry.mark
    return Entry(faces, _false_faces(entry), mark)


def _false_faces(entry: Entry) -> tuple[np.ndarray, ...]:
    """The false faces to keep. They are not drawn, so nobody can have checked them against a changed image."""
    return () if entry.changed else entry.false_faces


def _present(face: Face) -> np.ndarray:
    return np.isfinite(face.points[:, 0])


def _with_item(array: np.ndarray, index: int, value: ArrayLike) -> np.ndarray:
    copy = array.copy()
    copy[index] = value
    return copy
