"""Entries as JSON. Points go by landmark id, so stored labels mean the same under any scheme."""

import json
import math
import re
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, PointLabel, no_flags
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.labels.entry import Entry, Mark, any_set

_Point = tuple[float | None, float | None]  # None if it is absent
Edges = tuple[float, float, float, float]

ABSENT: _Point = (None, None)
_AUTHOR = re.compile(rb',"author":"(?:[^"\\]|\\.)*"')


class StoredFace(msgspec.Struct, gc=False, omit_defaults=True):
    """A face as it is stored. A landmark that is not in `points` is to do; with no `points` it has only a box."""

    confirmed: bool
    points: dict[str, _Point] | None = None
    occluded: tuple[str, ...] = ()
    moved: tuple[str, ...] = ()
    box: Edges | None = None
    track: int | None = None
    attributes: dict[str, Any] | None = None
    comment: str = ""
    author: str = ""
    edited: bool = False


class StoredLabels(msgspec.Struct, gc=False, omit_defaults=True):
    """An entry as it is stored, but for its tags and its split."""

    faces: list[StoredFace] | None = None
    false_faces: list[StoredFace] | None = None
    deleted: list[StoredFace] | None = None
    mark: str = ""
    ignored: tuple[Edges, ...] = ()


class StoredTags(msgspec.Struct, gc=False, omit_defaults=True):
    """An image's tags and split. They are stored apart, so that tagging is in no conflict with labelling."""

    tags: dict[str, Any] | None = None
    split: str = ""


_encoder = msgspec.json.Encoder(enc_hook=lambda value: value.item())  # for NumPy's numbers
parse_labels = msgspec.json.Decoder(StoredLabels).decode
parse_tags = msgspec.json.Decoder(StoredTags).decode
_MARKS = {mark.name.lower() if mark else "": mark for mark in Mark}
_MARK_NAMES = tuple(_MARKS)
_NO_TAGS = StoredTags()


def to_json(value: Any) -> bytes:
    """Stored labels, stored tags or plain values as JSON."""
    try:
        return _encoder.encode(value)
    except UnicodeEncodeError:  # Text with half a surrogate pair, which a label file can hold.
        values = msgspec.to_builtins(value, enc_hook=_encoder.enc_hook)
        return _encoder.encode(json.loads(json.dumps(values, ensure_ascii=False).encode(errors="replace")))


def to_stored(entry: Entry, scheme: Scheme) -> StoredLabels:
    """An entry's labels by landmark id. Points that are to do are left out, as they are only the model's guess."""
    return StoredLabels(
        None if entry.faces is None else [_stored_face(face, scheme) for face in entry.faces],
        [_stored_face(face, scheme) for face in entry.false_faces] if entry.false_faces else None,
        [_stored_face(face, scheme) for face in entry.deleted] if entry.deleted else None,
        _MARK_NAMES[entry.mark],
        entry.ignored,
    )


def to_entry(labels: StoredLabels, tags: StoredTags | None, scheme: Scheme, *, changed: bool) -> Entry:
    """The entry that stored labels and tags make under a scheme."""
    tags = tags or _NO_TAGS
    return Entry(
        None if labels.faces is None else tuple([_face(face, scheme) for face in labels.faces]),
        tuple([_face(face, scheme) for face in labels.false_faces]) if labels.false_faces else (),
        _MARKS[labels.mark],
        changed,
        tuple(map(Box._make, labels.ignored)) if labels.ignored else (),
        tags.tags or {},
        tags.split,
        tuple([_face(face, scheme) for face in labels.deleted]) if labels.deleted else (),
    )


def shared_landmarks(labels: StoredLabels) -> Iterable[str] | None:
    """The ids that all faces with points have; None if there is no such face."""
    with_points = [face.points for face in labels.faces or () if face.points is not None]
    if len(with_points) < 2:
        return with_points[0] if with_points else None
    return [landmark for landmark in with_points[0] if all(landmark in points for points in with_points)]


