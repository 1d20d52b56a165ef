"""What each gesture does to an image's entry.

Each function takes the entry and the faces that the image shows, and returns a new entry. Touching one predicted face
makes all the faces shown the person's own, so that no later model moves anything on an image that is being worked on.
Whatever a person does to a point, it is no longer to do.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.curves import spaced_evenly
from faceloupe.core.data.expected import expected_points
from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.matching import match_faces
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.labels.entry import Entry, Mark, any_set

Rows = int | Sequence[int]  # one landmark, or several


def move_point(entry: Entry, faces: Sequence[Face], face: int, landmark: Rows, position: ArrayLike) -> Entry:
    """Place one landmark, or several with a position for each. That brings back any that was absent."""
    old = faces[face]
    new = replace(
        old,
        points=_with_items(old.points, landmark, position),
        moved=_with_items(old.moved, landmark, True),
        todo=_with_items(old.todo, landmark, False),
    )
    return with_face(entry, faces, face, new)


def follows_drags(face: Face) -> np.ndarray:
    """Which points the model may refit while another is dragged: those that nobody has placed or vouched for."""
    if face.confirmed:
        return face.todo & _present(face)
    return ~face.moved & _present(face)


def is_done(face: Face) -> bool:
    """Whether a face is confirmed and has no point to do."""
    return face.confirmed and not any_set(face.todo)


def move_face(entry: Entry, faces: Sequence[Face], face: int, shift: ArrayLike) -> Entry:
    """Move every landmark of a face, and its box, by (x, y) pixels."""
    old = faces[face]
    x, y = np.asarray(shift, float).tolist()
    box = old.box and Box(old.box.left + x, old.box.top + y, old.box.right + x, old.box.bottom + y)
    new = replace(old, points=old.points + np.array([x, y]), moved=_present(old) & ~old.todo, box=box)
    return with_face(entry, faces, face, new)


def space_evenly(entry: Entry, faces: Sequence[Face], face: int, curve: Sequence[int], *, free: Sequence[int]) -> Entry:
    """Slide the `free` landmarks along a curve to equal steps between its other landmarks. Its ends stay."""
    old = faces[face]
    rows = np.array([row for row in curve if _present(old)[row]], int)
    slides = np.isin(rows, free)
    if len(rows) < 3 or not slides[1:-1].any():
        return entry
    positions = spaced_evenly(old.points[rows], ~slides)
    slides[[0, -1]] = False
    return move_point(entry, faces, face, rows[slides].tolist(), positions[slides])


def swap_sides(entry: Entry, faces: Sequence[Face], face: int, *, scheme: Scheme) -> Entry:
    """Give each point its mirror partner's name."""
    old = faces[face]
    order = scheme.mirror
    new = replace(
        old,
        points=old.points[order],
        occluded=old.occluded[order],
        moved=old.moved[order],
        todo=old.todo[order],
    )
    return with_face(entry, faces, face, new)


def toggle_occluded(entry: Entry, faces: Sequence[Face], face: int, landmark: Rows) -> Entry:
    """Say that landmarks are hidden or, if all are, that they are not. An absent one cannot be."""
    old = faces[face]
    rows = _present_rows(old, landmark)
    if not rows:
        return entry
    occluded = _with_items(old.occluded, rows, not old.occluded[rows].all())
    new = replace(old, occluded=occluded, todo=_with_items(old.todo, rows, False))
    return with_face(entry, faces, face, new)


def toggle_absent(
    entry: Entry,
    faces: Sequence[Face],
    face: int,
    landmark: Rows,
    position: ArrayLike | None = None,
    *,
    scheme: Scheme = FIVE_POINTS,
) -> Entry:
    """Take landmarks away or, if all are absent, put them back at `position`, else where the rest suggests.

    A face without a box keeps at least one.
    """
    old = faces[face]
    rows = _present_rows(old, landmark)
    if not rows:
        if position is None:
            position = expected_points(old, scheme)[np.asarray(landmark)]
        # The position is a guess, so the face needs confirming again.
        new = replace(old, points=_with_items(old.points, landmark, position), confirmed=False)
    elif len(rows) == _present(old).sum() and old.box is None:
        return entry
    else:
        new = replace(
            old,
            points=_with_items(old.points, rows, np.nan),
            occluded=_with_items(old.occluded, rows, False),
            moved=_with_items(old.moved, rows, False),
            todo=_with_items(old.todo, rows, False),
        )
    return with_face(entry, faces, face, new)


def set_box(entry: Entry, faces: Sequence[Face], face: int, box: Box | None) -> Entry:
    """Give a face this box, or with None take its box away, unless that is all it has."""
    old = faces[face]
    if box is None and not _present(old).any():
        return entry
    return with_face(entry, faces, face, replace(old, box=box))


def confirm(entry: Entry, faces: Sequence[Face], face: Rows | None = None) -> Entry:
    """Confirm some faces with all their points, or all, which also lifts a mark. With none, nothing changes."""
    if not faces:
        return entry
    new_faces = list(faces)
    for index in range(len(faces)) if face is None else np.atleast_1d(face).tolist():
        old = faces[index]
        new_faces[index] = replace(old, confirmed=True, todo=np.zeros_like(old.todo))
    return _edited(entry, faces=tuple(new_faces), mark=Mark.NONE)


def confirm_points(entry: Entry, faces: Sequence[Face], face: int, landmark: Rows) -> Entry:
    """Vouch for landmarks that were to do, where they are shown, and leave the face's others as they are."""
    old = faces[face]
    return with_face(entry, faces, face, replace(old, todo=_with_items(old.todo, landmark, False)))


