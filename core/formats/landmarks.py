"""Taking a label file's points for a scheme's landmarks: by name, or by their order in a known markup."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68, Scheme
from faceloupe.core.data.sides import mirrored_names
from faceloupe.core.formats.builder import Conventions
from faceloupe.core.formats.file_points import FilePoints, in_numbered_order, spread


def _ibug_from(first: int) -> list[Sequence[int]]:
    return [[first + row for row in IBUG68.rows_of(ids)] for ids in IBUG68.anchors]


# For a markup of so many points: which of them, counted from 0, average to each of the five points.
_MARKUPS: dict[int, Sequence[Sequence[int]]] = {
    5: [[0], [1], [2], [3], [4]],
    17: [[2], [1], [0], [], []],  # COCO's body
    19: [[7], [10], [13], [15], [17]],  # AFLW, without the ears
    20: [[0], [1], [14], [2], [3]],  # BioID
    29: [[16], [17], [20], [22], [23]],  # COFW
    68: _ibug_from(0),
    98: [[96], [97], [54], [76], [82]],  # WFLW
    106: [[104], [105], [54], [84], [90]],  # LaPa
    133: _ibug_from(23),  # COCO-WholeBody
    136: _ibug_from(26),  # Halpe
    189: [[0], [1], [55], [87], [93]],  # WebMorph
}
_FIRST_IBUG_POINT = {68: 0, 133: 23, 136: 26}
_BODY_COUNTS = (17, 133, 136)
_SIDE = re.compile(r"left|right|(?<![a-z])[lr](?![a-z])|^[lr](?=eye|mouth)")
_FILLER = re.compile(r"image|cent(?:er|re)|pupil|tip|(?<=mouth)corner")


class Mapped(NamedTuple):
    """Some of a file's faces as landmarks of a scheme, still in the format's coordinates."""

    points: np.ndarray  # (faces, landmarks, 2)
    occluded: np.ndarray  # (faces, landmarks)
    todo: np.ndarray  # (landmarks,) bool: the file has no such point, so it says nothing about it
    note: str  # what became of points that are none of the landmarks; empty if there are none
    of_bodies: bool  # The file's boxes are not those of faces.


class _Columns(NamedTuple):
    """For each landmark, the file's points that stand for it."""

    of_landmark: list[Sequence[int]]
    averaged: bool  # It is their mean. Otherwise they are spellings of its name, of which a face has one.
    sides_in_doubt: bool


def map_points(
    part: FilePoints, scheme: Scheme, conventions: Conventions, matches: Sequence[str] | None = None
) -> Mapped:
    """A file's points as landmarks of `scheme`. Raises ValueError if they do not fit it.

    `matches` has a landmark's name, or nothing, for each of the file's points, if a person has said which is which.
    """
    if matches is not None:
        columns = _matched(part, scheme, matches)
    else:
        if not _is_named_as_in(scheme, part):
            part = in_numbered_order(part, from_zero=conventions.counts_from_zero)
        if part.sparse and not part.names and part.size < len(scheme) and conventions.counts_from_zero:
            part = spread(part, np.arange(part.size), size=len(scheme))
        columns = _by_name(part, scheme, conventions) if part.names else _by_order(part, scheme, conventions)
        _check_coverage(part, scheme, columns)

    points, occluded = _gather(part, columns, scheme)
    if columns.sides_in_doubt:
        upright = points * (1, -1) if conventions.y_up else points
        order = np.where(mirrored_names(upright, scheme), scheme.mirror, np.arange(len(scheme)))
        points = np.take_along_axis(points, order[..., None], axis=1)
        occluded = np.take_along_axis(occluded, order, axis=1)
    # Of the five points, many sets have only some, and nobody is meant to add the others.
    can_tell = not (part.sparse or scheme.ids == FIVE_POINTS.ids)
    todo = np.array([can_tell and not rows for rows in columns.of_landmark])
    unused = _unused(part, columns)
    is_body = any("shoulder" in name.lower() for name in part.names) or (not part.names and part.size in _BODY_COUNTS)
    return Mapped(points, occluded, todo, _note(part, columns, unused), of_bodies=is_body and bool(unused))


def landmark_named(name: str, scheme: Scheme) -> int | None:
    """The landmark that free text such as "Left eye" or "mouth_r" means, taking the side for the image's."""
    rows = [row for row, own in enumerate(scheme.names) if own.casefold() == name.casefold()]
    if not rows and name in scheme.index_of:
        return scheme.index_of[name]
    rows = rows or [row for row, own in enumerate(scheme.names) if _name_key(own) == _name_key(name)]
    return rows[0] if len(rows) == 1 else None


def _is_named_as_in(scheme: Scheme, part: FilePoints) -> bool:
    """Whether the file uses the scheme's own names. Mere numbers do only if they are as many."""
    return set(part.names) <= set(scheme.names) and (part.sparse or part.size == len(scheme))


def _matched(part: FilePoints, scheme: Scheme, matches: Sequence[str]) -> _Columns:
    if len(matches) != part.size:
        raise ValueError(f"its faces have {part.size} points, but {len(matches)} were matched to landmarks")
    of_landmark: list[list[int]] = [[] for _ in scheme.names]
    for column, name in enumerate(matches):
        row = landmark_named(name, scheme) if name else None
        if row is not None:
            of_landmark[row].append(column)
        elif name:
            raise ValueError(f"the scheme has no landmark called {name!r}")
    return _Columns(list(of_landmark), averaged=True, sides_in_doubt=False)


