"""Finding faces with the default model."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.data.shapes import MEAN_SHAPE
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import default_model
from faceloupe.core.detection.refinement.refiner import check_shape
from faceloupe.core.detection.settings import Method, Settings, Strategy
from faceloupe.core.media.images import to_grey
from tests.data import SAMPLE_POINTS, portrait


def grey_portrait(*arguments, **options):
    rgb, points = portrait(*arguments, **options)
    return to_grey(rgb), points


def error(prediction, points):
    return np.linalg.norm(prediction.points - points, axis=1).max() / FIVE_POINTS.eye_distance(points)


@pytest.mark.parametrize("name", SAMPLE_POINTS)
@pytest.mark.parametrize(
    ("eye_distance", "degrees", "side"), [(20, 0, 100), (30, -45, 200), (60, 45, 300), (50, 0, 110), (900, 20, 3000)]
)
def test_faces_of_every_size_and_roll(name, eye_distance, degrees, side):
    grey, points = grey_portrait(name, eye_distance=eye_distance, degrees=degrees, size=(side, side))
    (found,) = pipeline.detect(grey, None)
    assert error(found, points) < 0.12
    assert 0.3 < found.confidence <= found.point_confidence.min() <= 1


def test_a_dim_noisy_face():
    grey, points = grey_portrait()
    dim = (grey * 0.12 + np.random.default_rng(0).normal(4, 1, grey.shape)).astype(np.uint8)
    assert error(pipeline.detect(dim, None)[0], points) < 0.1


def test_every_face_of_a_group_largest_first():
    sizes = [24, 56, 36, 44, 30]
    tiles = [grey_portrait(eye_distance=size, degrees=size - 40, size=(180, 180)) for size in sizes]
    found = pipeline.detect(np.hstack([grey for grey, _ in tiles]), None)
    assert len(found) == len(sizes)
    for face, index in zip(found, np.argsort(sizes)[::-1], strict=True):
        assert error(face, tiles[index][1] + (180 * index, 0)) < 0.12


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (500, 2), (17, 17), (33, 35), (300, 400)])
@pytest.mark.parametrize("method", Method)
def test_blank_tiny_and_noisy_images_have_no_face(shape, method):
    for grey in (np.full(shape, 128, np.uint8), np.random.default_rng(0).integers(0, 256, shape, np.uint8)):
        assert pipeline.detect(grey, None, Settings(method)) == []
        assert pipeline.trace(grey, None, Settings(method)).faces == ()


def test_points_follow_the_image_to_a_fraction_of_a_pixel():
    grey, _ = grey_portrait()
    points = pipeline.detect(grey, None)[0].points
    moved = cv2.warpAffine(grey, np.array([[1, 0, 7.5], [0, 1, -3.25]]), grey.shape, flags=cv2.INTER_CUBIC)
    assert np.abs(pipeline.detect(moved, None)[0].points - points - (7.5, -3.25)).mean() < 0.25
    mirrored = pipeline.detect(grey[:, ::-1], None)[0].points[FIVE_POINTS.mirror] * (-1, 1) + (grey.shape[1] - 1, 0)
    assert np.abs(mirrored - points).mean() < 0.25
    larger = pipeline.detect(cv2.resize(grey, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC), None)[0].points
    assert np.abs(((larger - 1.5) / 4 - points).mean(axis=0)).max() < 0.2


@pytest.mark.parametrize("method", [Method.AUTO, Method.CASCADE])
@pytest.mark.parametrize("strategy", Strategy)
def test_the_trace_is_of_the_run_that_detect_makes(method, strategy):
    grey, points = grey_portrait()
    settings = Settings(method, strategy)
    (found,), (face,) = pipeline.detect(grey, None, settings), pipeline.trace(grey, None, settings).faces
    assert error(found, points) < 0.15
    np.testing.assert_array_equal(face.prediction.points, found.points)
    assert bool(face.steps) == (face.symmetry is not None) == (method is Method.AUTO)
    for landmark, search in enumerate(face.searches):
        answered = search.accepted.any(axis=(1, 2))
        if strategy is Strategy.FIRST_HIT:
            assert answered.tolist() == [False] * (len(answered) - 1) + [True]
        else:
            assert len(answered) == len(default_model().cascade_for(landmark).columns)
        np.testing.assert_allclose(search.point, search.weights[answered] @ search.votes[answered])


def test_a_changed_setting_reruns_only_the_stages_after_it():
    grey, _ = grey_portrait()
    first = pipeline.trace(grey, None)
    voted = pipeline.trace(grey, None, Settings(vote_radius=0.03), previous=first)
    assert voted.candidates is first.candidates
    assert voted.faces[0].searches is not first.faces[0].searches
    edges = pipeline.trace(grey, None, Settings(symmetry=replace(Settings().symmetry, edge_share=0.2)), previous=first)
    assert edges.faces[0].searches is first.faces[0].searches
    assert edges.faces[0].symmetry.edges is not first.faces[0].symmetry.edges


def test_the_shape_check_takes_an_eye_off_the_brow():
    rough = 100 * MEAN_SHAPE[None]
    checked = check_shape(rough + np.array([-25j, 2, 2, 2, 2]), rough)
    np.testing.assert_allclose(checked - rough, [[0, 1, 1, 1, 1]], atol=1e-9)


def test_two_clicked_eyes_are_kept_and_the_rest_is_placed():
    grey, points = grey_portrait(degrees=70)
    clicked = np.full_like(points, np.nan)
    clicked[EYES] = points[EYES]
    found = pipeline.complete(grey, default_model(), clicked)
    np.testing.assert_array_equal(found.points[EYES], points[EYES])
    assert error(found, points) < 0.1


def test_a_covered_point_lowers_the_confidence():
    grey, points = grey_portrait()
    clear = pipeline.refit(grey, default_model(), points)
    x, y = points[3].astype(int)
    grey[y - 12 : y + 14, x - 14 : x + 14] = 90
    covered = pipeline.refit(grey, default_model(), points)
    assert covered.point_confidence.argmin() == 3
    assert covered.confidence < clear.confidence - 0.1
