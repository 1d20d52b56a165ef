"""Where a folder's labels are kept, where else labels of its images may be, and who may write them."""

import hashlib
import os
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import platformdirs

from faceloupe.core.base.atomic import replacing
from faceloupe.core.labels import database
from faceloupe.core.labels.records import Records

DIRECTORY = ".faceloupe"


class StoreLocation(NamedTuple):
    """A directory that holds the labels of the images under `folder`."""

    directory: Path
    folder: Path

    def read(self, folder: Path) -> Records:
        """Its records of the images under `folder`, which is above or below its own, by their names from there."""
        path = self.directory / database.NAME
        if not os.access(path, os.R_OK):
            return {}
        wanted = _prefix(self.folder, folder) if folder.is_relative_to(self.folder) else ""
        return self.rename(database.read(path, wanted), folder)

    def rename(self, stored: Records, folder: Path) -> Records:
        """Those of its records that are of images under `folder`, by their names from there."""
        if folder.is_relative_to(self.folder):
            prefix = _prefix(self.folder, folder)
            return {file.removeprefix(prefix): record for file, record in stored.items() if file.startswith(prefix)}
        prefix = _prefix(folder, self.folder)
        return {prefix + file: record for file, record in stored.items()}


def fallback_directory(folder: Path) -> Path:
    """The directory among the user's own data for labels that cannot be written into `folder`."""
    return _fallback_root() / hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]


def make_fallback_directory(folder: Path) -> Path:
    """Make `fallback_directory`, with a note in it that names the folder."""
    directory = fallback_directory(folder)
    if not (directory / "folder").exists():
        with replacing(directory / "folder") as draft:
            draft.write_bytes(os.fsencode(folder))
    return directory


def writable_directory(folder: Path) -> Path:
    """The folder's own directory if we can write there, else the fallback one. It is made if need be."""
    directory = folder / DIRECTORY
    try:
        directory.mkdir(exist_ok=True)
        # Only trying tells. Not with `tempfile`, which on Windows goes on trying for ever where it may not write.
        probe = directory / f".{secrets.token_hex(6)}.probe"
        probe.touch()
        probe.unlink()
        if all(os.access(path, os.W_OK) for path in (directory / database.NAME, directory / "lock") if path.exists()):
            return directory
    except FileNotFoundError:
        raise
    except OSError:
        pass
    return make_fallback_directory(folder)


def orphans() -> list[StoreLocation]:
    """The fallback stores of folders that are no longer where they were."""
    return [location for location in fallback_locations() if not os.access(location.folder, os.F_OK)]


def fallback_locations() -> list[StoreLocation]:
    """Every fallback store of this user."""
    return [
        StoreLocation(note.parent, Path(os.fsdecode(note.read_bytes()))) for note in _fallback_root().glob("*/folder")
    ]


def locations_around(folder: Path) -> list[StoreLocation]:
    """The stores of `folder` and of the folders above it, and the fallback stores of those and of folders below."""
    inside = [StoreLocation(above / DIRECTORY, above) for above in (folder, *folder.parents)]
    fallback = [
        location
        for location in fallback_locations()
        if folder.is_relative_to(location.folder) or folder in location.folder.parents
    ]
    return [location for location in inside + fallback if os.access(location.directory, os.R_OK)]


def locations_below(folder: Path, files: Iterable[str]) -> Iterator[StoreLocation]:
    """The stores in the subfolders that lead to `files`."""
    subfolders: set[str] = set()
    for subfolder in {file.rpartition("/")[0] for file in files}:
        while subfolder and subfolder not in subfolders:
            subfolders.add(subfolder)
            subfolder = subfolder.rpartition("/")[0]
    for subfolder in sorted(subfolders):
        if os.access(f"{folder}/{subfolder}/{DIRECTORY}", os.R_OK):
            yield StoreLocation(folder / subfolder / DIRECTORY, folder / subfolder)


def lock(directory: Path) -> sqlite3.Connection | None:
    """Claim the right to write until the connection is closed or the process dies; None if it is taken.

    SQLite's own lock serves, because it behaves alike on every system, and between two windows of one process.
    """
    connection = database.connect(directory / "lock", "rwc", timeout=0.1)
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE;")
    except sqlite3.Error as error:
        connection.close()
        if database.result_code(error) == sqlite3.SQLITE_BUSY:
            return None
        if database.result_code(error) not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            raise
        (directory / "lock").unlink()  # It is meant to be empty.
        return lock(directory)
    return connection


def is_locked(directory: Path) -> bool:
    """Whether someone holds the right to write in `directory`."""
    try:
        with closing(database.connect(directory / "lock", "ro", timeout=0)) as connection:
            connection.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        return database.result_code(error) == sqlite3.SQLITE_BUSY
    return False


def _fallback_root() -> Path:
    return platformdirs.user_data_path("faceloupe", appauthor=False) / "labels"


def _prefix(outer: Path, inner: Path) -> str:
    return "".join(f"{part}/" for part in inner.relative_to(outer).parts)
