"""Scoring the finding of faces, keeping flattering faces apart, and experiments on the command line."""

import json
import runpy
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import faceloupe as library
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, LabelledImage, Prediction
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import default_model
from faceloupe.core.evaluation.evaluation import ACCEPTED, ALL, TEST_SET, UNSEEN, evaluate
from faceloupe.core.evaluation.finding import FindingScores, judge_image
from faceloupe.core.evaluation.predictors import Predictor
from faceloupe.core.media.images import read_image, write_image
from faceloupe.main import run_command
from tests.core.test_learning_commands import table_of
from tests.data import labelled_folder

NO_POINTS = np.full((5, 2), np.nan)


def box_at(x, width=30):
    return Box(x, 0, x + width, width)


def labelled(*boxes, **fields):
    return LabelledImage("a.jpg", tuple(Face(NO_POINTS, box=box) for box in boxes), **fields)


def found(box, confidence, **fields):
    return Prediction(NO_POINTS, confidence, np.zeros(5), box, **fields)


def finding(image, *predictions):
    return FindingScores([judge_image(image, predictions, FIVE_POINTS)])


@pytest.fixture
def labels(tmp_path):
    return labelled_folder(tmp_path / "faces", 4)


@pytest.fixture
def command(capsys):
    def command(*arguments):
        with pytest.raises(SystemExit) as stop:
            run_command(["evaluate", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return command


def test_precision_and_recall_are_at_the_threshold_and_ap_counts_suggestions():
    scores = finding(
        labelled(box_at(0), box_at(100), box_at(200, 12), box_at(300, 12)),
        found(box_at(2), 0.9),
        found(box_at(4), 0.8),  # The same face again.
        found(box_at(101), 0.7),
        found(box_at(200, 12), 0.3, suggested=True),
    )
    assert scores.metrics() == {"faces": 4, "precision": 66.67, "recall": 50.0, "ap": 62.5}
    assert scores.metrics("20 to 40 px") == {"faces": 2, "precision": 66.67, "recall": 100.0, "ap": 83.33}
    assert scores.metrics("Under 20 px") == {"faces": 2, "precision": None, "recall": 0.0, "ap": 50.0}


@pytest.mark.parametrize("fields", [{"complete": False}, {"ignored": (box_at(90, 60),)}])
def test_a_face_that_nobody_labelled_is_not_a_false_one(fields):
    predictions = found(box_at(0), 0.9), found(box_at(100), 0.9)
    assert finding(labelled(box_at(0)), *predictions).metrics()["precision"] == 50
    assert finding(labelled(box_at(0), **fields), *predictions).metrics()["precision"] == 100


def test_recall_equals_the_reference_scorer(shared):
    random = np.random.default_rng(0)
    truth = [box_at(x, width) for x, width in zip(range(0, 2000, 40), random.uniform(15, 60, 50), strict=True)]
    guesses = [found(Box(*box + random.normal(0, 4, 4)), random.random()) for box in truth[:45]]
    scorer = runpy.run_path(shared / "tools" / "score_boxes.py")
    details = {"difficulty": "easy", "pose": "atypical", "occlusion": "partial"}
    expected = scorer["score"](
        {"a": [dict(zip(scorer["BOX"], map(str, box), strict=True)) | details for box in truth]},
        {"a": [dict(zip(scorer["BOX"], map(str, g.box), strict=True)) | {"confidence": g.confidence} for g in guesses]},
    )
    assert 20 < finding(labelled(*truth), *guesses).metrics()["recall"] == expected["easy"] < 90


def test_unconfirmed_faces_of_a_group_photo_are_not_extra_faces(labels):
    first, second = labels.images[:2]
    write_image(labels.root / "pair.png", np.hstack([read_image(labels.root / each.file) for each in (first, second)]))
    pair = LabelledImage(
        "pair.png", (first.faces[0], Face(second.faces[0].points + np.array([240, 0]), confirmed=False))
    )
    evaluation = evaluate(replace(labels, images=(first, pair)), [Predictor("Default", default_model())])
    assert evaluation.scores[ALL][0].metrics()["extra_faces"] == 0
    assert evaluation.finding[ALL][0].metrics()["precision"] == 100


def test_a_models_own_answers_and_the_test_set_are_reported_apart(labels):
    accepted, corrected, tested, other = labels.images
    own = [pipeline.detect(read_image(labels.root / image.file), None)[0].points for image in (accepted, corrected)]
    own[1][2] += 3
    images = (
        replace(accepted, faces=(Face(own[0].round(3)),)),
        replace(corrected, faces=(Face(own[1]),)),
        replace(tested, split="test"),
        other,
    )
    evaluation = evaluate(replace(labels, images=images), [Predictor("Default", default_model())])
    counts = {group: evaluation.face_count(group) for group in evaluation.groups}
    assert list(counts.items()) == [(TEST_SET, 1), (UNSEEN, 2), (ACCEPTED, 2), (ALL, 4)]


def test_every_report_names_its_settings(command, labels, tmp_path):
    options = "--paper", "--set", "level=1", "--report", tmp_path / "page.html", "--curves", tmp_path / "curves.svg"
    _, text, _ = command(table_of(labels), *options)
    picture = " ".join(ElementTree.parse(tmp_path / "curves.svg").getroot().itertext())
    page = (tmp_path / "page.html").read_text("utf-8").replace("&#x27;", "'")
    for report in (text, picture, page, command(table_of(labels), *options, "--json")[1]):
        assert "method symmetry, the symmetry paper's recipe, level=1" in report


def test_a_label_file_is_scored_in_the_scheme_that_is_asked_for(command, labels):
    photos = [labels.root / image.file for image in labels.images]
    for photo in photos:
        (face,) = library.detect(photo, scheme="ibug68")
        rows = "".join(f"{x + 1.5} {y + 1}\n" for x, y in face.points)
        photo.with_suffix(".pts").write_text(f"version: 1\nn_points: 68\n{{\n{rows}}}\n")
    assert len(json.loads(command(labels.root, "--json")[1])["landmarks"]) == 5
    result = json.loads(command(labels.root, "--json", "--scheme", "ibug68")[1])
    assert len(result["landmarks"]) == 68 and 0 < result["mean_error"] < 3
    from_library = library.evaluate(library.read_labels(labels.root, scheme="ibug68"))
    assert from_library["mean_error"] == pytest.approx(result["mean_error"])


def test_compare_settings_on_the_command_line(command, labels):
    options = "--against", "method=cascade,strategy=weighted", "--by", "size", "--json"
    result = json.loads(command(table_of(labels), *options)[1])
    (other,) = result["against"]
    assert "method cascade, strategy=weighted" in other["settings"]
    assert result["mean_error"] < other["mean_error"]
    assert sum(metrics["faces"] for metrics in result["by"]["size"].values()) == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set", "speed=1"], "is not a setting"),
        (["--set", "threshold=high"], "is not a value for threshold"),
        (["--set", "threshold=7"], "between 0 and 1"),
        (["--sweep", "edge_share"], "cannot move the points of the auto method"),
        (["--by", "hat"], "no face has the attribute 'hat'"),
        (["--curves", "curves.pdf"], ".svg or .csv"),
        (["--table-2", "--sweep", "threshold"], "choose one of"),
    ],
)
def test_a_wrong_experiment_is_refused_with_its_cause(command, labels, options, cause):
    status, _, errors = command(table_of(labels), *options)
    assert (status, cause in errors) == (1, True)
