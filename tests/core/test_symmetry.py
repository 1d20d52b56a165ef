import csv
import itertools
import json
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
import pywt
from hypothesis import example, given, settings
from hypothesis import strategies as some

from faceloupe.core.alignment.templates import FACE_WIDTH
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.symmetry.edges import edge_set
from faceloupe.core.detection.symmetry.gradients import decompose, subbands
from faceloupe.core.detection.symmetry.head import head_centre
from faceloupe.core.detection.symmetry.locate import locate
from faceloupe.core.detection.symmetry.normalise import normalise
from faceloupe.core.detection.symmetry.pca import estimate_pose, scale_factor
from faceloupe.core.detection.symmetry.result import EdgeSet
from faceloupe.core.detection.symmetry.settings import PAPER, RANGES, WAVELETS, SymmetrySettings
from faceloupe.core.detection.symmetry.standard import measure_standard
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.media.images import read_grey, to_grey, write_image
from tests.benchmarks.exhaustive import search
from tests.data import SAMPLE_POINTS, faceloupe, portrait

DEFAULT = SymmetrySettings()
both_presets = pytest.mark.parametrize("preset", [DEFAULT, PAPER], ids=["default", "paper"])
few_examples = settings(max_examples=25, deadline=None, derandomize=True, database=None)


def head_on(backdrop=200, *, name="astronaut.jpg", degrees=0.0, eye_distance=48.0, side=320, shoulders=False):
    """A sample's head alone, cut out along an oval, and its points."""
    rgb, points = portrait(name, eye_distance=eye_distance, degrees=degrees, size=(side, side))
    to_face = geometry.invert(geometry.fit_similarity(FIVE_POINTS.mean_shape, points))
    x, y = geometry.apply(to_face, np.dstack(np.meshgrid(np.arange(side), np.arange(side)))).transpose(2, 0, 1)
    if shoulders:
        backdrop = np.where(np.hypot(x / 3.2, (y - 3) / 1.6) < 1, 60 + 40 * np.sin(9 * x) * np.sin(9 * y), backdrop)
    inside = np.clip((1 - np.hypot(x / 1.2, (y + 0.45) / 1.75)) * eye_distance, 0, 1)
    return np.clip(inside * to_grey(rgb) + (1 - inside) * backdrop, 0, 255).astype(np.uint8), points


def eye_error(result, points):
    assert result.prediction, result.problem
    distances = np.linalg.norm(result.prediction.points - points, axis=1)
    return distances[EYES].max() / FIVE_POINTS.eye_distance(points)


def head_of(points):
    return geometry.fit_similarity(FIVE_POINTS.mean_shape, points)


def test_the_preset_is_the_papers():
    assert (PAPER.wavelet, PAPER.level, PAPER.edge_share, PAPER.standard.whole_spread) == ("bior1.5", 2, 0.35, 2957.0)
    grey = np.clip(head_on()[0] + np.random.default_rng(0).normal(0, 2, (320, 320)), 0, 255).astype(np.uint8)
    result = locate(grey, PAPER)
    assert np.array_equal(result.gradients.picture, grey)
    assert result.edges.share == pytest.approx(0.35, abs=0.001)
    rows, columns = np.nonzero(result.edges.mask)
    assert result.pose.eigenvalues == pytest.approx(np.linalg.eigvalsh(np.cov(columns, rows, bias=True))[::-1])
    assert result.mirror.roll == result.pose.beta
    assert locate(grey).edges.share < 0.2


def test_the_papers_worked_example():
    assert round(38 * scale_factor(307.0, 2957.0), 1) == 12.2
    # A filled ellipse has λ = (semi-axis)² / 4, so this one has the example's sum of 307.0 and its axis of 32.8°.
    beta = math.radians(32.8)
    turned = (np.arange(-40, 41) + 1j * np.arange(-40, 41)[:, None]) * np.exp(-1j * beta)
    mask = turned.real**2 / (4 * 100.0) + turned.imag**2 / (4 * 207.0) <= 1
    pose = estimate_pose(EdgeSet(mask, geometry.magnify(4, 4), 0, 0, 0.35, 0), PAPER.standard)
    assert sum(pose.eigenvalues) == pytest.approx(307.0, abs=1)
    assert math.degrees(pose.beta) == pytest.approx(32.8, abs=0.5)
    coarse_eye_distance = round(pose.eye_distance / 4, 1)
    assert (coarse_eye_distance, FACE_WIDTH * coarse_eye_distance) == (12.2, 30.5)

    points = geometry.apply(
        geometry.similarity(scale=49.35, angle=math.radians(34), shift=(60, 70)), FIVE_POINTS.mean_shape
    )
    normal = normalise(points)
    assert (round(math.degrees(normal.alpha)), round(normal.k, 2)) == (34, 0.77)
    left, right = geometry.apply(
        geometry.similarity(scale=normal.k, angle=-normal.alpha, shift=normal.shift), points[EYES]
    )
    assert (*left, *right) == pytest.approx((28, 38, 66, 38))


