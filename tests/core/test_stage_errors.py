"""Finding out, without a window, which stage went wrong on a face."""

import numpy as np
import pytest

from faceloupe.core.data.scheme import FIVE_POINTS, NOSE
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.evaluation.stage_errors import (
    CASCADE_STAGES,
    FINAL_STAGE,
    SYMMETRY_STAGES,
    find_face,
    first_wrong_stage,
    judge_stages,
)
from faceloupe.core.media.images import to_grey
from tests.data import portrait


def traced(method=Method.AUTO):
    pixels, points = portrait()
    return pipeline.trace(to_grey(pixels), None, Settings(method)), points


def judge(trace, label):
    return judge_stages(trace, find_face(trace, label, FIVE_POINTS), label, FIVE_POINTS)


def test_see_the_error_after_every_stage_in_order():
    trace, _ = traced()
    label = trace.faces[0].prediction.points.copy()
    label[NOSE, 1] += 0.5 * FIVE_POINTS.eye_distance(label)
    verdicts = judge(trace, label)
    assert list(verdicts) == [*SYMMETRY_STAGES, *CASCADE_STAGES, FINAL_STAGE]
    assert verdicts[FINAL_STAGE].text == f"{FIVE_POINTS.titles[NOSE]} is off by 0.50 eye distances"
    assert first_wrong_stage(verdicts, Method.AUTO) == "candidates"


def test_a_point_that_the_label_lacks_is_not_judged():
    trace, _ = traced()
    label = trace.faces[0].prediction.points.copy()
    label[NOSE] = np.nan
    verdicts = judge(trace, label)
    assert not verdicts["regions"].wrong
    assert verdicts[FINAL_STAGE].brief == "0.00"


@pytest.mark.parametrize(("method", "blamed"), [(Method.AUTO, "candidates"), (Method.SYMMETRY, "mirror")])
def test_a_face_elsewhere_is_blamed_on_the_stage_that_looks_for_faces(method, blamed):
    trace, points = traced(method)
    verdicts = judge(trace, points + 1000)
    verdicts.pop("pca", None)  # which judges only the roll and the size
    assert first_wrong_stage(verdicts, method) == blamed
