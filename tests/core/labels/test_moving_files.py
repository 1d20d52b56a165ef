import os
import random
import shutil
import sys
import unicodedata
from dataclasses import replace

import pytest

from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Status, shown
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.folders import find_images
from tests.labelling import label, make_files, noses, read_folder, reconcile, reopened

ALL = {"1.jpg": 1, "2.jpg": 2, "3.jpg": 3, "trip/1.jpg": 4}


def test_a_copy_of_the_folder_with_new_file_times_has_the_labels(labelled, tmp_path):
    copy = shutil.copytree(labelled, tmp_path / "a #copy? 100% é", copy_function=shutil.copyfile)
    with Store.open(copy) as store:
        findings = reconcile(store)
        assert (findings.message, findings.files, noses(store.label_set())) == ("", [], ALL)


def test_labels_and_undo_follow_a_renamed_image(store, folder):
    label(store, "1.jpg", 1)
    label(store, "1.jpg", 5)
    (folder / "1.jpg").rename(folder / "trip" / "new.jpg")
    findings = reconcile(store)
    assert findings.message == "Labels followed 1 renamed image."
    assert sorted(findings.files) == ["1.jpg", "trip/new.jpg"]
    assert store.undo().files == ["trip/new.jpg"]
    assert noses(read_folder(folder)) == {"trip/new.jpg": 1}


def test_renumbering_after_a_deletion_keeps_the_deleted_images_labels_too(labelled, tmp_path):
    (labelled / "1.jpg").rename(tmp_path / "bin")
    (labelled / "2.jpg").rename(labelled / "1.jpg")
    (labelled / "3.jpg").rename(labelled / "2.jpg")
    assert reopened(labelled) == {"1.jpg": 2, "2.jpg": 3, "trip/1.jpg": 4}
    (tmp_path / "bin").rename(labelled / "back.jpg")
    assert reopened(labelled) == {"1.jpg": 2, "2.jpg": 3, "back.jpg": 1, "trip/1.jpg": 4}


@pytest.mark.parametrize("seed", range(4))
def test_labels_stay_with_their_pictures_however_the_files_are_shuffled(tmp_path, seed):
    chance = random.Random(seed)
    names = [f"{subfolder}{index}.jpg" for subfolder in ("", "a/") for index in range(6)]
    folder = make_files(tmp_path / "photos", *names)
    pictures = [(folder / name).read_bytes() for name in names[:8]]
    with Store.open(folder) as store:
        for x, name in enumerate(names[:8]):
            label(store, name, x)
    for turn in range(10):
        for name in find_images(folder):
            (folder / name).unlink()
        placed = dict(zip(chance.sample(names, 6), chance.sample(range(8), 6), strict=True))
        for name, x in placed.items():
            (folder / name).write_bytes(pictures[x])
            os.utime(folder / name, (turn, turn))
        assert reopened(folder) == placed


def test_names_respelt_by_another_system_keep_their_own_labels_even_with_equal_content(tmp_path):
    respelt = {"café.jpg": unicodedata.normalize("NFD", "café.jpg"), "B.JPG": "b.jpg", "x/中.jpg": "x\\中.jpg"}
    folder = make_files(tmp_path / "photos", *respelt)
    with Store.open(folder) as store:
        for x, name in enumerate(respelt):
            (folder / name).write_bytes(b"the same picture")
            label(store, name, x)
    for old, new in respelt.items():
        (folder / old).rename(folder / new)
    assert reopened(folder) == {name: x for x, name in enumerate(respelt.values())}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_unicode(tmp_path):
    name = os.fsdecode(b"caf\xe9.jpg")
    with Store.open(make_files(tmp_path, name)) as store:
        label(store, name, 1)
        store.settings.set("position", name)
    assert reopened(tmp_path) == {name: 1}


@pytest.mark.parametrize("extra", [b"", b"longer"])
def test_a_changed_image_is_flagged_until_it_is_confirmed_again(store, folder, extra):
    label(store, "1.jpg", 5)
    label(store, "1.jpg", 1)
    (folder / "1.jpg").write_bytes((folder / "1.jpg").read_bytes().upper() + extra)
    os.utime(folder / "1.jpg", (5, 5))
    assert "1 labelled image changed" in reconcile(store).message
    assert reconcile(store).message == ""
    store.undo()
    assert (store.status("1.jpg"), noses(store.label_set())) == (Status.CHANGED, {})
    entry = store.entry("1.jpg")
    store.apply(Edit("Confirm", {"1.jpg": gestures.confirm(entry, shown(entry, None))}))
    assert noses(read_folder(folder)) == {"1.jpg": 5}


def test_the_flag_goes_when_the_original_comes_back(labelled):
    original = (labelled / "1.jpg").read_bytes()
    (labelled / "1.jpg").write_bytes(b"cropped")
    assert "1.jpg" not in reopened(labelled)
    (labelled / "1.jpg").write_bytes(original)
    assert reopened(labelled) == ALL


def test_the_labels_of_a_missing_image_wait_for_it(labelled, tmp_path):
    (labelled / "trip").rename(tmp_path / "away")
    with Store.open(labelled) as store:
        assert "cannot be found" in reconcile(store).message
        assert store.counts() == {Status.CONFIRMED: 3, Status.MISSING: 1}
        assert "trip/1.jpg" not in noses(store.label_set())
        (tmp_path / "away").rename(labelled / "trip")
        assert reconcile(store).files == ["trip/1.jpg"]
        assert (store.counts(), noses(store.label_set())) == ({Status.CONFIRMED: 4}, ALL)


