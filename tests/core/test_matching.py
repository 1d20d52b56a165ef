"""A face's size, and which faces are the same."""

import numpy as np
import pytest

from faceloupe.core.data.boxes import Box, square_around
from faceloupe.core.data.faces import Face
from faceloupe.core.data.matching import face_distances, face_size, is_same_face, match_faces
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fill_missing_points


def face_at(x, y, size=40, absent=()):
    points = FIVE_POINTS.mean_shape * size + (x, y)
    points[list(absent)] = np.nan
    return points


def box_only(*edges):
    return Face(np.full((5, 2), np.nan), box=Box(*edges))


@pytest.mark.parametrize("points", [face_at(9, 9), face_at(9, 9, absent=[0]), face_at(9, 9)[FIVE_POINTS.mirror]])
def test_size_holds_with_an_eye_absent_or_the_sides_swapped(points):
    assert face_size(points, FIVE_POINTS) == pytest.approx(40)


def test_a_face_without_points_is_measured_and_matched_by_its_box():
    boxed = box_only(56, 32, 144, 146)
    assert face_size(boxed, FIVE_POINTS) == pytest.approx(40, abs=1)
    assert is_same_face(boxed, face_at(100, 100), FIVE_POINTS)
    assert not is_same_face(boxed, face_at(190, 100), FIVE_POINTS)


@pytest.mark.parametrize(
    ("other", "same"),
    [
        (face_at(115, 110), True),
        (face_at(100, 100)[FIVE_POINTS.mirror], True),
        (face_at(100, 100, absent=[0, 1, 2, 3]), True),
        (face_at(160, 100), False),
        (face_at(105, 100, size=8), False),
        (face_at(100, 100, absent=range(5)), False),
    ],
)
def test_a_badly_placed_face_is_the_same_and_a_neighbour_is_not(other, same):
    assert is_same_face(face_at(100, 100), other, FIVE_POINTS) == same
    assert is_same_face(other, face_at(100, 100), FIVE_POINTS) == same


def test_labels_that_share_no_landmark_are_matched_by_their_middles():
    assert is_same_face(face_at(100, 100, absent=[2, 3, 4]), face_at(100, 100, absent=[0, 1]), FIVE_POINTS)


def test_each_face_is_matched_once_and_to_the_nearest():
    labels = [face_at(100, 100), face_at(300, 100), face_at(500, 100)]
    found = [face_at(310, 100), face_at(302, 100), face_at(100, 104)]
    assert match_faces(labels, found, FIVE_POINTS) == {0: 2, 1: 1}
    assert match_faces(labels, [], FIVE_POINTS) == {}


def test_absent_points_are_filled_from_the_mean_shape():
    filled = fill_missing_points(face_at(70, 50, absent=[1, 2, 4]), FIVE_POINTS)
    np.testing.assert_allclose(filled, face_at(70, 50), atol=1e-9)


def test_a_lone_point_gets_a_square():
    assert square_around(np.array([[np.nan, np.nan], [10, 20]]), scale=2, least_extent=4) == Box(6, 16, 14, 24)


def test_one_pair_is_judged_as_it_is_among_many():
    random = np.random.default_rng(0)
    sizes, shifts = random.uniform(0.3, 40, (30, 1, 1)), random.normal(0, 10, (30, 1, 2))
    faces = FIVE_POINTS.mean_shape * sizes + shifts + random.normal(size=(30, 5, 2))
    faces[::9, 1] = np.nan
    among_many = np.isfinite(face_distances(list(faces), list(faces), FIVE_POINTS))
    assert [[is_same_face(one, other, FIVE_POINTS) for other in faces] for one in faces] == among_many.tolist()
    assert 0.2 < among_many.mean() < 0.8
