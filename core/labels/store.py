"""The labels of one folder, as the window and the commands use them."""

import os
import threading
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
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
from faceloupe.core.labels.reconcile import Findings, belongs_here, reconcile
from faceloupe.core.labels.save_status import SaveStatus, State, StoreError
from faceloupe.core.labels.stamps import has_changed, looks_alike, stat_file, with_fingerprint
from faceloupe.core.labels.storage import Storage
from faceloupe.core.labels.undo import Edit, History
from faceloupe.core.media.folders import natural_order

_STATUSES = tuple(Status)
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
        self._real = Path(os.path.realpath(folder))
        self._guard = threading.RLock()
        self._keeper = Storage(self._real)
        self._missing: set[str] = set()
        self._counts: Counter[Status] = Counter()
        self._places_read: set[locations.StoreLocation] = set()
        self._start(writing=writing)
        log.info("Opened the labels of %s: %s", folder, self.condition.state.value if writing else "to read")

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
        return self._keeper.directory

    @property
    def condition(self) -> SaveStatus:
        return self._keeper.condition

    def entry(self, file: str) -> Entry:
        record = self._keeper.records.get(file)
        return records.decode(record) if record and record[0] else _BLANK

    def status(self, file: str) -> Status:
        record = self._keeper.records.get(file)
        if not record or not record[0]:
            return Status.UNLABELLED
        return Status.MISSING if file in self._missing else _STATUSES[record[0]]

    def statuses(self) -> dict[str, Status]:
        """The status of every image that is not unlabelled."""
        with self._guard:
            held, missing = self._keeper.records.copy(), self._missing
        found = {file: _STATUSES[record[0]] for file, record in held.items() if record[0]}
        return found | dict.fromkeys(missing & found.keys(), Status.MISSING)

    def counts(self) -> Counter[Status]:
        """How many images have each status but unlabelled."""
        return self._counts.copy()

    def label_set(self, *, unconfirmed: bool = False) -> LabelSet:
        """What is confirmed in the images that are there, in natural order. `unconfirmed` adds unfinished faces."""
        with self._guard:
            held, missing = self._keeper.records.copy(), self._missing
        files = natural_order([file for file, record in held.items() if record[0] and file not in missing])
        usual = records.lone_confirmed_faces(held)
        images = (
            LabelledImage(file, (usual[file],))
            if file in usual
            else labelled_image(file, records.decode(held[file]), unconfirmed=unconfirmed)
            for file in files
        )
        return LabelSet(self.folder, tuple(filter(None, images)), self.scheme)

    def apply(self, edit: Edit) -> list[str]:
        """Carry out an edit as one undo step, and name the images that it changed. With none, it is no step."""
        with self._guard:
            self._require_editable()
            deadline = time.monotonic() + _READING_TIME
            entries = {
                file: self._stamped(file, entry, deadline)
                for file, entry in edit.entries.items()
                if not records.says_the_same(entry, self._keeper.records.get(file))
            }
            if entries:
                self.history.record(self._perform(Edit(edit.title, entries, edit.face)))
            return list(entries)

    def undo(self) -> Edit | None:
        """Take back the last edit, and return the edit that did so."""
        with self._guard:
            return self.history.undo()

    def redo(self) -> Edit | None:
        with self._guard:
            return self.history.redo()

    def reconcile(self, files: Sequence[str], progress: Reporter = no_progress) -> Findings:
        """Fit the labels to `files`, the folder's images. It can take long, and editing may go on meanwhile."""
        absorbed = self._absorb(files)
        while True:
            held = self._keeper.records.copy()
            findings = reconcile(self._real, held, files, progress, lasting=self.condition.editable)
            with self._guard:
                edited = {file for file in findings.updates if self._keeper.records.get(file) is not held.get(file)}
                if edited & {*findings.renamed, *findings.renamed.values()}:
                    continue  # Renames depend on one another, so they go together or not at all.
                updates = {file: record for file, record in findings.updates.items() if file not in edited}
                findings.changed -= edited
                findings.newly_missing = len(findings.missing - self._missing)
                reflagged = {file for file, record in updates.items() if file not in held or held[file][0] != record[0]}
                findings.files = list(
                    {*absorbed, *reflagged, *findings.renamed.values(), *(findings.missing ^ self._missing)}
                )
                self._put(updates, missing=findings.missing)
                if findings.renamed:
                    self.history.rename(findings.renamed)
                return findings

    def recover(self) -> None:
        """Try the remedy that `condition` names. Any label may have changed afterwards: reconcile again."""
        with self._guard:
            state = self.condition.state
            if state is State.UNSAVED:
                self._keeper.save()
            elif state in (State.LOCKED, State.DAMAGED):
                self._keeper.release()
                self.predictions.close()
                self._start(writing=True, restore=state is State.DAMAGED)

    def require_saved(self) -> None:
        """Raise StoreError unless the labels can be edited and every edit is on disk."""
        if self.condition.state is not State.SAVED:
            raise StoreError(self.condition.message, self.condition.state)

    def close(self, *, discard: bool = False) -> bool:
        """Let go of the folder. If that would lose edits, stay open and return False, unless told to `discard` them."""
        with self._guard:
            if self.condition.state is State.UNSAVED:
                self._keeper.save()
            if not self._keeper.is_safe and not discard:
                return False
            self._keeper.release()
            self.predictions.close()
            self.settings.directory = None
            return True

    def _start(self, *, writing: bool, restore: bool = False) -> None:
        keeper = self._keeper
        if writing:
            keeper.claim()
        elif not keeper.directory.exists():
            keeper.directory = locations.fallback_directory(self._real)
        owned = keeper.directory if keeper.condition.editable else None
        try:
            if restore and owned:
                keeper.restore()
            keeper.load()
        except StoreError as error:
            if not writing:
                raise
            keeper.condition = error.condition
        self._places_read.clear()
        self._counts = Counter(self.statuses().values())
        self.predictions = Predictions(self._real, owned)
        self.settings = FolderSettings(self._real / locations.DIRECTORY, keeper.directory)
        self.settings.directory = owned

    def _absorb(self, files: Sequence[str]) -> Iterable[str]:
        """Take in later records from labelled subfolders, and from the spare place that the folder had elsewhere."""
        keeper = self._keeper
        below = [place for place in locations.places_below(self._real, files) if place not in self._places_read]
        orphans = [place for place in locations.orphans() if place not in self._places_read]
        with self._guard:
            keeper.defer_to(below)
        found = keeper.read(below)
        for place in orphans:
            with suppress(StoreError):  # Unreadable, and most likely of some other folder.
                held = dict(keeper.read([place._replace(folder=self._real)]))
                if belongs_here(self._real, held):
                    found += [pair for pair in held.items() if not records.rivals(pair[1], keeper.records.get(pair[0]))]
        with self._guard:
            self._places_read.update(below, orphans)
            later = keeper.prepare_merge(found)
            self._put(later, missing=self._missing)
            return later

    def _stamped(self, file: str, entry: Entry, deadline: float) -> Entry:
        """`entry` as said of the image as it is now."""
        stamp = stat_file(self._real, file)
        record = self._keeper.records.get(file)
        known = records.head(record).stamp if record else None
        if stamp is None or (known and known.fingerprint and looks_alike(known, stamp)):
            stamp = known
        elif time.monotonic() < deadline:
            stamp = with_fingerprint(self._real, file, stamp)
        return Entry(entry.faces, entry.false_faces, entry.mark, stamp)

    def _perform(self, edit: Edit) -> Edit:
        """Write an edit, and return its inverse."""
        inverse = Edit(edit.title, {file: self.entry(file) for file in edit.entries}, edit.face)
        now, held = time.time_ns(), self._keeper.records
        changes = {file: records.encode(entry, now, held.get(file)) for file, entry in edit.entries.items()}
        self._put(changes, missing=self._missing)
        return inverse

    def _replay(self, edit: Edit) -> Edit:
        """Perform a step of the history, which says what was true of each image as it was then."""
        self._require_editable()
        outdated = {
            file: replace(entry, changed=True)
            for file, entry in edit.entries.items()
            if entry.stamp and has_changed(self._real, file, entry.stamp)
        }
        return self._perform(replace(edit, entries={**edit.entries, **outdated}))

    def _put(self, changes: Mapping[str, bytes], *, missing: set[str]) -> None:
        files = changes.keys() if missing is self._missing else changes.keys() | (missing ^ self._missing)
        before = Counter(map(self.status, files))
        self._keeper.put(changes)
        self._missing = missing
        counts = self._counts + Counter(map(self.status, files)) - before
        del counts[Status.UNLABELLED]
        self._counts = counts

    def _require_editable(self) -> None:
        if not self.condition.editable:
            self.require_saved()