def test_an_edit_made_while_reconciling_is_not_overwritten(labelled):
    (labelled / "1.jpg").write_bytes(b"cropped")
    with Store.open(labelled) as store:
        store.reconcile(find_images(labelled), lambda step: label(store, "1.jpg", 9))
        assert noses(store.label_set())["1.jpg"] == 9


def test_a_subfolder_and_its_parent_share_their_labels(labelled, tmp_path):
    with Store.open(labelled / "trip") as store:
        assert noses(store.label_set()) == {"1.jpg": 4}
        label(store, "1.jpg", 40)
    assert noses(read_folder(labelled))["trip/1.jpg"] == 40
    assert reopened(tmp_path) == {f"photos/{file}": x for file, x in (ALL | {"trip/1.jpg": 40}).items()}
    with Store.open(tmp_path) as store:
        label(store, "photos/trip/1.jpg", 400)
    assert reopened(labelled / "trip") == {"1.jpg": 400}


def test_renaming_a_subfolder_with_an_outdated_store_keeps_the_later_label(labelled):
    reopened(labelled / "trip")
    with Store.open(labelled) as store:
        label(store, "trip/1.jpg", 40)
    (labelled / "trip").rename(labelled / "holiday")
    with Store.open(labelled) as store:
        reconcile(store)
        assert (noses(store.label_set())["holiday/1.jpg"], store.counts()) == (40, {Status.CONFIRMED: 4})


def test_a_subfolder_that_is_moved_away_takes_the_labels_made_from_its_parent(labelled, tmp_path):
    with Store.open(labelled) as store:
        store.apply(Edit("Scheme", scheme=IBUG68))
        away = (labelled / "trip").rename(tmp_path / "away")
    with Store.open(away) as store:
        assert store.scheme == IBUG68
        store.apply(Edit("Scheme", scheme=FIVE_POINTS))
        assert noses(store.label_set()) == {"1.jpg": 4}


def test_a_subfolder_keeps_a_scheme_of_its_own(labelled):
    with Store.open(labelled / "trip") as store:
        store.apply(Edit("Scheme", scheme=IBUG68))
    with Store.open(labelled) as store:
        reconcile(store)
        assert store.scheme == FIVE_POINTS
        store.apply(Edit("Scheme", scheme=replace(FIVE_POINTS, name="mine")))
    assert read_folder(labelled / "trip").scheme == IBUG68


def test_emptying_a_subfolder_into_its_parent_keeps_its_labels(labelled):
    (labelled / "trip" / "1.jpg").rename(labelled / "4.jpg")
    shutil.rmtree(labelled / "trip")
    assert reopened(labelled)["4.jpg"] == 4


def test_a_copy_of_a_subfolder_is_labelled_apart_from_the_original(labelled):
    copy = shutil.copytree(labelled / "trip", labelled / "experiment")
    with Store.open(copy) as store:
        label(store, "1.jpg", 40)
    assert reopened(labelled) == ALL | {"experiment/1.jpg": 40}


def test_labels_of_linked_images_are_not_written_beside_them(folder, tmp_path):
    shared = make_files(tmp_path / "shared", "a.jpg")
    (folder / "linked").symlink_to(shared)
    with Store.open(folder) as store:
        label(store, "linked/a.jpg", 1)
    assert (reopened(folder), os.listdir(shared)) == ({"linked/a.jpg": 1}, ["a.jpg"])  # noqa: PTH208


def test_windows_on_nested_folders_see_each_others_edits(labelled):
    with Store.open(labelled) as outer, Store.open(labelled / "trip") as inner:
        label(outer, "trip/1.jpg", 40)
        assert reconcile(inner).files == ["1.jpg"]
        assert noses(inner.label_set()) == {"1.jpg": 40}
        label(inner, "1.jpg", 400)
        reconcile(outer)
        assert noses(outer.label_set()) == ALL | {"trip/1.jpg": 400}


def test_images_sorted_into_a_new_subfolder_have_their_labels_there(labelled):
    with Store.open(labelled / "trip") as store:
        label(store, "1.jpg", 40)
    (labelled / "best").mkdir()
    (labelled / "2.jpg").rename(labelled / "best/2.jpg")
    (labelled / "trip/1.jpg").rename(labelled / "best/new.jpg")
    assert noses(read_folder(labelled / "best")) == {"2.jpg": 2, "new.jpg": 40}
    with Store.open(labelled / "best") as store:
        reconcile(store)
        label(store, "2.jpg", 20)
    with Store.open(labelled) as store:
        reconcile(store)
        assert noses(store.label_set()) == {"1.jpg": 1, "3.jpg": 3, "best/2.jpg": 20, "best/new.jpg": 40}
        assert store.counts() == {Status.CONFIRMED: 4}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not let an open folder be renamed")
def test_the_first_edit_after_renaming_the_folder_is_of_its_own_picture(folder, tmp_path):
    with Store.open(folder) as store:
        moved = folder.rename(tmp_path / "moved")
        make_files(folder, "other.jpg").joinpath("other.jpg").rename(folder / "1.jpg")
        label(store, "1.jpg", 1)
    assert reopened(moved) == {"1.jpg": 1}
