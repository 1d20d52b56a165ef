import json
import shutil
import unicodedata

import numpy as np
import pytest
from PIL import Image

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.exchange.loading import load_for, read_labels
from faceloupe.core.media.folders import find_images
from faceloupe.core.media.images import read_image
from tests.label_files import COCO, HEADER, ROW, picture


def placed(tmp_path, images, names, *, folder="photos", table="elsewhere/labels.csv"):
    """The images that a table of `names` lands on, and the names that land nowhere."""
    for seed, image in enumerate(images):
        picture(tmp_path / image, seed=seed)
    (tmp_path / table).parent.mkdir(exist_ok=True)
    (tmp_path / table).write_text(HEADER + "".join(f"\n{name},{ROW}" for name in names), encoding="utf-8")
    loaded = load_for(tmp_path / folder, find_images(tmp_path / folder), tmp_path / table)
    return [image.file for image in loaded.labels.images], [name for name, _ in loaded.unplaced]


@pytest.mark.parametrize("prefix", ["", "./", "../photos/", "C:\\Users\\someone\\faces\\", "/mnt/faces/", "images/"])
def test_paths_written_anywhere_find_their_images(tmp_path, prefix):
    images = ["photos/a/1.png", "photos/b/1.png", "photos/1.png"]
    found, lost = placed(tmp_path, images, [prefix + name for name in ("a/1.png", "b/1.png", "c/1.png")])
    assert found == ["a/1.png", "b/1.png"]
    assert len(lost) == 1 and lost[0].endswith("c/1.png")


def test_a_few_images_of_a_large_set_are_found(tmp_path):
    assert placed(tmp_path, ["photos/1001.png"], [f"all/{index}.png" for index in range(2000)])[0] == ["1001.png"]


def test_a_table_is_relative_to_itself_first(tmp_path):
    assert placed(tmp_path, ["photos/1.png", "photos/a/1.png"], ["1.png"], table="photos/a/t.csv")[0] == ["a/1.png"]


def test_a_subfolder_takes_only_its_own_labels(tmp_path):
    names = ["a/1.png", "b/1.png", "b/2.png"]
    assert placed(tmp_path, ["a/1.png", "a/2.png"], names, folder="a") == (["1.png"], names[1:])


def test_labels_of_other_pictures_with_the_same_names_are_not_taken(tmp_path):
    assert placed(tmp_path, ["photos/1.png", "elsewhere/1.png"], ["1.png"]) == ([], ["1.png"])
    shutil.copy(tmp_path / "photos/1.png", tmp_path / "elsewhere")
    assert placed(tmp_path, [], ["1.png"]) == (["1.png"], [])


def test_bare_names_are_found_in_subfolders_unless_ambiguous(tmp_path):
    assert placed(tmp_path, ["photos/a/1.png", "photos/b/2.png"], ["1.png", "2.png"])[0] == ["a/1.png", "b/2.png"]
    with pytest.raises(FaceloupeError, match="more than one way"):
        placed(tmp_path, ["photos/b/1.png"], ["1.png"])


def test_accents_letter_case_and_suffix_may_differ(tmp_path):
    decomposed = unicodedata.normalize("NFD", "Zoë.png")
    images = [f"photos/{decomposed}", "photos/B.PNG", "photos/c.png", "photos/d.png"]
    found, lost = placed(tmp_path, images, ["Zoë.png", "b.png", "c.jpg", "d.png", "d.jpg"])
    assert (found, lost) == ([decomposed, "B.PNG", "c.png", "d.png"], ["d.jpg"])


def test_names_outside_the_folder_are_never_imported(tmp_path):
    outside = ["../secret.png", str(tmp_path / "secret.png")]
    assert placed(tmp_path, ["photos/1.png", "secret.png"], ["1.png", *outside], table="photos/t.csv") == (
        ["1.png"],
        outside,
    )


def test_coco_images_are_found_in_the_usual_layout(tmp_path):
    picture(tmp_path / "val2017/a.png")
    (tmp_path / "annotations").mkdir()
    (tmp_path / "annotations/faces_val2017.json").write_text(json.dumps(COCO))
    labels = read_labels(tmp_path / "annotations/faces_val2017.json")
    assert (labels.root / labels.images[0].file).is_file()


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_labels_from_a_tool_that_ignored_exif_are_turned(tmp_path, orientation):
    stored = np.zeros((160, 200), np.uint8)
    stored[84, 91] = 255
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(tmp_path / "a.png", exif=exif)
    (tmp_path / "coco.json").write_text(json.dumps(COCO))
    x, y = read_labels(tmp_path / "coco.json").images[0].faces[0].points[2].astype(int)
    assert read_image(tmp_path / "a.png")[y, x] == 255
