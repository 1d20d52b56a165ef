"""The default model's accuracy: on BioID as the README gives it, and on variations of the sample portraits."""

import json
import re

import numpy as np
import pytest

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import to_complex
from faceloupe.core.detection.cascade.locate import locate_landmarks
from faceloupe.core.detection.model import default_model
from faceloupe.core.detection.settings import Method, Settings, Strategy
from faceloupe.core.evaluation.evaluation import ALL, Predictor, evaluate
from faceloupe.core.media.images import read_grey
from faceloupe.core.media.pyramid import build_pyramid
from tests.benchmarks.accuracy import tool
from tests.data import ROOT, faceloupe, labelled_folder

ROUNDING = 0.15  # per cent: the two faces that another processor's or runtime's arithmetic can move
README_ROWS = {
    "found": "Faces found",
    "eyes_0.05": "Both eyes within 0.05 eye distances",
    "eyes_0.10": "Both eyes within 0.10",
    "all_0.10": "All five points within 0.10",
}


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return labelled_folder(tmp_path_factory.mktemp("accuracy"), 60)


def metrics(labels, settings):
    (scores,) = evaluate(labels, [Predictor("", default_model(), settings)]).scores[ALL]
    return scores.metrics()


@pytest.fixture(scope="module")
def bioid(shared, tmp_path_factory):
    table = tmp_path_factory.mktemp("bioid") / "found.csv"
    assert faceloupe("detect", shared / "data/bioid", "-o", table).returncode == 0
    return json.loads(tool("score.py", shared / "data/bioid/landmarks.csv", table))


def test_bioid_is_as_accurate_as_the_readme_says(bioid):
    readme = (ROOT / "README.md").read_text("utf-8")
    for key, title in README_ROWS.items():
        (stated,) = re.findall(rf"^\| {title} \| ([\d.]+)%", readme, re.MULTILINE)
        assert round(bioid[key], 1) >= float(stated) - ROUNDING, title


BEHIND = pytest.mark.xfail(reason="the cascade finder of 0.1.0 led to these eyes on a few more faces")


@pytest.mark.parametrize(
    ("measure", "released"),
    [
        ("found", 99.8),
        pytest.param("eyes_0.05", 92.3, marks=BEHIND),
        pytest.param("eyes_0.10", 99.6, marks=BEHIND),
        ("all_0.10", 95.1),
    ],
)
def test_bioid_is_as_accurate_as_in_the_first_release(bioid, measure, released):
    assert bioid[measure] >= released
    assert bioid["mean_error"] <= 2.86


def test_every_sample_face_is_placed_closely(labels):
    measured = metrics(labels, Settings())
    assert measured["found"] == measured["eyes_0.05"] == measured["all_0.10"] == 100
    assert measured["extra_faces"] == 0
    assert measured["mean_error"] < 3.2


@pytest.mark.parametrize(
    ("strategy", "eyes_within", "all_within", "mean_error"),
    [(Strategy.FIRST_HIT, 85, 90, 3.8), (Strategy.WEIGHTED, 90, 98, 3.3)],
)
def test_the_cascade_method_is_accurate_without_refinement(labels, strategy, eyes_within, all_within, mean_error):
    measured = metrics(labels, Settings(Method.CASCADE, strategy))
    assert measured["found"] == 100
    assert measured["eyes_0.05"] >= eyes_within
    assert measured["all_0.10"] >= all_within
    assert measured["mean_error"] < mean_error


@pytest.mark.parametrize("strategy", Strategy)
def test_the_vote_finds_each_landmark_from_a_wrong_start(labels, strategy):
    """The finder's shape is nearly right already, so a vote that merely kept it would pass the test above."""
    errors = []
    for index, image in enumerate(labels.images):
        points = image.faces[0].points
        eye_distance = FIVE_POINTS.eye_distance(points)
        truth = to_complex(points)
        start = truth + 0.12 * eye_distance * np.exp(1j * index)
        pyramid = build_pyramid(read_grey(labels.root / image.file))
        located = locate_landmarks(
            pyramid, default_model().cascades, start, strategy=strategy, vote_radius=Settings().vote_radius
        )
        errors.append(np.nan_to_num(np.abs(located.shape - truth) / eye_distance, nan=np.inf))
    assert np.median(errors, axis=0).max() < 0.055