def test_the_paper_preset_finds_the_eyes_of_a_head_on_a_plain_background():
    grey, points = head_on(degrees=33)
    result = locate(grey, measure_standard(*head_on(eye_distance=38), PAPER))
    assert eye_error(result, points) < 0.1
    assert result.track.pixel_sizes == pytest.approx((4, 2, 1))


def test_subbands_are_those_of_pywavelets():
    picture = head_on()[0].astype(np.float32)
    smooth, details = pywt.dwt2(picture, "bior1.5")
    for ours, theirs in zip(subbands(picture, "bior1.5"), (smooth, *details), strict=True):
        assert 2 * ours == pytest.approx(theirs[2:-2, 2:-2], abs=1e-2)


@pytest.mark.parametrize("wavelet", WAVELETS)
@both_presets
def test_every_level_has_the_true_gradient_at_the_true_place(wavelet, preset):
    rows, columns = np.mgrid[:301, :403]
    ramp = (0.3 * columns - 0.2 * rows + 100).astype(np.float32)
    for level in decompose(ramp, replace(preset, wavelet=wavelet, level=3), None).levels:
        assert level.gradient[20, 20] == pytest.approx(complex(*(0.3, -0.2) @ level.to_image[:, :2]), abs=0.02)
        assert level.approximation[20, 20] == pytest.approx(
            geometry.apply(level.to_image, np.array([20, 20])) @ (0.3, -0.2) + 100, abs=0.02
        )


def test_the_noise_floor_keeps_noise_out_of_the_edge_set():
    noise = np.random.default_rng(0).normal(128, 20, (384, 384)).astype(np.uint8)
    assert edge_set(decompose(noise, DEFAULT, None).levels[-1], DEFAULT).share < 0.02


@few_examples
@given(degrees=some.floats(-80, 80), scale=some.floats(0.65, 1.5), name=some.sampled_from(list(SAMPLE_POINTS)))
def test_turning_and_scaling_the_input_turn_and_scale_the_estimate(degrees, scale, name):
    upright = locate(head_on(name=name)[0])
    grey, points = head_on(name=name, degrees=degrees, eye_distance=48 * scale)
    result = locate(grey)
    assert eye_error(result, points) < 0.1
    roll = math.degrees(geometry.angle_of(head_of(points)))
    assert math.degrees(result.pose.beta) == pytest.approx(roll, abs=8)
    assert math.degrees(result.mirror.roll) == pytest.approx(roll, abs=4)
    assert result.pose.eye_distance / upright.pose.eye_distance == pytest.approx(scale, rel=0.12)
    assert math.degrees(result.normalisation.alpha - upright.normalisation.alpha) == pytest.approx(degrees, abs=2.5)
    assert upright.normalisation.k / result.normalisation.k == pytest.approx(scale, rel=0.05)


@few_examples
@given(degrees=some.floats(-45, 45), name=some.sampled_from(list(SAMPLE_POINTS)))
@example(degrees=-11.90625, name="grace-hopper.jpg")
def test_mirroring_swaps_the_eyes(degrees, name):
    grey, _ = head_on(name=name, degrees=degrees)
    points, mirrored = locate(grey).prediction.points, locate(grey[:, ::-1]).prediction.points
    assert mirrored[FIVE_POINTS.mirror] * (-1, 1) + (319, 0) == pytest.approx(points, abs=0.5, nan_ok=True)


@both_presets
@few_examples
@given(
    shape=some.tuples(some.integers(1, 500), some.integers(1, 500)),
    mean=some.integers(0, 255),
    deviation=some.sampled_from([0, 1, 10, 80]),
    level=some.integers(*RANGES["level"]),
)
def test_a_blank_tiny_or_noisy_image_has_no_face(preset, shape, mean, deviation, level):
    grey = np.clip(np.random.default_rng(mean).normal(mean, deviation, shape), 0, 255).astype(np.uint8)
    result = locate(grey, replace(preset, level=level))
    assert result.prediction is None
    assert result.problem.startswith("No face")
    assert result.track is None or np.isfinite(result.track.eyes).all()


@both_presets
@pytest.mark.parametrize("shape", [(24, 24), (24, 20_000), (5_000, 25)])
def test_odd_shapes_have_no_face(preset, shape):
    grey = np.zeros(shape, np.uint8)
    grey[5:12] = 255
    assert locate(grey, preset).prediction is None