def _by_name(part: FilePoints, scheme: Scheme, conventions: Conventions) -> _Columns:
    for own in (conventions.scheme, IBUG68):
        if own and set(part.names) <= set(own.names) and 2 * part.size > len(own) and own.ids != scheme.ids:
            return _by_ids(part, scheme, own)
    of_landmark: list[list[int]] = [[] for _ in scheme.names]
    sides_in_doubt = False
    for column, name in enumerate(part.names):
        row = landmark_named(name, scheme)
        if row is None:
            continue
        side, _ = _name_key(name)
        if side and "image" not in name.casefold() and name.casefold() != scheme.names[row].casefold():
            sides_in_doubt = not conventions.fixed_sides
            row = scheme.mirror[row] if conventions.persons_left else row
        of_landmark[row].append(column)
    return _Columns(list(of_landmark), averaged=False, sides_in_doubt=sides_in_doubt)


def _by_ids(part: FilePoints, scheme: Scheme, own: Scheme) -> _Columns:
    """The columns for a file in another scheme, `own`, whose anchors stand for the five points."""
    column_of = {own.ids[own.names.index(name)]: column for column, name in enumerate(part.names)}
    found: dict[str, Sequence[int]] = {key: [column] for key, column in column_of.items()}
    for key, anchors in zip(FIVE_POINTS.ids, own.anchors, strict=True):
        if set(anchors) <= column_of.keys():
            found.setdefault(key, [column_of[anchor] for anchor in anchors])
    by_name = {name: [column] for column, name in enumerate(part.names)}
    columns = [found.get(landmark.id) or by_name.get(landmark.name, ()) for landmark in scheme.landmarks]
    return _Columns(columns, averaged=True, sides_in_doubt=False)


def _by_order(part: FilePoints, scheme: Scheme, conventions: Conventions) -> _Columns:
    # Only among the five points do files differ in whose left comes first.
    in_doubt = scheme.ids == FIVE_POINTS.ids and not (conventions.fixed_sides or conventions.ours)
    if part.size == len(scheme):
        return _Columns([[row] for row in range(part.size)], averaged=True, sides_in_doubt=in_doubt)
    found = dict(zip(FIVE_POINTS.ids, _MARKUPS.get(part.size, ()), strict=False))
    if part.size in _FIRST_IBUG_POINT:
        found |= {key: [row] for row, key in enumerate(IBUG68.ids, _FIRST_IBUG_POINT[part.size])}
    # A scheme that was made from such a file, and has been changed since.
    found |= {f"of_{part.size}_{row}": [row] for row in range(part.size)}
    return _Columns([found.get(key, ()) for key in scheme.ids], averaged=True, sides_in_doubt=in_doubt)


def _check_coverage(part: FilePoints, scheme: Scheme, columns: _Columns) -> None:
    covered = sum(map(bool, columns.of_landmark))
    enough = 2 * covered >= len(scheme) or (scheme.ids == FIVE_POINTS.ids and covered >= 2)
    if covered and (enough or not _unused(part, columns)):
        return
    if not part.names:
        raise ValueError(f"a face of {part.size} points does not fit the scheme, which has {len(scheme)} landmarks")
    share = f"only {covered}" if covered else "none"
    raise ValueError(f"its points ({_listed(part.names, 6)}) name {share} of the scheme's {len(scheme)} landmarks")


def _gather(part: FilePoints, columns: _Columns, scheme: Scheme) -> tuple[np.ndarray, np.ndarray]:
    points = np.full((len(part.faces), len(scheme), 2), np.nan)
    occluded = np.zeros(points.shape[:2], bool)
    for row, sources in enumerate(map(list, columns.of_landmark)):
        if len(sources) == 1:
            points[:, row] = part.points[:, sources[0]]
            occluded[:, row] = part.occluded[:, sources[0]]
        elif sources and columns.averaged:
            points[:, row] = part.points[:, sources].mean(axis=1)
            occluded[:, row] = part.occluded[:, sources].mean(axis=1) > 0.5
        elif sources:
            if (np.isfinite(part.points[:, sources, 0]).sum(axis=1) > 1).any():
                raise ValueError(
                    f"{_listed([part.names[source] for source in sources], 3)} all mean {scheme.names[row]}"
                )
            points[:, row] = np.fmax.reduce(part.points[:, sources], axis=1)
            occluded[:, row] = part.occluded[:, sources].any(axis=1)
    return points, occluded & np.isfinite(points[..., 0])


def _unused(part: FilePoints, columns: _Columns) -> list[int]:
    return sorted(set(range(part.size)).difference(*columns.of_landmark))


def _note(part: FilePoints, columns: _Columns, unused: list[int]) -> str:
    if not unused:
        return ""
    if part.names and not columns.averaged:
        return f"Left out points that are none of the landmarks: {_listed([part.names[row] for row in unused], 12)}."
    return f"Reduced the {part.size} points of each face to {sum(map(bool, columns.of_landmark))}."


def _listed(names: Sequence[str], most: int) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(repr(name[:40]) for name in names[:most]) + more


@lru_cache(maxsize=4096)
def _name_key(name: str) -> tuple[str, str]:
    """What spellings of one landmark share: its side as "l", "r" or "", and the part of the face."""
    name = unicodedata.normalize("NFKC", name).casefold()
    match = _SIDE.search(name)
    side = match[0][0] if match else ""
    letters = re.sub(r"[\W_]", "", _SIDE.sub("", name))
    return side, _FILLER.sub("", letters)
