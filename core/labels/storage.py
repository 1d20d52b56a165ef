"""Keeping one folder's rows on disk, taking in those of other writers, and what happens when saving fails.

There is one rule: whatever row a directory should hold and lacks is written to it. That covers a new edit, a retry,
a migration, a repair, and a sync tool that has taken a file away.
"""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import chain
from pathlib import Path

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.log import log
from faceloupe.core.data.picture_names import split_name
from faceloupe.core.labels import backups, format1, locations, sources
from faceloupe.core.labels.definitions import as_inherited
from faceloupe.core.labels.identity import Identities
from faceloupe.core.labels.label_files import LabelFiles, timestamp
from faceloupe.core.labels.rows import DEFINITION, Row, Table, add_rows, add_table, renamed
from faceloupe.core.labels.save_status import SaveStatus, State, StoreError
from faceloupe.core.labels.stamps import Stamp, stat_file

_FINGERPRINTS_WORTH_SAVING = 1000  # before the folder is closed


class Storage:
    """The rows of a folder, which are always complete in memory, and their way to and from the disk."""

    def __init__(self, folder: Path) -> None:
        self.folder = locations.OpenFolder(folder)
        self.identities = Identities(folder)
        self.table: Table = {}
        self.definitions: Table = {}
        self.save_status = self._not_open()
        self.is_safe = True  # whether every edit is on some disk
        self._backup_wanted = False
        self._home = LabelFiles(folder / locations.DIRECTORY)
        self._subfolders: dict[str, LabelFiles] = {}  # by prefix
        self._spare: LabelFiles | None = None
        self._absorbed: set[Path] = set()  # spare copies, which can go once all is saved
        self._format1_stamps: dict[str, Stamp | None] = {}  # by prefix, of the files that have been read
        self._id = ""
        self._losses_below = -1
        self._losses_made_up = -1  # `LabelFiles.losses` when the home directory last held every row

    @property
    def directory(self) -> Path:
        """Where the labels are kept."""
        return self._home.directory

    def load(self, *, writing: bool, accept_damage: bool = False) -> None:
        """Read the folder's rows. `save_status` then says whether they can be edited. Raises StoreError."""
        folder = self.folder.path
        if writing:
            self._open_for_writing()
        try:
            self._home.refresh()
            self.table = self._home.take_news()
            repair = sources.repair(self._home)
            self._add(repair.rows)
            if not (self.table or self._home.files):
                self._add(sources.read_format1(self.directory, strict=not accept_damage))
                self._format1_stamps[""] = stat_file(self.directory, format1.NAME)
            self.take_news()
            if repair.problem and not accept_damage:
                raise StoreError(repair.problem, State.DAMAGED)
            if self.directory.parent != folder:
                self.take_news_below("")
            self._add(sources.read_above(folder))
            for spare in sources.read_fallbacks(folder, self.directory, self.identities):
                self._add(spare.rows)
                if spare.is_ours_alone:
                    self._absorbed.add(spare.directory)
        except OSError as error:
            raise StoreError(f"{folder}: the labels cannot be read ({_cause(error)})", State.UNSUPPORTED) from error
        self.save(())

    def follow_folder(self) -> bool:
        """Read and write where the folder is now, and return whether it has moved."""
        old = self.folder.path
        if not self.folder.follow():
            return False
        self.identities.folder = self.folder.path
        for files in (self._home, *self._subfolders.values()):
            if files.directory == old / files.prefix / locations.DIRECTORY:
                files.directory = self.folder.path / files.prefix / locations.DIRECTORY
        return True

    def has_news(self) -> bool:
        """Whether another writer or a sync tool has changed the folder's own directory, or the folder has moved."""
        format1_changed = stat_file(self.directory, format1.NAME) != self._format1_stamps.get("")
        return self.follow_folder() or format1_changed or self._home.has_news()

    def take_news(self) -> Table:
        """Merge what others have written to the folder's own directory. Return the former rows of what changed."""
        self.follow_folder()
        changed = self._take_news(self._home, "")
        add_table(self.definitions, self._home.definitions)
        return changed

    def take_news_below(self, prefix: str) -> Table:
        """As `take_news`, for the directory in a subfolder."""
        files = self._subfolder(prefix)
        is_new_folder = not (self.table or self.definitions)
        changed = self._take_news(files, f"./{prefix}")
        if not prefix:  # the folder's own directory, which is read-only
            add_table(self.definitions, files.definitions)
        elif is_new_folder:
            add_table(self.definitions, as_inherited(files.definitions))
        return changed

    def requested_backup(self) -> Path | None:
        """The backup that a person has copied over `labels.sqlite` to go back to it, if any."""
        path = self.directory / format1.NAME
        return None if backups.lengths_in(path) is None else path

    def save(self, files: Collection[str]) -> None:
        """Write the rows of these files, if we may. A failure changes `save_status`, and leaves them for a retry."""
        if not self.save_status.editable:
            return
        self.follow_folder()
        try:
            self._save_at_home(files)
        except OSError as error:
            self._losses_made_up = -1
            self.is_safe = self._save_spare_copy()
            kept = "A spare copy is in your own data folder" if self.is_safe else "They are kept in this window"
            message = f"Edits are not saved to {self.directory}: {_cause(error)}. {kept} until a retry succeeds."
            self.save_status = SaveStatus(State.UNSAVED, message)
            log.error("%s", message, exc_info=error)
            return
        self.is_safe = True
        self.save_status = self._saved()

    def copy_to_subfolders(self, files: Iterable[str]) -> None:
        """Keep a copy of these files' rows beside their pictures, so that a subfolder takes its labels along."""
        if self.save_status.state is not State.SAVED or self.directory.parent != self.folder.path:
            return
        by_prefix: defaultdict[str, list[str]] = defaultdict(list)
        for file in files:
            if "/" in file:
                picture_file, _ = split_name(file)
                by_prefix[picture_file[: picture_file.rfind("/") + 1]].append(file)
        inherited = as_inherited(self.definitions)
        by_prefix.pop("", None)
        for prefix, names in by_prefix.items():
            subfolder = self.folder.path / prefix
            # Other folders may link to the same images, and have labels of their own for them.
            if prefix not in self._subfolders and subfolder.resolve() != subfolder:
                continue
            with suppress(OSError):  # The labels are saved, and the next session tries again.
                copies = self._subfolder(prefix)
                copies.refresh()
                copies.save(self.table, names, inherited)

    def copies_were_lost(self) -> bool:
        """Whether a subfolder may lack any copy: at the first call, and if its files were removed since the last."""
        before, self._losses_below = self._losses_below, sum(files.losses for files in self._subfolders.values())
        return before != self._losses_below

    def write_marker(self) -> None:
        """Put the marker in place of `labels.sqlite`, whose rows must have been saved."""
        path = self.directory / format1.NAME
        with replacing(path) as draft:
            draft.write_bytes(format1.marker())
        format1.journal(path).unlink(missing_ok=True)
        self._format1_stamps[""] = stat_file(self.directory, format1.NAME)

    def do_upkeep(self, lock: AbstractContextManager, *, closing: bool = False) -> None:
        """Make a backup and keep the fingerprints, if either is due. `lock` guards the rows, and is held briefly."""
        if self.save_status.state is not State.SAVED:
            return
        if self.identities.unsaved > (0 if closing else _FINGERPRINTS_WORTH_SAVING):
            self.identities.save(self.directory)
        with suppress(OSError):  # The labels are saved, and the next call tries again.
            if self._backup_wanted and (closing or backups.is_due(self.directory)):
                with lock:
                    self._backup_wanted = False
                    rows = [*chain(*self._home.definitions.values()), *chain(*self._home.table.values())]
                    lengths = {name: state.length for name, state in self._home.files.items()}
                backups.back_up(self.directory, rows, lengths)

    def close(self) -> None:
        """End our files, make a backup if anything was written, and stop writing."""
        if self.save_status.state is State.SAVED:
            for files in (self._home, *self._subfolders.values()):
                with suppress(OSError):
                    files.close()
            self.do_upkeep(nullcontext(), closing=True)
        self.folder.release()
        self.save_status = self._not_open()

    def _open_for_writing(self) -> None:
        folder = self.folder.path
        try:
            self._home = LabelFiles(locations.writable_directory(folder))
        except OSError as error:
            self.save_status = SaveStatus(State.LOCKED, f"{folder}: labels cannot be saved here ({_cause(error)}).")
            return
        if self.directory.parent == folder:
            self._id = locations.make_id(self.directory)
        self.folder.hold()
        self.save_status = self._saved()

    def _subfolder(self, prefix: str) -> LabelFiles:
        if prefix not in self._subfolders:
            directory = self.folder.path / prefix / locations.DIRECTORY
            self._subfolders[prefix] = LabelFiles(directory, prefix, durable=False)
        return self._subfolders[prefix]

    def _take_news(self, files: LabelFiles, key: str) -> Table:
        files.refresh()
        news = files.take_news()
        stamp = stat_file(files.directory, format1.NAME)
        if stamp and stamp != self._format1_stamps.get(key):
            add_rows(news, renamed(sources.read_format1(files.directory), add=files.prefix))
            if files is self._home:
                self._losses_made_up = -1
        self._format1_stamps[key] = stamp
        return add_table(self.table, news)

    def _add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            add_rows(self.definitions if row.kind == DEFINITION else self.table, [row])

    def _save_at_home(self, files: Collection[str]) -> None:
        home = self._home
        home.refresh()
        everything = home.losses != self._losses_made_up
        everything |= self._set_aside_damaged_files()
        if home.save(self.table, self.table if everything else files, self.definitions):
            self._backup_wanted = True
        if everything:
            self._finish_migration()
            for directory in self._absorbed:
                sources.remove_labels(directory)
            self._absorbed, self._spare = set(), None
            self._id = self._id and locations.make_id(self.directory)  # A sync tool may have replaced it.
            self._losses_made_up = home.losses

    def _set_aside_damaged_files(self) -> bool:
        damaged = [name for name, state in self._home.files.items() if state.damaged_to]
        if damaged:
            # Their intact rows go to a new file first, so that they are never in memory only.
            rescued = LabelFiles(self.directory)
            rescued.save(self._home.table, self._home.table, self._home.definitions)
            rescued.close()
            for name in damaged:
                self._home.path(name).replace(self.directory / f"damaged-{name}")
            self._home.refresh()
            self._backup_wanted = True
            log.warning("Set aside damaged label files in %s: %s", self.directory, damaged)
        return bool(damaged)

    def _finish_migration(self) -> None:
        """Keep a `labels.sqlite` whose rows have been saved in format 2 under another name, and mark the folder."""
        path = self.directory / format1.NAME
        was_read = stat_file(self.directory, format1.NAME) == self._format1_stamps.get("")
        with suppress(FileNotFoundError, StoreError):
            if was_read and not format1.is_marker(path) and not self.requested_backup():
                with replacing(self.directory / f"format-1-{timestamp()}.sqlite") as draft:
                    shutil.copyfile(path, draft)
                self.write_marker()

    def _save_spare_copy(self) -> bool:
        """Write what the folder lacks to the user's data folder, which is read whenever the folder is opened."""
        try:
            directory = locations.make_fallback_directory(self.folder.path, self._id)
            if directory == self.directory:
                return False
            if not self._spare or self._spare.directory != directory:
                self._spare = LabelFiles(directory)
                self._absorbed.add(directory)
            self._spare.refresh()
            lacking = [file for file, rows in self.table.items() if rows != self._home.table.get(file)]
            self._spare.save(self.table, lacking, self.definitions)
        except OSError:
            return False
        return True

    def _saved(self) -> SaveStatus:
        if self.directory.parent == self.folder.path:
            return SaveStatus()
        return SaveStatus(State.SAVED, f"This folder is read-only, so its labels are kept in {self.directory}.")

    def _not_open(self) -> SaveStatus:
        return SaveStatus(State.LOCKED, f"{self.folder.path}: the labels are not open for writing")


def _cause(error: OSError) -> str:
    return error.strerror or str(error)