def backdrops():
    rows, columns = np.mgrid[:320, :320]
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(320, 320)), (0, 0), 2)
    bricks = (rows % 24 < 4) | ((columns + rows // 24 * 26) % 52 < 4)
    return {
        "plain": 190,
        "grain": 150 + 20 * grain / grain.std(),
        "curtain": 150 + 35 * np.sin(columns / 4),
        "bricks": 130 + 60 * bricks,
    }


@pytest.mark.parametrize("backdrop", backdrops())
@pytest.mark.parametrize("name", SAMPLE_POINTS)  # Grace Hopper wears glasses.
def test_shoulders_and_textured_backdrops_do_not_mislead_the_default(backdrop, name):
    grey, points = head_on(backdrops()[backdrop], name=name, degrees=-15, shoulders=True)
    result = locate(grey)
    assert eye_error(result, points) < 0.1
    assert result.pose.eye_distance == pytest.approx(48, rel=0.3)


def test_clutter_is_named_and_the_refused_steps_are_kept():
    result = locate(read_grey(SAMPLES / "astronaut.jpg"))
    assert result.prediction is None
    assert "too cluttered" in result.problem
    assert result.pose and result.mirror and result.radial


@pytest.mark.parametrize("name", SAMPLE_POINTS)
def test_a_given_head_makes_the_steps_meaningful_in_clutter(name):
    points = SAMPLE_POINTS[name]
    result = locate(read_grey(SAMPLES / name), head=head_of(points + 3))
    assert eye_error(result, points) < 0.1
    distance = FIVE_POINTS.eye_distance(points)
    assert abs(result.mirror.offset_of(points[EYES].mean(axis=0))[1]) < 0.1 * distance
    assert result.pose.eye_distance == pytest.approx(distance, rel=0.3)
    for region, eye in zip(result.radial.regions, result.radial.eyes, strict=True):
        assert cv2.pointPolygonTest(region.astype(np.float32), eye.tolist(), measureDist=False) > 0


@pytest.mark.parametrize("name", SAMPLE_POINTS)
@pytest.mark.parametrize("degrees", [-30, 0, 12, 150])
def test_a_given_head_has_its_eyes_found_at_any_roll(name, degrees):
    rgb, points = portrait(name, eye_distance=50, degrees=degrees, size=(300, 300))
    assert eye_error(locate(to_grey(rgb), head=head_of(points)), points) < 0.1


def axis_error(pose, points):
    return abs(math.degrees(math.remainder(pose.beta - geometry.angle_of(head_of(points)), math.pi)))


@pytest.mark.parametrize("name", SAMPLE_POINTS)
@pytest.mark.parametrize("degrees", [-30, -12, 20, 35])
def test_the_pca_follows_a_turned_head_and_not_the_roll_that_it_is_given(name, degrees):
    grey, points = head_on(name=name, degrees=degrees)
    head = head_of(points)
    upright = geometry.similarity(scale=geometry.scale_of(head))
    upright[:, 2] = head_centre(head) - head_centre(upright)
    (told,), (untold,) = (locate(grey, head=each).poses for each in (head, upright))
    assert told.beta == pytest.approx(untold.beta, abs=1e-6)
    assert axis_error(untold, points) < 8


def test_under_auto_random_dots_give_a_clearly_worse_axis_than_the_edge_set():
    random = np.random.default_rng(0)
    real, dots = [], []
    for name, degrees in itertools.product(SAMPLE_POINTS, (-30, -15, 0, 15, 30)):
        grey, points = head_on(name=name, degrees=degrees)
        result = pipeline.trace(grey, None).faces[0].symmetry
        scattered = replace(result.edges, mask=random.random(result.edges.mask.shape) < result.edges.share)
        real.append(axis_error(result.pose, points))
        dots.append(axis_error(estimate_pose(scattered, DEFAULT.standard, result.pose.outline), points))
    assert np.median(real) < 5 and np.median(dots) > 20


def test_a_head_at_the_border_has_no_edge_points_outside_the_image():
    rgb, points = portrait(size=(110, 130))
    edges = locate(to_grey(rgb), head=head_of(points)).edges
    places = geometry.apply(edges.to_image, np.argwhere(edges.mask)[:, ::-1])
    assert len(places) > 100 and (places >= -0.5).all() and (places <= (109.5, 129.5)).all()


def test_a_large_image_is_worked_on_small_and_tracked_to_its_own_pixels():
    grey, points = head_on()
    result = locate(cv2.resize(grey, None, fx=11, fy=11, interpolation=cv2.INTER_CUBIC))
    assert eye_error(result, geometry.apply(geometry.magnify(11, 11), points)) < 0.1
    assert result.gradients.picture.size < 400**2
    assert result.track.pixel_sizes[-3:] == (4, 2, 1)


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"gaussian_factor": 0.1}, ["gradients", "edges", "poses"]),
        ({"direction_factor": 4.0}, ["gradients", "edges", "poses"]),
        ({"edge_share": 0.05}, ["gradients"]),
        ({"wavelet": "haar"}, []),
        ({"level": 3}, []),
        ({"safeguards": False}, []),
    ],
)
def test_only_the_steps_after_a_changed_setting_run_again(change, kept):
    grey, _ = head_on()
    before, changed = locate(grey), replace(DEFAULT, **change)
    after = locate(grey, changed, previous=before)
    assert [step for step in ("gradients", "edges", "poses") if getattr(after, step) is getattr(before, step)] == kept
    assert after.track.eyes == pytest.approx(locate(grey, changed).track.eyes)
    assert not np.array_equal(after.radial.strength, before.radial.strength)


