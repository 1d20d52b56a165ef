"""Finding small, turned and covered faces, suggestions, and detectors of a person's own."""

import csv
from dataclasses import replace
from importlib.util import find_spec
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import faceloupe
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.resources import FINDER_NETWORKS
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet, Prediction
from faceloupe.core.data.matching import match_faces
from faceloupe.core.data.scheme import EYES, FIVE_POINTS, MOUTH
from faceloupe.core.detection import own_detector, pipeline
from faceloupe.core.detection.model import Model, default_model
from faceloupe.core.detection.network_finder import proposals
from faceloupe.core.detection.network_finder.result import KEPT
from faceloupe.core.detection.settings import Settings
from faceloupe.core.labels.predictions import Predictions, image_confidence
from faceloupe.core.media.images import write_image
from faceloupe.core.training.adapting.adapt import adapt
from tests import data
from tests.data import portrait


def error(prediction, points, landmarks=slice(None)):
    return np.linalg.norm(prediction.points - points, axis=1)[landmarks].max() / FIVE_POINTS.eye_distance(points)


def box_around(points):
    x, y = points.mean(axis=0)
    span = FIVE_POINTS.eye_distance(points)
    return Box(x - 1.1 * span, y - 1.5 * span, x + 1.1 * span, y + 1.2 * span)


def masked_portrait():
    rgb, points = portrait()
    x, y = points[EYES].mean(axis=0)
    outline = np.array([(0, 10), (42, 18), (38, 52), (0, 80), (-38, 52), (-42, 18)]) + np.array([x, y])
    cv2.fillPoly(rgb, [outline.astype(np.int32)], (20, 20, 20))
    return rgb, points


@pytest.mark.parametrize("degrees", [90, 180, 270, 135])
def test_a_sideways_or_upside_down_face(degrees):
    rgb, points = portrait(degrees=degrees)
    (found,) = pipeline.detect(rgb, None)
    assert error(found, points) < 0.12


def test_a_masked_face_is_found_alike_beside_a_clear_one_and_its_mouth_is_occluded():
    masked, points = masked_portrait()
    (alone,) = pipeline.detect(masked, None)
    pair = pipeline.detect(np.hstack([masked, portrait("grace-hopper.jpg")[0]]), None)
    beside = min(pair, key=lambda face: face.box.left)
    assert len(pair) == 2
    assert error(alone, points, EYES) < 0.1
    np.testing.assert_allclose(beside.points, alone.points, atol=1)
    assert alone.occluded[MOUTH].all() and not alone.occluded[EYES].any()


def test_a_face_too_small_for_points_gets_only_a_box():
    rgb, points = portrait(eye_distance=4.5, size=(48, 48))
    (found,) = pipeline.detect(rgb, None)
    assert np.isnan(found.points).all()
    assert np.abs(np.array(found.box) - box_around(points)).max() < 3


def test_min_face_leaves_out_narrower_faces():
    small, large = (portrait(eye_distance=size)[0] for size in (14, 50))
    group = np.hstack([small, large])
    assert len(pipeline.detect(group, None)) == 2
    (found,) = pipeline.detect(group, None, Settings(min_face=60))
    assert found.box.left > 240


def test_a_huge_image_is_scanned_in_tiles_with_the_same_result(monkeypatch):
    group = np.tile(portrait(eye_distance=16, size=(100, 100))[0], (3, 5, 1))
    whole = pipeline.detect(group, None)
    monkeypatch.setattr(proposals, "_TILE", 160)
    tiled = pipeline.detect(group, None)
    assert len(whole) == 15
    gaps = np.abs(np.array([face.box for face in tiled])[:, None] - [face.box for face in whole]).max(axis=2)
    assert len(tiled) == 15 and gaps.min(axis=0).max() < 1


def test_a_face_just_under_the_threshold_is_suggested_and_lowers_its_image_s_confidence():
    rgb = np.hstack([portrait(eye_distance=5)[0], portrait()[0]])
    clear, faint = pipeline.detect(rgb, None)
    odds = 1.5 * faint.face_confidence / (1 - faint.face_confidence)
    strict = Settings(threshold=odds / (1 + odds))
    assert len(pipeline.detect(rgb, None, strict)) == 1
    both = pipeline.detect(rgb, None, strict, suggestions=True)
    assert [face.suggested for face in both] == [False, True]
    assert image_confidence(both) < 0.5 < image_confidence([clear])


def test_the_cache_keeps_boxes_and_occlusion_and_gives_suggestions_apart(tmp_path):
    (tmp_path / "a.png").write_bytes(b"a")
    found = Prediction(np.ones((5, 2)), 0.9, np.ones(5), Box(1, 2, 3, 4), np.arange(5) > 2, face_confidence=0.95)
    faint = replace(found, points=np.full((5, 2), np.nan), suggested=True, face_confidence=0.4)
    cache = Predictions(tmp_path, None)
    cache.put("model", "a.png", [found, faint])
    (face,), (suggestion,) = cache.get("model", "a.png"), cache.get("model", "a.png", suggested=True)
    assert (face.box, face.occluded.tolist(), face.face_confidence) == (found.box, found.occluded.tolist(), 0.95)
    assert suggestion.suggested and np.isnan(suggestion.points).all()
    assert cache.confidences("model") == {"a.png": pytest.approx(0.6)}


def test_the_trace_says_what_each_gate_did():
    rgb, points = portrait()
    traced = pipeline.trace(rgb, None)
    finding, (face,) = traced.finding, traced.faces
    assert finding.faces.tolist() == [face.row]
    assert finding.suppressors[face.row] == KEPT
    assert finding.proposals.logits.min() >= finding.proposal_threshold
    best = max(finding.proposals.score_maps, key=lambda each: each.logits.max())
    row, column = np.unravel_index(best.logits.argmax(), best.logits.shape)
    assert np.abs((np.array([column, row]) + 0.5) * best.cell - points.mean(axis=0)).max() < 44


