import runpy

import numpy as np
import pytest

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import EYES, FIVE_POINTS, IBUG68
from faceloupe.core.evaluation.metrics import CURVE_LIMITS, METRICS, Scores, curve_titles, nearest_match

FACE = np.array([[0.0, 0], [100, 0], [50, 60], [10, 110], [90, 110]])


def shifted(landmark, by):
    points = FACE.copy()
    points[landmark, 0] += by
    return points


def scores_of(truth, predicted):
    matches = (
        nearest_match(face, predicted.get(file, []), FIVE_POINTS, file=file, face=index)
        for file, faces in truth.items()
        for index, face in enumerate(faces)
    )
    return Scores(matches, FIVE_POINTS)


@pytest.fixture
def scores():
    predicted = {"good": [FACE + 500, shifted(0, 4)], "nose": [shifted(2, 20)], "eye": [shifted(1, 6)]}
    return scores_of({file: [FACE] for file in ("good", "nose", "eye", "missed")}, predicted)


def test_a_missed_face_fails_every_share(scores):
    assert scores.metrics() == {
        "faces": 4,
        "found": 75.0,
        "eyes_0.05": 50.0,
        "eyes_0.10": 75.0,
        "eyes_0.25": 75.0,
        "all_0.10": 50.0,
        "mean_error": 2.0,
        "extra_faces": 25.0,
    }
    assert scores.landmark_metrics()["nose_tip"] == {"within_0.05": 50.0, "within_0.10": 50.0, "mean_error": 6.67}


def test_curves_accumulate_and_never_reach_the_missed_faces(scores):
    eyes, _, _, nose, *_ = scores.curves()
    assert np.interp([0.01, 0.05, 0.25], CURVE_LIMITS, eyes).tolist() == [25, 50, 75]
    assert np.interp([0.19, 0.21], CURVE_LIMITS, nose).tolist() == [50, 75]


def test_worst_faces_come_with_what_is_wrong(scores):
    assert [(match.file, match.verdict()) for match in scores.worst(3)] == [
        ("missed", "Missed"),
        ("nose", "Nose tip off by 0.20"),
        ("eye", "Right eye off by 0.06"),
    ]


def test_no_faces_have_no_metrics():
    assert Scores([], FIVE_POINTS).metrics() == dict.fromkeys(METRICS) | {"faces": 0}
    assert np.isnan(Scores([], FIVE_POINTS).curves()).all()
    assert Scores([], FIVE_POINTS).worst(5) == []


@pytest.mark.parametrize("seed", range(10))
def test_metrics_equal_the_reference_scorer(shared, seed):
    random = np.random.default_rng(seed)

    def faces(count, noise, always=()):
        made = FACE + 300 * np.arange(count)[:, None, None] + random.normal(0, noise, (count, 5, 2))
        made[(random.random((count, 5)) < 0.06) & ~np.isin(range(5), always)] = np.nan
        return list(made)

    # The reference scorer misses every face whose label lacks an eye, which the next test is about.
    truth = {str(file): faces(random.integers(1, 4), 1, always=EYES) for file in range(70)}
    predicted = {str(file): faces(random.integers(4), random.choice([2, 5, 30])) for file in range(5, 80)}
    reference = runpy.run_path(shared / "tools" / "score.py")["score"]
    assert scores_of(truth, predicted).metrics() == reference(truth, predicted)


@pytest.mark.parametrize("hidden", ["absent", "occluded"])
def test_a_face_with_one_eye_hidden_is_measured_by_its_size(hidden):
    truth = 80 * FIVE_POINTS.mean_shape
    label = Face(truth, occluded=np.arange(5) == 0)
    if hidden == "absent":
        label = np.where(label.occluded[:, None], np.nan, truth)
    metrics = scores_of({"a": [label]}, {"a": [truth + 400, truth + np.array([2, 0])]}).metrics()
    assert (metrics["found"], metrics["eyes_0.05"], metrics["extra_faces"]) == (100, 100, 100)
    assert metrics["mean_error"] == 2.5


def test_a_large_scheme_is_reported_by_its_groups():
    truth = 80 * IBUG68.mean_shape
    predicted = truth.copy()
    predicted[:17] += (0, 16)
    scores = Scores([nearest_match(truth, [predicted], IBUG68, file="a", face=0)], IBUG68)
    at_a_tenth = dict(zip(curve_titles(IBUG68), scores.curves()[:, 50], strict=True))
    assert at_a_tenth.pop("Jaw") == 0
    assert set(at_a_tenth.values()) == {100}
