"""The labels of one folder, as the window and the commands use them."""

import os
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.garbage import collection_paused
from faceloupe.core.base.log import log
from faceloupe.core.base.progress import Reporter, no_progress
from faceloupe.core.data.faces import LabelledImage, LabelSet
from faceloupe.core.data.picture_names import is_video, split_name
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.labels import backups, locations
from faceloupe.core.labels.current import BLANK
from faceloupe.core.labels.entry import PINS_TAG, Entry, Status, labelled_image
from faceloupe.core.labels.folder_labels import FolderLabels
from faceloupe.core.labels.folder_settings import FolderSettings
from faceloupe.core.labels.predictions import Predictions
from faceloupe.core.labels.reconcile import Findings
from faceloupe.core.labels.save_status import SaveStatus, State, StoreError
from faceloupe.core.labels.undo import Edit, History, Step
from faceloupe.core.media.folders import natural_order

_ENTRIES_PER_TURN = 1000  # made while holding the lock, so that the window's own edits get a turn
_FINGERPRINTED_AT_CLOSING = 16  # pictures at most; more would hold the window up, and wait for the next session


class Store:
    """People's labels, with undo, and beside them the predictions and settings. Any thread may use it.

    An edit is on disk when `apply`, `undo` or `redo` returns, unless `save_status` says otherwise. Any number of stores
    may have one folder open, on any number of computers; `reconcile` takes in the others' edits.
    """

    def __init__(self, folder: Path, *, writing: bool) -> None:
        self.folder = folder
        self.author = ""  # whose name goes on the faces that edits change
        # Whether edits leave the decoding of their pictures to `finish_fingerprints`, as the UI thread needs.
        self.defers_decoding = False
        self._lock = threading.RLock()
        self._revisions_before = 0
        self._start(writing=writing)
        log.info("Opened the labels of %s", folder)

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Open a folder's labels for editing. If they cannot be edited, `save_status` says why."""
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
        return self._labels.storage.directory

    @property
    def save_status(self) -> SaveStatus:
        """Whether the labels can be edited, and whether every edit is on disk."""
        return self._labels.storage.save_status

    @property
    def scheme(self) -> Scheme:
        """The landmarks that the folder's faces have."""
        return self._labels.current.scheme

    @property
    def attributes(self) -> Any:
        """The folder's attribute definitions as JSON values, or None. It is the same object until they change."""
        return self._labels.attributes

    @property
    def history(self) -> History:
        """The steps to undo and redo."""
        return self._labels.history

    @property
    def revision(self) -> int:
        """A number that grows whenever an entry or a status may have changed."""
        return self._revisions_before + len(self._labels.current.updated)

    @property
    def moved_to(self) -> Path | None:
        """Where the folder is now, if it has been renamed or moved while open. Edits are saved there."""
        path = self._labels.storage.folder.path
        return None if path == self._real_folder else path

    @property
    def has_undecoded(self) -> bool:
        """Whether `finish_fingerprints` has work to do."""
        return self.save_status.editable and bool(self._labels.undecoded)

    def entry(self, file: str) -> Entry:
        """What a person has said about an image; a blank entry if nothing. Never change its arrays in place."""
        with self._lock:
            return self._labels.current.entry(file)

    def entries(self) -> dict[str, Entry]:
        """The entry of every image that has one, even if only for its tags."""
        entries = self._entries_of(list(self._labels.current.table))
        return {file: entry for file, entry in entries.items() if entry is not BLANK}

    def versions(self, file: str) -> list[Entry]:
        """Each version of an image's entry, of which a conflict has several. The first is that of `entry`."""
        with self._lock:
            current = self._labels.current
            shown = current.shown(file)
            return [current.version(file, shown, index) for index in range(max(1, len(shown.labels)))]

    def changed_since(self, revision: int) -> set[str]:
        """The images whose entry or status may differ from that at an earlier `revision`."""
        return set(self._labels.current.updated[max(0, revision - self._revisions_before) :])

    def status(self, file: str) -> Status:
        """How far an image has come."""
        return self._labels.current.statuses.get(file, Status.UNLABELLED)

    def statuses(self) -> dict[str, Status]:
        """The status of every image that is not unlabelled."""
        with self._lock:
            return self._labels.current.statuses.copy()

    def counts(self) -> Counter[Status]:
        """How many images have each status but unlabelled."""
        return self._labels.current.counts.copy()

    def fingerprint(self, file: str) -> str:
        """Digits that are the same for all images with the same pixels; empty if it cannot be read. It may decode."""
        identity = self._labels.storage.identities.of(file, decode=True)
        return identity.pixels if identity else ""

    def inheriting(self, file: str, entry: Entry) -> Entry:
        """A picture's entry, with its video's split and tags if it is a frame. Its own go first."""
        video, frame = split_name(file)
        if frame is None:
            return entry
        whole = self.entry(video)
        tags = {name: value for name, value in whole.tags.items() if name != PINS_TAG}
        if not (tags or whole.split):
            return entry
        return replace(entry, split=entry.split or whole.split, tags={**tags, **entry.tags})

    def label_set(self, *, unconfirmed: bool = False) -> LabelSet:
        """What is confirmed in the images that are there, in natural order. `unconfirmed` adds unfinished faces."""
        scheme = self.scheme
        files = [file for file, status in self.statuses().items() if status is not Status.MISSING]
        with collection_paused():
            entries = self._entries_of(natural_order(files))
            entries |= {file: self.inheriting(file, entry) for file, entry in entries.items() if file[-1].isdecimal()}
            images = [labelled_image(file, entry, scheme, unconfirmed=unconfirmed) for file, entry in entries.items()]
        if scheme is not self.scheme:  # It changed meanwhile.
            return self.label_set(unconfirmed=unconfirmed)
        labelled = tuple(filter(None, images))
        return LabelSet(self.folder, labelled, scheme, unlabelled_test=self._test_photos_besides(labelled))

    def apply(self, edit: Edit, progress: Reporter = no_progress) -> list[str]:
        """Carry out an edit as one undo step, and name the images that it changed. If nothing changes, it is no step.

        An image's first edit reads its file, which is what `progress` follows.
        """
        labels = self._labels
        labels.require_editable()
        pictures = labels.identify(edit.files, progress, decode=not self.defers_decoding)
        with self._lock, collection_paused():
            return labels.apply(edit, pictures, self.author)

    def show_next_version(self, file: str) -> None:
        """Put the first of an image's `versions` last, as one undo step. The conflict stays until an edit ends it."""
        with self._lock:
            self._labels.rotate_versions(file)

    def undo(self) -> Step | None:
        """Take back the last edit, and return the step that did so."""
        with self._lock, collection_paused():
            return self.history.undo()

    def redo(self) -> Step | None:
        """Make the last undone edit again, and return the step that did so."""
        with self._lock, collection_paused():
            return self.history.redo()

    def has_news(self) -> bool:
        """Whether somebody else has changed the folder's label files since `reconcile`. It is quick."""
        with self._lock:
            if not self.save_status.editable:
                return False
            has_news = self._labels.storage.has_news()
            self.settings.directory = self.directory  # The folder may have moved.
            return has_news

    def reconcile(self, files: Sequence[str], progress: Reporter = no_progress) -> Findings:
        """Take in others' edits, and fit the labels to `files`, the folder's images and videos.

        It can take long, and editing may go on meanwhile.
        """
        if self.save_status.state in (State.DAMAGED, State.UNSUPPORTED):
            return Findings()
        findings = self._labels.reconcile(files, progress)
        if not self.defers_decoding:
            self.finish_fingerprints(progress)
        return findings

    def finish_fingerprints(self, progress: Reporter = no_progress) -> None:
        """Decode the labelled pictures that are known only by their bytes, so that they survive new metadata."""
        if self.has_undecoded:
            self._labels.finish_fingerprints(progress)

    def backups(self) -> list[Path]:
        """The folder's backups, latest first. `backups.made_at` tells when each was made."""
        return backups.backups(self.directory)[::-1]

    def restore(self, backup: Path, files: Sequence[str], progress: Reporter = no_progress) -> list[str]:
        """Go back to a backup, as one undo step, and name the images that changed. `files` is as for `reconcile`."""
        self._labels.require_editable()
        return self._labels.restore(backup, files, progress)

    def recover(self) -> None:
        """Try the remedy that `save_status` names. Any label may have changed afterwards: reconcile again."""
        with self._lock:
            state = self.save_status.state
            if state is State.UNSAVED:
                self._labels.storage.save(())
            elif state in (State.LOCKED, State.DAMAGED):
                self._labels.storage.close()
                self.predictions.close()
                self._revisions_before = self.revision
                self._start(writing=True, accept_damage=state is State.DAMAGED)

    def require_saved(self) -> None:
        """Raise StoreError unless the labels can be edited and every edit is on disk."""
        if self.save_status.state is not State.SAVED:
            raise StoreError(self.save_status.message, self.save_status.state)

    def close(self, *, discard: bool = False) -> bool:
        """Let go of the folder. If that would lose edits, stay open and return False, unless told to `discard` them."""
        if len(self._labels.undecoded) <= _FINGERPRINTED_AT_CLOSING:
            self.finish_fingerprints()
        with self._lock:
            storage = self._labels.storage
            storage.save(())  # A sync tool may have taken our file away since the last edit.
            if not storage.is_safe and not discard:
                return False
            storage.close()
            self.predictions.close()
            self.settings.directory = None
            return True

    def _test_photos_besides(self, images: Sequence[LabelledImage]) -> tuple[LabelledImage, ...]:
        """The other photos that are fixed in the test split, with their tags and no faces."""
        others = self._labels.current.table.keys() - {image.file for image in images}
        entries = self._entries_of(sorted(file for file in others if not is_video(file)))
        in_test = {file: entry for file, entry in entries.items() if entry.split == "test"}
        return tuple(LabelledImage(file, tags=entry.tags, split=entry.split) for file, entry in in_test.items())

    def _entries_of(self, files: Sequence[str]) -> dict[str, Entry]:
        entries = {}
        with collection_paused():
            for start in range(0, len(files), _ENTRIES_PER_TURN):
                with self._lock:
                    entries.update(self._labels.current.entries(files[start : start + _ENTRIES_PER_TURN]))
        return entries

    def _start(self, *, writing: bool, accept_damage: bool = False) -> None:
        self._real_folder = folder = Path(os.path.realpath(self.folder))
        with collection_paused():
            self._labels = FolderLabels(folder, self._lock, writing=writing, accept_damage=accept_damage)
        if writing and self.save_status.message:
            log.warning("%s", self.save_status.message)
        own = folder / locations.DIRECTORY
        in_use = self.directory if writing or own.exists() else locations.fallback_directory(folder)
        self.settings = FolderSettings(own, in_use)
        self.settings.directory = self.directory if self.save_status.editable else None
        self.predictions = Predictions(folder, self.settings.directory)
