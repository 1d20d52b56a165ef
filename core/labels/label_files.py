"""The label files in one `.faceloupe`: reading what anyone has added to them, and appending our own rows.

Each session appends to a file of its own, and nobody ever changes a line. So a sync tool never meets two versions of
one file, and no lock is needed. An edit's rows count once the line that says "saved" follows them.
"""

import os
import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from faceloupe.core.base.atomic import flush, replacing
from faceloupe.core.labels import format1
from faceloupe.core.labels.rows import DEFINITION, Row, Table, add_rows, add_table, from_line, renamed, to_line
from faceloupe.core.labels.stamps import Stamp, stat_file

SUBDIRECTORY = "labels"
SUFFIX = ".jsonl"
SAVED = b'{"saved":true}'
_CLOSED = b'{"closed":true}'  # ends a file that will never grow again

# Closed files are joined into one when there are more than this many, or when a third of their rows are outdated.
_MOST_FILES = 16
_LEAST_OUTDATED_ROWS = 1000


@dataclass
class FileState:
    """How far a label file has been read."""

    length: int = 0  # bytes, up to the end of its last whole edit
    rows: int = 0
    closed: bool = False
    damaged_to: int = 0  # the offset of the end of its last damaged line
    size_and_time: tuple[int, int] = (0, 0)


def read_rows(path: Path, state: FileState) -> list[Row]:
    """The intact rows of the whole edits that a file has beyond `state`, which is brought up to date."""
    rows: list[Row] = []
    saved_rows = damaged_to = 0
    offset = state.length
    with path.open("rb", buffering=2**20) as file:
        file.seek(offset)
        for whole_line in file:
            offset += len(whole_line)
            line = whole_line.rstrip(b"\r\n")  # Version control may have changed the line endings.
            row = from_line(line)
            if row:
                rows.append(row)
            elif line in (SAVED, _CLOSED) and whole_line.endswith(b"\n"):
                saved_rows = len(rows)
                state.length = offset
                state.closed = line == _CLOSED
                state.damaged_to = max(state.damaged_to, damaged_to)
            else:
                damaged_to = offset
    state.rows += saved_rows
    return rows[:saved_rows]


