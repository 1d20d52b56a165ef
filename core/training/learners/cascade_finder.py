"""Training the face finder."""

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter, no_progress, subrange
from faceloupe.core.data.shapes import MEAN_SHAPE, fit_pose
from faceloupe.core.detection.cascade.bootstrap import CascadeConfig, NegativeSource, train_cascade
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.finder.screening import Finder, propose, suppress_duplicates
from faceloupe.core.detection.finder.windows import SCALES_PER_OCTAVE, SIDE, UNIT, find_windows
from faceloupe.core.detection.refinement.regressor import Regressor, describe_shapes
from faceloupe.core.media.pyramid import build_pyramid, sample_patches
from faceloupe.core.training.data.augmentation import augment
from faceloupe.core.training.data.face_crops import FaceCrop
from faceloupe.core.training.data.negatives import NegativeImages
from faceloupe.core.training.learners.regressors import RegressorConfig, layout, near, train_regressors

RECIPE = CascadeConfig(
    (0.85,),
    false_alarm_rate=1.5e-3,
    positives=80_000,
    negatives=40_000,
    most_stages=16,
    most_learners=200,
    tapering=0.8,
    pool=4000,
)
_ROLL = np.radians(52)
_SCENES = 12_000  # searched for false faces, for each of the two regressors
_VIEWS = 280_000  # for each of the two regressors
_MOST_NEGATIVES = 100_000


def _in_a_window(shapes: np.ndarray, random: np.random.Generator, slack: float = 1.7) -> np.ndarray:
    """The mean shape in a window that could catch each of `shapes`. At a slack of 1, it is the scan's nearest."""
    (centres, axes), count = fit_pose(shapes), len(shapes)
    roll = np.where(random.random(count) < 0.3, random.normal(0, 0.2, count), random.uniform(-_ROLL, _ROLL, count))
    zoom = 2 ** (random.uniform(-0.5, 0.5, count) * slack**1.5 / SCALES_PER_OCTAVE)
    shift = random.uniform(-1, 1, (count, 2)) @ (1, 1j) * slack / UNIT
    return centres + axes * (zoom * np.exp(1j * roll))[:, None] * (shift[:, None] + MEAN_SHAPE)


SCREEN = RegressorConfig("Screening", layout(whole=[(2.9, 6), (1.8, 5)], each=[]), 0.15, _in_a_window, (192, 128, 96))
JUDGE = RegressorConfig("Judging", layout(whole=[(2.7, 6)], each=[(0.9, 4)]), 0.08, near(0.11), (192, 160, 96))


def train_finder(
    portraits: list[FaceCrop], scenery: NegativeImages, effort: float, random: np.random.Generator, progress: Reporter
) -> Finder:
    """Each part learns from the false faces that the parts before it let through. `effort` scales all samples."""
    recipe = RECIPE.scaled(effort)
    positives = face_windows(portraits, recipe.positives, random, subrange(progress, 0, 0.03))
    cascade = train_cascade("face", positives, scenery_windows(scenery), recipe, random, subrange(progress, 0.03, 0.15))
    parts: list[Regressor] = []
    for plan, start in ((SCREEN, 0.15), (JUDGE, 0.55)):
        searching, training = subrange(progress, start, start + 0.1), subrange(progress, start + 0.1, start + 0.4)
        negatives = _false_faces(cascade, parts, plan, scenery, round(_SCENES * effort), random, searching)
        parts += train_regressors([plan], round(_VIEWS * effort), portraits, random, training, negatives)
    return Finder(cascade, *parts)


def face_windows(
    portraits: list[FaceCrop], count: int, random: np.random.Generator, progress: Reporter = no_progress
) -> np.ndarray:
    """Positives for the finder's cascade, uint8 (about count, SIDE, SIDE)."""
    windows = []
    for view in augment(portraits, -(-count // 2), random, progress, hardship=0.8):
        centres, axes = fit_pose(_in_a_window(np.tile(view.shape, (2, 1)), random, slack=0.9))
        windows.append(sample_patches(view.pyramid, centres.flatten(), axes.flatten() / UNIT, SIDE))
    return np.concatenate(windows)


def scenery_windows(scenery: NegativeImages) -> NegativeSource:
    """Negatives for the finder's cascade."""

    def source(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return np.array([scenery.scene(72, 1.5, random) for _ in range(32)]), np.ones((32, 55, 55), bool)

    return source


def _false_faces(
    cascade: Cascade,
    screens: list[Regressor],
    plan: RegressorConfig,
    scenery: NegativeImages,
    scenes: int,
    random: np.random.Generator,
    progress: Reporter,
) -> np.ndarray:
    """Descriptors, by the plan's layout, of what `cascade` proposes in scenery; after a screen, only its best."""
    found, count = [], 0
    for index in range(scenes):
        progress(Progress("Searching for false faces", index / scenes))
        pyramid = build_pyramid(scenery.scene(384, 0.6, random))
        shapes = propose(find_windows(pyramid, cascade, thorough=index % 6 == 0))
        for screen in screens:
            estimate = screen.estimate(pyramid, shapes)
            least = min(-5.0, estimate.logits.max(initial=-np.inf))
            shapes = estimate.shapes[suppress_duplicates(estimate.shapes, estimate.logits, least, within=0.15)]
        found.append(describe_shapes([pyramid], plan.layout, shapes)[0].astype(np.float16))
        count += len(shapes)
        if count > _MOST_NEGATIVES:
            break
    return np.concatenate(found)
