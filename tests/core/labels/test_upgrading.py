"""Format 1 is taken in wherever it turns up, and the release that wrote it stays away afterwards."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from faceloupe.core.labels.entry import Status
from faceloupe.core.labels.reading import open_for_reading
from faceloupe.core.labels.save_status import State, StoreError
from faceloupe.core.labels.store import Store
from faceloupe.core.media.folders import find_media
from tests.data import ROOT
from tests.labelling import label, noses, read_folder, reconcile, reopened, summary

RELEASED = ROOT / "tests" / "released"


@pytest.fixture
def folder(tmp_path):
    folder = shutil.copytree(RELEASED / "photos", tmp_path / "photos")
    shutil.copytree(RELEASED / "store", folder / ".faceloupe")
    return folder


@pytest.fixture
def old_file(folder):
    return folder / ".faceloupe" / "labels.sqlite"


def everything(folder):
    store = open_for_reading(folder)
    return {file: (status, summary(store.entry(file))) for file, status in store.statuses().items()}


def assert_is_the_backup(folder, latest):
    """The released backup was made before the last two edits, which cleared one image and labelled another."""
    found = everything(folder)
    assert found.pop("cleared.jpg")[0] is Status.CONFIRMED
    assert found == {file: labels for file, labels in latest.items() if file != "no-fingerprint.jpg"}


def format_of(folder):
    with closing(sqlite3.connect(folder / ".faceloupe" / "labels.sqlite")) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_migrating_keeps_the_old_file_and_marks_the_folder_for_the_first_release(folder, old_file):
    before, data = everything(folder), old_file.read_bytes()
    assert format_of(folder) == 1
    reopened(folder)
    assert (format_of(folder), format_of(folder / "sub"), everything(folder)) == (2, 2, before)
    assert [path.read_bytes() for path in folder.glob(".faceloupe/format-1-*")] == [data]


def test_migrated_labels_survive_new_metadata(folder):
    before = reopened(folder)
    with (folder / "confirmed.jpg").open("ab") as file:
        file.write(b"a rating")
    assert reopened(folder) == before


def test_the_old_file_coming_back_through_a_sync_tool_undoes_nothing(folder, old_file):
    data = old_file.read_bytes()
    with Store.open(folder) as store:
        reconcile(store)
        label(store, "confirmed.jpg", 10)
        before = everything(folder)
        old_file.write_bytes(data)
        assert store.has_news()
        reconcile(store)
    assert (everything(folder), format_of(folder)) == (before, 2)


def test_a_subfolder_of_a_folder_in_format_1_has_its_labels(folder):
    expected = {file[4:]: x for file, x in noses(read_folder(folder)).items() if file.startswith("sub/")}
    assert reopened(folder / "sub") == expected != {}


def test_a_backup_in_format_1_can_be_restored(folder):
    before = everything(folder)
    with Store.open(folder) as store:
        reconcile(store)
        label(store, "confirmed.jpg", 10)
        label(store, "unlabelled.jpg", 10)
        store.restore(store.backups()[-1], find_media(folder))
    assert_is_the_backup(folder, before)


def test_a_copy_taken_in_the_middle_of_a_write_has_the_saved_labels(folder, old_file, tmp_path):
    with closing(sqlite3.connect(old_file)) as connection:
        connection.execute("PRAGMA cache_size = 1")  # so that the unfinished write reaches the file
        connection.execute("UPDATE labels SET record = zeroblob(100000)")
        copy = shutil.copytree(folder, tmp_path / "copy")
    assert everything(copy) == everything(folder)


@pytest.mark.parametrize("keep", [None, 0, 5000])
def test_a_damaged_or_deleted_file_is_left_alone_until_it_is_restored(folder, old_file, keep):
    before, damaged = everything(folder), old_file.read_bytes()[:keep]
    old_file.unlink() if keep is None else old_file.write_bytes(damaged)
    with pytest.raises(StoreError, match="can restore"):
        read_folder(folder)
    with Store.open(folder) as store:
        assert store.save_status.state is State.DAMAGED
        assert keep is None or old_file.read_bytes() == damaged
        store.recover()
        assert store.save_status.state is State.SAVED
    assert_is_the_backup(folder, before)