def add_face(entry: Entry, faces: Sequence[Face], face: Face) -> Entry:
    """Add a face after the others."""
    return _with_faces(entry, (*faces, replace(face, edited=True)))


def withdraw_face(entry: Entry, faces: Sequence[Face], face: int) -> Entry:
    """Take back the adding of a face, which says nothing against it."""
    return _with_faces(entry, (*faces[:face], *faces[face + 1 :]))


def add_landmark(entry: Entry, faces: Sequence[Face], face: int, position: ArrayLike) -> Entry:
    """The entry in a scheme with one more landmark at its end, which is placed on one face and to do on the rest."""

    def extended(old: Face) -> Face:
        return replace(
            old,
            points=np.vstack([old.points, (np.nan, np.nan)]),
            occluded=np.append(old.occluded, False),
            moved=np.append(old.moved, False),
            todo=np.append(old.todo, True),
        )

    false_faces = tuple(map(extended, entry.false_faces))
    wider = replace(entry, false_faces=false_faces, deleted=tuple(map(extended, entry.deleted)))
    return move_point(wider, [extended(old) for old in faces], face, len(faces[face].points), position)


def delete_face(
    entry: Entry,
    faces: Sequence[Face],
    face: int,
    *,
    scheme: Scheme = FIVE_POINTS,
    predictions: Sequence[Prediction] | None = None,
) -> Entry:
    """Remove a face. One that the model alone found and placed is remembered as a false face, to learn from.

    The image's `predictions`, if they are known, tell such a face from one that began as a box that the person drew.
    """
    deleted = faces[face]
    rest = withdraw_face(entry, faces, face)
    rest = replace(rest, deleted=(*rest.deleted, deleted))
    confirmation_hidden = entry.changed or (entry.faces is not None and entry.mark)
    present = _present(deleted)
    edited = deleted.moved.any() or present.any() != present.all()
    drawn = predictions is not None and not match_faces([deleted], predictions, scheme)
    if deleted.confirmed or confirmation_hidden or edited or drawn:
        return rest
    return replace(rest, false_faces=(*rest.false_faces, deleted))


def dismiss(entry: Entry, faces: Sequence[Face], suggestion: Face) -> Entry:
    """Say that a suggested face is none, so that it is not offered again and the model learns from it."""
    kept = _with_faces(entry, tuple(faces))
    return replace(kept, false_faces=(*kept.false_faces, suggestion))


def ignore_region(entry: Entry, faces: Sequence[Face], region: Box, *, scheme: Scheme) -> Entry:
    """Add an ignore region. The faces in it that are only the model's go, without counting as false."""

    def stays(face: Face) -> bool:
        own = face.confirmed or face.moved.any() or (entry.faces is not None and (entry.changed or entry.mark))
        return bool(own) or not is_inside(face, region, scheme)

    kept = _with_faces(entry, tuple(filter(stays, faces)))
    return replace(kept, ignored=(*entry.ignored, region))


def set_region(entry: Entry, faces: Sequence[Face], index: int, region: Box | None) -> Entry:
    """Give an ignore region other edges, or with None remove it."""
    changed = () if region is None else (region,)
    ignored = (*entry.ignored[:index], *changed, *entry.ignored[index + 1 :])
    return replace(_with_faces(entry, tuple(faces)), ignored=ignored)


def is_inside(face: Face | Prediction, region: Box, scheme: Scheme) -> bool:
    """Whether the middle of a face lies in a region."""
    x, y = face.box.centre if face.box else expected_points(face, scheme).mean(axis=0)
    return bool(region.left <= x <= region.right and region.top <= y <= region.bottom)


def toggle_mark(entry: Entry, faces: Sequence[Face], mark: Mark) -> Entry:
    """Set a mark, or lift it if it is set. The person's faces are kept beneath it."""
    if entry.changed:
        return _edited(entry, faces=tuple(faces) if entry.faces else None, mark=mark)
    return _edited(entry, mark=Mark.NONE if entry.mark is mark else mark)


def clear(entry: Entry) -> Entry:
    """Hand an image back to the model. Its tags and its split stay."""
    return Entry(tags=entry.tags, split=entry.split)


def with_face(entry: Entry, faces: Sequence[Face], index: int, face: Face) -> Entry:
    """Replace the face at `index`."""
    new_faces = list(faces)
    new_faces[index] = replace(face, edited=True)
    return _with_faces(entry, tuple(new_faces))


def with_points_of(face: Face, placed: Face) -> Face:
    """`face` with the points that the model has since placed for it. Its other fields may have changed meanwhile."""
    return replace(face, points=placed.points, occluded=placed.occluded, todo=placed.todo, confirmed=placed.confirmed)


def _with_faces(entry: Entry, faces: tuple[Face, ...]) -> Entry:
    mark = Mark.NONE if entry.mark is Mark.NO_FACE else entry.mark
    return _edited(entry, faces=faces, mark=mark)


def _edited(entry: Entry, **fields: Any) -> Entry:
    """`entry` with other fields, as said of the image that is there now."""
    # False and deleted faces are not drawn, so nobody can have checked them against a changed image.
    if entry.changed:
        entry = replace(entry, false_faces=(), deleted=(), changed=False)
    return replace(entry, **fields)


def _present(face: Face) -> np.ndarray:
    return np.isfinite(face.points[:, 0])


def _present_rows(face: Face, landmark: Rows) -> list[int]:
    rows = np.atleast_1d(landmark)
    return rows[_present(face)[rows]].tolist()


def _with_items(array: np.ndarray, rows: Rows, value: ArrayLike) -> np.ndarray:
    copy = array.copy()
    copy[np.asarray(rows)] = value
    return copy
