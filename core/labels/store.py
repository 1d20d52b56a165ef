"""The labels of one folder, as the window and the commands use them."""

import os
import threading
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import Self

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.log import log
from faceloupe.core.base.progress import Reporter, no_progress
from faceloupe.core.data.faces import LabelledImage, LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.labels import locations, records
from faceloupe.core.labels.entry import Entry, Status, labelled_image
from faceloupe.core.labels.folder_settings import FolderSettings
from faceloupe.core.labels.predictions import Predictions
from faceloupe.core.labels.reconcile import Findings, reconcile
from faceloupe.core.labels.records import Records
from faceloupe.core.labels.save_status import SaveStatus, State, StoreError
from faceloupe.core.labels.stamps import has_changed, looks_alike, stat_file, with_fingerprint
from faceloupe.core.labels.storage import Storage
from faceloupe.core.labels.undo import Edit, History
from faceloupe.core.media.folders import natural_order

_STATUSES = tuple(Status)  # by number, which is the first byte of a record
_BLANK = Entry()
# Seconds that an edit may spend reading its images for their fingerprints. `reconcile` reads the rest.
_READING_TIME = 0.03


class Store:
    """People's labels, with undo, and beside them the predictions and settings. Any thread may use it.

    An edit is on disk when `apply`, `undo` or `redo` returns, unless `condition` says otherwise.
    """

    def __init__(self, folder: Path, *, writing: bool) -> None:
        self.folder = folder
        self.scheme: Scheme = FIVE_POINTS
        self.history = History(self._replay)
        self._real_folder = Path(os.path.realpath(folder))
        self._lock = threading.RLock()
        self._storage = Storage(self._real_folder)
        self._missing: set[str] = set()
        self._counts: Counter[Status] = Counter()
        self._locations_read: set[locations.StoreLocation] = set()
        self._start(writing=writing)
        log.info("Opened the labels of %s", folder)

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Open a folder's labels for editing. If they cannot be edited, `condition` says why."""
        if not folder.is_dir():
            raise FaceloupeError(f"{folder}: there is no such folder")
        return cls(folder, writing=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def directory(self) -> Path:
        """Where the labels are kept, and with them whatever else belongs to the folder."""
        return self._storage.directory

    @property
    def condition(self) -> SaveStatus:
        """Whether the labels can be edited, and whether every edit is on disk."""
        return self._storage.condition

    def entry(self, file: str) -> Entry:
        """What a person has said about an image; a blank entry if nothing."""
        record = self._storage.records.get(file)
        if record and record[0]:
            return records.decode(record)
        return _BLANK

    def status(self, file: str) -> Status:
        """How far an image has come."""
        record = self._storage.records.get(file)
        if not record or not record[0]:
            return Status.UNLABELLED
        if file in self._missing:
            return Status.MISSING
        return _STATUSES[record[0]]

    def statuses(self) -> dict[str, Status]:
        """The status of every image that is not unlabelled."""
        snapshot, missing = self._snapshot()
        found = {file: _STATUSES[record[0]] for file, record in snapshot.items() if record[0]}
        for file in missing & found.keys():
            found[file] = Status.MISSING
        return found

    def counts(self) -> Counter[Status]:
        """How many images have each status but unlabelled."""
        return self._counts.copy()

    def label_set(self, *, unconfirmed: bool = False) -> LabelSet:
        """What is confirmed in the images that are there, in natural order. `unconfirmed` adds unfinished faces."""
        snapshot, missing = self._snapshot()
        files = [file for file, record in snapshot.items() if record[0] and file not in missing]
        lone_faces = records.lone_confirmed_faces(snapshot)
        images = []
        for file in natural_order(files):
            if file in lone_faces:
                images.append(LabelledImage(file, (lone_faces[file],)))
                continue
            entry = records.decode(snapshot[file])
            image = labelled_image(file, entry, self.scheme, unconfirmed=unconfirmed)
            if image:
                images.append(image)
        return LabelSet(self.folder, tuple(images), self.scheme)

    def apply(self, edit: Edit) -> list[str]:
        """Carry out an edit as one undo step, and name the images that it changed. With none, it is no step."""
        with self._lock:
            self._require_editable()
            deadline = time.monotonic() + _READING_TIME
            entries = {
                file: self._stamped(file, entry, deadline)
                for file, entry in edit.entries.items()
                if not records.says_the_same(entry, self._storage.records.get(file))
            }
            if entries:
                inverse = self._perform(replace(edit, entries=entries))
                self.history.record(inverse)
            return list(entries)

    def undo(self) -> Edit | None:
        """Take back the last edit, and return the edit that did so."""
        with self._lock:
            return self.history.undo()

    def redo(self) -> Edit | None:
        """Make the last undone edit again, and return it."""
        with self._lock:
            return self.history.redo()

    def reconcile(self, files: Sequence[str], progress: Reporter = no_progress) -> Findings:
        """Fit the labels to `files`, the folder's images. It can take long, and editing may go on meanwhile."""
        merged = self._merge_other_stores(files)
        while True:
            snapshot = self._storage.records.copy()
            findings = reconcile(self._real_folder, snapshot, files, progress, will_be_saved=self.condition.editable)
            with self._lock:
                current = self._storage.records
                edited = {file for file in findings.updates if current.get(file) is not snapshot.get(file)}
                in_renames = {*findings.renamed, *findings.renamed.values()}
                if edited & in_renames:
                    continue  # Renames depend on one another, so they go together or not at all.
                updates = {file: record for file, record in findings.updates.items() if file not in edited}
                findings.changed -= edited
                findings.newly_missing = len(findings.missing - self._missing)
                new_status = [file for file in updates if file not in snapshot or snapshot[file][0] != updates[file][0]]
                lost_or_found = findings.missing ^ self._missing
                findings.files = list({*merged, *new_status, *findings.renamed.values(), *lost_or_found})
                self._put(updates, missing=findings.missing)
                if findings.renamed:
                    self.history.rename(findings.renamed)
                return findings

    def recover(self) -> None:
        """Try the remedy that `condition` names. Any label may have changed afterwards: reconcile again."""
        with self._lock:
            state = self.condition.state
            if state is State.UNSAVED:
                self._storage.save()
            elif state in (State.LOCKED, State.DAMAGED):
                self._storage.release()
                self.predictions.close()
                self._start(writing=True, restore=state is State.DAMAGED)

    def require_saved(self) -> None:
        """Raise StoreError unless the labels can be edited and every edit is on disk."""
        if self.condition.state is not State.SAVED:
            raise StoreError(self.condition.message, self.condition.state)

    def close(self, *, discard: bool = False) -> bool:
        """Let go of the folder. If that would lose edits, stay open and return False, unless told to `discard` them."""
        with self._lock:
            if self.condition.state is State.UNSAVED:
                self._storage.save()
            if not self._storage.is_safe and not discard:
                return False
            self._storage.release()
            self.predictions.close()
            self.settings.directory = None
            return True

    def _start(self, *, writing: bool, restore: bool = False) -> None:
        storage = self._storage
        if writing:
            storage.claim()
        elif not storage.directory.exists():
            storage.directory = locations.fallback_directory(self._real_folder)
        writable_directory = storage.directory if storage.condition.editable else None
        try:
            if restore and writable_directory:
                storage.restore()
            storage.load()
        except StoreError as error:
            if not writing:
                raise
            storage.condition = error.condition
        if writing and storage.condition.message:
            log.warning("%s", storage.condition.message)
        self._locations_read.clear()
        self._counts = Counter(self.statuses().values())
        self.predictions = Predictions(self._real_folder, writable_directory, self.scheme)
        self.settings = FolderSettings(self._real_folder / locations.DIRECTORY, storage.directory)
        self.settings.directory = writable_directory

    def _merge_other_stores(self, files: Sequence[str]) -> Iterable[str]:
        """Take in later records from labelled subfolders, and from a fallback store left when the folder moved."""
        storage = self._storage
        nested = locations.locations_below(self._real_folder, files)
        below = [location for location in nested if location not in self._locations_read]
        orphans = [location for location in locations.orphans() if location not in self._locations_read]
        with self._lock:
            storage.defer_to(below)
        found = storage.read(below)
        for location in orphans:
            found += storage.read_orphan(location)
        with self._lock:
            self._locations_read.update(below, orphans)
            later = storage.prepare_merge(found)
            self._put(later, missing=self._missing)
            return later

    def _snapshot(self) -> tuple[Records, set[str]]:
        """A copy of the records, and the missing files at the same moment."""
        with self._lock:
            return self._storage.records.copy(), self._missing

    def _stamped(self, file: str, entry: Entry, deadline: float) -> Entry:
        """`entry` with the stamp of its image as that is now."""
        stamp = stat_file(self._real_folder, file)
        record = self._storage.records.get(file)
        known = records.head(record).stamp if record else None
        if stamp is None or (known and known.fingerprint and looks_alike(known, stamp)):
            stamp = known
        elif time.monotonic() < deadline:
            stamp = with_fingerprint(self._real_folder, file, stamp)
        return Entry(entry.faces, entry.false_faces, entry.mark, stamp)

    def _perform(self, edit: Edit) -> Edit:
        """Write an edit, and return its inverse."""
        before = {file: self.entry(file) for file in edit.entries}
        now = time.time_ns()
        current = self._storage.records
        changes = {file: records.encode(entry, now, current.get(file)) for file, entry in edit.entries.items()}
        self._put(changes, missing=self._missing)
        return replace(edit, entries=before)

    def _replay(self, edit: Edit) -> Edit:
        """Perform a step of the history, which says what was true of each image as it was then."""
        self._require_editable()
        outdated = {
            file: replace(entry, changed=True)
            for file, entry in edit.entries.items()
            if entry.stamp and has_changed(self._real_folder, file, entry.stamp)
        }
        return self._perform(replace(edit, entries={**edit.entries, **outdated}))

    def _put(self, changes: Mapping[str, bytes], *, missing: set[str]) -> None:
        """Save records, note which images are missing, and keep the counts right."""
        files: Set[str] = changes.keys()
        if missing is not self._missing:
            files = files | (missing ^ self._missing)
        before = Counter(map(self.status, files))
        self._storage.put(changes)
        self._missing = missing
        after = Counter(map(self.status, files))
        counts = self._counts + after - before
        del counts[Status.UNLABELLED]
        self._counts = counts

    def _require_editable(self) -> None:
        if not self.condition.editable:
            self.require_saved()