def landmarks_checksum(labels: StoredLabels) -> int:
    """A number that is the same for labels with the same `shared_landmarks`."""
    shared = shared_landmarks(labels)
    return 0 if shared is None else zlib.crc32("\n".join(("", *shared)).encode()) + 1


def without_authors(text: bytes | msgspec.Raw) -> bytes:
    """Stored labels without their authors, to compare what two people have said."""
    return _AUTHOR.sub(b"", bytes(text))


def sign(labels: StoredLabels, before: StoredLabels, author: str) -> None:
    """Give each new or changed face the `author`, unless it has come with a name that is new to the image."""
    old_faces = before.faces or ()
    authors = {_unsigned(face): face.author for face in old_faces if face.author != author}
    names = {"", *(face.author for face in old_faces)}
    for face in labels.faces or ():
        if face.author in names:
            face.author = authors.get(_unsigned(face), author) if authors else author


def _unsigned(face: StoredFace) -> bytes:
    """What a face says, whoever said it and in whatever order of landmarks."""
    points = face.points and dict(sorted(face.points.items()))
    occluded, moved = tuple(sorted(face.occluded)), tuple(sorted(face.moved))
    return to_json(replace(face, points=points, occluded=occluded, moved=moved, author=""))


def _stored_face(face: Face, scheme: Scheme) -> StoredFace:
    ids = scheme.ids
    if face.points.shape != (len(ids), 2):
        raise ValueError(f"a face must have {len(ids)} landmarks")
    rows = face.points.tolist()
    points = dict(zip(ids, rows, strict=False))
    occluded = _named(face.occluded, ids)
    moved = _named(face.moved, ids)
    todo = _named(face.todo, ids)
    if todo:
        for name in set(todo).difference(moved):
            del points[name]
        occluded = tuple(name for name in occluded if name in points)
    for other in face.other_points:
        if other.id not in points:
            points[other.id] = other.x, other.y
            occluded += (other.id,) * other.occluded
            moved += (other.id,) * other.moved
    only_box = math.isnan(rows[0][0]) and not (todo or face.other_points) and np.isnan(face.points).all()
    return StoredFace(
        bool(face.confirmed),
        None if only_box else points,
        occluded,
        moved,
        face.box,
        face.track,
        dict(face.attributes) if face.attributes else None,
        face.comment,
        face.author,
        face.edited and not face.confirmed,
    )


def _face(stored: StoredFace, scheme: Scheme) -> Face:
    ids = scheme.ids
    todo = no_flags(len(ids))
    others: tuple[PointLabel, ...] = ()
    points = stored.points
    if points is None:
        rows = [ABSENT] * len(ids)
    elif tuple(points) == ids:
        rows = list(points.values())
    else:
        rows = [points.get(name, ABSENT) for name in ids]
        todo = np.array([name not in points for name in ids])
        others = _other_points(stored, points, scheme)
    return Face(
        np.array(rows, float),
        _flags(stored.occluded, scheme) if stored.occluded else no_flags(len(ids)),
        _flags(stored.moved, scheme) if stored.moved else no_flags(len(ids)),
        stored.confirmed,
        Box._make(stored.box) if stored.box else None,
        todo,
        others,
        stored.track,
        stored.attributes or {},
        stored.comment,
        stored.author,
        stored.edited,
    )


def _other_points(stored: StoredFace, points: Mapping[str, _Point], scheme: Scheme) -> tuple[PointLabel, ...]:
    return tuple(
        PointLabel(
            id=name,
            x=math.nan if x is None else x,
            y=math.nan if y is None else y,
            occluded=name in stored.occluded,
            moved=name in stored.moved,
        )
        for name, (x, y) in points.items()
        if name not in scheme.index_of
    )


def _named(flags: np.ndarray, ids: tuple[str, ...]) -> tuple[str, ...]:
    """The ids of the landmarks whose flag is set."""
    if not any_set(flags):
        return ()
    return tuple([name for name, flag in zip(ids, flags.tolist(), strict=True) if flag])


def _flags(names: tuple[str, ...], scheme: Scheme) -> np.ndarray:
    chosen = set(names)
    return np.array([name in chosen for name in scheme.ids])
