"""What keeps labels through a power cut. Killing a process cannot show it, as the system's cache outlives that."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from faceloupe.core.base.atomic import replacing
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.exchange.exporting import export
from faceloupe.core.formats.registry import EXPORTED
from faceloupe.core.labels import backups, label_files
from faceloupe.core.labels.store import Store
from faceloupe.core.media.images import write_image
from tests.data import ROOT
from tests.labelling import label, points_at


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


def test_every_edit_is_flushed_before_it_counts_as_saved(folder, monkeypatch):
    synced = set()

    def fsync(descriptor, real=os.fsync):
        status = os.fstat(descriptor)
        synced.add((status.st_ino, status.st_size))
        real(descriptor)

    def is_flushed(path):
        return (path.stat().st_ino, path.stat().st_size) in synced

    monkeypatch.setattr(os, "fsync", fsync)
    with Store.open(folder) as store:
        for edit in (lambda: label(store, "1.jpg", 10), store.undo, store.redo):
            edit()
            (path,) = store.directory.glob("labels/*")
            assert is_flushed(path)
        assert os.name == "nt" or is_flushed(path.parent)


def test_a_backup_and_a_joined_file_are_flushed_before_they_appear(folder, flushed, monkeypatch):
    monkeypatch.setattr(label_files, "_MOST_FILES", 0)
    with Store.open(folder) as store:
        label(store, "trip/1.jpg", 10)
    (backup,) = backups.backups(store.directory)
    joined = list(folder.resolve().rglob("labels/*.jsonl"))
    assert [flushed[path] for path in (backup, *joined)] == [True] * 3


def test_migrated_labels_are_flushed_before_the_old_file_goes(tmp_path, flushed):
    directory = shutil.copytree(ROOT / "tests" / "released" / "store", tmp_path.resolve() / ".faceloupe")
    with Store.open(tmp_path):
        paths = [*directory.glob("labels/*"), *directory.glob("format-1-*"), directory / "labels.sqlite"]
    assert [(path, was) for path, was in flushed.items() if path in paths] == [(path, True) for path in paths]
    assert len(paths) == 3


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
