import json

import numpy as np
import pytest

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.exchange.loading import load_for, read_labels
from tests.label_files import COCO, FILES, HEADER, LABELME, POINTS, ROW, label_file, picture


def only_face(path, **options):
    (image,) = read_labels(path, **options).images
    (face,) = image.faces
    assert image.file.endswith("a.png")
    return face


@pytest.mark.parametrize("case", FILES)
def test_each_format_gives_the_exact_points(tmp_path, case):
    name, text, nose_occluded = FILES[case]
    face = only_face(label_file(tmp_path, name, text))
    np.testing.assert_allclose(face.points, POINTS, atol=1e-9)
    assert face.occluded.tolist() == [False, False, nose_occluded, False, False]
    assert face.confirmed
    np.testing.assert_allclose(only_face(tmp_path).points, POINTS, atol=1e-9)


@pytest.mark.parametrize("case", FILES)
def test_a_format_is_recognised_whatever_its_suffix_and_line_ends(tmp_path, case):
    name, text, _ = FILES[case]
    text = "\ufeff" + text.replace("\n", "\r\n\r\n")
    face = only_face(label_file(tmp_path, name.partition(".")[0] + ".dat", text))
    np.testing.assert_allclose(face.points, POINTS, atol=1e-9)


def test_eye_files_have_the_persons_left_first(tmp_path):
    face = only_face(label_file(tmp_path, "a.eye", "#LX\tLY\tRX\tRY\n120\t52\t60\t50\n"))
    np.testing.assert_array_equal(face.points, [*POINTS[:2], *[[np.nan, np.nan]] * 3])


@pytest.mark.parametrize("header", [True, False])
def test_68_points_are_reduced_to_ours(tmp_path, header):
    rows = "".join(f"{index + 1} {2 * index + 1}\n" for index in range(68))
    face = only_face(
        label_file(tmp_path, "a.pts", f"version: 1\nn_points: 68\n{{\n{rows}}}" if header else rows), check=False
    )
    np.testing.assert_array_equal(face.points, np.outer([38.5, 44.5, 30, 48, 54], [1, 2]))


def test_bioids_20_points_count_from_zero_and_win_over_its_eye_files(tmp_path):
    label_file(tmp_path, "a.eye", "1 2 3 4")
    label_file(tmp_path, "A.pts", "".join(f"{index} {2 * index + 1}\n" for index in range(20)))
    expected = np.outer([0, 1, 14, 2, 3], [1, 2]) + np.array([0, 1])
    np.testing.assert_array_equal(only_face(tmp_path, check=False).points, expected)


@pytest.mark.parametrize("upside_down", [False, True])
@pytest.mark.parametrize("sides", [("left", "right"), ("right", "left")])
def test_free_text_sides_are_settled_by_the_face(tmp_path, sides, upside_down):
    points = 150 - POINTS if upside_down else POINTS
    names = [f"{sides[0]} eye", f"{sides[1]} eye", "nose", f"{sides[0]} mouth corner", f"{sides[1]} mouth corner"]
    shapes = [
        {"label": name, "points": [list(point + 0.5)], "shape_type": "point"}
        for name, point in zip(names, points, strict=True)
    ]
    face = only_face(label_file(tmp_path, "a.json", json.dumps(LABELME | {"shapes": shapes})))
    np.testing.assert_array_equal(face.points, points)


def test_absent_points_stay_absent(tmp_path):
    absent = {
        "coco": ("91, 84, 1", "0, 0, 0"),
        "yolo": (".4575 .528125 1", "0 0 0"),
        "cvat skeleton": ('outside="0" occluded="1"', 'outside="1" occluded="1"'),
        "retinaface": ("91.0 84.0 1.0", "-1.0 -1.0 -1.0"),
        "dlib": ("<part name='02' x='91' y='84'/>", ""),
        "csv": ("91,84", "NA,NA"),
    }
    for case, (present, gone) in absent.items():
        name, text, _ = FILES[case]
        face = only_face(
            label_file(tmp_path, name, (json.dumps(COCO) if case == "coco" else text).replace(present, gone))
        )
        assert np.isnan(face.points).any(axis=1).tolist() == [False, False, True, False, False], case
        assert not face.occluded.any()


