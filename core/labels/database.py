"""The SQLite file that holds a folder's records.

It uses a rollback journal rather than a write-ahead log: then the one file always holds everything, readers create
nothing beside it, and it works on a network drive. Each call opens it afresh, so no handle outlives a moved file.
"""

import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from faceloupe.core.base.atomic import replacing
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.labels import records
from faceloupe.core.labels.records import Records
from faceloupe.core.labels.save_status import State, StoreError

NAME = "labels.sqlite"
VERSION = 1

_LAST_VERSION = 255  # A number beyond this is damage.
_LANDMARKS = ", ".join(FIVE_POINTS.names)
_BUSY_SECONDS = 5.0  # to wait for a command that is reading
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def connect(path: Path, mode: str, *, timeout: float = _BUSY_SECONDS) -> sqlite3.Connection:
    """A connection that any thread may use, in turn. `mode` is SQLite's: ro, rw or rwc."""
    # SQLite takes no host in a URI, so that of a Windows share has to be part of the path.
    uri = "file://" + ("//" if path.drive.startswith("\\") else "") + path.absolute().as_uri().removeprefix("file://")
    return sqlite3.connect(f"{uri}?mode={mode}", uri=True, timeout=timeout, check_same_thread=False)


def result_code(error: sqlite3.Error) -> int:
    """SQLite's primary result code."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF


def journal(path: Path) -> Path:
    """The path of a database's rollback journal."""
    return path.with_name(f"{path.name}-journal")


def create(path: Path, contents: Mapping[str, bytes]) -> None:
    """Make the file whole or not at all, so that an empty one can only mean damage."""
    with replacing(path) as draft, closing(connect(draft, "rwc")) as connection, connection:
        connection.executescript(f"""
            PRAGMA journal_mode = OFF;
            PRAGMA synchronous = OFF;
            PRAGMA user_version = {VERSION};
            CREATE TABLE scheme (landmarks TEXT NOT NULL, checksum INTEGER NOT NULL);
            CREATE TABLE labels (file BLOB PRIMARY KEY, record BLOB NOT NULL);
        """)
        connection.execute("INSERT INTO scheme VALUES (?, ?)", [_LANDMARKS, zlib.crc32(_LANDMARKS.encode())])
        _insert(connection, contents)
        journal(path).unlink(missing_ok=True)  # One left by an earlier file would be played back into this one.


def read(path: Path, prefix: str = "") -> Records:
    """The records of the images whose names start with `prefix`."""
    try:
        with _checked(path) as connection:
            start = records.key(prefix)
            where, limits = ("WHERE file >= ? AND file < ?", [start, start + b"\xff"]) if prefix else ("", [])
            rows = connection.execute(f"SELECT record FROM labels {where}", limits)
            found = {}
            for (stored,) in rows:
                if not isinstance(stored, bytes) or not (intact := records.verify(stored)):
                    raise _damaged(path)
                found[intact[0]] = intact[1]
            if not prefix and connection.execute("SELECT count(*) FROM labels").fetchone() != (len(found),):
                raise _damaged(path)
            if not prefix and connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise _damaged(path)
            return found
    except sqlite3.Error as error:
        if result_code(error) != sqlite3.SQLITE_READONLY or not journal(path).exists():
            raise StoreError(f"{path}: the labels cannot be read ({error})", State.UNSUPPORTED) from error
    # A write was cut short, and SQLite may not tidy up after it here.
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copyfile(journal(path), journal(Path(scratch, path.name)))
        return read(shutil.copyfile(path, Path(scratch, path.name)), prefix)


def write(path: Path, changes: Mapping[str, bytes], known: Mapping[str, bytes | None]) -> Records:
    """Put all of `changes` on the disk, or none, unless it holds other work than the `known` records of those images.

    In that case nothing is written, and the unknown records are returned.
    """
    with _checked(path) as connection, connection:
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("PRAGMA fullfsync = ON")
        connection.execute("BEGIN IMMEDIATE")
        unknown = {}
        for file, expected in known.items():
            row = connection.execute("SELECT record FROM labels WHERE file = ?", [records.key(file)]).fetchone()
            if row and (found := records.verify(row[0])) and found[1] not in (expected, changes[file]):
                unknown[file] = found[1]
        if not unknown:
            _insert(connection, changes)
        return unknown


def copy(path: Path, target: Path) -> None:
    """Copy the file as it is between writes."""
    with replacing(target) as draft, _checked(path) as source, closing(connect(draft, "rwc")) as duplicate:
        duplicate.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
        source.backup(duplicate)


def _insert(connection: sqlite3.Connection, contents: Mapping[str, bytes]) -> None:
    rows = ((records.key(file), records.with_checksum(file, record)) for file, record in contents.items())
    connection.executemany("INSERT OR REPLACE INTO labels VALUES (?, ?)", rows)


@contextmanager
def _checked(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection to a file of a version and scheme that we understand."""
    try:
        # Even a reader asks to write, as it may have to roll back a write that was cut short.
        with closing(connect(path, "rw")) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if VERSION < version <= _LAST_VERSION:
                cause = f"these labels are in format {version}, from a newer Faceloupe; this one reads format {VERSION}"
                raise StoreError(f"{path}: {cause}", State.UNSUPPORTED)
            scheme = connection.execute("SELECT * FROM scheme").fetchone()
            if not scheme or (scheme[0] != _LANDMARKS and scheme[-1] != zlib.crc32(str(scheme[0]).encode())):
                raise _damaged(path)
            if scheme[0] != _LANDMARKS:
                raise StoreError(f"{path}: these labels are of other landmarks ({scheme[0]})", State.UNSUPPORTED)
            yield connection
    except sqlite3.Error as error:
        if result_code(error) in _DAMAGE_CODES:
            raise _damaged(path) from error
        raise
    except UnicodeDecodeError as error:  # SQLite's message quoted the damage.
        raise _damaged(path) from error


def _damaged(path: Path) -> StoreError:
    cause = "the labels file is damaged. It has been left as it is; the window can restore the labels"
    return StoreError(f"{path}: {cause}", State.DAMAGED)
