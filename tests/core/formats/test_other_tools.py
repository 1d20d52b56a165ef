import json

import numpy as np
import pytest

from faceloupe.core.data.boxes import Box
from faceloupe.core.exchange.loading import load_for, read_labels
from faceloupe.core.media.folders import find_images, find_media
from tests.clips import write_numbered_clip
from tests.label_files import FILES, HEADER, POINTS, ROW, SIZE, label_file, picture

PARTS = ("right_eye", "left_eye", "nose", "right_mouth", "left_mouth")  # as others name them: left is the person's
TWO_FACES = (POINTS / 2, POINTS / 3 + (60, 10))
BOX = Box(30, 20, 150, 140)


def in_markup(count, rows):
    points = np.tile(POINTS[2], (count, 1))
    points[rows] = POINTS
    return points


def lines(points):
    return "".join(f"{x} {y}\n" for x, y in points)


def via(regions):
    return json.dumps({"_via_img_metadata": {"a.png1": {"filename": "a.png", "regions": regions}}})


VIA_POINTS = [
    {"shape_attributes": {"name": "point", "cx": x, "cy": y}, "region_attributes": {"what": part}}
    for part, (x, y) in zip(PARTS, POINTS.tolist(), strict=True)
]
VIA_BOX = {"shape_attributes": {"name": "rect", "x": 30, "y": 20, "width": 120, "height": 120}, "region_attributes": {}}
STUDIO_POINTS = [
    {"type": "keypointlabels", "from_name": "points", "value": {"x": x, "y": y, "keypointlabels": [part]}}
    for part, (x, y) in zip(PARTS, (100 * (POINTS + 0.5) / SIZE).tolist(), strict=True)
]
DEEPLABCUT = f"scorer{',me' * 10}\nbodyparts,{','.join(np.repeat(PARTS, 2))}\ncoords{',x,y' * 5}\n"
WFLW = " ".join(map(str, in_markup(98, [96, 97, 54, 76, 82]).ravel()))
STRETCHED = np.c_[(POINTS + 0.5) * 640 / SIZE - 0.5, [2] * 5]
# By case: the file's name, its text, and its box.
CASES = {
    "wflw": ("list.txt", f"{WFLW} 30 20 150 140 0 0 0 1 0 0 a.png\n", BOX),
    "lapa": ("landmarks/a.txt", "106\n" + lines(in_markup(106, [104, 105, 54, 84, 90])), None),
    "webmorph": ("a.tem", "189\n" + lines(in_markup(189, [0, 1, 55, 87, 93]) + 0.5) + "1\n0\n2\n0 1\n", None),
    "scrfd": ("labelv2.txt", FILES["retinaface"][1].replace("png", "png 200 160").replace("120 120", "150 140"), BOX),
    "tps": ("t.tps", "LM=5\n" + lines(POINTS * (1, -1) + (0, 160)) + "IMAGE=a.png\nID=0\nSCALE=0.1\n", None),
    "via": ("via.json", via([*VIA_POINTS, VIA_BOX]), BOX),
    "deeplabcut": ("t.csv", f"{DEEPLABCUT}labeled-data/faces/a.png,{ROW}\n", None),
    "deeplabcut in three cells": (
        "t.csv",
        DEEPLABCUT.replace("scorer", "scorer,,").replace("parts", "parts,,").replace("coords", "coords,,")
        + f"labeled-data,faces,a.png,{ROW}\n",
        None,
    ),
    "label studio": (
        "t.json",
        json.dumps([{"data": {"img": "/data/upload/1/0a1b2c3d-a.png"}, "annotations": [{"result": STUDIO_POINTS}]}]),
        None,
    ),
    "roboflow": ("set/valid/labels/a_png.rf.0123456789abcdef.txt", FILES["yolo"][1], Box(29.5, 23.5, 149.5, 135.5)),
    "roboflow resized": (
        "set/train/_annotations.coco.json",
        json.dumps(
            {
                "images": [{"id": 0, "file_name": "a_png.rf.0123456789abcdef.jpg", "width": 640, "height": 640}],
                "categories": [{"id": 1, "name": "face", "keypoints": [f"new-point-{index}" for index in range(5)]}],
                "annotations": [{"image_id": 0, "category_id": 1, "keypoints": STRETCHED.ravel().tolist()}],
            }
        ),
        None,
    ),
    "pts apart": ("annot/a.pts", FILES["pts"][1], None),
    "numbered columns": ("t.csv", f"name,{','.join(f'x{n},y{n}' for n in range(1, 6))}\na.png,{ROW}\n", None),
}


def imported(folder, path, **options):
    return load_for(folder, find_media(folder), path, check=False, **options).labels


@pytest.mark.parametrize("case", CASES)
def test_each_tools_file_gives_the_exact_face(tmp_path, case):
    name, text, box = CASES[case]
    (image,) = imported(tmp_path, label_file(tmp_path, name, text)).images
    (face,) = image.faces
    np.testing.assert_allclose(face.points, POINTS, atol=1e-9)
    assert (image.file, face.box, face.confirmed) == ("a.png", box, True)


