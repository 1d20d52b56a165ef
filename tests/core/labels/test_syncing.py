"""Saved means saved: under sync tools, beside other writers, and when a backup is restored."""

import shutil
import sqlite3
import time
from dataclasses import replace

import pytest

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Status, shown
from faceloupe.core.labels.save_status import State
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.folders import find_media
from tests.labelling import label, noses, read_folder, reconcile, reopened
from tests.photos import send_labels, sync

ALL = {"1.jpg": 1, "2.jpg": 2, "3.jpg": 3, "trip/1.jpg": 4}


@pytest.fixture
def pair(labelled, tmp_path):
    """Two people's stores, open on their own copies of one folder."""
    with Store.open(labelled) as mine, Store.open(shutil.copytree(labelled, tmp_path / "theirs")) as theirs:
        mine.author, theirs.author = "one", "two"
        reconcile(mine)
        reconcile(theirs)
        yield mine, theirs


def meet(mine, theirs):
    sync(mine.folder, theirs.folder)
    reconcile(theirs)
    return reconcile(mine)


def test_two_people_who_label_different_images_both_keep_everything(pair):
    mine, theirs = pair
    label(mine, "1.jpg", 10)
    label(theirs, "2.jpg", 20)
    assert not mine.has_news()
    sync(mine.folder, theirs.folder)
    assert mine.has_news()
    findings = meet(mine, theirs)
    assert (findings.files, findings.message) == (["2.jpg"], "Labels of 1 image arrived from elsewhere.")
    assert noses(mine.label_set()) == noses(theirs.label_set()) == ALL | {"1.jpg": 10, "2.jpg": 20}


@pytest.mark.parametrize("afterwards", [reconcile, Store.close, lambda store: label(store, "3.jpg", 3.0)])
def test_a_sync_tool_that_replaces_the_whole_store_loses_nothing(pair, afterwards):
    mine, theirs = pair
    label(mine, "1.jpg", 10)
    label(mine, "3.jpg", 3 if afterwards in (reconcile, Store.close) else 30)
    label(theirs, "2.jpg", 20)
    shutil.rmtree(mine.directory)
    shutil.copytree(theirs.directory, mine.directory)
    afterwards(mine)
    assert noses(read_folder(mine.folder)) == ALL | {"1.jpg": 10, "2.jpg": 20}


def test_an_older_copy_of_our_own_file_coming_back_loses_nothing(pair):
    mine, theirs = pair
    label(mine, "1.jpg", 10)
    send_labels(mine.folder, theirs.folder)
    label(mine, "2.jpg", 20)
    send_labels(theirs.folder, mine.folder, mirror=True)
    label(mine, "3.jpg", 30)
    assert noses(read_folder(mine.folder)) == ALL | {"1.jpg": 10, "2.jpg": 20, "3.jpg": 30}


def test_two_versions_of_one_image_are_both_kept_until_somebody_chooses(pair):
    mine, theirs = pair
    label(mine, "1.jpg", 10)
    label(theirs, "1.jpg", 20)
    assert "Two people labelled 1 image differently" in meet(mine, theirs).message
    mine.apply(Edit("Tag", {"1.jpg": replace(mine.entry("1.jpg"), split="test")}))
    assert (mine.status("1.jpg"), "1.jpg" in noses(mine.label_set())) == (Status.CONFLICT, False)
    later, earlier = mine.versions("1.jpg")
    assert [(each.faces[0].points[2, 0], each.faces[0].author) for each in (later, earlier)] == [
        (20, "two"),
        (10, "one"),
    ]
    mine.apply(Edit("Confirm", {"1.jpg": gestures.confirm(earlier, shown(earlier, None))}))
    meet(mine, theirs)
    assert noses(theirs.label_set())["1.jpg"] == 10
    mine.undo()
    meet(mine, theirs)
    assert [each.faces[0].points[2, 0] for each in theirs.versions("1.jpg")] == [20, 10]


def test_the_same_answer_from_both_and_tags_from_one_are_no_conflict(pair):
    mine, theirs = pair
    for store in pair:
        label(store, "1.jpg", 10)
    label(theirs, "2.jpg", 20)
    mine.apply(Edit("Split", {file: replace(entry, split="test") for file, entry in mine.entries().items()}))
    meet(mine, theirs)
    assert noses(theirs.label_set()) == ALL | {"1.jpg": 10, "2.jpg": 20}
    assert {image.split for image in theirs.label_set().images} == {"test"}


