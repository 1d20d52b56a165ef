import csv
from dataclasses import replace

import numpy as np
import pytest

import faceloupe
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.data import geometry
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68, Landmark, Scheme
from faceloupe.core.data.shapes import to_complex
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.dense.reference import find_reference
from faceloupe.core.detection.model import Model, default_model
from faceloupe.core.detection.proposals import face_from_eyes, refitted
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.media.images import read_grey
from faceloupe.core.media.pyramid import build_pyramid
from faceloupe.core.media.warp import warp
from faceloupe.main import run_command

PHOTO = SAMPLES / "grace-hopper.jpg"
CHIN = 8


@pytest.fixture(scope="module")
def grey():
    return read_grey(PHOTO)


@pytest.fixture(scope="module")
def model():
    return default_model().for_scheme(IBUG68)


@pytest.fixture(scope="module")
def points(grey, model):
    return pipeline.detect(grey, model)[0].points


def off(first, second, points):
    """Distances, in eye distances of the 68 `points`."""
    return np.linalg.norm(first - second, axis=-1) / IBUG68.eye_distance(points)


def test_68_points_agree_with_the_five(grey):
    (face,), (five,) = faceloupe.detect(grey, scheme="ibug68"), faceloupe.detect(grey)
    assert off(IBUG68.to_five(face.points), five.points, face.points).max() < 0.13
    assert face.points[CHIN, 1] == pytest.approx(face.points[:, 1].max(), abs=2)
    assert face.point_confidence.shape == (68,)
    assert face.point_confidence[36:48].mean() > max(0.9, face.point_confidence[:17].mean())


def test_68_points_follow_a_turned_and_shrunk_face(grey, model, points):
    to_image = geometry.similarity(scale=1.5, angle=0.35, shift=(40, -90))
    (face,) = pipeline.detect(warp(grey, to_image, (350, 400)), model)
    assert off(geometry.apply(to_image, face.points), points, points).mean() < 0.03


def test_confidence_falls_off_a_face(grey, model):
    elsewhere = to_complex(FIVE_POINTS.mean_shape * 60 + (90, 480))
    assert model.dense.prediction(find_reference(build_pyramid(grey), elsewhere, rough=True)).confidence < 0.2


def test_a_new_landmark_is_placed_before_any_face_is_labelled(grey, points):
    chin = Landmark("own", "own", "Own", "#ffffff", "", "", IBUG68.landmarks[CHIN].mean)
    (face,) = faceloupe.detect(grey, scheme=Scheme("one", (chin,)))
    assert off(face.points[0], points[CHIN], points) < 0.03


def test_the_command_writes_68_points(tmp_path, points):
    table = tmp_path / "faces.csv"
    with pytest.raises(SystemExit, match="0"):
        run_command(["detect", str(PHOTO), "-o", str(table), "--scheme", "ibug68", "--jobs", "1"])
    (row,) = csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines())
    written = np.array([[float(row[f"{name}_{axis}"]) for axis in "xy"] for name in IBUG68.names])
    assert off(written, points, points).mean() < 0.02


def test_a_model_keeps_its_scheme_in_its_file_and_is_refused_for_another(tmp_path, grey, model, points):
    model.save(tmp_path / "dense.npz")
    loaded = Model.load(tmp_path / "dense.npz")
    assert (loaded.scheme, loaded.identity, loaded.origin) == (IBUG68, model.identity, default_model().identity)
    assert np.array_equal(pipeline.detect(grey, loaded)[0].points, points)
    with pytest.raises(FaceloupeError, match=r"dense\.npz: this model places the 68 landmarks .* not the 5 of"):
        faceloupe.detect(grey, model=tmp_path / "dense.npz", scheme="five")


@pytest.mark.parametrize("method", Method)
def test_every_method_answers_in_the_models_scheme_and_traces_its_five_points(grey, model, method):
    (face,) = pipeline.trace(grey, model, Settings(method)).faces
    assert (face.prediction.points.shape, face.five.points.shape) == ((68, 2), (5, 2))
    np.testing.assert_array_equal(face.prediction.points, pipeline.detect(grey, model, Settings(method))[0].points)


def test_a_face_is_placed_from_two_eyes_a_box_or_a_rough_label(grey, model, points):
    box = Box(*points.min(axis=0) - (0, 30), *points.max(axis=0))
    for placed in (
        face_from_eyes(grey, model, IBUG68.to_five(points)[:2]),
        pipeline.place_in_box(grey, model, box),
        pipeline.refit(grey, model, points + 9),
    ):
        assert off(placed.points, points, points).mean() < 0.02


def test_neighbours_follow_a_dragged_point_but_placed_and_absent_ones_do_not(grey, model, points):
    start = points.copy()
    start[CHIN - 2] = np.nan
    held = np.isin(np.arange(68), [CHIN, CHIN - 1])
    drag = model.dense.start_drag(build_pyramid(grey), start, held)
    np.testing.assert_allclose(drag(start), start, atol=1e-4)
    dragged = start.copy()
    dragged[CHIN, 1] += 10
    shifts = drag(dragged) - start
    assert (shifts[CHIN].tolist(), shifts[CHIN - 1].tolist()) == (pytest.approx([0, 10]), [0, 0])
    assert np.isnan(shifts[CHIN - 2]).all()
    assert 2 < shifts[CHIN + 1, 1] < 10
    assert np.abs(shifts[36:48]).max() < 0.5


def test_refitting_keeps_what_the_person_moved(grey, model, points):
    face = Face(points + 4, moved=np.isin(np.arange(68), [CHIN, CHIN + 1]))
    again = refitted(grey, model, replace(face, confirmed=False))
    assert np.array_equal(again.points[face.moved], face.points[face.moved])
    assert off(again.points, points, points)[36:48].max() < 0.02