def test_steps_for_another_head_are_not_reused():
    grey, points = head_on()
    whole = locate(grey)
    within = locate(grey, head=head_of(points), previous=whole)
    assert within.gradients is not whole.gradients
    assert locate(grey, head=head_of(points), previous=within) is within


@pytest.mark.parametrize(("name", "value"), [(name, value) for name, limits in RANGES.items() for value in limits])
@both_presets
def test_the_ends_of_every_range_give_finite_steps(preset, name, value):
    result = locate(head_on()[0], replace(preset, **{name: value}))
    assert result.track is None or np.isfinite(result.track.eyes).all()
    assert (result.prediction is None) != (result.problem is None)


@both_presets
def test_a_confirmed_face_can_be_the_standard_and_be_stored(preset):
    grey, points = head_on(shoulders=True, eye_distance=55)
    measured = measure_standard(grey, points, preset)
    assert locate(grey, measured).pose.eye_distance == pytest.approx(55, rel=0.01)
    assert SymmetrySettings.from_json(json.loads(json.dumps(measured.to_json()))) == measured != preset


def test_a_face_in_clutter_can_be_the_standard():
    grey, points = read_grey(SAMPLES / "astronaut.jpg"), SAMPLE_POINTS["astronaut.jpg"]
    pose = locate(grey, measure_standard(grey, points, DEFAULT), head=head_of(points)).pose
    assert pose.eye_distance == pytest.approx(FIVE_POINTS.eye_distance(points))


def test_a_standard_needs_eyes_and_edges():
    grey, points = head_on()
    with pytest.raises(FaceloupeError, match="too few edges"):
        measure_standard(np.zeros_like(grey), points, DEFAULT)
    points[EYES[0]] = np.nan
    with pytest.raises(FaceloupeError, match="both of its eyes"):
        measure_standard(grey, points, DEFAULT)


@pytest.mark.parametrize(
    "stored", [{"wavelet": "db2"}, {"level": 9}, {"level": 1.5}, {"future": 1}, {"standard": {"head_spread": 0}}]
)
def test_unusable_settings_are_refused(stored):
    with pytest.raises(FaceloupeError):
        SymmetrySettings.from_json(stored)


def test_the_exhaustive_baseline_finds_the_same_eyes():
    grey, _ = head_on(degrees=20)
    assert search(grey, 20, 1.5) == pytest.approx(locate(grey).track.eyes[-1], abs=1.5)


@pytest.mark.parametrize(("name", "target"), [("london", 0.97), ("imm", 0.85)])
def test_accuracy_on_real_portraits(shared, name, target):
    labels = read_labels(shared / "data" / name / "landmarks.csv")
    results = [(locate(read_grey(labels.root / image.file)), image.faces[0].points) for image in labels.images]
    errors = [eye_error(result, points) for result, points in results if result.prediction]
    assert sum(error <= 0.1 for error in errors) >= target * len(results)
    assert max(errors) < 0.5


def test_photos_with_no_face_get_no_answer(shared):
    photos = sorted((shared / "data/backgrounds").rglob("*.jpg"))[::10]
    assert photos
    assert not [photo.name for photo in photos if locate(read_grey(photo)).prediction]


def test_the_command_line_gives_the_eyes(tmp_path):
    grey, points = head_on()
    write_image(tmp_path / "head.png", grey)
    assert faceloupe("detect", tmp_path, "-o", tmp_path / "eyes.csv", "--method", "symmetry").returncode == 0
    (row,) = csv.DictReader((tmp_path / "eyes.csv").read_text(encoding="utf-8-sig").splitlines())
    assert float(row["image_left_eye_x"]) == pytest.approx(points[0, 0], abs=3)
    assert not row["nose_tip_x"]
