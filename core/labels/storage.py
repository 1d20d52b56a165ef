"""Keeping one folder's records on disk: the right to write, saving, and what happens when saving fails."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from faceloupe.core.base.log import log
from faceloupe.core.labels import backups, database, locations, records
from faceloupe.core.labels.locations import StoreLocation
from faceloupe.core.labels.reconcile import belongs_here
from faceloupe.core.labels.records import Records
from faceloupe.core.labels.save_status import SaveStatus, State, StoreError

_FAILURES = (OSError, sqlite3.Error, StoreError)


class Storage:
    """The records of a folder, which are always complete in memory, and their way to the disk."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.directory = folder / locations.DIRECTORY
        self.records: Records = {}
        self.condition = SaveStatus(State.LOCKED, f"{folder}: the labels are not open for writing")
        self._unsaved: dict[str, bytes | None] = {}  # each with the record that the disk has instead
        self._lock: sqlite3.Connection | None = None
        self._in_fallback = False
        self._backup_wanted = False

    @property
    def is_safe(self) -> bool:
        """Whether every edit is on some disk."""
        return not self._unsaved or self._in_fallback or not self.condition.editable

    def claim(self) -> None:
        """Become the folder's one writer if possible. `condition` says whether it worked."""
        try:
            self.directory = locations.writable_directory(self.folder)
            self._lock = locations.lock(self.directory)
        except (OSError, sqlite3.Error) as error:
            self.condition = SaveStatus(State.LOCKED, f"{self.folder}: labels cannot be saved here ({_cause(error)}).")
            return
        self.condition = self._saved()
        if not self._lock:
            self._become_read_only(self.folder)
        self.defer_to(locations.locations_around(self.folder))

    def defer_to(self, others: Iterable[StoreLocation]) -> None:
        """Stop writing if a window on a folder above or below has some of the same images."""
        for location in others:
            if (
                self._lock
                and self.is_safe
                and location.directory != self.directory
                and locations.is_locked(location.directory)
            ):
                self._become_read_only(location.folder)

    def load(self) -> None:
        """Read the folder's own records, and any later ones that are kept around it. Raises StoreError."""
        path = self.directory / database.NAME
        self.records, self._unsaved = {}, {}
        if path.exists():
            self.records = database.read(path)
        elif backups.backups(self.directory):
            raise StoreError(f"{path}: the labels file is gone; the window can restore it from backups", State.DAMAGED)
        others = [
            location for location in locations.locations_around(self.folder) if location.directory != self.directory
        ]
        self.put(self.prepare_merge(self.read(others)))

    def read(self, others: Iterable[StoreLocation]) -> list[tuple[str, bytes]]:
        """The records that other locations have of this folder's images."""
        found: list[tuple[str, bytes]] = []
        for location in others:
            try:
                found += location.read(self.folder).items()
            except StoreError as error:
                if error.condition.state is not State.DAMAGED:
                    raise
                found += location.rename(backups.salvage(location.directory), self.folder).items()
        return found

    def read_orphan(self, location: StoreLocation) -> list[tuple[str, bytes]]:
        """The records of a fallback store whose folder has gone, if this is that folder, but for any that conflict."""
        try:
            found = self.read([location._replace(folder=self.folder)])
        except StoreError:  # Unreadable, and most likely of some other folder.
            return []
        if not belongs_here(self.folder, dict(found)):
            return []
        return [(file, record) for file, record in found if not records.in_conflict(record, self.records.get(file))]

    def prepare_merge(self, found: Iterable[tuple[str, bytes]]) -> Records:
        """Those of `found` that are later than ours. If they would replace separate work, that is set aside first."""
        later = records.newer(found, self.records)
        if self._lock and any(records.in_conflict(record, self.records.get(file)) for file, record in later.items()):
            with suppress(OSError):  # Then the merge cannot be saved either.
                backups.set_aside(self.directory, "conflict")
        return later

    def put(self, changes: Mapping[str, bytes]) -> None:
        """Take in records, and save them if we may."""
        if not changes:
            return
        for file in changes:
            self._unsaved.setdefault(file, self.records.get(file))
        self.records.update(changes)
        if self.condition.editable:
            self.save()

    def save(self) -> None:
        """Write what is unsaved. A failure changes `condition`, and leaves it all for the next try."""
        if not self._unsaved:
            return
        try:
            self._write()
        except _FAILURES as error:
            self._in_fallback = self._write_to_fallback()
            kept = "A spare copy is in your own data folder" if self._in_fallback else "They are kept in this window"
            message = f"Edits are not saved to {self.directory}: {_cause(error)}. {kept} until a retry succeeds."
            self.condition = SaveStatus(State.UNSAVED, message)
            log.error("%s", message, exc_info=error)
            return
        self._unsaved, self._backup_wanted = {}, True
        self.condition = self._saved()
        with suppress(*_FAILURES):  # The labels are saved, and the next write tries again.
            if backups.is_due(self.directory):
                self._back_up()

    def restore(self) -> None:
        """Replace a damaged file with all that can be saved from it and its backups."""
        try:
            backups.rebuild(self.directory, backups.salvage(self.directory))
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"{self.directory}: cannot restore the labels ({_cause(error)})", State.DAMAGED) from error

    def release(self) -> None:
        """Give up the right to write."""
        if self._lock:
            with suppress(*_FAILURES):
                if self._backup_wanted and not self._unsaved:
                    # Damage that no write has run into can be repaired now, while every record is still in memory.
                    with self._rebuilding_if_damaged():
                        database.read(self.directory / database.NAME)
                    self._back_up()
            self._lock.close()
        self._lock = None
        self.condition = SaveStatus(State.LOCKED, f"{self.folder}: the labels are not open for writing")

    def _write(self) -> None:
        path = self.directory / database.NAME
        if not path.exists():
            if not self.directory.is_dir():  # Deleted under us, and the lock with it. Fails if the folder has gone.
                self.directory.mkdir()
                self._lock = locations.lock(self.directory) or self._lock
            database.create(path, self.records)
            return
        changes = {file: self.records[file] for file in self._unsaved}
        with self._rebuilding_if_damaged():
            if database.write(path, changes, self._unsaved):
                # Someone got round the lock, as a file-syncing service does. Their version must outlive ours.
                backups.set_aside(self.directory, "conflict")
                database.write(path, changes, {})

    @contextmanager
    def _rebuilding_if_damaged(self) -> Iterator[None]:
        """If the block finds the file damaged, make it anew from memory."""
        try:
            yield
        except StoreError as error:
            if error.condition.state is not State.DAMAGED:
                raise
            backups.rebuild(self.directory, self.records)

    def _write_to_fallback(self) -> bool:
        """Copy what is unsaved to the fallback store, which is read whenever the folder is opened."""
        try:
            path = locations.make_fallback_directory(self.folder) / database.NAME
            if not path.exists():
                database.create(path, {})
            database.write(path, {file: self.records[file] for file in self._unsaved}, {})
        except _FAILURES:
            return False
        return True

    def _back_up(self) -> None:
        backups.back_up(self.directory)
        self._backup_wanted = False

    def _become_read_only(self, folder: Path) -> None:
        self.release()
        message = f"{folder} is open in another Faceloupe window. Close that one to change the labels here."
        self.condition = SaveStatus(State.LOCKED, message)

    def _saved(self) -> SaveStatus:
        if self.directory.parent == self.folder:
            return SaveStatus()
        return SaveStatus(State.SAVED, f"This folder is read-only, so its labels are kept in {self.directory}.")


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