def timestamp() -> str:
    """The present moment, for a file's name."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"


class LabelFiles:
    """The rows that one directory holds. `prefix` leads from the open folder to the one that the directory is in."""

    def __init__(self, directory: Path, prefix: str = "", *, durable: bool = True) -> None:
        self.directory = directory
        self.prefix = prefix
        self.table: Table = {}  # by name from the open folder
        self.definitions: Table = {}
        self.files: dict[str, FileState] = {}
        self.losses = 0  # how often a file that had been read was removed, cut short or rewritten
        self._durable = durable
        self._news: Table = {}
        self._own = ""  # the name of the file that we append to

    @property
    def written(self) -> bool:
        """Whether we have a file here."""
        return bool(self._own)

    def has_news(self) -> bool:
        """Whether `refresh` and `take_news` would find anything."""
        listed = {name: stamp[:2] for name, stamp in self._list().items()}
        return bool(self._news) or listed != {name: state.size_and_time for name, state in self.files.items()}

    def refresh(self) -> None:
        """Read what has been added. If anything has been taken away, read all that is left."""
        while True:
            listed = self._list()
            if not all(_has_only_grown(state, listed.get(name)) for name, state in self.files.items()):
                self.table, self.definitions, self.files, self._own = {}, {}, {}, ""
                self.losses += 1
            with suppress(FileNotFoundError):  # Someone has just joined the files into a new one.
                for name, stamp in listed.items():
                    self._read(name, stamp)
                return

    def take_news(self) -> Table:
        """The rows that have been read since the last call."""
        news, self._news = self._news, {}
        return news

    def save(self, table: Table, files: Iterable[str], definitions: Table) -> bool:
        """Write the rows of these files, and the definitions, that the directory lacks. Return whether there were any.

        `table` must have been merged with all news that has been taken.
        """
        lacking = {file: table[file] for file in files if table[file] != self.table.get(file)}
        rows = [row for file, rows in lacking.items() for row in rows if row not in self.table.get(file, ())]
        defining = [rows[0] for key, rows in definitions.items() if rows[0] not in self.definitions.get(key, ())]
        if not (rows or defining):
            return False
        self._append([*defining, *renamed(rows, strip=self.prefix)])
        add_rows(self.definitions, defining)
        unmerged = {file: self._news[file] for file in self._news.keys() & lacking.keys()}
        self.table.update(lacking)
        add_table(self.table, unmerged)
        return True

    def close(self) -> None:
        """End our file, and join the closed files into one if they have become many or largely outdated."""
        if not self._own:
            return
        self._extend(_CLOSED + b"\n", durable=False)
        self.files[self._own].closed = True
        self._own = ""
        # A file that is not closed may still be growing on another computer.
        closed = {name: state for name, state in self.files.items() if state.closed and not state.damaged_to}
        current = sum(map(len, self.table.values()))
        outdated = sum(state.rows for state in closed.values()) - current
        if len(closed) > _MOST_FILES or outdated > max(_LEAST_OUTDATED_ROWS, current / 2):
            pictures = renamed(list(chain(*self.table.values())), strip=self.prefix)
            rows = [*chain(*self.definitions.values()), *pictures]
            name = self._create(b"".join([*map(to_line, rows), _CLOSED, b"\n"]), durable=True)
            self.files[name].closed = True
            for old in closed:
                self.path(old).unlink(missing_ok=True)
                del self.files[old]

    def path(self, name: str) -> Path:
        """The path of one of `files`."""
        return self.directory / SUBDIRECTORY / name

    def _list(self) -> dict[str, Stamp]:
        directory = f"{self.directory}/{SUBDIRECTORY}"
        try:
            names = sorted(os.listdir(directory))  # noqa: PTH208 - this runs for every subfolder
        except (FileNotFoundError, NotADirectoryError):
            return {}
        names = [name for name in names if name.endswith(SUFFIX) and name[0] != "."]
        return {name: stamp for name in names if (stamp := stat_file(directory, name))}

    def _read(self, name: str, stamp: Stamp) -> None:
        state = self.files.get(name) or FileState()
        if state.size_and_time == stamp[:2]:
            return
        rows = read_rows(self.path(name), state)
        state.size_and_time = stamp.size, stamp.modified
        self.files[name] = state
        add_rows(self.definitions, [row for row in rows if row.kind == DEFINITION])
        found: Table = {}
        add_rows(found, renamed([row for row in rows if row.kind != DEFINITION], add=self.prefix))
        add_table(self.table, found)
        add_table(self._news, found)

    def _append(self, rows: Sequence[Row]) -> None:
        data = b"".join([*map(to_line, rows), SAVED, b"\n"])
        if self._own:
            self._extend(data, durable=self._durable)
        else:
            self._own = self._create(data, durable=self._durable)
        self.files[self._own].rows += len(rows)

    def _extend(self, data: bytes, *, durable: bool) -> None:
        # Nothing may follow a write that failed half-way, so after one we start a new file.
        name, self._own = self._own, ""
        state = self.files[name]
        # Opened for each edit: an open file could be one that a sync tool has replaced.
        with self.path(name).open("r+b") as file:
            if file.seek(0, os.SEEK_END) != state.length:
                raise OSError(0, "another program has changed the label file")
            file.write(data)
            file.flush()
            if durable:
                flush(file.fileno())
        state.length += len(data)
        self._note_size(name)
        self._own = name

    def _create(self, data: bytes, *, durable: bool) -> str:
        # Without the parents, so that a folder that has gone is not brought back.
        self.directory.mkdir(exist_ok=True)
        name = f"{timestamp()}-{secrets.token_hex(4)}{SUFFIX}"
        with replacing(self.path(name), durable=durable) as draft:
            draft.write_bytes(data)
        self.files[name] = FileState(len(data))
        self._note_size(name)
        marker = self.directory / format1.NAME
        if not marker.exists():
            with replacing(marker, durable=durable) as draft:
                draft.write_bytes(format1.marker())
        if durable:
            for directory in (self.directory / SUBDIRECTORY, self.directory, self.directory.parent):
                _flush_names(directory)
        return name

    def _note_size(self, name: str) -> None:
        status = self.path(name).stat()
        self.files[name].size_and_time = status.st_size, status.st_mtime_ns


def _has_only_grown(state: FileState, now: Stamp | None) -> bool:
    return now is not None and (now[:2] == state.size_and_time or now.size > state.size_and_time[0])


def _flush_names(directory: Path) -> None:
    """Put a directory's list of files on the disk. Windows and some shares do that themselves, and refuse."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
