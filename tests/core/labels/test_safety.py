import os
import random
import shutil
import signal
import sqlite3
import tempfile
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from faceloupe.core.data.faces import Face
from faceloupe.core.labels import backups
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.save_status import State, StoreError
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.folders import find_images
from tests.labelling import full_disk, label, make_files, noses, points_at, predicted, read_folder, read_only

ALL = {"1.jpg": 1, "2.jpg": 2, "3.jpg": 3, "trip/1.jpg": 4}


def labels_file(folder):
    return folder / ".faceloupe" / "labels.sqlite"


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
        backups.INTERVAL = 0.005  # so that some kills land in a backup
        os.write(report, b"started")
        store = Store.open(folder)
        for step in count(first):
            store.apply(Edit("Edit", {file: Entry((Face(points_at(x)),)) for file, x in changes(step).items()}))
            store.require_saved()
            os.write(report, b".")

    expected, step, cut_short = {}, 0, 0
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
        cut_short += labels_file(folder).with_name("labels.sqlite-journal").exists()
        for done in range(step, step + saved):
            expected |= changes(done)
        step += saved
        with Store.open(folder) as store:
            assert store.condition.state is State.SAVED
            found = noses(store.label_set())
        # The edit that was under way is there whole or not at all.
        assert found in (expected, expected | changes(step))
        expected, step = found, step + 1
    assert cut_short > 0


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
        assert (store.condition.state, store.condition.remedy, closed) == (State.UNSAVED, "Retry", False)
        assert store.predictions.get("model", "3.jpg")
        assert noses(store.label_set()) == ALL | {"1.jpg": 10}
        assert noses(read_folder(labelled)) == ALL
        store.recover()
        assert store.condition.state is State.SAVED
        assert noses(read_folder(labelled)) == ALL | {"1.jpg": 10}


def test_a_folder_opened_on_a_full_disk_can_be_labelled_and_saved_later(folder):
    with full_disk():
        store = Store.open(folder)
        label(store, "1.jpg", 1)
    assert store.condition.state is State.UNSAVED
    assert store.close()
    assert noses(read_folder(folder)) == {"1.jpg": 1}


def test_a_read_only_copy_taken_in_the_middle_of_a_write_has_the_saved_labels(public):
    with Store.open(public) as store:
        label(store, "1.jpg", 1)
    with closing(sqlite3.connect(labels_file(public))) as connection:
        connection.execute("PRAGMA cache_size = 1")  # so that the unfinished write reaches the file
        connection.execute("UPDATE labels SET record = zeroblob(1000000)")
        copy = shutil.copytree(public, public.with_name("copy"))
    with read_only(copy):
        assert noses(read_folder(copy)) == {"1.jpg": 1}


def test_edits_survive_the_folder_being_moved_from_under_the_window(labelled, tmp_path):
    store = Store.open(labelled)
    moved = labelled.rename(tmp_path / "moved")
    label(store, "1.jpg", 10)
    store.settings.set("position", "2.jpg")
    assert store.condition.state is State.UNSAVED
    assert store.close()
    assert not labelled.exists()
    assert noses(read_folder(moved)) == ALL | {"1.jpg": 10}


@pytest.mark.parametrize("harm", [lambda path: shutil.rmtree(path.parent), lambda path: path.write_bytes(b"x" * 5000)])
def test_a_store_harmed_while_it_is_open_is_rebuilt_from_memory(labelled, harm):
    with Store.open(labelled) as store:
        harm(labels_file(labelled))
        label(store, "1.jpg", 10)
        assert store.condition.state is State.SAVED
        assert noses(read_folder(labelled)) == ALL | {"1.jpg": 10}


def test_a_read_only_folder_can_be_labelled_and_then_mounted_elsewhere(public):
    with read_only(public), Store.open(public) as store:
        label(store, "1.jpg", 1)
        assert store.condition.state is State.SAVED
        assert str(store.directory) in store.condition.message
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


def test_a_second_window_only_reads_until_the_first_has_closed(labelled):
    with Store.open(labelled) as first, Store.open(labelled) as second:
        assert (second.condition.state, noses(second.label_set())) == (State.LOCKED, ALL)
        label(first, "1.jpg", 10)
        second.recover()
        with pytest.raises(StoreError, match="another Faceloupe window"):
            label(second, "1.jpg", 99)
        first.close()
        second.recover()
        label(second, "2.jpg", 20)
    assert noses(read_folder(labelled)) == ALL | {"1.jpg": 10, "2.jpg": 20}


def test_a_writer_that_got_round_the_lock_has_its_version_set_aside(labelled):
    with Store.open(labelled) as first:
        (labelled / ".faceloupe" / "lock").unlink()
        with Store.open(labelled) as second:
            label(second, "1.jpg", 10)
            label(second, "2.jpg", 20)
        label(first, "1.jpg", 11)
    assert noses(read_folder(labelled)) == ALL | {"1.jpg": 11, "2.jpg": 20}
    (kept,) = labelled.glob(".faceloupe/conflict-*")
    kept.replace(labels_file(labelled))
    assert noses(read_folder(labelled))["1.jpg"] == 10


