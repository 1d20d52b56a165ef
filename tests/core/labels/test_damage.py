"""Label files that are damaged, cut short or deleted."""

import random
import shutil

import pytest

from faceloupe.core.labels.save_status import State, StoreError
from faceloupe.core.labels.store import Store
from tests.labelling import (
    label,
    noses,
    read_folder,
    reconcile,
    reopened,
)
from tests.photos import latest_label_file

ALL = {"1.jpg": 1, "2.jpg": 2, "3.jpg": 3, "trip/1.jpg": 4}


HARMS = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "halved": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "zeroed": lambda path: path.write_bytes(bytes(100) + path.read_bytes()[100:]),
    "digit": lambda path: path.write_bytes(path.read_bytes().replace(b"[2.0,", b"[7.0,")),
}


@pytest.mark.parametrize("harm", [*HARMS.values(), lambda path: shutil.rmtree(path.parent.parent)], ids=[*HARMS, "all"])
@pytest.mark.parametrize("then_edit", [True, False])
def test_labels_harmed_while_they_are_open_are_written_again(labelled, harm, then_edit):
    with Store.open(labelled) as store:
        label(store, "2.jpg", 2.5)
        label(store, "2.jpg", 2)
        for path in list(labelled.glob(".faceloupe/labels/*")):
            if path.exists():
                harm(path)
        shutil.rmtree(labelled / ".faceloupe" / "backups", ignore_errors=True)
        if then_edit:
            label(store, "1.jpg", 10)
            assert store.save_status.state is State.SAVED
            assert noses(read_folder(labelled)) == ALL | {"1.jpg": 10}
    assert noses(read_folder(labelled)) == ALL | {"1.jpg": 10 if then_edit else 1}


@pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)
def test_a_harmed_file_is_made_up_for_by_the_backup(labelled, harm):
    harm(latest_label_file(labelled))
    assert noses(read_folder(labelled)) == ALL
    assert reopened(labelled) == ALL
    shutil.rmtree(labelled / ".faceloupe" / "backups")
    assert noses(read_folder(labelled)) == ALL


def test_damage_that_no_backup_covers_is_left_alone_until_the_person_restores(labelled, tmp_path):
    with Store.open(labelled) as store:
        label(store, "1.jpg", 10)
        label(store, "2.jpg", 20)
        crashed = shutil.copytree(labelled, tmp_path / "crashed")
    path = latest_label_file(crashed)
    damaged = path.read_bytes().replace(b"[20.0,", b"[70.0,")
    path.write_bytes(damaged)
    with pytest.raises(StoreError, match="damaged"):
        read_folder(crashed)
    with Store.open(crashed) as store:
        reconcile(store)
        with pytest.raises(StoreError, match="damaged"):
            label(store, "1.jpg", 11)
        assert path.read_bytes() == damaged
        store.recover()
        assert (store.save_status.state, noses(store.label_set())) == (State.SAVED, ALL | {"1.jpg": 10})
    assert [kept.read_bytes() for kept in crashed.glob(".faceloupe/damaged-*")] == [damaged]
    assert noses(read_folder(crashed)) == ALL | {"1.jpg": 10}


def test_no_random_damage_gives_wrong_labels(labelled):
    chance, path = random.Random(0), latest_label_file(labelled)
    sound = path.read_bytes()
    for _ in range(100):
        data = bytearray(sound)
        for index in chance.sample(range(len(data)), chance.choice([1, 3])):
            data[index] = chance.randrange(256)
        path.write_bytes(data)
        assert noses(read_folder(labelled)) == ALL


def test_changed_line_endings_are_no_damage(labelled):
    shutil.rmtree(labelled / ".faceloupe" / "backups")
    latest_label_file(labelled).write_bytes(latest_label_file(labelled).read_bytes().replace(b"\n", b"\r\n"))
    assert reopened(labelled) == ALL