def test_yolo_follows_its_data_yaml(tmp_path):
    picture(tmp_path / "images/train/a.png")
    (tmp_path / "labels/train").mkdir(parents=True)
    nose_first = (POINTS[[2, 1, 0, 4, 3]] + 0.5) / (200, 160)
    (tmp_path / "labels/train/a.txt").write_text("0 .5 .5 .5 .5 " + " ".join(map(str, nose_first.ravel())))
    (tmp_path / "data.yaml").write_text("kpt_shape: [5, 2]\nflip_idx: [0, 2, 1, 4, 3]\n")
    for path in (tmp_path, tmp_path / "data.yaml", tmp_path / "labels", tmp_path / "labels/train/a.txt"):
        np.testing.assert_allclose(only_face(path).points, POINTS)


def test_imglab_names_are_utf8_with_bare_ampersands(tmp_path):
    text = "<?xml version='1.0' encoding='ISO-8859-1'?>" + FILES["dlib"][1].replace("a.png", "Zoë & Al.png")
    assert read_labels(label_file(tmp_path, "t.xml", text)).images[0].file == "Zoë & Al.png"


def test_what_is_passed_over_is_reported(tmp_path):
    extra = [{"label": "chin", "points": [[1, 2]], "group_id": 1, "shape_type": "point"}, {"shape_type": "polygon"}]
    path = label_file(tmp_path, "a.json", json.dumps(LABELME | {"shapes": LABELME["shapes"] + extra}))
    notes = " ".join(load_for(tmp_path, ["a.png"], path).notes)
    assert "'chin'" in notes and "nor faces: 1" in notes


_DECIMAL_ROW = "60.25,50.5,1120.125,52,91,84,66,110,114,1112"
_MESSY = {
    "semicolons and decimal commas": f"{HEADER}\nsub/a.png,{_DECIMAL_ROW}\n".replace(",", ";").replace("0.", "0,"),
    "tabs": f"{HEADER}\nsub/a.png,{_DECIMAL_ROW}\n".replace(",", "\t"),
    "title, blank and empty rows": f"My faces,,\n\n{HEADER}\n,,,,,,,,,,\n\nsub/a.png,{_DECIMAL_ROW}\nEnd\n",
    "letter case and spaces": f"{HEADER.title().replace('_', ' ').replace(',', ', ')}\n sub/A.PNG , {_DECIMAL_ROW}\n",
    "another order": ",".join(HEADER.split(",")[::-1]) + f"\n{','.join(_DECIMAL_ROW.split(',')[::-1])},sub/a.png",
    "backslashes": f"{HEADER}\n.\\sub\\a.png,{_DECIMAL_ROW}\n",
    "more columns": f'notes,{HEADER},confidence\n"one,\ntwo",sub/a.png,{_DECIMAL_ROW},0.9\n',
    "thousands": f"{HEADER}\nsub/a.png,{_DECIMAL_ROW}\n".replace("1120.125", '"1,120.125"'),
    "thousands, told by the other cells": f"{HEADER}\nsub/a.png,{_DECIMAL_ROW}\n".replace("1112", '"1,112"'),
    "a total": f"{HEADER}\nsub/a.png,{_DECIMAL_ROW}\nTotal,{_DECIMAL_ROW}\n",
    "old Mac line ends": f"{HEADER}\rsub/a.png,{_DECIMAL_ROW}\r",
}


@pytest.mark.parametrize("case", _MESSY)
def test_tables_as_people_save_them(tmp_path, case):
    picture(tmp_path / "sub/a.png")
    face = only_face(label_file(tmp_path, "labels.csv", _MESSY[case]), check=False)
    assert face.points.ravel().tolist() == [60.25, 50.5, 1120.125, 52, 91, 84, 66, 110, 114, 1112]


def _dlib_own():
    text = FILES["dlib"][1]
    for ours, theirs in zip(POINTS, [(130, 52), (110, 52), (50, 50), (70, 50), (90, 90)], strict=True):
        text = text.replace("x='{:g}' y='{:g}'".format(*ours), "x='{}' y='{}'".format(*theirs))
    return text