@pytest.mark.parametrize(
    "harm",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"\0" * 100 + data[100:],
        lambda data: data.replace(points_at(2).tobytes(), points_at(7).tobytes()),
    ],
)
def test_a_damaged_store_is_left_alone_until_it_is_restored(labelled, harm):
    damaged = harm(labels_file(labelled).read_bytes())
    labels_file(labelled).write_bytes(damaged)
    with pytest.raises(StoreError, match="damaged"):
        read_folder(labelled)
    with Store.open(labelled) as store:
        store.reconcile(find_images(labelled))
        with pytest.raises(StoreError, match="damaged"):
            label(store, "1.jpg", 10)
    assert labels_file(labelled).read_bytes() == damaged
    with Store.open(labelled) as store:
        assert store.condition.state is State.DAMAGED
        store.recover()
        assert (store.condition.state, noses(store.label_set())) == (State.SAVED, ALL)
    assert [path.read_bytes() for path in labelled.glob(".faceloupe/damaged-*")] == [damaged]


def test_a_deleted_labels_file_is_offered_back(labelled):
    labels_file(labelled).unlink()
    with Store.open(labelled) as store:
        assert store.condition.state is State.DAMAGED
        store.recover()
    assert noses(read_folder(labelled)) == ALL


def test_restoring_also_saves_edits_made_since_the_last_backup(labelled, tmp_path):
    with Store.open(labelled) as store:
        label(store, "1.jpg", 10)
        store.apply(Edit("Reset", {"2.jpg": Entry()}))
        crashed = shutil.copytree(labelled, tmp_path / "crashed")
    labels_file(crashed).write_bytes(b"\0" * 4096 + labels_file(crashed).read_bytes()[4096:])
    with Store.open(crashed) as store:
        store.recover()
        assert noses(store.label_set()) == {"1.jpg": 10, "3.jpg": 3, "trip/1.jpg": 4}


def test_no_random_damage_gives_wrong_labels(labelled):
    chance, sound = random.Random(0), labels_file(labelled).read_bytes()
    version = 63  # Damage to this one byte can only look like a newer format.
    used = [index for index, byte in enumerate(sound) if byte and index != version]
    for _ in range(100):
        data = bytearray(sound)
        for index in chance.sample(used, chance.choice([1, 3])):
            data[index] = chance.randrange(256)
        labels_file(labelled).write_bytes(data)
        with Store.open(labelled) as store:
            store.recover()
            assert (store.condition.state, noses(store.label_set())) == (State.SAVED, ALL)


def test_damaged_predictions_settings_and_lock_do_not_matter(labelled):
    for name in ("predictions-1.sqlite", "settings.json", "lock"):
        (labelled / ".faceloupe" / name).write_bytes(b"rubbish" * 100)
    with Store.open(labelled) as store:
        store.predictions.put("model", "1.jpg", [])
        assert (store.condition.state, store.predictions.get("model", "1.jpg")) == (State.SAVED, [])


def test_backups_roll_and_keep_one_for_each_recent_day(labelled):
    directory = labelled / ".faceloupe"
    for day in range(10, 30):
        for hour in (10, 11):
            (directory / "backups" / f"labels-202001{day}T{hour}0000.000000Z.sqlite").touch()
    for _ in range(backups.LATEST_KEPT):
        backups.back_up(directory)
    old = [path.name[13:18] for path in backups.backups(directory)[: -backups.LATEST_KEPT]]
    assert old == [f"{day}T11" for day in range(24, 30)]


def test_a_newer_format_is_refused_by_name_and_not_touched(labelled):
    with closing(sqlite3.connect(labels_file(labelled))) as connection:
        connection.execute("PRAGMA user_version = 2")
    before = labels_file(labelled).read_bytes()
    with Store.open(labelled) as store:
        store.recover()
        assert "format 2, from a newer Faceloupe" in store.condition.message
        assert not store.condition.editable
    assert labels_file(labelled).read_bytes() == before


def test_a_record_in_format_1_is_still_read(folder):
    record = (
        "fa4c424ce75989bf050000009b000000312e6a7067020000000064a7b3b6e00d7c0598ba1cd329c6ffffffffffffffff0000"
        "0000000000000000000000000000000000000000000001000000000000000000000000000000000000000000f03f00000000"
        "0000004000000000000008400000000000001040000000000000144000000000000018400000000000001c40000000000000"
        "204000000000000022400100000000000000000101"
    )
    labels_file(folder).parent.mkdir()
    with closing(sqlite3.connect(labels_file(folder))) as connection:
        connection.executescript(f"""
            PRAGMA user_version = 1;
            CREATE TABLE scheme (landmarks TEXT NOT NULL, checksum INTEGER NOT NULL);
            INSERT INTO scheme VALUES (
                'image_left_eye, image_right_eye, nose_tip, image_left_mouth, image_right_mouth', 2466268959
            );
            CREATE TABLE labels (file BLOB PRIMARY KEY, record BLOB NOT NULL);
            INSERT INTO labels VALUES (x'312e6a7067', x'{record}');
        """)
    (face,) = read_folder(folder).images[0].faces
    assert face.points.tolist() == [[0, 1], [2, 3], [4, 5], [6, 7], [8, 9]]
    assert (face.occluded.nonzero()[0].tolist(), face.moved.nonzero()[0].tolist()) == ([0], [4])
