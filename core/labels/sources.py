"""Rows from outside a folder's label files: from format 1, backups, its parents and the user's own data folder."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from faceloupe.core.base.progress import Reporter
from faceloupe.core.data.picture_names import split_name
from faceloupe.core.labels import backups, format1, label_files, locations
from faceloupe.core.labels.identity import Identities
from faceloupe.core.labels.label_files import LabelFiles
from faceloupe.core.labels.reconcile import place
from faceloupe.core.labels.rows import DEFINITION, Row, Table, add_rows, add_table, renamed
from faceloupe.core.labels.save_status import State, StoreError

_SAMPLE = 20  # rows by which a folder is known again


class Repair(NamedTuple):
    """What the latest backup can add to label files that have come to harm."""

    rows: list[Row]
    problem: str  # what is lost all the same; empty if nothing


class Spare(NamedTuple):
    """The rows that a directory among the user's own data has for a folder."""

    directory: Path
    rows: list[Row]
    is_ours_alone: bool  # whether no other folder can need them


def read_format1(directory: Path, *, strict: bool = False) -> list[Row]:
    """The rows of a directory's `labels.sqlite`, if that is in format 1.

    A damaged or deleted one gives all that it and its backups have left or, if `strict`, raises StoreError.
    """
    path = directory / format1.NAME
    old_backups = [backup for backup in backups.backups(directory) if backup.suffix == path.suffix]
    if not os.access(path, os.F_OK):
        if not (old_backups and strict):
            return [row for backup in old_backups for row in backups.read(backup)[0]]
        raise StoreError(f"{path}: the labels file is gone; the window can restore it from backups", State.DAMAGED)
    if format1.is_marker(path) or backups.lengths_in(path) is not None:
        return []
    rows, whole = backups.read(path)
    if whole:
        return rows
    if strict:
        raise damaged(path)
    return [*rows, *(row for backup in old_backups for row in backups.read(backup)[0])]


def damaged(path: Path) -> StoreError:
    """The error for a file that has lost labels."""
    cause = "the labels file is damaged. It has been left as it is; the window can restore the labels"
    return StoreError(f"{path}: {cause}", State.DAMAGED)


def repair(files: LabelFiles) -> Repair:
    """Make up for label files that are damaged, or gone or shorter since the latest backup."""
    harmed = {name: state.damaged_to for name, state in files.files.items() if state.damaged_to}
    rows: list[Row] = []
    for backup in reversed(backups.backups(files.directory)):
        lengths = backups.lengths_in(backup)
        if lengths is None:
            continue
        short = any(name not in files.files or files.files[name].length < size for name, size in lengths.items())
        if not (harmed or short):
            break
        found, whole = backups.read(backup)
        rows += found
        if whole:
            harmed = {name: end for name, end in harmed.items() if end > lengths.get(name, 0)}
            break
    return Repair(rows, str(damaged(files.path(min(harmed)))) if harmed else "")


def read_above(folder: Path) -> Iterator[Row]:
    """The rows that folders above `folder` have for it in format 1, which kept no copy in subfolders."""
    for above in folder.parents:
        if os.access(above / locations.DIRECTORY / format1.NAME, os.R_OK):
            rows = read_format1(above / locations.DIRECTORY)
            yield from renamed(rows, strip=locations.prefix_between(above, folder))


def read_moved_in(folder: Path, files: Sequence[str], progress: Reporter) -> Table:
    """The rows of those `files` that have been moved into `folder` from elsewhere in a labelled folder above it."""
    found: Table = {}
    for above in folder.parents:
        with suppress(OSError):  # It may be somebody else's folder.
            table = _read_label_files(above, "")
            for subfolder in locations.labelled_subfolders(above, table):
                add_table(table, _read_label_files(above, subfolder))
            gone = {file: rows for file, rows in table.items() if not os.access(above / split_name(file)[0], os.F_OK)}
            prefix = locations.prefix_between(above, folder)
            place(gone, [prefix + file for file in files] if gone else [], Identities(above), progress).move_rows(gone)
            here = [row for row in chain(*gone.values()) if row.file not in table]
            add_rows(found, renamed(here, strip=prefix))
    return found


def read_fallbacks(folder: Path, own_directory: Path, identities: Identities) -> list[Spare]:
    """The rows that the user's data folder has for `folder`, but for those in `own_directory`."""
    found = []
    folder_id = _id_of(folder)
    for directory, made_for in locations.fallbacks():
        related = folder.is_relative_to(made_for) or made_for.is_relative_to(folder)
        strip = locations.prefix_between(made_for, folder)
        add = locations.prefix_between(folder, made_for)
        # A spare copy knows its folder by its id. Only a folder that could never be written to has none.
        wanted_id = "" if strip or add else locations.read_id(directory)
        is_still_there = os.access(made_for, os.F_OK) and wanted_id in ("", _id_of(made_for))
        if directory == own_directory or (is_still_there and not related) or wanted_id not in ("", folder_id):
            continue
        with suppress(OSError, StoreError):  # Unreadable, and most likely of some other folder.
            files = LabelFiles(directory)
            files.refresh()
            pictures = [*chain(*files.table.values()), *read_format1(directory), *repair(files).rows]
            rows = list(renamed([row for row in pictures if row.kind != DEFINITION], strip=strip, add=add))
            if wanted_id or _share_in_place(rows, identities) > (0 if related else 0.5):
                rows += () if strip or add else chain(*files.definitions.values())
                found.append(Spare(directory, rows, is_ours_alone=bool(wanted_id) or made_for == folder))
    return found


def remove_labels(directory: Path) -> None:
    """Remove the labels from a fallback directory, once they are saved in their folder. Its models stay."""
    with suppress(OSError):
        (directory / format1.NAME).unlink(missing_ok=True)
    for name in (backups.SUBDIRECTORY, label_files.SUBDIRECTORY):
        shutil.rmtree(directory / name, ignore_errors=True)


def _read_label_files(folder: Path, prefix: str) -> Table:
    files = LabelFiles(folder / prefix / locations.DIRECTORY, prefix)
    files.refresh()
    return files.table


def _id_of(folder: Path) -> str:
    return locations.read_id(folder / locations.DIRECTORY)


def _share_in_place(rows: Iterable[Row], identities: Identities) -> float:
    """How many of the latest labelled pictures are here under the same name, from 0 to 1."""
    latest = sorted((row for row in rows if not row.is_empty), key=lambda row: -row.time)
    sample = list(islice(latest, _SAMPLE))
    here = [(identities.compared_with(row.file, [row.picture]), row) for row in sample]
    return sum(bool(now and now.matches(row.picture)) for now, row in here) / max(1, len(sample))
