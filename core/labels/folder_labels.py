"""Everything that changes a folder's rows: edits, undo, others' edits, renamed files and restored backups."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, no_progress
from faceloupe.core.labels import backups, entry_json, locations, sources
from faceloupe.core.labels.current import CurrentLabels
from faceloupe.core.labels.definitions import Definitions
from faceloupe.core.labels.editing import Editor, changes_for, changes_towards
from faceloupe.core.labels.entry import Status
from faceloupe.core.labels.identity import Identity
from faceloupe.core.labels.reconcile import Findings, place
from faceloupe.core.labels.rows import DEFINITION, MOVED, Row, Rows, Table, add_rows, add_table
from faceloupe.core.labels.save_status import State, StoreError
from faceloupe.core.labels.storage import Storage
from faceloupe.core.labels.undo import Change, Edit, History, Step

_FINGERPRINTS_PER_SAVE = 2000  # so that closing the window loses little of a long run


class FolderLabels:
    """The state behind a `Store`. Methods that take `progress` are slow, and hold the lock only when they must."""

    def __init__(self, folder: Path, lock: AbstractContextManager, *, writing: bool, accept_damage: bool) -> None:
        self.storage = storage = Storage(folder)
        try:
            storage.load(writing=writing, accept_damage=accept_damage)
        except StoreError as error:
            if not writing:
                raise
            storage.save_status = error.save_status
            storage.table = {}
        self.history = History(self._replay)
        self.undecoded: set[str] = set()  # names with rows whose picture is known only by its bytes
        self._lock = lock
        self._editor = Editor()
        self._definitions = Definitions.of(storage.definitions)
        self._is_first_check = True
        self._arrived: set[str] = set()  # names with rows from others, which some directory may lack
        self.attributes = self._definitions.attributes()
        self.current = CurrentLabels(storage.table, self._definitions.scheme())
        self.current.update(storage.table)

    def require_editable(self) -> None:
        """Raise StoreError unless edits are accepted."""
        status = self.storage.save_status
        if not status.editable:
            raise StoreError(status.message, status.state)

    def identify(self, files: Sequence[str], progress: Reporter, *, decode: bool) -> dict[str, Identity]:
        """What each of these files holds now, if it can be read."""
        with self._lock:
            self.storage.follow_folder()
        identities, table = self.storage.identities, self.storage.table
        found = {}
        if decode:
            new = [file for file in files if file not in table]
            found = identities.decode_all(new, "Reading images", progress)
        for file in files:
            if file in found:
                continue
            now = identities.of(file, decode=False)
            if now and not now.pixels:
                labelled = [row.picture for row in table.get(file, ())]
                identities.learn(labelled)
                now = identities.of(file, decode=True) if decode else identities.compared_with(file, labelled)
            if now:
                found[file] = now
        return found

    def apply(self, edit: Edit, pictures: Mapping[str, Identity], author: str) -> list[str]:
        """Carry out an edit, whose files hold these `pictures`, and name the images that it changed."""
        self.require_editable()
        current = self.current
        scheme = edit.scheme or current.scheme
        signing = None if edit.keep_authors else author
        changes = []
        for file, entry in edit.entries.items():
            changes += changes_for(file, entry, current, now=pictures.get(file), scheme=scheme, author=signing)
        definitions = self._definitions
        if scheme != current.scheme:
            definitions = definitions._replace(scheme_json=entry_json.to_json(scheme.to_json()))
        if edit.attributes is not None:
            definitions = definitions._replace(attributes_json=entry_json.to_json(edit.attributes))
        step = Step(edit.title, changes, edit.face, None if definitions == self._definitions else definitions)
        if changes or step.definitions:
            self.history.record(self._perform(step, pictures))
        return step.files

    def rotate_versions(self, file: str) -> None:
        """Put the first version of a conflict last."""
        versions = self.current.shown(file).labels
        if len(versions) > 1:
            change = Change(file, versions[0].picture, False, [*versions[1:], versions[0]])
            self.history.record(self._replay(Step("Show the other version", [change])))

    def reconcile(self, files: Sequence[str], progress: Reporter) -> Findings:
        """Take in others' edits, and fit the labels to the folder's `files`."""
        storage, current = self.storage, self.current
        findings = Findings()
        with self._lock:
            revision, statuses = len(current.updated), current.statuses.copy()
        try:
            self._take_news(files, findings)
        except OSError as error:
            raise FaceloupeError(f"{error.filename}: the labels cannot be read ({error.strerror})") from error
        if self._is_first_check:
            storage.identities.load(storage.directory)
            if not storage.table:  # Reading all of a parent's labels at every opening would be slow.
                moved_in = sources.read_moved_in(storage.folder.path, files, progress)
                with self._lock:
                    self._arrived.update(add_table(storage.table, moved_in))
                    current.update(moved_in)
            findings.from_others.clear()  # Labels in subfolders are no news to somebody who has just opened the folder.
            self._is_first_check = False
        while not self._try_placing(files, findings, progress):
            pass
        if backup := storage.requested_backup():
            self.restore(backup, files, progress)
            findings.restored = True
            with self._lock, suppress(OSError):
                if storage.save_status.state is State.SAVED:
                    storage.write_marker()
        with self._lock:
            findings.files = list(set(current.updated[revision:]))
            new = {file: current.statuses.get(file) for file in findings.files}
            new = {file: status for file, status in new.items() if status is not statuses.get(file)}
        findings.changed = {file for file, status in new.items() if status is Status.CHANGED}
        findings.conflicts = {file for file, status in new.items() if status is Status.CONFLICT}
        findings.newly_missing = sum(status is Status.MISSING for status in new.values())
        storage.do_upkeep(self._lock)
        return findings

    def finish_fingerprints(self, progress: Reporter) -> None:
        """Decode the pictures of `undecoded`, and note their pixels in their rows."""
        with self._lock:
            files = sorted(self.undecoded)
        for start in range(0, len(files), _FINGERPRINTS_PER_SAVE):
            batch = files[start : start + _FINGERPRINTS_PER_SAVE]
            self.storage.identities.decode_all(batch, "Reading labelled images", progress)
            with self._lock:
                self.undecoded.difference_update(batch)
                self._save([file for file in batch if self._complete_rows(file)])

    def restore(self, backup: Path, files: Sequence[str], progress: Reporter) -> list[str]:
        """Give every picture the labels that it has in a backup, as one undo step."""
        identities = self.storage.identities
        rows, whole = backups.read(backup)
        if not whole:
            raise FaceloupeError(f"{backup}: this backup is damaged, so nothing was changed")
        wanted: Table = {}
        definitions: Table = {}
        for row in rows:
            completed = msgspec.structs.replace(row, picture=identities.completed(row.picture))
            add_rows(definitions if row.kind == DEFINITION else wanted, [completed])
        placement = place(wanted, files, identities, progress)
        placement.move_rows(wanted)
        with self._lock:
            changes = list(changes_towards(self.storage.table, wanted))
            restored = Definitions.of(definitions)
            step = Step("Restore backup", changes, definitions=None if restored == self._definitions else restored)
            self.current.missing |= placement.missing
            if changes or step.definitions:
                self.history.record(self._perform(step, placement.present))
            return step.files

    def _replay(self, step: Step) -> Step:
        self.require_editable()
        return self._perform(step, self.identify(step.files, no_progress, decode=False))

    def _perform(self, step: Step, pictures: Mapping[str, Identity]) -> Step:
        """Write a step, and return its inverse. `pictures` is what its files hold now."""
        storage, current = self.storage, self.current
        completed = storage.identities.completed
        inverse = []
        for change in step.changes:
            inverse.append(self._editor.perform(storage.table, change, completed(change.picture)))
        files = step.files
        for file in files:
            if now := pictures.get(file):
                current.present[file] = now
                current.missing.discard(file)
            self._complete_rows(file)
        before = self._definitions
        if step.definitions:
            self._editor.define(storage.definitions, step.definitions)
        current.update(files)
        self._take_definitions()
        self._save(storage.table if step.definitions else files)
        return replace(step, changes=inverse, definitions=step.definitions and before)

    def _save(self, files: Collection[str]) -> None:
        self.storage.save(files)
        self.storage.copy_to_subfolders(files)

    def _take_definitions(self) -> None:
        definitions = Definitions.of(self.storage.definitions)
        if definitions.attributes_json != self._definitions.attributes_json:
            self.attributes = definitions.attributes()
        if definitions.scheme_json != self._definitions.scheme_json:
            self.current.set_scheme(definitions.scheme())
        self._definitions = definitions

    def _take_news(self, files: Sequence[str], findings: Findings) -> None:
        storage = self.storage
        for prefix in (None, *locations.labelled_subfolders(storage.folder.path, files)):
            with self._lock:
                before = storage.take_news() if prefix is None else storage.take_news_below(prefix)
                edited = {file for file, rows in before.items() if _versions(rows) != _versions(storage.table[file])}
                self._arrived.update(before)
                if edited:
                    findings.from_others |= edited
                    self.history.forget(edited)
                    self.current.update(edited)
                self._take_definitions()

    def _try_placing(self, files: Sequence[str], findings: Findings, progress: Reporter) -> bool:
        """Find the labelled pictures among `files` and follow them, unless an edit made meanwhile is in the way."""
        storage, current = self.storage, self.current
        with self._lock:
            snapshot, revision = storage.table.copy(), len(current.updated)
        storage.identities.learn(row.picture for rows in snapshot.values() for row in rows)
        placement = place(snapshot, files, storage.identities, progress)
        different = {file: now for file, now in placement.present.items() if now != current.present.get(file)}
        in_moves = {file for stray, target in placement.moves for file in (stray.file, target)}
        with self._lock:
            edited = set(current.updated[revision:])
            if edited & in_moves:
                return False  # Renames depend on one another, so they go together or not at all.
            if placement.moves:
                placement.move_rows(storage.table)
                self.history.rename((stray.file, stray.picture, target) for stray, target in placement.moves)
            findings.renamed = {stray.file: target for stray, target in placement.moves if not stray.is_empty}
            affected = current.note_files(different, placement.missing, but_for=edited)
            current.update(affected | in_moves)
            unsaved = {*self._arrived, *different, *in_moves}
            self._arrived = set()
            for file in unsaved:
                self._complete_rows(file)
            self._save(storage.table if storage.copies_were_lost() else unsaved)
        return True

    def _complete_rows(self, file: str) -> bool:
        """Give a name's rows the fingerprints that they lack and we know. Return whether that changed any."""
        rows = self.storage.table[file]
        if rows[0].picture.pixels and (len(rows) == 1 or all(row.picture.pixels for row in rows)):
            return False
        now = self.current.present.get(file)
        completed = tuple(self._completed(row, now) for row in rows)
        if now and any(not row.picture.pixels and now.matches(row.picture) for row in completed if row.kind != MOVED):
            self.undecoded.add(file)
        if completed == rows:
            return False
        self.storage.table[file] = completed
        return True

    def _completed(self, row: Row, now: Identity | None) -> Row:
        picture = row.picture
        if row.kind == MOVED:
            return row
        if now and not picture.content and now.matches(picture):
            picture = now
        picture = self.storage.identities.completed(picture)
        if picture == row.picture or row.picture.pixels:
            return row
        # Only just later than before, so that it never outranks a move that another writer has made.
        return msgspec.structs.replace(row, picture=picture, placed=row.placed + 1)


def _versions(rows: Rows) -> set[tuple[str, int, str]]:
    return {(row.id, row.time, row.kind) for row in rows}
