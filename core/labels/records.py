"""Entries as bytes, which is how they are stored in memory and on disk. docs/storage.md gives the layout.

Every record carries the time of its edit. Wherever two records of one image meet, from backups or from the stores of
nested folders, the later one wins. Clearing an image leaves a blank record, so that this works for removals too.
"""

import re
import secrets
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.labels.entry import Entry, Mark, Stamp, Status

Records = dict[str, bytes]


class Head(NamedTuple):
    """The part of a record that can be read without making arrays."""

    status: int  # first, so that `record[0]` gives it
    mark: int
    changed: bool
    time: int  # nanoseconds
    lineage: int  # drawn at an image's first edit and kept, so that copies of a record can be told from other work
    size: int  # -1 with no stamp
    modified: int
    fingerprint: bytes
    faces: int  # -1 leaves them to the model
    false_faces: int

    @property
    def stamp(self) -> Stamp | None:
        return Stamp(self.size, self.modified, self.fingerprint.rstrip(b"\0").decode()) if self.size >= 0 else None


_HEAD = struct.Struct("<BB?qQqq16sii")
_STATUS_END = 3  # bytes: the status, the mark and the flag for a changed image
_COUNTS_START = _HEAD.size - 8  # of the counts of faces
_POINTS = np.dtype(("<f8", (len(FIVE_POINTS), 2)))
_FACE = np.dtype(
    [("points", _POINTS), ("occluded", "?", len(FIVE_POINTS)), ("moved", "?", len(FIVE_POINTS)), ("confirmed", "?")]
)
_ENVELOPE = struct.Struct("<4sIII")
_MAGIC = b"\xfaLBL"
_NO_STAMP = Stamp(-1, 0)
_MARKS = tuple(Mark)


def head(record: bytes) -> Head:
    """The fixed-size start of a record."""
    return Head._make(_HEAD.unpack_from(record))


def encode(entry: Entry, time: int, previous: bytes | None) -> bytes:
    """The record that succeeds `previous`: later than it, even if `time` is not, as when two clocks disagree."""
    before = head(previous) if previous else None
    time = max(time, before.time + 1) if before else time
    lineage = before.lineage if before else secrets.randbits(64)
    size, modified, fingerprint = entry.stamp or _NO_STAMP
    counts = -1 if entry.faces is None else len(entry.faces), len(entry.false_faces)
    parts = [
        _HEAD.pack(
            entry.status, entry.mark, entry.changed, time, lineage, size, modified, fingerprint.encode(), *counts
        )
    ]
    for face in entry.faces or ():
        flags = np.asarray(face.occluded, bool).tobytes() + np.asarray(face.moved, bool).tobytes()
        parts += np.asarray(face.points, "<f8").tobytes(), flags, b"\1" if face.confirmed else b"\0"
    parts += [np.asarray(points, "<f8").tobytes() for points in entry.false_faces]
    record = b"".join(parts)
    if len(record) != _HEAD.size + len(entry.faces or ()) * _FACE.itemsize + counts[1] * _POINTS.itemsize:
        raise ValueError(f"a face must have {len(FIVE_POINTS)} landmarks")
    return record


def decode(record: bytes) -> Entry:
    """The entry that a record holds."""
    known = head(record)
    rows = np.frombuffer(record, _FACE, max(known.faces, 0), _HEAD.size)
    faces = tuple(map(Face, _points(rows), rows["occluded"], rows["moved"], rows["confirmed"].tolist()))
    false = np.frombuffer(record, _POINTS, known.false_faces, _HEAD.size + rows.nbytes) if known.false_faces else ()
    return Entry(
        faces if known.faces >= 0 else None, tuple(map(np.copy, false)), _MARKS[known.mark], known.stamp, known.changed
    )


def lone_confirmed_faces(stored: Mapping[str, bytes]) -> dict[str, Face]:
    """The face of each record that has one confirmed face and nothing else, decoded together for speed."""
    length = _HEAD.size + _FACE.itemsize
    files = [file for file, record in stored.items() if len(record) == length and record[0] == Status.CONFIRMED]
    rows = np.frombuffer(b"".join([stored[file][_HEAD.size :] for file in files]), _FACE)
    return dict(zip(files, map(Face, _points(rows), rows["occluded"], rows["moved"]), strict=True))


def says_the_same(entry: Entry, record: bytes | None) -> bool:
    """Whether writing `entry` over `record` would change nothing that a person can see."""
    if not record or not record[0]:
        return not entry.status
    new = encode(entry, 0, record)
    return new[:_STATUS_END] == record[:_STATUS_END] and new[_COUNTS_START:] == record[_COUNTS_START:]


def newer(candidates: Iterable[tuple[str, bytes]], stored: Mapping[str, bytes]) -> Records:
    """The latest candidate for each image, where it is later than the record stored."""
    found: Records = {}
    for file, record in candidates:
        other = found.get(file) or stored.get(file)
        if other is None or (other != record and head(record).time > head(other).time):
            found[file] = record
    return found


def key(file: str) -> bytes:
    """A name for SQLite, which refuses as text the names that are not valid Unicode."""
    return file.encode("utf-8", "surrogatepass")


def name(key: bytes) -> str:
    """The file name that `key` encoded."""
    return key.decode("utf-8", "surrogatepass")


def in_conflict(first: bytes, second: bytes | None) -> bool:
    """Whether two records of one image are separate work, rather than one being an edit of the other."""
    return bool(second and second[0] and head(first).lineage != head(second).lineage)


def with_checksum(file: str, record: bytes) -> bytes:
    """A record with its name and a checksum, so that it can be checked, and found in a damaged database."""
    body = key(file) + record
    return _ENVELOPE.pack(_MAGIC, zlib.crc32(body), len(body) - len(record), len(body)) + body


def verify(data: bytes, offset: int = 0) -> tuple[str, bytes] | None:
    """The name and record that `with_checksum` put at `offset`, or None if they are not intact."""
    start = offset + _ENVELOPE.size
    if start > len(data):
        return None
    _, checksum, split, length = _ENVELOPE.unpack_from(data, offset)
    body = data[start : start + length]
    if len(body) < split + _HEAD.size or zlib.crc32(body) != checksum:
        return None
    known = _HEAD.unpack_from(body, split)
    if length != split + _HEAD.size + max(known[-2], 0) * _FACE.itemsize + known[-1] * _POINTS.itemsize:
        return None
    return name(body[:split]), body[split:]


def salvage(data: bytes) -> Iterator[tuple[str, bytes]]:
    """Every intact record anywhere in `data`."""
    return filter(None, (verify(data, match.start()) for match in re.finditer(re.escape(_MAGIC), data)))


def _points(rows: np.ndarray) -> np.ndarray:
    """A copy of the points: in a record they are not aligned in memory, which compiled code assumes."""
    return rows["points"].copy()
