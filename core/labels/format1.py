"""Reading the first release's `labels.sqlite`, and the file that takes its place to make that release stay away."""

import re
import shutil
import sqlite3
import struct
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import numpy as np
from msgspec import Raw

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.labels import entry_json
from faceloupe.core.labels.entry import Entry, Mark
from faceloupe.core.labels.identity import Identity
from faceloupe.core.labels.rows import Row
from faceloupe.core.labels.save_status import State, StoreError

NAME = "labels.sqlite"
FORMAT = 2  # the one that this release writes

_LAST_FORMAT = 255  # A number beyond this is damage.
_SQLITE_START = b"SQLite format 3\0"
_FORMAT_BYTES = slice(60, 64)  # of SQLite's header: `user_version`
_MAGIC = b"\xfaLBL"
_ENVELOPE = struct.Struct("<4sIII")  # magic, checksum, length of the name, length of the name and the record
# Status, mark, changed, time, id, the file's size, time and fingerprint, and the counts of faces and false faces.
_HEAD = struct.Struct("<BB?qQqq16sii")
_POINTS = np.dtype(("<f8", (5, 2)))
_FACE = np.dtype([("points", _POINTS), ("occluded", "?", 5), ("moved", "?", 5), ("confirmed", "?")])


@cache
def marker() -> bytes:
    """An empty database that holds only the format's number. Earlier releases refuse a folder that has it."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(f"PRAGMA page_size = 512; PRAGMA user_version = {FORMAT};")
        return connection.serialize()


def is_marker(path: Path) -> bool:
    """Whether a `labels.sqlite` is the marker. Raises StoreError if it is that of a later format."""
    with path.open("rb") as file:
        header = file.read(1024)
    number = int.from_bytes(header[_FORMAT_BYTES], "big") if header.startswith(_SQLITE_START) else 0
    if FORMAT < number <= _LAST_FORMAT:
        cause = f"these labels are in format {number}, from a newer Faceloupe; this one reads format {FORMAT}"
        raise StoreError(f"{path}: {cause}", State.UNSUPPORTED)
    return number == FORMAT and len(header) == len(marker())


def journal(path: Path) -> Path:
    """The path of a database's rollback journal."""
    return path.with_name(f"{path.name}-journal")


def read(path: Path) -> list[Row] | None:
    """The rows of a file in format 1; None if it is damaged."""
    # A copy needs no lock, which some shares lack, and SQLite may roll back a write that was cut short in it.
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copyfile(path, Path(scratch, NAME))
        with suppress(FileNotFoundError):
            shutil.copyfile(journal(path), journal(copy))
        try:
            with closing(sqlite3.connect(copy)) as connection:
                sound = connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
                (count,) = connection.execute("SELECT count(*) FROM labels").fetchone()
                records = connection.execute("SELECT CAST(record AS BLOB) FROM labels").fetchall()
        except (sqlite3.Error, UnicodeDecodeError):  # The second: SQLite's message quoted the damage.
            return None
    rows = [row for (record,) in records if (row := _row(record or b"", 0))]
    return rows if sound and len(rows) == count else None


def salvage(path: Path) -> Iterator[Row]:
    """Every intact row anywhere in a damaged file."""
    data = path.read_bytes()
    return filter(None, (_row(data, match.start()) for match in re.finditer(re.escape(_MAGIC), data)))


def _row(data: bytes, offset: int) -> Row | None:
    """The row for the record at `offset`, if that is intact. It is the same wherever and whenever it is read."""
    start = offset + _ENVELOPE.size
    if start > len(data):
        return None
    _, checksum, name_length, length = _ENVELOPE.unpack_from(data, offset)
    body = data[start : start + length]
    if len(body) < name_length + _HEAD.size or zlib.crc32(body) != checksum:
        return None
    _, mark, _, time, lineage, size, modified, digits, faces, false_faces = _HEAD.unpack_from(body, name_length)
    faces_start = name_length + _HEAD.size
    false_start = faces_start + max(faces, 0) * _FACE.itemsize
    if length != false_start + false_faces * _POINTS.itemsize:
        return None
    found = np.frombuffer(body, _FACE, max(faces, 0), faces_start)
    false = np.frombuffer(body, _POINTS, false_faces, false_start)
    entry = Entry(
        tuple(map(Face, found["points"], found["occluded"], found["moved"], found["confirmed"].tolist()))
        if faces >= 0
        else None,
        tuple(Face(points, confirmed=False) for points in false),
        Mark(mark),
    )
    labels = entry_json.to_stored(entry, FIVE_POINTS)
    content = digits.rstrip(b"\0").decode()
    return Row(
        file=body[:name_length].decode("utf-8", "surrogatepass"),
        kind=entry.status.name.lower(),
        id=f"{lineage:016x}",
        time=time,
        picture=Identity(content, size, modified=0 if content else modified),
        value=Raw(entry_json.to_json(labels)),
        landmarks=entry_json.landmarks_checksum(labels),
    )
