import shutil
from dataclasses import replace

import numpy as np
import pytest

from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.data.scheme import IBUG68
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import default_model
from faceloupe.core.evaluation.audit import audit_labels
from faceloupe.core.media.images import read_image, write_image
from tests.data import labelled_folder, portrait
from tests.mistakes import NOSE, relabelled, slipped, swapped, with_low_noses

SPOILT = "face-002.png"


@pytest.fixture
def labels(tmp_path):
    return labelled_folder(tmp_path, 4)


def findings(labels, *more):
    return audit_labels(replace(labels, images=labels.images + more), default_model()).findings


def only(points, *kept):
    return np.where(np.isin(np.arange(5), kept)[:, None], points, np.nan)


def test_good_labels_raise_no_suspicion(labels):
    assert [finding.suspicion < 0.5 for finding in findings(labels)] == [True] * 4


@pytest.mark.parametrize(
    ("mistake", "reason"),
    [
        (swapped, "Swapped sides: left and right"),
        (lambda points: points[[0, 1, 2, 4, 3]], "Swapped sides: left mouth and right mouth"),
        (lambda points: only(swapped(points), 0, 1), "Swapped sides: left eye and right eye"),
        (slipped, "Slipped point: nose tip is 0."),
        (lambda points: slipped(points, 0, by=2, angle=np.pi), "Slipped point: left eye"),
        (lambda points: points[[0, 2, 3, 1, 4]], "Impossible shape"),
        (lambda points: points * 0 + 50, "Impossible shape"),
        (lambda points: points + 5000, "Impossible shape: the points are outside"),
        (lambda points: only(points, 2), "Impossible shape: only one point"),
        (lambda points: points + np.array([0, 90]), ("Misplaced", "Slipped points")),
    ],
)
def test_each_kind_of_mistake_comes_first_with_its_reason(labels, mistake, reason):
    first = findings(relabelled(labels, mistake, [SPOILT]))[0]
    assert first.file == SPOILT
    assert first.reason.startswith(reason)
    assert first.suspicion >= 0.5


@pytest.mark.parametrize("kept", [(0, 1, 2, 3, 4), (0, 1)])
def test_an_upside_down_face_is_not_swapped(labels, kept):
    pixels, points = portrait(degrees=180)
    write_image(labels.root / "turned.png", pixels)
    assert findings(labels, LabelledImage("turned.png", (Face(only(points, *kept)),)))[0].suspicion < 0.5


def test_an_occluded_point_is_a_guess_and_no_slip(labels):
    face = Face(slipped(labels.images[0].faces[0].points), occluded=np.arange(5) == NOSE)
    assert findings(replace(labels, images=(replace(labels.images[0], faces=(face,)),)))[0].suspicion < 0.5


def test_a_face_labelled_twice_and_a_copied_image_are_duplicates(labels):
    first, second, *others = labels.images
    twice = replace(
        first, faces=(Face(first.faces[0].points + 300, confirmed=False), *first.faces, Face(first.faces[0].points + 1))
    )
    shutil.copy(labels.root / second.file, labels.root / "copy.png")
    found = findings(replace(labels, images=(twice, second, *others)), replace(second, file="copy.png"))
    assert [(finding.file, finding.face, finding.reason) for finding in found[:2]] == [
        (first.file, 2, "Duplicate: face 2 of this image is the same face"),
        ("copy.png", 0, f"Duplicate: this image is a copy of {second.file}"),
    ]
    assert len(found) == 6


def test_a_labellers_bias_is_no_mistake_but_a_break_from_it_is(tmp_path):
    labels = with_low_noses(labelled_folder(tmp_path, 12))
    first, second, *_ = findings(relabelled(labels, lambda points: slipped(points, by=-0.22), [SPOILT]))
    assert (first.file, first.landmark) == (SPOILT, NOSE)
    assert second.suspicion < 0.5 < first.suspicion


def test_an_unreadable_image_keeps_its_row(labels):
    (labels.root / SPOILT).unlink()
    audit = audit_labels(labels, default_model())
    assert audit.by_file()[SPOILT].reason == "Unreadable image"
    assert (len(audit.findings), len(audit.problems)) == (4, 1)


def test_a_slipped_point_is_found_among_68(tmp_path):
    model = default_model().for_scheme(IBUG68)
    random = np.random.default_rng(0)
    images = []
    for image in labelled_folder(tmp_path, 12).images:
        points = pipeline.detect(read_image(tmp_path / image.file), model)[0].points
        points[:17] += random.normal(0, 2.5, (17, 2))  # People agree less on the jaw.
        points[39] += 11 * (image.file == "face-005.png")
        images.append(replace(image, faces=(Face(points),)))
    worst, second, *_ = audit_labels(LabelSet(tmp_path, tuple(images), IBUG68), default_model()).findings
    assert (worst.file, worst.landmark) == ("face-005.png", 39)
    assert worst.suspicion > 0.5 > second.suspicion
