import csv
import json
import os
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from PIL import Image

from faceloupe.core.base.errors import Cancelled, FaceloupeError
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.exchange.exporting import export
from faceloupe.core.exchange.loading import load_for, read_labels
from faceloupe.core.formats.interface import Holds
from faceloupe.core.formats.registry import EXPORTED
from faceloupe.core.media.folders import find_images
from faceloupe.core.media.images import read_image
from tests.label_files import POINTS, awkward_set, picture

TARGETS = [(name, "out") for name in EXPORTED if name != "cvat-video"] + [
    ("coco", "o.json"),
    ("cvat", "o.xml"),
    ("dlib", "o.xml"),
]


@pytest.fixture
def one_face(tmp_path):
    """The nose is occluded and the left mouth corner absent."""
    picture(tmp_path / "photos/a.png")
    points = POINTS + 0.25
    points[3] = np.nan
    return LabelSet(tmp_path / "photos", (LabelledImage("a.png", (Face(points, np.arange(5) == 2),)),))


def written(labels, name, target, **options):
    path = labels.root.parent / target
    export(labels, EXPORTED[name], path, **options)
    return path


def test_csv_numbers(one_face):
    (row,) = csv.DictReader(written(one_face, "csv", "o.csv").read_text().splitlines())
    cells = "photos/a.png,60.250,50.250,120.250,52.250,91.250,84.250,,,114.250,112.250"
    assert ",".join(row.values()) == cells + ",visible,visible,occluded,absent,visible,confirmed"


def test_coco_numbers(one_face):
    document = json.loads(written(one_face, "coco", "o.json").read_text())
    (face,), (category,) = document["annotations"], document["categories"]
    assert category["keypoints"] == ["right_eye", "left_eye", "nose_tip", "right_mouth", "left_mouth"]
    assert face["keypoints"] == [60.25, 50.25, 2, 120.25, 52.25, 2, 91.25, 84.25, 1, 0, 0, 0, 114.25, 112.25, 2]
    assert (face["num_keypoints"], face["iscrowd"], face["area"]) == (4, 0, face["bbox"][2] * face["bbox"][3])
    assert np.min(category["skeleton"]) == 1
    assert document["images"] == [{"id": 1, "file_name": "a.png", "width": 200, "height": 160}]


def test_yolo_numbers(one_face):
    one_face.images[0].faces[0].points[4] = (200.0, 112.0)  # half a pixel outside
    folder = written(one_face, "yolo", "out")
    settings, row = yaml.safe_load((folder / "data.yaml").read_text()), np.loadtxt(folder / "train/labels/a.txt")
    assert (settings["kpt_shape"], settings["flip_idx"]) == ([5, 3], [1, 0, 2, 4, 3])
    expected = [[60.75, 50.75, 2], [120.75, 52.75, 2], [91.75, 84.75, 1], [0, 0, 0], [0, 0, 0]]
    np.testing.assert_allclose(row[5:].reshape(5, 3) * (200, 160, 1), expected, atol=1e-4)
    assert (row[1:3] - row[3:5] / 2 >= -1e-6).all() and (row[1:3] + row[3:5] / 2 <= 1 + 1e-6).all()


def test_labelme_numbers(one_face):
    document = json.loads((written(one_face, "labelme", "out") / "a.json").read_text())
    assert (document["imagePath"], document["imageData"], document["imageWidth"]) == ("a.png", None, 200)
    assert [(s["label"], *s["points"][0], s["group_id"], s["flags"]["occluded"]) for s in document["shapes"]] == [
        ("image_left_eye", 60.75, 50.75, 1, False),
        ("image_right_eye", 120.75, 52.75, 1, False),
        ("nose_tip", 91.75, 84.75, 1, True),
        ("image_right_mouth", 114.75, 112.75, 1, False),
    ]


def test_cvat_numbers_and_label_definition(one_face):
    path = written(one_face, "cvat", "o.xml")
    points = ElementTree.parse(path).findall("image/skeleton/points")
    assert [point.get("points") for point in points[:3]] == ["60.750,50.750", "120.750,52.750", "91.750,84.750"]
    assert [point.get("occluded") + point.get("outside") for point in points] == ["00", "00", "10", "01", "00"]
    skeleton = json.loads(path.with_name("o.cvat-labels.json").read_text())[0]
    nodes = ElementTree.fromstring(f"<svg>{skeleton['svg']}</svg>").findall("circle")
    names = [point.get("label") for point in points]
    assert names == [label["name"] for label in skeleton["sublabels"]] == [n.get("data-label-name") for n in nodes]