def test_a_correction_wins_even_from_a_computer_whose_clock_is_behind(pair, monkeypatch):
    mine, theirs = pair
    label(mine, "1.jpg", 10)
    meet(mine, theirs)
    monkeypatch.setattr(time, "time_ns", lambda: 10**18)
    label(theirs, "1.jpg", 20)
    meet(mine, theirs)
    assert noses(mine.label_set())["1.jpg"] == 20


def test_an_edit_follows_an_image_that_a_colleague_renamed_meanwhile(pair):
    mine, theirs = pair
    (mine.folder / "1.jpg").rename(mine.folder / "new.jpg")
    reconcile(mine)
    label(theirs, "1.jpg", 20)
    (theirs.folder / "1.jpg").rename(theirs.folder / "new.jpg")
    meet(mine, theirs)
    assert (noses(mine.label_set())["new.jpg"], mine.counts()) == (20, {Status.CONFIRMED: 4})


def test_undo_never_takes_back_a_colleagues_work(pair):
    mine, theirs = pair
    label(mine, "1.jpg", 10)
    meet(mine, theirs)
    label(theirs, "1.jpg", 20)
    meet(mine, theirs)
    assert mine.undo() is None


def test_a_colleagues_scheme_and_attributes_arrive(pair):
    mine, theirs = pair
    theirs.apply(Edit("Define", scheme=IBUG68, attributes=[{"name": "glasses"}]))
    label(mine, "1.jpg", 10)
    meet(mine, theirs)
    assert (mine.scheme, mine.attributes) == (IBUG68, [{"name": "glasses"}])
    assert theirs.entry("1.jpg").faces[0].points[IBUG68.index_of["nose_tip"], 0] == 10


def test_a_share_without_locks_is_read_and_written(labelled, monkeypatch):
    def connect(path, *arguments, real=sqlite3.connect, **options):
        if labelled.name in str(path):
            raise sqlite3.OperationalError("database is locked")
        return real(path, *arguments, **options)

    monkeypatch.setattr(sqlite3, "connect", connect)
    with Store.open(labelled) as store:
        label(store, "1.jpg", 10)
        assert store.save_status.state is State.SAVED
    assert noses(read_folder(labelled)) == ALL | {"1.jpg": 10}


@pytest.mark.parametrize("how", ["in the window", "by copying it over labels.sqlite"])
def test_a_restored_backup_holds_whatever_a_parent_folder_has(labelled, tmp_path, how):
    (backup,) = labelled.glob(".faceloupe/backups/*")
    with Store.open(labelled) as store:
        label(store, "1.jpg", 10)
        label(store, "trip/1.jpg", 40)
        store.apply(Edit("Scheme", scheme=IBUG68))
    reopened(tmp_path)
    (labelled / "1.jpg").rename(labelled / "renamed.jpg")
    expected = {"2.jpg": 2, "3.jpg": 3, "renamed.jpg": 1, "trip/1.jpg": 4}
    if how == "in the window":
        with Store.open(labelled) as store:
            reconcile(store)
            assert sorted(store.restore(backup, find_media(labelled))) == ["renamed.jpg", "trip/1.jpg"]
            assert store.undo() and store.scheme == IBUG68 and store.redo()
    else:
        shutil.copy(backup, labelled / ".faceloupe" / "labels.sqlite")
        assert noses(read_folder(labelled)) == expected
    assert reopened(labelled) == expected
    assert reopened(labelled / "trip") == {"1.jpg": 4}
    with Store.open(tmp_path) as parent:
        reconcile(parent)
        parent.apply(Edit("Scheme", scheme=FIVE_POINTS))
        assert noses(parent.label_set()) == {f"photos/{file}": x for file, x in expected.items()}
    with Store.open(labelled) as store:
        reconcile(store)
        label(store, "2.jpg", 20)
    assert reopened(labelled) == expected | {"2.jpg": 20}


def test_a_damaged_backup_is_not_restored(labelled):
    (backup,) = labelled.glob(".faceloupe/backups/*")
    backup.write_bytes(backup.read_bytes()[:-200])
    with Store.open(labelled) as store, pytest.raises(FaceloupeError, match="damaged"):
        store.restore(backup, find_media(labelled))
    assert reopened(labelled) == ALL