_BROKEN = [
    ("t.csv", f"{HEADER}\n\na.png,{ROW.replace('91', 'abc')}\n", "line 3: 'abc' is not a number"),
    ("t.csv", f"{HEADER}\na.png,{ROW}\na.png,60,50,120\n", "line 3: this row has 4 cells"),
    ("t.csv", f"{HEADER}\na.png,{ROW.replace('91', '91,5')}\n", "line 2: this row has more cells"),
    ("t.csv", f"{HEADER}\na.png,{ROW.replace('91', '')}\n", "line 2: nose_tip has only one of x and y"),
    ("t.csv", f"{HEADER}\na.png,{ROW.replace('91', 'inf')}\n", "line 2: a coordinate of inf is beyond the limit"),
    ("t.csv", f'{HEADER}\na.png,{ROW}\n"a.png,{ROW}\na.png,{ROW}\n', "line 3: a quotation mark opens here"),
    ("t.csv", f"{HEADER}\n,{ROW}\n", "line 2: the image's file name is missing"),
    ("t.csv", f"{HEADER}\na.png,{ROW}\n".replace("91", '"1,091"'), "line 2: 1,091 could mean 1091 or 1.091"),
    ("t.csv", f"{HEADER.replace('nose_tip_y', 'nose')}\na.png,{ROW}\n", "line 1: the column nose_tip_y is missing"),
    ("t.csv", "", "the file is empty"),
    ("t.txt", "Dear colleague", "none of the label formats"),
    ("a.pts", "version: 1\nn_points: 68\n{\n1 2\n}", "n_points is 68, but 1 points follow"),
    ("a.pts", "1 2\n" * 7, "7 points does not fit the scheme"),
    ("t.txt", FILES["cuhk"][1] + "a.png 1 2 3\n", "line 2: the image's name should be followed by 14 numbers"),
    ("t.json", FILES["coco"][1][:-30], "this is not valid JSON"),
    ("t.json", FILES["coco"][1].replace('"image_id": 7', '"image_id": 8'), "annotation 1: no image has the id 8"),
    ("t.json", FILES["coco"][1].replace("200", "400"), "labelled at 400 × 160 pixels, but this image is 200 × 160"),
    ("a.json", json.dumps(LABELME | {"shapes": LABELME["shapes"] * 2}), "give each face a group of its own"),
    ("t.xml", FILES["dlib"][1].replace("</box>", ""), "line 11: this is not valid XML"),
    ("t.xml", FILES["dlib"][1].replace(" x='91'", ""), "line 7: 'x' is missing"),
    ("t.xml", _dlib_own(), "dlib's own five points"),
    ("a.txt", "0 1 1 1 1 60 50 2 120 52 2 91 84 2 66 110 2 114 112 2", "line 1: coordinates should be shares"),
]


@pytest.mark.parametrize(("name", "text", "cause"), _BROKEN, ids=[case[2] for case in _BROKEN])
def test_a_broken_file_gets_its_place_and_cause(tmp_path, name, text, cause):
    with pytest.raises(FaceloupeError) as raised:
        read_labels(label_file(tmp_path, name, text))
    assert str(raised.value).startswith(str(tmp_path / name))
    assert cause in str(raised.value)


def test_a_folder_with_two_tables_is_not_guessed_at(tmp_path):
    for name in ("mine.csv", "found.csv"):
        label_file(tmp_path, name, FILES["csv"][1])
    with pytest.raises(FaceloupeError, match=r"found\.csv, mine\.csv"):
        read_labels(tmp_path)


def by_name(path):
    return {image.file.rpartition(".")[0]: image.faces[0].points for image in read_labels(path).images}


def test_real_lists_agree_with_their_tables(shared):
    data = shared / "data"
    table = by_name(data / "cuhk/train.csv")
    cuhk, mtfl = by_name(data / "cuhk/trainImageList.txt"), by_name(data / "formats/mtfl/training.txt")
    assert (len(cuhk), len(mtfl)) == (10_000, 3)
    for listed in (cuhk, mtfl):
        np.testing.assert_allclose(list(listed.values()), [table[name] for name in listed], atol=1e-3)


def test_real_eye_and_pts_files(shared):
    data = shared / "data"
    table, eyes = by_name(data / "bioid/landmarks.csv"), by_name(data / "formats/bioid")
    assert len(eyes) == 2
    for name, points in eyes.items():
        np.testing.assert_array_equal(points[:2], table[name][:2])
    ibug = by_name(data / "formats/ibug")
    assert len(ibug) == 2
    for name, points in ibug.items():
        raw = np.loadtxt(data / f"formats/ibug/{name}.pts", skiprows=3, max_rows=68) - 1
        np.testing.assert_allclose(points, [raw[36:42].mean(0), raw[42:48].mean(0), raw[30], raw[48], raw[54]])