def test_dlib_numbers(one_face):
    parts = ElementTree.parse(written(one_face, "dlib", "o.xml")).findall("images/image/box/part")
    assert [" ".join(map(part.get, ("name", "x", "y"))) for part in parts] == [
        *("00 60 50", "01 120 52", "02 91 84", "04 114 112")
    ]


def test_pts_numbers(one_face):
    rows = "61.250 51.250\n121.250 53.250\n92.250 85.250\nnan nan\n115.250 113.250\n"
    assert (written(one_face, "pts", "out") / "a.pts").read_text() == f"version: 1\nn_points: 5\n{{\n{rows}}}\n"


def assert_same(found, labels, name):
    holds = EXPORTED[name].holds
    expected = {image.file: image for image in labels.images if image.faces or Holds.NO_FACE in holds}
    assert {image.file for image in found.images} == set(expected)
    for image in found.images:
        assert image.no_face == expected[image.file].no_face
        ordered = sorted(image.faces, key=lambda face: face.points[0, 0])
        for face, original in zip(ordered, expected[image.file].faces, strict=True):
            np.testing.assert_allclose(face.points, original.points, atol=0.5 if name == "dlib" else 1e-3)
            assert Holds.OCCLUSION not in holds or face.occluded.tolist() == original.occluded.tolist()


@pytest.mark.parametrize(("name", "target"), TARGETS)
def test_an_export_comes_back_whole_in_a_colleagues_copy(tmp_path, name, target):
    labels = awkward_set(tmp_path / "photos")
    picture(tmp_path / "photos/a/same.png", seed=9)  # unlabelled, and shares a stem
    path = written(labels, name, target)
    copy = shutil.copytree(labels.root, tmp_path / "colleague/theirs")
    loaded = load_for(copy, find_images(copy), path)
    assert not loaded.unplaced
    assert_same(loaded.labels, labels, name)
    alone = read_labels(path)
    assert sum(len(image.faces) for image in alone.images) == 5
    assert all((alone.root / image.file).is_file() for image in alone.images)


@pytest.mark.parametrize("name", ["yolo", "labelme", "pts", "coco", "cvat", "dlib"])
def test_a_split_folder_comes_back_whole(tmp_path, name):
    labels = awkward_set(tmp_path / "photos")
    path = written(labels, name, "out", validation=0.4)
    assert_same(load_for(labels.root, find_images(labels.root), path).labels, labels, name)


@pytest.mark.parametrize("name", ["yolo", "labelme", "pts"])
def test_large_sets_go_in_chunks_with_the_same_result(tmp_path, monkeypatch, name):
    monkeypatch.setattr("faceloupe.core.exchange.exporting._CHUNK", 1)
    monkeypatch.setattr("faceloupe.core.exchange.label_files._CHUNK", 1)
    few = awkward_set(tmp_path / "photos")
    # With eight chunks, worker processes take over.
    more = [LabelledImage(f"{index}.png", (Face(POINTS + index),)) for index in range(4 if name == "yolo" else 0)]
    for image in more:
        picture(few.root / image.file, seed=20 + len(image.file))
    labels = LabelSet(few.root, (*few.images, *more))
    lost = LabelledImage("lost.png", (Face(POINTS),))
    report = export(LabelSet(few.root, (*labels.images, lost)), EXPORTED[name], tmp_path / "out", validation=0.4)
    assert len(report.failures) == 1 and f"{5 + len(more)} faces" in report.written
    assert_same(load_for(few.root, find_images(few.root), tmp_path / "out").labels, labels, name)


def test_a_split_keeps_copies_together_and_moves_nothing_as_the_set_grows(tmp_path):
    for index in range(30):
        shutil.copy(picture(tmp_path / f"photos/{index}.png", seed=index), tmp_path / f"photos/{index} copy.png")
    images = [LabelledImage(f"{index}{end}.png", (Face(POINTS),)) for index in range(30) for end in ("", " copy")]

    def halves(images, seed=0):
        written(LabelSet(tmp_path / "photos", tuple(images)), "coco", "o.json", validation=0.3, seed=seed)
        return [{i.file for i in read_labels(tmp_path / f"o-{part}.json").images} for part in ("train", "val")]

    train, validation = halves(images)
    assert len(train) + len(validation) == len(train | validation) == 60 and 6 <= len(validation) <= 30
    assert {file.replace(" copy", "") for file in validation} <= validation
    assert halves(images[::-1]) == [train, validation] != halves(images, 1)
    early_train, early_validation = halves(images[:40])
    assert early_train <= train and early_validation <= validation


