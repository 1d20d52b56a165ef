"""Training the face finder: its cascade, and the two regressors that follow it."""

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter, no_progress, subrange
from faceloupe.core.data.shapes import MEAN_SHAPE, fit_pose
from faceloupe.core.detection.cascade.bootstrap import CascadeConfig, NegativeSource, train_cascade
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.finder.screening import Finder
from faceloupe.core.detection.finder.suppression import suppress_duplicates
from faceloupe.core.detection.finder.windows import SCALES_PER_OCTAVE, SIDE, UNIT, find_windows
from faceloupe.core.detection.refinement.regressor import Regressor, describe_shapes
from faceloupe.core.media.pyramid import build_pyramid, sample_patches
from faceloupe.core.training.data.augmentation import augment
from faceloupe.core.training.data.face_crops import FaceCrop
from faceloupe.core.training.data.negatives import NegativeImages
from faceloupe.core.training.learners.regressors import RegressorConfig, noisy_starts, patch_layout, train_regressors

_CASCADE = CascadeConfig(
    detection_rates=(0.85,),
    false_alarm_rate=1.5e-3,
    positives=80_000,
    negatives=40_000,
    most_stages=16,
    most_learners=200,
    tapering=0.8,
    pool=4000,
)
_LARGEST_ROLL = np.radians(52)
# For each of the two regressors.
_AUGMENTED_FACES = 280_000
_NEGATIVE_CROPS = 12_000  # searched for false faces
_MOST_FALSE_FACES = 100_000
# What the cascade's source of negatives gives at a time.
_MINING_CROPS = 32
_MINING_SIDE = 72


def _starts_in_windows(shapes: np.ndarray, random: np.random.Generator, *, slack: float = 1.7) -> np.ndarray:
    """The mean shape in a window that could catch each of `shapes`. At a slack of 1, it is the scan's nearest."""
    count = len(shapes)
    centres, axes = fit_pose(shapes)
    nearly_upright = random.random(count) < 0.3
    small_rolls = random.normal(0, 0.2, count)
    any_rolls = random.uniform(-_LARGEST_ROLL, _LARGEST_ROLL, count)
    rolls = np.where(nearly_upright, small_rolls, any_rolls)
    zooms = 2 ** (random.uniform(-0.5, 0.5, count) * slack**1.5 / SCALES_PER_OCTAVE)
    shifts = random.uniform(-1, 1, (count, 2)) @ (1, 1j) * slack / UNIT
    window_axes = axes * (zooms * np.exp(1j * rolls))[:, None]
    return centres + window_axes * (shifts[:, None] + MEAN_SHAPE)


SCREEN = RegressorConfig(
    name="Screening",
    layout=patch_layout(whole_face=[(2.9, 6), (1.8, 5)], each_landmark=[]),
    reach=0.15,
    starts=_starts_in_windows,
    hidden=(192, 128, 96),
)
JUDGE = RegressorConfig(
    name="Judging",
    layout=patch_layout(whole_face=[(2.7, 6)], each_landmark=[(0.9, 4)]),
    reach=0.08,
    starts=noisy_starts(0.11),
    hidden=(192, 160, 96),
)


def train_finder(
    crops: list[FaceCrop],
    negatives: NegativeImages,
    *,
    effort: float,
    random: np.random.Generator,
    progress: Reporter,
) -> Finder:
    """Train a finder. Each part learns from the false faces that the parts before it let through.

    `effort` scales every number of samples.
    """
    cascade_config = _CASCADE.scaled(effort)
    cascade = train_cascade(
        "face",
        positive_windows(crops, cascade_config.positives, random=random, progress=subrange(progress, 0, 0.03)),
        negative_windows(negatives),
        config=cascade_config,
        random=random,
        progress=subrange(progress, 0.03, 0.15),
    )

    def train_regressor(config: RegressorConfig, *, after: Regressor | None, progress: Reporter) -> Regressor:
        false_faces = _mine_false_faces(
            cascade,
            negatives,
            screen=after,
            layout=config.layout,
            count=round(_NEGATIVE_CROPS * effort),
            random=random,
            progress=subrange(progress, 0, 0.25),
        )
        (regressor,) = train_regressors(
            [config],
            crops,
            count=round(_AUGMENTED_FACES * effort),
            negatives=false_faces,
            random=random,
            progress=subrange(progress, 0.25, 1),
        )
        return regressor

    screen = train_regressor(SCREEN, after=None, progress=subrange(progress, 0.15, 0.55))
    judge = train_regressor(JUDGE, after=screen, progress=subrange(progress, 0.55, 0.95))
    return Finder(cascade, screen, judge)


def positive_windows(
    crops: list[FaceCrop],
    count: int,
    *,
    random: np.random.Generator,
    progress: Reporter = no_progress,
) -> np.ndarray:
    """Positives for the finder's cascade, uint8 (about count, SIDE, SIDE), two from each augmented face."""
    windows = []
    for face in augment(crops, -(-count // 2), random=random, progress=progress, occlusion_strength=0.8):
        starts = _starts_in_windows(np.tile(face.shape, (2, 1)), random, slack=0.9)
        centres, axes = fit_pose(starts)
        windows.append(sample_patches(face.pyramid, centres.flatten(), axes.flatten() / UNIT, SIDE))
    return np.concatenate(windows)


def negative_windows(negatives: NegativeImages) -> NegativeSource:
    """A source of negatives for the finder's cascade."""
    across = _MINING_SIDE - SIDE + 1
    every_window = np.ones((_MINING_CROPS, across, across), bool)

    def source(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        crops = [negatives.random_crop(_MINING_SIDE, random, least_step=1.5) for _ in range(_MINING_CROPS)]
        return np.array(crops), every_window

    return source


def _mine_false_faces(
    cascade: Cascade,
    negatives: NegativeImages,
    *,
    screen: Regressor | None,
    layout: np.ndarray,
    count: int,
    random: np.random.Generator,
    progress: Reporter,
) -> np.ndarray:
    """Descriptors of the candidates in `count` crops of `negatives`; with a `screen`, of only the likeliest."""
    found = []
    total = 0
    for index in range(count):
        progress(Progress("Searching for false faces", index / count))
        pyramid = build_pyramid(negatives.random_crop(384, random, least_step=0.6))
        windows = find_windows(pyramid, cascade, thorough=index % 6 == 0)
        shapes = windows.mean_shapes(windows.local_maxima())
        if screen is not None:
            estimate = screen.estimate(pyramid, shapes)
            least_logit = min(-5.0, estimate.logits.max(initial=-np.inf))  # The best one always passes.
            kept = suppress_duplicates(estimate.shapes, estimate.logits, least_logit=least_logit, within=0.15)
            shapes = estimate.shapes[kept]
        descriptors, _ = describe_shapes([pyramid], layout, shapes)
        found.append(descriptors.astype(np.float16))
        total += len(shapes)
        if total > _MOST_FALSE_FACES:
            break
    return np.concatenate(found)