@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_a_drawn_box_is_kept_and_gets_its_points(degrees):
    rgb, points = portrait(degrees=degrees)
    box = Box(62, 66, 184, 178)
    placed = pipeline.place_in_box(rgb, default_model(), box)
    assert placed.box == box
    assert error(placed, points) < 0.12


def test_adapting_learns_small_faces_that_were_missed(tmp_path):
    def faint(seed):
        random = np.random.default_rng(seed)
        rgb, points = portrait(eye_distance=random.uniform(7, 9), degrees=random.uniform(-10, 10), size=(96, 96))
        return 255 - rgb, points

    def found(model):
        unseen = map(faint, range(100, 120))
        return sum(bool(match_faces([points], pipeline.detect(rgb, model), FIVE_POINTS)) for rgb, points in unseen)

    rgb, points = portrait()
    write_image(tmp_path / "clear.png", rgb)
    images = [LabelledImage("clear.png", (Face(points),))]
    for seed in range(10):
        rgb, points = faint(seed)
        write_image(tmp_path / f"{seed}.png", rgb)
        images.append(LabelledImage(f"{seed}.png", (Face(np.full((5, 2), np.nan), box=box_around(points)),)))
    adapt(default_model(), LabelSet(tmp_path, tuple(images))).save(tmp_path / "model.npz")
    assert found(default_model()) <= 8
    adapted = Model.load(tmp_path / "model.npz")
    assert found(adapted) >= 16
    assert len(pipeline.detect(portrait("grace-hopper.jpg")[0], adapted)) == 1


def test_detect_writes_boxes(tmp_path):
    rgb, points = portrait()
    write_image(tmp_path / "a.png", np.hstack([rgb, portrait(eye_distance=14)[0]]))
    result = data.faceloupe("detect", tmp_path / "a.png", "-o", tmp_path / "found.csv", "--min-face", 60)
    assert result.returncode == 0, result.stderr
    (row,) = csv.DictReader((tmp_path / "found.csv").read_text(encoding="utf-8-sig").splitlines())
    np.testing.assert_allclose([float(row[f"box_{edge}"]) for edge in Box._fields], box_around(points), atol=14)


def test_a_callable_s_boxes_get_points_and_its_own_points_are_kept():
    rgb, points = portrait()
    box = box_around(points)
    (face,) = faceloupe.detect(rgb, detector=lambda image: [(*box, 0.3)])
    assert (face.box, face.face_confidence) == (box, 0.3)
    assert error(face, points) < 0.1
    (face,) = faceloupe.detect(rgb, detector=lambda image: [(*box, 0.9, *(points + 5).ravel())])
    np.testing.assert_array_equal(face.points, points + 5)
    assert faceloupe.detect(rgb, detector=lambda image: None) == []


@pytest.mark.parametrize(
    ("answer", "cause"),
    [([(90, 90, 40, 50)], "not x, y, width and height"), ([(1, 2, 3)], "shape"), ([(1, 2, 3, 4, 97)], "from 0 to 1")],
)
def test_a_callable_s_wrong_answer_is_explained(answer, cause):
    with pytest.raises(ValueError, match=cause):
        faceloupe.detect(portrait()[0], detector=lambda image: answer)


class OneFaceSession:
    """Stands in for a peer's network with a 64 × 64 input. It sees one 32 px box, from cell (2, 1) at stride 16."""

    def __init__(self, kind):
        anchors, widths = {"YuNet": (1, (1, 1, 4, 10)), "SCRFD": (2, (1, 4, 10))}[kind]
        self.outputs = [np.zeros((anchors * cells, width)) for width in widths for cells in (64, 16, 4)]
        if kind == "YuNet":
            self.outputs[1][6] = self.outputs[4][6] = 0.9
            self.outputs[7][6] = (0, 1, np.log(2), np.log(2))
        else:
            self.outputs[1][13] = 0.9
            self.outputs[4][13] = (1, 0, 1, 2)

    def get_inputs(self):
        return [SimpleNamespace(name="input", shape=[1, 3, 64, 64])]

    def get_outputs(self):
        return self.outputs

    def run(self, names, feed):
        assert feed["input"].shape == (1, 3, 64, 64)
        return self.outputs


@pytest.mark.parametrize("kind", ["YuNet", "SCRFD"])
def test_a_peer_s_file_finds_the_faces_and_stays_in_a_saved_model(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(own_detector, "open_session", lambda _: OneFaceSession(kind))
    (tmp_path / "peer.onnx").write_bytes(b"weights")
    Model.load(tmp_path / "peer.onnx").save(tmp_path / "model.npz")
    rgb, points = portrait()
    (face,) = faceloupe.detect(rgb, model=tmp_path / "model.npz")
    assert face.box == pytest.approx((60, 60, 180, 180))
    assert error(face, points) < 0.1


@pytest.mark.parametrize("content", [b"", b"not a network", (FINDER_NETWORKS / "verifier.onnx").read_bytes()], ids=len)
def test_any_other_onnx_file_is_refused_by_name(tmp_path, content):
    if not find_spec("onnxruntime"):
        pytest.skip("onnxruntime has no build for this Python, so every such file is refused")
    (tmp_path / "odd.onnx").write_bytes(content)
    with pytest.raises(FaceloupeError, match=r"odd\.onnx: .*YuNet or SCRFD"):
        Model.load(tmp_path / "odd.onnx")