@pytest.mark.parametrize(("name", "target"), [("yolo", "out"), ("pts", "out"), ("labelme", "out"), ("dlib", "o.xml")])
def test_copies_are_upright_for_tools_that_ignore_exif(tmp_path, name, target):
    images = []
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        picture(tmp_path / f"photos/{orientation}.jpg", exif=exif)
        images.append(LabelledImage(f"{orientation}.jpg", (Face(POINTS),)))
    labels = LabelSet(tmp_path / "photos", tuple(images))
    path = written(labels, name, target)
    if name == "dlib":
        copies = [tmp_path / image.get("file") for image in ElementTree.parse(path).iter("image")]
    else:
        copies = sorted(path.rglob("*.jpg"))
    assert len(copies) == 8
    for copy in copies:
        with Image.open(copy) as plain:
            assert np.abs(np.asarray(plain, int) - read_image(labels.root / copy.name)).mean() < 2
    assert_same(load_for(labels.root, find_images(labels.root), path).labels, labels, name)


def test_names_that_a_spreadsheet_would_run_are_written_as_paths(tmp_path):
    labels = awkward_set(tmp_path / "photos")
    assert written(labels, "csv", "photos/o.csv").read_text().splitlines()[1].startswith('"./=sum 1,2.png",')


@pytest.mark.parametrize(("name", "target"), TARGETS)
def test_unreadable_and_outside_images_are_named_and_skipped(tmp_path, name, target):
    picture(tmp_path / "outside.png")
    whole = picture(tmp_path / "photos/good.jpg").read_bytes()
    (tmp_path / "photos/cut.jpg").write_bytes(whole[:-200])
    (tmp_path / "photos/empty.jpg").touch()
    bad = ["cut.jpg", "empty.jpg", "gone.jpg", "../outside.png", str(tmp_path / "outside.png")]
    labels = LabelSet(tmp_path / "photos", tuple(LabelledImage(file, (Face(POINTS),)) for file in ["good.jpg", *bad]))
    before = set(tmp_path.iterdir())
    report = export(labels, EXPORTED[name], tmp_path / "exports" / target)
    assert report.written.startswith("Wrote 1 face on 1 image")
    assert all(file in failure for file, failure in zip(bad, report.failures, strict=True))
    assert set(tmp_path.iterdir()) - before == {tmp_path / "exports"}
    assert not list((tmp_path / "exports").rglob("outside*"))


@pytest.mark.parametrize("name", ["cvat", "dlib"])
def test_a_name_that_xml_cannot_hold_is_skipped(tmp_path, name):
    files = ["bell\a.png", "good.png"]
    for file in files:
        picture(tmp_path / "photos" / file)
    labels = LabelSet(tmp_path / "photos", tuple(LabelledImage(file, (Face(POINTS),)) for file in files))
    assert len(export(labels, EXPORTED[name], tmp_path / "o.xml").failures) == 1
    assert len(read_labels(tmp_path / "o.xml").images) == 1


@pytest.mark.parametrize(("name", "target"), [("yolo", "out"), ("csv", "o.csv")])
def test_a_stopped_export_leaves_the_earlier_one(one_face, tmp_path, name, target):
    def stop(step):
        if step.text == "Writing":
            raise Cancelled

    written(one_face, name, target)
    before = {path: path.stat().st_ino for path in tmp_path.rglob("*")}
    with pytest.raises(Cancelled):
        written(one_face, name, target, progress=stop)
    assert {path: path.stat().st_ino for path in tmp_path.rglob("*")} == before


@pytest.mark.skipif(os.name != "posix", reason="needs a pipe")
def test_a_pipe_is_not_replaced(one_face, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(FaceloupeError, match="a device or a pipe"):
        written(one_face, "csv", "pipe")


def test_an_export_inside_the_folder_adds_no_images_to_it(one_face):
    written(one_face, "labelme", "photos/out")
    assert find_images(one_face.root) == ["a.png"] == find_images(one_face.root / "out")
