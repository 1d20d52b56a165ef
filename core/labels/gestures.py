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
    new = replace(old, points=_with(old.points, landmark, position), moved=_with(old.moved, landmark, True))
    return with_face(entry, faces, face, new)


def move_face(entry: Entry, faces: Sequence[Face], face: int, shift: ArrayLike) -> Entry:
    """Move every landmark of a face by (x, y) pixels."""
    old = faces[face]
    new = replace(old, points=old.points + np.asarray(shift), moved=np.isfinite(old.points[:, 0]))
    return with_face(entry, faces, face, new)


def toggle_occluded(entry: Entry, faces: Sequence[Face], face: int, landmark: int) -> Entry:
    """Say that a landmark is hidden, or that it is not. An absent one cannot be."""
    old = faces[face]
    if np.isnan(old.points[landmark, 0]):
        return entry
    occluded = _with(old.occluded, landmark, not old.occluded[landmark])
    return with_face(entry, faces, face, replace(old, occluded=occluded))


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
    if np.isnan(old.points[landmark, 0]):
        where = fill_missing_points(old.points, scheme)[landmark] if position is None else position
        # The place is a guess, so the face needs confirming again.
        new = replace(old, points=_with(old.points, landmark, where), confirmed=False)
    elif np.isfinite(old.points[:, 0]).sum() == 1:
        return entry
    else:
        occluded, moved = _with(old.occluded, landmark, False), _with(old.moved, landmark, False)
        new = Face(_with(old.points, landmark, np.nan), occluded, moved, old.confirmed)
    return with_face(entry, faces, face, new)


def confirm(entry: Entry, faces: Sequence[Face], face: int | None = None) -> Entry:
    """Vouch for one face, or for all, which also lifts a mark. With no face to vouch for, nothing changes."""
    if not faces:
        return entry
    chosen = [replace(old, confirmed=True) if face in (None, index) else old for index, old in enumerate(faces)]
    return Entry(tuple(chosen), _false_faces(entry))


def add_face(entry: Entry, faces: Sequence[Face], face: Face) -> Entry:
    """Add a face after the others."""
    return _with_faces(entry, (*faces, face))


def delete_face(entry: Entry, faces: Sequence[Face], face: int) -> Entry:
    """Remove a face. One that the model alone placed is remembered as a false face, to learn from."""
    gone = faces[face]
    rest = _with_faces(entry, (*faces[:face], *faces[face + 1 :]))
    doubted = entry.changed or (entry.faces is not None and entry.mark)  # shown as unconfirmed, whatever it was
    if gone.confirmed or doubted or gone.moved.any() or np.isnan(gone.points).any():
        return rest
    return replace(rest, false_faces=(*rest.false_faces, gone.points))


def toggle_mark(entry: Entry, faces: Sequence[Face], mark: Mark) -> Entry:
    """Set a mark, or lift it if it is set. The person's faces are kept beneath it."""
    if entry.changed:
        return Entry(tuple(faces) if entry.faces else None, mark=mark)
    return Entry(entry.faces, entry.false_faces, Mark.NONE if entry.mark is mark else mark)


def _with(array: np.ndarray, index: int, value: ArrayLike) -> np.ndarray:
    copy = array.copy()
    copy[index] = value
    return copy


def with_face(entry: Entry, faces: Sequence[Face], index: int, face: Face) -> Entry:
    """Put `face` in the place of another."""
    return _with_faces(entry, (*faces[:index], face, *faces[index + 1 :]))


def _with_faces(entry: Entry, faces: tuple[Face, ...]) -> Entry:
    return Entry(faces, _false_faces(entry), Mark.NONE if entry.mark is Mark.NO_FACE else entry.mark)


def _false_faces(entry: Entry) -> tuple[np.ndarray, ...]:
    """They are not drawn, so nobody can have checked them against a changed image."""
    return () if entry.changed else entry.false_faces
