"""What keeps labels through a power cut. Killing a process cannot show it, as the system's cache outlives that."""

import os
import sqlite3
from pathlib import Path

import numpy as np
import pytest

from faceloupe.core.base.atomic import replacing
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.exchange.exporting import export
from faceloupe.core.formats.registry import EXPORTED
from faceloupe.core.labels import backups
from faceloupe.core.labels.store import Store
from faceloupe.core.media.images import write_image
from tests.labelling import label, points_at

EXTRA = 3  # SQLite's number for the level of `synchronous` that also flushes the removal of the journal


@pytest.fixture
def flushed(monkeypatch):
    """For each file that a draft has replaced, whether the draft was flushed, at its full size, beforehand."""
    synced, found = set(), {}

    def fsync(descriptor, real=os.fsync):
        status = os.fstat(descriptor)
        synced.add((status.st_ino, status.st_size))
        real(descriptor)

    def replace(draft, target, real=Path.replace):
        status = draft.stat()
        found[Path(target)] = (status.st_ino, status.st_size) in synced
        synced.clear()
        return real(draft, target)

    monkeypatch.setattr(os, "fsync", fsync)
    monkeypatch.setattr(Path, "replace", replace)
    return found


def test_every_edit_is_committed_with_a_journal_and_a_full_flush(labelled, monkeypatch):
    commits = []

    class Watched(sqlite3.Connection):
        def executemany(self, statement, rows):
            if "INTO labels" in statement:
                names = "synchronous", "fullfsync", "journal_mode"
                commits.append(tuple(self.execute(f"PRAGMA {name}").fetchone()[0] for name in names))
            return super().executemany(statement, rows)

    def connect(*arguments, real=sqlite3.connect, **options):
        return real(*arguments, factory=Watched, **options)

    monkeypatch.setattr(sqlite3, "connect", connect)
    with Store.open(labelled) as store:
        label(store, "1.jpg", 10)
        store.undo()
        store.redo()
    assert commits == [(EXTRA, 1, "delete")] * 3


def test_a_new_labels_file_and_its_backup_are_flushed_before_they_appear(store, flushed):
    label(store, "1.jpg", 10)
    (backup,) = backups.backups(store.directory)
    assert flushed == {store.directory / "labels.sqlite": True, backup: True}


def test_restored_labels_and_the_damaged_file_are_flushed_before_they_appear(labelled, flushed):
    path = labelled.resolve() / ".faceloupe" / "labels.sqlite"
    path.write_bytes(b"damage" * 100)
    with Store.open(labelled) as store:
        store.recover()
    (damaged,) = path.parent.glob("damaged-*")
    assert flushed[path] and flushed[damaged]


def test_files_are_flushed_unless_they_can_be_made_again(tmp_path, flushed):
    with replacing(tmp_path / "table.csv") as draft:
        draft.write_text("rows")
    write_image(tmp_path / "figure.png", np.zeros((4, 4), np.uint8))
    write_image(tmp_path / "crop.png", np.zeros((4, 4), np.uint8), durable=False)
    assert {path.name: was for path, was in flushed.items()} == {
        "table.csv": True,
        "figure.png": True,
        "crop.png": False,
    }


def test_an_exported_label_file_is_flushed_before_it_appears(tmp_path, flushed):
    write_image(tmp_path / "1.png", np.zeros((200, 200), np.uint8), durable=False)
    labels = LabelSet(tmp_path, (LabelledImage("1.png", (Face(points_at(100)),)),))
    export(labels, EXPORTED["csv"], tmp_path / "labels.csv")
    assert flushed[tmp_path.resolve() / "labels.csv"]
