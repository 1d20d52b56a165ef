import json

import numpy as np
import pytest

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68
from faceloupe.core.exchange.loading import load_for, read_labels
from faceloupe.core.exchange.shape_check import shape_problem
from faceloupe.core.project.project import Project
from tests.data import labelled_folder
from tests.label_files import COCO, FILES, HEADER, POINTS, ROW, label_file


@pytest.fixture
def photos(tmp_path):
    return labelled_folder(tmp_path / "photos", 5)


def table(photos, change):
    rows = [",".join([each.file, *map(str, change(each.faces[0].points).ravel())]) for each in photos.images]
    path = photos.root.parent / "labels.csv"
    path.write_text("\n".join([HEADER, *rows, ""]))
    return path


def with_ears(points):
    across = points[1] - points[0]
    return np.vstack([points[:3], points[:2] + np.outer((-0.7, 0.7), across) + (0, 10)])


WRONG = {
    "image_left_eye lies where nose_tip would": lambda points: points[[2, 0, 1, 3, 4]],
    "image_left_eye lies where image_right_eye would": lambda points: points[FIVE_POINTS.mirror],
    "but in another order": lambda points: points[::-1],
    "such as ears": with_ears,
    "lie outside the image": lambda points: points * 4,
    "another size of the images": lambda points: points * 0.6,
    "run from 0 to 1": lambda points: points / 240,
    "do not lie on the faces": lambda points: (points - points.mean(axis=0)) / 3 + (25, 210),
    "cropped or turned copies": lambda points: points - (points[1] - points[0]),
}


@pytest.mark.parametrize("cause", WRONG)
def test_labels_that_cannot_be_right_are_refused_with_their_cause(photos, cause):
    with pytest.raises(FaceloupeError, match=cause):
        Project(photos.root).import_labels(table(photos, WRONG[cause]))
    assert not (photos.root / ".faceloupe").exists()


def test_labels_that_are_only_rough_are_imported(photos):
    for change in (lambda points: points, lambda points: points + 15):
        assert len(Project(photos.root).import_labels(table(photos, change), dry_run=True).additions) == 5


def test_rows_in_shares_of_the_size_among_rows_in_pixels_are_left_out(photos):
    scales = iter([1, 1, 1 / 240, 1, 1])
    plan = Project(photos.root).import_labels(table(photos, lambda points: points * next(scales)), dry_run=True)
    ((name, cause),) = plan.loaded.unplaced
    assert name == photos.images[2].file and "run from 0 to 1" in cause and len(plan.additions) == 4


def test_a_person_can_say_which_point_is_which(photos):
    path = table(photos, lambda points: points[[2, 0, 1, 3, 4]])
    matches = ["nose", "image_left_eye", "image_right_eye", "", "image_right_mouth"]
    loaded = load_for(photos.root, [image.file for image in photos.images], path, matches=matches)
    expected = photos.images[0].faces[0].points.copy()
    expected[3] = np.nan
    np.testing.assert_allclose(loaded.labels.images[0].faces[0].points, expected)


def test_profiles_and_upside_down_and_tiny_faces_have_a_faces_shape():
    profile = np.array([[50, 40], [53, 40], [72, 62], [52, 84], [55, 85]], float)
    for points in (profile, -profile, -POINTS, POINTS[:, ::-1] * (-1, 1), np.round(POINTS / 22)):
        assert shape_problem(points[None], FIVE_POINTS) == ""


@pytest.mark.parametrize("order", [[1, 0, 2, 4, 3], [2, 0, 1, 3, 4], [0, 1, 3, 4, 2], [0, 1, 2, 4, 3]])
def test_a_file_in_which_many_faces_have_another_order_is_refused(order):
    points = 100 + 60 * FIVE_POINTS.mean_shape + np.random.default_rng(0).normal(0, 1.5, (8, 5, 2))
    points[0] = points[0, order]
    assert shape_problem(points, FIVE_POINTS) == "", "one slip is for the audit"
    points[1:3] = points[1:3, order]
    assert "38% of its faces have their points in another order" in shape_problem(points, FIVE_POINTS)


def test_real_tables_of_hard_faces_pass(shared):
    for name, count in (("wider/train.csv", 3046), ("cuhk/train.csv", 10_000)):
        assert len(read_labels(shared / "data" / name).images) == count


def test_many_points_in_another_order_or_count_are_refused(tmp_path):
    face = 40 * IBUG68.mean_shape + 80
    as_text_sorts = face[sorted(range(68), key=str)]
    for points, cause in (
        (as_text_sorts, "do not lie as"),
        (face[:60], "60 points does not fit"),
        (POINTS, "5 points"),
    ):
        path = label_file(tmp_path, "a.pts", "".join(f"{x} {y}\n" for x, y in points))
        with pytest.raises(FaceloupeError, match=cause):
            read_labels(path, scheme=IBUG68)


@pytest.mark.parametrize("absent", ["-1,-1", "0,0", "-999,-999", "9999,9999"])
def test_placeholders_mean_absent(tmp_path, absent):
    (image,) = read_labels(label_file(tmp_path, "t.csv", f"{HEADER}\na.png,{ROW.replace('91,84', absent)}\n")).images
    assert np.isnan(image.faces[0].points[:, 0]).tolist() == [False, False, True, False, False]


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\na.png,{ROW[:-1]}",
        f"{HEADER}\na.png,{ROW.replace(',', '.25,')}.2",
        f"{HEADER},status\na.png,{ROW},predicted\na.png,{ROW}",
        FILES["celeba"][1][:-2],
    ],
)
def test_a_file_that_is_cut_off_is_refused(tmp_path, text):
    with pytest.raises(FaceloupeError, match="cut off"):
        read_labels(label_file(tmp_path, "t.txt", text))
    assert read_labels(label_file(tmp_path, "t.txt", f"{HEADER}\na.png,{ROW}")).images


def test_mmposes_ones_mean_visible(tmp_path):
    keypoints = np.c_[POINTS, np.ones(5)].ravel().tolist()
    document = COCO | {"categories": [{"id": 1, "name": "face", "keypoints": []}]}
    document["annotations"] = [{"image_id": 7, "category_id": 1, "keypoints": keypoints}]
    (image,) = read_labels(label_file(tmp_path, "t.json", json.dumps(document))).images
    assert not image.faces[0].occluded.any()


def test_an_import_says_that_it_reduces_the_points(tmp_path):
    path = label_file(tmp_path, "a.pts", "".join(f"{x} {y}\n" for x, y in 40 * IBUG68.mean_shape + 80))
    assert load_for(tmp_path, ["a.png"], path, check=False).notes == ("Reduced the 68 points of each face to 5.",)