def test_point_files_find_the_images_in_the_folder_beside_theirs(tmp_path):
    picture(tmp_path / "images/a.jpg")
    picture(tmp_path / "labels/a.png")  # LaPa's mask
    (tmp_path / "landmarks").mkdir()
    (tmp_path / "landmarks/a.pts").write_text(FILES["pts"][1])
    assert [image.file for image in imported(tmp_path, tmp_path).images] == ["images/a.jpg"]


def test_widers_list_gives_boxes_attributes_and_ignore_regions(tmp_path):
    text = "a.png\n2\n30 20 120 120 2 0 0 0 1 0 \n1 2 3 4 0 0 0 1 0 0 \nb.png\n0\n0 0 0 0 0 0 0 0 0 0\n"
    (image,) = read_labels(label_file(tmp_path, "gt.txt", text)).images
    (face,) = image.faces
    assert np.isnan(face.points).all() and face.box == BOX and image.ignored == (Box(1, 2, 4, 6),)
    assert (face.attributes["blur"], face.attributes["occlusion"]) == ("heavy", "partial")


@pytest.mark.parametrize("hint", ["rectangles", "numbers", "position"])
def test_labelme_faces_without_groups_are_told_apart(tmp_path, hint):
    shapes = []
    for index, part in enumerate(PARTS):
        for number in (0, 1) if index % 2 else (1, 0):
            label = f"{part}_{number + 1}" if hint == "numbers" else part
            shapes.append({"label": label, "shape_type": "point", "points": [list(TWO_FACES[number][index] + 0.5)]})
    for points in TWO_FACES if hint == "rectangles" else ():
        corners = [list(points.min(axis=0) - 5), list(points.max(axis=0) + 5)]
        shapes.append({"label": "face", "shape_type": "rectangle", "points": corners})
    (image,) = read_labels(label_file(tmp_path, "a.json", json.dumps({"shapes": shapes}))).images
    faces = sorted(image.faces, key=lambda face: face.points[0, 0])
    np.testing.assert_allclose([face.points for face in faces], TWO_FACES)
    assert [bool(face.box) for face in faces] == [hint == "rectangles"] * 2


def test_a_coco_category_for_each_point_makes_whole_faces(tmp_path):
    document = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": index, "name": part, "keypoints": [part]} for index, part in enumerate(PARTS)],
        "annotations": [
            {"image_id": 1, "category_id": index, "keypoints": [*point, 2], "bbox": [*point, 1, 1]}
            for points in TWO_FACES
            for index, point in enumerate(points.tolist())
        ],
    }
    (image,) = read_labels(label_file(tmp_path, "t.json", json.dumps(document))).images
    np.testing.assert_allclose([face.points for face in image.faces], TWO_FACES)


@pytest.mark.parametrize("ending", ["", " 0.8"])
def test_ultralytics_predictions_are_still_to_be_confirmed(tmp_path, ending):
    text = FILES["yolo"][1].strip().replace(" 2", " 0.93").replace(" 1 ", " 0.6 ") + ending
    (image,) = read_labels(label_file(tmp_path, "a.txt", text)).images
    np.testing.assert_allclose(image.faces[0].points, POINTS)
    assert not image.faces[0].confirmed


def test_roboflows_augmented_copies_do_not_pile_up_on_the_original(tmp_path):
    for digits in ("0123456789", "abcdef0123"):
        label_file(tmp_path, f"train/labels/a_png.rf.{digits}.txt", FILES["yolo"][1])
    loaded = load_for(tmp_path, find_images(tmp_path), tmp_path / "train", check=False)
    assert not loaded.labels.images and "augmentation" in loaded.unplaced[0].cause


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_excels_encodings(tmp_path, encoding):
    picture(tmp_path / "Zoë Müller.png")
    path = label_file(tmp_path, "t.csv", f"{HEADER}\r\nZoë Müller.png,{ROW}\r\n".encode(encoding))
    assert [image.file for image in imported(tmp_path, path).images] == ["Zoë Müller.png"]


def test_sleaps_table_lands_on_its_videos_frames(tmp_path):
    write_numbered_clip(tmp_path / "talk.avi", 4)
    header = "track,frame_idx,instance.score," + ",".join(f"{part}.x,{part}.y,{part}.score" for part in PARTS)
    cells = ",".join(f"{x},{y},0.9" for x, y in POINTS / 3)
    path = tmp_path / "labels.v001.000_talk.analysis.csv"
    path.write_text(f"{header}\ntrack_3,0,,{cells}\ntrack_3,2,0.8,{cells}\n")
    images = imported(tmp_path, path).images
    assert [(image.file, image.faces[0].track, image.faces[0].confirmed) for image in images] == [
        ("talk.avi/0", 3, True),
        ("talk.avi/2", 3, False),
    ]
    np.testing.assert_allclose(images[0].faces[0].points, POINTS / 3)
