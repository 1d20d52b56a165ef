import os
import random
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from faceloupe.core.data.faces import Face
from faceloupe.core.labels import backups, locations, predictions
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.save_status import State
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.folders import find_images
from tests.labelling import (
    full_disk,
    label,
    make_files,
    noses,
    points_at,
    predicted,
    read_folder,
    read_only,
    reopened,
)
from tests.photos import latest_label_file

ALL = {"1.jpg": 1, "2.jpg": 2, "3.jpg": 3, "trip/1.jpg": 4}


@pytest.fixture
def public(monkeypatch):
    """A folder, with the user's data beside it, that an unprivileged user can reach."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o777)
        monkeypatch.setenv("XDG_DATA_HOME", f"{scratch}/data")
        yield make_files(Path(scratch, "mount", "photos"), "1.jpg", "2.jpg")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_no_saved_edit_is_lost_when_the_process_is_killed_200_times(tmp_path):
    files = [f"{index}.jpg" for index in range(40)]
    folder = make_files(tmp_path / "photos", *files)
    chance = random.Random(0)

    def changes(step):
        chosen = random.Random(step)
        return dict.fromkeys(chosen.sample(files, chosen.choice([1, 1, 25])), step)

    def edit_for_ever(first, report):
        os.write(report, b"started")
        store = Store.open(folder)
        for step in count(first):
            store.apply(Edit("Edit", {file: Entry((Face(points_at(x)),)) for file, x in changes(step).items()}))
            store.require_saved()
            os.write(report, b".")
            if step % 2:  # so that kills also land in a backup, and in joining files
                store.close()
                store = Store.open(folder)

    expected, step = {}, 0
    for _ in range(200):
        listen, report = os.pipe()
        child = os.fork()
        if not child:
            try:
                edit_for_ever(step, report)
            finally:
                os._exit(1)
        os.close(report)
        with os.fdopen(listen, "rb") as reports:
            # Most kills wait for an edit or two, so that they fall among edits however slow the machine is.
            heard = reports.read(len("started") + chance.randrange(3))
            time.sleep(chance.uniform(0, 0.008))
            os.kill(child, signal.SIGKILL)
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
            saved = (heard + reports.read()).count(b".")
        for done in range(step, step + saved):
            expected |= changes(done)
        step += saved
        with Store.open(folder) as store:
            assert store.save_status.state is State.SAVED
            found = noses(store.label_set())
        # The edit that was under way is there whole or not at all.
        assert found in (expected, expected | changes(step))
        expected, step = found, step + 1
    assert len(expected) == len(files)


def test_a_failed_write_is_reported_and_kept_for_a_retry(labelled):
    with Store.open(labelled) as store:
        with full_disk():
            label(store, "1.jpg", 10)
            label(store, "2.jpg", 20)
            store.undo()
            store.settings.set("position", "2.jpg")
            store.predictions.put("model", "3.jpg", predicted(3))
            store.recover()
            closed = store.close()
        assert (store.save_status.state, store.save_status.remedy, closed) == (State.UNSAVED, "Retry", False)
        assert store.predictions.get("model", "3.jpg")
        assert noses(store.label_set()) == ALL | {"1.jpg": 10}
        assert noses(read_folder(labelled)) == ALL
        store.recover()
        assert store.save_status.state is State.SAVED
        assert noses(read_folder(labelled)) == ALL | {"1.jpg": 10}


def test_a_folder_opened_on_a_full_disk_can_be_labelled_and_saved_later(folder):
    with full_disk():
        store = Store.open(folder)
        label(store, "1.jpg", 1)
    assert store.save_status.state is State.UNSAVED
    assert store.close()
    assert noses(read_folder(folder)) == {"1.jpg": 1}


def test_a_read_only_folder_can_be_labelled_and_then_mounted_elsewhere(public):
    with read_only(public), Store.open(public) as store:
        label(store, "1.jpg", 1)
        assert store.save_status.state is State.SAVED
        assert str(store.directory) in store.save_status.message
    assert not (public / ".faceloupe").exists()
    assert noses(read_folder(public)) == {"1.jpg": 1}
    elsewhere = public.rename(public.with_name("elsewhere"))
    assert noses(read_folder(elsewhere)) == {"1.jpg": 1}
    other = make_files(public.with_name("other"), "3.jpg")
    (other / "3.jpg").rename(other / "1.jpg")
    with Store.open(other) as store:
        store.reconcile(find_images(other))
        assert not store.counts()


def test_work_done_while_a_labelled_folder_was_read_only_returns_to_it(public):
    with Store.open(public) as store:
        label(store, "1.jpg", 1)
    with read_only(public), Store.open(public) as store:
        label(store, "2.jpg", 2)
        assert noses(store.label_set()) == {"1.jpg": 1, "2.jpg": 2}
    Store.open(public).close()
    shutil.rmtree(os.environ["XDG_DATA_HOME"])
    assert noses(read_folder(public)) == {"1.jpg": 1, "2.jpg": 2}


def test_damaged_predictions_settings_and_marker_do_not_matter(labelled):
    for name in (predictions.NAME, "settings.json", "labels.sqlite", "id"):
        (labelled / ".faceloupe" / name).write_bytes(b"rubbish" * 100)
    with Store.open(labelled) as store:
        store.predictions.put("model", "1.jpg", [])
        assert (store.save_status.state, store.predictions.get("model", "1.jpg")) == (State.SAVED, [])


def test_backups_roll_and_keep_one_for_each_recent_day(labelled):
    directory = labelled / ".faceloupe"
    for day in range(10, 30):
        for hour in (10, 11):
            (directory / "backups" / f"labels-202001{day}T{hour}0000.000000Z.sqlite").touch()
    for _ in range(backups.LATEST_KEPT):
        backups.back_up(directory, [], {})
    old = [path.name[13:18] for path in backups.backups(directory)[: -backups.LATEST_KEPT]]
    assert old == [f"{day}T11" for day in range(24, 30)]


def test_a_newer_format_is_refused_by_name_and_not_touched(labelled):
    marker = labelled / ".faceloupe" / "labels.sqlite"
    with closing(sqlite3.connect(marker)) as connection:
        connection.execute("PRAGMA user_version = 3")
    before = marker.read_bytes(), latest_label_file(labelled)
    with Store.open(labelled) as store:
        store.recover()
        assert "format 3, from a newer Faceloupe" in store.save_status.message
        assert not store.save_status.editable
    assert (marker.read_bytes(), latest_label_file(labelled)) == before


def test_an_edit_that_is_cut_off_anywhere_is_there_whole_or_not_at_all(folder, tmp_path):
    with Store.open(folder) as store:
        label(store, "1.jpg", 1)
        saved = latest_label_file(folder).stat().st_size
        store.apply(Edit("Page", {"1.jpg": Entry(), "2.jpg": Entry((Face(points_at(2)),))}))
        crashed = shutil.copytree(folder, tmp_path / "crashed")
    data = latest_label_file(crashed).read_bytes()
    for length in (*range(saved, len(data), 23), len(data) - 1):
        latest_label_file(crashed).write_bytes(data[:length])
        assert noses(read_folder(crashed)) == {"1.jpg": 1}
    with Store.open(crashed) as store:
        label(store, "3.jpg", 3)
    assert noses(read_folder(crashed)) == {"1.jpg": 1, "3.jpg": 3}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses to rename it")
def test_edits_follow_the_open_folder_when_it_is_renamed(labelled, tmp_path):
    with Store.open(labelled) as store:
        moved = labelled.rename(tmp_path / "moved")
        unrelated = make_files(labelled, "1.jpg")
        label(store, "1.jpg", 10)
        label(store, "trip/1.jpg", 40)
        assert (store.save_status.state, store.moved_to) == (State.SAVED, moved.resolve())
    assert noses(read_folder(moved)) == ALL | {"1.jpg": 10, "trip/1.jpg": 40}
    assert noses(read_folder(moved / "trip")) == {"1.jpg": 40}
    assert reopened(unrelated) == {}
    assert not locations.fallbacks()


def test_a_spare_copy_goes_only_to_its_own_folder(labelled, tmp_path):
    with Store.open(labelled) as store:
        other_drive = shutil.copytree(labelled, tmp_path / "other drive")
        shutil.rmtree(labelled)
        label(store, "1.jpg", 10)
        assert "spare copy" in store.save_status.message
    assert not labelled.exists()
    assert reopened(make_files(tmp_path / "the same photos", *ALL)) == {}
    assert reopened(make_files(labelled, *ALL)) == {}
    assert reopened(other_drive) == ALL | {"1.jpg": 10}
    assert not [file for spare in locations.fallbacks() for file in spare.directory.rglob("*.jsonl")]


def test_the_files_of_many_sessions_are_joined(labelled):
    for x in range(40):
        with Store.open(labelled) as store:
            label(store, "trip/1.jpg", x)
    assert len(list(labelled.rglob("labels/*.jsonl"))) < 2 * 18
    assert reopened(labelled) == ALL | {"trip/1.jpg": 39}
    assert reopened(labelled / "trip") == {"1.jpg": 39}
