"""Finding out, without a window, which gate dropped a face and which stage misplaced a point."""

from dataclasses import replace

import numpy as np
import pytest

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS, NOSE
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.evaluation.gates import chance, network_gates
from faceloupe.core.evaluation.passage import Subject, find_mistakes, follow
from faceloupe.core.evaluation.stage_errors import (
    FINAL_STAGE,
    SYMMETRY_STAGES,
    Truth,
    blame_worst_point,
    first_wrong_stage,
    judge_stages,
)
from tests.data import portrait

PIXELS, POINTS = portrait()
NO_POINTS = np.full((5, 2), np.nan)


def traced(**settings):
    return pipeline.trace(PIXELS, None, Settings(**settings))


def judge(trace, label):
    face = trace.faces[0]
    return judge_stages(trace, face, Truth.of(Face(label), FIVE_POINTS), symmetry=face.symmetry)


def passage_of(trace, points=POINTS, box=None):
    return follow(trace, Subject(face=Face(points, box=box)), FIVE_POINTS)


def with_nose_moved(trace, by):
    label = trace.faces[0].prediction.points.copy()
    label[NOSE, 1] += by * FIVE_POINTS.eye_distance(label)
    return label


def test_see_the_error_after_every_stage_in_order():
    trace = traced()
    verdicts = judge(trace, with_nose_moved(trace, 0.5))
    assert list(verdicts) == ["verifier", "regions", "windows", "votes", "refinement", FINAL_STAGE, *SYMMETRY_STAGES]
    assert verdicts[FINAL_STAGE].text == f"{FIVE_POINTS.titles[NOSE]} is off by 0.50 eye distances"
    assert first_wrong_stage(verdicts, Method.AUTO) == "verifier"


def test_a_point_that_the_label_lacks_is_not_judged():
    trace = traced()
    label = trace.faces[0].prediction.points.copy()
    label[NOSE] = np.nan
    verdicts = judge(trace, label)
    assert not verdicts["regions"].wrong
    assert verdicts[FINAL_STAGE].brief == "0.00"


def test_a_bad_point_is_blamed_on_the_stage_that_put_it_there():
    trace = traced()
    (face,) = trace.faces

    def blame(face, by):
        return blame_worst_point(trace, face, Truth.of(Face(with_nose_moved(trace, by)), FIVE_POINTS))

    assert blame(face, 0.05) is None
    assert blame(face, 0.5)[0] == "verifier" and "too far for the later stages" in blame(face, 0.5)[1]
    assert blame(face, 0.16)[0] == "refinement"
    stage, text = blame(replace(face, improved=np.arange(5) != NOSE), 0.16)
    assert stage == "verifier" and "refinement, 0.16 off, was not used" in text


def test_under_the_symmetry_method_a_face_elsewhere_is_blamed_on_the_mirror_axis():
    verdicts = judge(traced(method=Method.SYMMETRY), POINTS + 1000)
    verdicts.pop("pca")  # which judges only the roll and the size
    assert first_wrong_stage(verdicts, Method.SYMMETRY) == "mirror"


def test_a_found_face_passes_every_gate_with_the_traces_own_scores():
    trace = traced()
    passage = passage_of(trace)
    finding, row = trace.finding, trace.faces[0].row
    assert passage.found is trace.faces[0] and passage.dropped_by is None
    readings = {gate.title: gate.reading for gate in passage.gates}
    proposal, needed = chance(finding.proposals.logits[row]), chance(finding.proposal_threshold)
    assert readings["Proposal network"] == f"{proposal:.2f} ≥ {needed:.2f}"
    assert readings["Threshold"] == f"{chance(finding.logits[row]):.2f} ≥ 0.50"


@pytest.mark.parametrize(
    ("settings", "title"),
    [
        ({"threshold": 1 - 1e-9}, "Threshold"),
        ({"proposal_threshold": 0.9999}, "Proposal network"),
        ({"min_face": 130}, "Smallest face"),
        ({"method": Method.CASCADE, "threshold": 1 - 1e-12}, "Landmark cascades"),
        ({"method": Method.CASCADE, "min_face": 130}, "Smallest face"),
    ],
)
def test_a_missed_face_names_the_gate_that_dropped_it(settings, title):
    trace = traced(**settings)
    passage = passage_of(trace)
    assert not trace.faces and passage.dropped_by is passage.gates[-1]
    assert passage.dropped_by.title == title


def test_a_candidate_that_lost_to_an_overlapping_one_is_not_called_refused():
    finding = traced(proposal_threshold=0.05).finding
    winner = finding.faces[0]
    loser = np.flatnonzero(finding.suppressors == winner)[0]
    logits = finding.logits.copy()
    logits[[winner, loser]] = 4.6, 3.48
    gate = network_gates(replace(finding, logits=logits), loser)[-1]
    assert gate.text == "It scored 0.97, but lost to an overlapping candidate that scored 0.99"


def test_a_label_on_no_face_gives_the_proposal_networks_best_score_there():
    trace = traced()
    gate = passage_of(trace, NO_POINTS, Box(1, 1, 11, 11)).dropped_by
    assert gate.reading.startswith(f"{chance(trace.finding.proposals.score_maps[0].logits[:2, :2].max()):.2f}")
    assert gate.stage == "proposals" and "10 px" in gate.text


def test_a_face_whose_box_is_far_from_the_label_is_both_missed_and_false():
    trace = traced()
    box = trace.faces[0].prediction.box
    half = np.array([box.width, box.height]) * 0.28
    subject = Subject(face=Face(NO_POINTS, box=Box(*(box.centre - half), *(box.centre + half))), complete=True)
    assert follow(trace, subject, FIVE_POINTS).dropped_by.reading == "0.31 < 0.40"
    mistakes = find_mistakes(trace, subject, FIVE_POINTS)
    assert mistakes.missed == [subject.face] and mistakes.false == list(trace.faces)
    assert not find_mistakes(trace, replace(subject, ignored=(box,)), FIVE_POINTS).false
