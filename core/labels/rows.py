"""Rows, the unit in which labels are stored, and how rows from any number of writers merge.

A row is one version of one picture's labels, or of its tags, under one name. It lists the versions that it replaces,
so merging needs no order and no agreement between clocks: what nothing replaces is current. Two current versions of
one picture's labels are a conflict, and both are kept.
"""

import zlib
from collections.abc import Iterable
from urllib.parse import quote, unquote

import msgspec
from msgspec.structs import replace

from faceloupe.core.labels.identity import Identity

# Beside these, a row's kind is the status of its labels, such as "confirmed".
CLEARED = "unlabelled"  # the person handed the picture back to the model
UNDONE = "undone"  # the picture's first edit was taken back
MOVED = "moved"  # this version has followed its picture to another name
TAGS = "tags"
DEFINITION = "definition"  # of the folder's scheme or attributes; the row's `file` says which

EMPTY = b"{}"

_ESCAPED = "\0"  # starts a name that is not valid Unicode, and so is percent-encoded
_CHECKED_FROM = len(b'{"crc":"00000000",')


class Row(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """A line of a label file. docs/storage.md describes the fields."""

    file: str
    kind: str
    id: str  # drawn by the session that made the version, and kept through its further edits of the picture
    time: int  # nanoseconds; later than that of every version that it replaces
    picture: Identity
    value: msgspec.Raw
    landmarks: int = 0  # `entry_json.landmarks_checksum`
    replaces: dict[str, int] | None = None  # by id, the latest time of all earlier versions
    placed: int = 0  # nanoseconds: when the version was last moved or its picture fingerprinted

    @property
    def is_empty(self) -> bool:
        """Whether the row holds none of a person's work."""
        return len(self.value) == len(EMPTY)

    @property
    def ancestry(self) -> dict[str, int]:
        """By id, the latest time of this version and all earlier ones."""
        return {**self.replaces, self.id: self.time} if self.replaces else {self.id: self.time}


Rows = tuple[Row, ...]  # those of one name, latest first
Table = dict[str, Rows]  # by name

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Row).decode


def merged(rows: Rows, more: Iterable[Row]) -> Rows:
    """The current ones among the rows of one name."""
    latest: dict[str, Row] = {}
    replaced: dict[str, int] = {}
    for row in (*rows, *more):
        other = latest.get(row.id)
        if other is None or _rank(row) > _rank(other):
            latest[row.id] = row
        if row.replaces:
            for earlier, time in row.replaces.items():
                replaced[earlier] = max(time, replaced.get(earlier, 0))
    current = [row for row in latest.values() if row.time > replaced.get(row.id, -1)]
    if len(current) > 1:
        current.sort(key=_rank, reverse=True)
    return tuple(current)


def add_rows(table: Table, rows: Iterable[Row]) -> None:
    """Merge rows into a table."""
    for row in rows:
        known = table.get(row.file)
        table[row.file] = merged(known, (row,)) if known else (row,)


def add_table(table: Table, more: Table) -> Table:
    """Merge another table into one, and return the rows that it had before wherever that changed them."""
    changed = {}
    for file, rows in more.items():
        known = table.get(file)
        if known is None:
            table[file] = rows
        elif known == rows or (current := merged(known, rows)) == known:
            continue
        else:
            table[file] = current
        changed[file] = known or ()
    return changed


def renamed(rows: Iterable[Row], *, strip: str = "", add: str = "") -> Iterable[Row]:
    """The rows of pictures whose names start with `strip`, with `add` in its place."""
    if not (strip or add):
        return rows
    return [replace(row, file=add + row.file[len(strip) :]) for row in rows if row.file.startswith(strip)]


def to_line(row: Row) -> bytes:
    """A row as a line of JSON that starts with the checksum of its rest."""
    try:
        fields = _encode(row)[1:]
    except UnicodeEncodeError:
        fields = _encode(replace(row, file=_ESCAPED + quote(row.file, errors="surrogatepass")))[1:]
    return b'{"crc":"%08x",%b\n' % (zlib.crc32(fields), fields)


def from_line(line: bytes) -> Row | None:
    """The row in a line without its ending; None if it is not intact."""
    if line[:_CHECKED_FROM] != b'{"crc":"%08x",' % zlib.crc32(line[_CHECKED_FROM:]):
        return None
    row = _decode(line)
    if row.file[0] == _ESCAPED:
        return replace(row, file=unquote(row.file[1:], errors="surrogatepass"))
    return row


def _rank(row: Row) -> tuple:
    return row.time, row.placed, row.kind != MOVED, row.id, row.picture.content
