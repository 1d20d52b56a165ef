"""A label belongs to a picture, not to a name, a size or a time."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.labels import identity
from faceloupe.core.labels.entry import Entry, Status
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import read_grey
from tests.clips import write_numbered_clip
from tests.labelling import label, noses, points_at, predicted, read_folder, reconcile, reopened
from tests.photos import as_shown, write_photo


@pytest.fixture
def frames(tmp_path):
    """600 uncompressed frames of one size and one time, labelled in one edit."""
    folder = tmp_path / "frames"
    names = [write_photo(folder / f"{number}.pgm", number).name for number in range(600)]
    with Store.open(folder) as store:
        store.apply(Edit("Import", {name: Entry((Face(points_at(x)),)) for x, name in enumerate(names)}))
    return folder


def test_deleting_a_frame_and_renumbering_the_rest(frames):
    for number in range(1, 600):
        (frames / f"{number}.pgm").replace(frames / f"{number - 1}.pgm")
    expected = {f"{number - 1}.pgm": number for number in range(1, 600)}
    assert noses(read_folder(frames)) == reopened(frames) == expected


def test_copying_the_folder_and_renaming_everything(frames, tmp_path):
    copy = shutil.copytree(frames, tmp_path / "copy", copy_function=shutil.copyfile)
    for number in range(600):
        (copy / f"{number}.pgm").rename(copy / f"new {599 - number}.pgm")
    assert reopened(copy) == {f"new {599 - number}.pgm": number for number in range(600)}


def test_frames_with_one_size_and_time_can_swap_names_under_an_open_window(frames):
    with Store.open(frames) as store:
        reconcile(store)
        store.predictions.put("model", "1.pgm", predicted(1))
        for old, new in (("1", "aside"), ("2", "1"), ("aside", "2")):
            (frames / f"{old}.pgm").rename(frames / f"{new}.pgm")
        assert reconcile(store).renamed == {"1.pgm": "2.pgm", "2.pgm": "1.pgm"}
        assert [noses(store.label_set())[name] for name in ("1.pgm", "2.pgm")] == [2, 1]
        assert store.predictions.get("model", "1.pgm") is None


def test_files_that_have_not_changed_are_not_read_again(frames, monkeypatch):
    monkeypatch.setattr(identity, "_SETTLING_NANOSECONDS", 0)
    reopened(frames)
    monkeypatch.setattr(identity, "fingerprint", None)
    assert len(noses(read_folder(frames))) == 600


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("new_name", ["a", "renamed"])
@pytest.mark.parametrize("in_window", [False, True])
def test_a_caption_or_a_rating_keeps_the_labels(tmp_path, suffix, new_name, in_window):
    path = write_photo(tmp_path / f"a{suffix}", 1)
    write_photo(tmp_path / f"other{suffix}", 2)
    with Store.open(tmp_path) as store:
        store.defers_decoding = in_window
        label(store, path.name, 5)
    path.unlink()
    write_photo(path.with_stem(new_name), 1, caption="five stars")
    assert reopened(tmp_path) == {new_name + suffix: 5}


def test_labels_follow_a_picture_into_another_lossless_format(tmp_path):
    with Store.open(write_photo(tmp_path / "a.pgm", 1).parent) as store:
        label(store, "a.pgm", 5)
        Image.open(tmp_path / "a.pgm").save(tmp_path / "a.png")
        assert store.fingerprint("a.png") == store.fingerprint("a.pgm") != ""
    (tmp_path / "a.pgm").unlink()
    assert reopened(tmp_path) == {"a.png": 5}


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_labels_turn_with_a_changed_orientation(tmp_path, suffix, orientation):
    path = write_photo(tmp_path / f"a{suffix}", 1, orientation=6)
    points = np.array([as_shown(pixel, 6) for pixel in [(3, 4), (9, 4), (6, 7), (4, 10), (8, 10)]], float)
    under_points = [read_grey(path)[int(y), int(x)] for x, y in points]
    box = Box(*points.min(axis=0), *points.max(axis=0))
    with Store.open(tmp_path) as store:
        store.apply(Edit("Label", {path.name: Entry((Face(points, np.arange(5) == 0, box=box),), ignored=(box,))}))
    write_photo(path, 1, orientation=orientation)
    (image,) = read_folder(tmp_path).images
    (face,) = image.faces
    order = [1, 0, 2, 4, 3] if orientation in (2, 4, 5, 7) else [0, 1, 2, 3, 4]
    assert [read_grey(path)[int(y), int(x)] for x, y in face.points[order]] == under_points
    assert face.occluded[order].tolist() == [True, False, False, False, False]
    assert face.box == image.ignored[0] == Box(*face.points.min(axis=0), *face.points.max(axis=0))


def test_two_camera_cards_with_the_same_names_each_keep_their_labels(tmp_path):
    for card in (1, 2):
        with Store.open(write_photo(tmp_path / "IMG_1.jpg", card).parent) as store:
            reconcile(store)
            assert store.status("IMG_1.jpg") is (Status.UNLABELLED if card == 1 else Status.CHANGED)
            label(store, "IMG_1.jpg", card)
    for card in (1, 2):
        write_photo(tmp_path / "IMG_1.jpg", card)
        assert reopened(tmp_path) == {"IMG_1.jpg": card}
    write_photo(tmp_path / "first card" / "IMG_1.jpg", 1)
    assert reopened(tmp_path) == {"IMG_1.jpg": 2, "first card/IMG_1.jpg": 1}


@pytest.mark.parametrize("noticed", [False, True])
def test_tagging_a_replaced_image_does_not_confirm_the_old_points_on_it(tmp_path, noticed):
    with Store.open(write_photo(tmp_path / "a.png", 1).parent) as store:
        label(store, "a.png", 5)
        write_photo(tmp_path / "a.png", 2)
        if noticed:
            reconcile(store)
        store.apply(Edit("Tag", {"a.png": replace(store.entry("a.png"), tags={"light": "dim"})}))
    assert reopened(tmp_path) == {}
    write_photo(tmp_path / "a.png", 1)
    assert reopened(tmp_path) == {"a.png": 5}


def test_deleting_one_of_two_labelled_copies_leaves_the_other_as_it_is(tmp_path):
    with Store.open(tmp_path) as store:
        for x, name in enumerate(["a.png", "b.png"]):
            label(store, write_photo(tmp_path / name, 1).name, x)
    (tmp_path / "b.png").unlink()
    assert reopened(tmp_path) == {"a.png": 0}


def test_a_renamed_clip_keeps_its_labels_and_a_trimmed_one_is_flagged(tmp_path):
    write_numbered_clip(tmp_path / "clip.mp4", 12)
    with Store.open(tmp_path) as store:
        for frame in (0, 7):
            label(store, f"clip.mp4/{frame}", frame)
        store.apply(Edit("Tag", {"clip.mp4": Entry(tags={"place": "studio"})}))
        (tmp_path / "later").mkdir()
        (tmp_path / "clip.mp4").rename(tmp_path / "later" / "new.mp4")
        reconcile(store)
        assert noses(store.label_set()) == {"later/new.mp4/0": 0, "later/new.mp4/7": 7}
        assert store.entry("later/new.mp4").tags == {"place": "studio"}
        assert reopened(tmp_path / "later") == {"new.mp4/0": 0, "new.mp4/7": 7}
        write_numbered_clip(tmp_path / "later" / "new.mp4", 10)
        reconcile(store)
        assert store.counts() == {Status.CHANGED: 2}


def test_a_grey_photo_keeps_its_labels_in_a_format_that_has_only_rgb(tmp_path):
    path = write_photo(tmp_path / "a.pgm", 1)
    with Store.open(tmp_path) as store:
        label(store, "a.pgm", 7)
    with Image.open(path) as photo:
        photo.save(tmp_path / "a.webp", lossless=True)
    path.unlink()
    assert reopened(tmp_path) == {"a.webp": 7}
