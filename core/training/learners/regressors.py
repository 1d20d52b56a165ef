"""Training the regressors: the two that screen the finder's candidates, and the refinement steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter, keep_alive
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import MEAN_SHAPE, fit_pose, mirror, to_points
from faceloupe.core.detection.refinement.descriptor import WHOLE_FACE, descriptor_length
from faceloupe.core.detection.refinement.regressor import (
    ERRORS,
    LOGIT,
    OUTPUTS,
    SHIFTS,
    Regressor,
    describe_shapes,
    probability,
)
from faceloupe.core.training.data.augmentation import AugmentedFace, augment
from faceloupe.core.training.data.face_crops import FaceCrop
from faceloupe.core.training.learners.mlp_training import TrainableMLP

_BATCH = 256
_VIEWS_AT_ONCE = 4000
_VIEWS_IN_CACHE = 50
_RATE, _DECAY = 2.5e-3, 0.15
_UNKNOWN = complex(np.nan, np.nan)
_REPEATS = 2  # times that each descriptor is trained on; making one costs about as much as training on it

# Draws a starting shape for each true one.
Starts = Callable[[np.ndarray, np.random.Generator], np.ndarray]


@dataclass(frozen=True, eq=False)
class RegressorConfig:
    """What a regressor looks at, and how far from the truth it learns to start."""

    name: str
    layout: np.ndarray
    reach: float
    starts: Starts
    hidden: tuple[int, ...]
    per_view: int = 4  # starts
    landmark: int | None = None  # the only one that it learns
    hardship: float = 1.0  # see `views`


def layout(*, whole: list[tuple[float, int]], each: list[tuple[float, int]]) -> np.ndarray:
    """Patches, as (side in face sizes, cells), on the whole face and on each landmark."""
    parts = [(WHOLE_FACE, *patch) for patch in whole] + [(i, *patch) for i in range(len(FIVE_POINTS)) for patch in each]
    return np.array(parts, float)


def near(spread: float) -> Starts:
    """Starts whose points are about `spread` face sizes off, as an earlier step leaves them: some much more."""

    def starts(shapes: np.ndarray, random: np.random.Generator) -> np.ndarray:
        (centres, axes), (count, landmarks) = fit_pose(shapes), shapes.shape
        local = (shapes - centres) / axes
        noise = random.normal(size=(count, landmarks + 2, 2)) @ (1, 1j)
        amount = spread * random.lognormal(0, 0.45, (count, 1))
        alone = noise[:, 2:] * random.lognormal(-0.6, 0.45, shapes.shape)
        timid = (MEAN_SHAPE - local) * random.uniform(-2, 5, (count, 1))  # Estimates err towards the mean shape.
        return shapes + axes * amount * (0.4 * noise[:, :1] + 0.4 * noise[:, 1:2] * local + alone + timid)

    return starts


def train_regressors(
    plans: Sequence[RegressorConfig],
    count: int,
    portraits: list[FaceCrop],
    random: np.random.Generator,
    progress: Reporter,
    negatives: np.ndarray | None = None,
) -> tuple[Regressor, ...]:
    """Train each plan on the same `count` fresh views of `portraits`, which cost as much to make as to learn from.

    `negatives` are descriptors of false faces, by the layout of a lone plan.
    """
    sizes = [[descriptor_length(plan.layout, len(FIVE_POINTS)), *plan.hidden, OUTPUTS] for plan in plans]
    optimisers = [TrainableMLP(each, _DECAY, random) for each in sizes]
    rounds = -(-count // _VIEWS_AT_ONCE)
    for round_ in range(rounds):
        step = Progress(plans[0].name, round_ / rounds)
        seen = augment(portraits, count // rounds, random, keep_alive(progress, step), hardship=plans[0].hardship)
        examples = []
        while some := list(islice(seen, _VIEWS_IN_CACHE)):
            examples.append([_examples(plan, some, random) for plan in plans])
        for optimiser, own in zip(optimisers, zip(*examples, strict=True), strict=True):
            descriptors, targets = map(np.concatenate, zip(*own, strict=True))
            faces = len(descriptors)
            if negatives is not None and len(negatives):
                drawn = negatives[random.integers(len(negatives), size=faces // 2)]
                descriptors = np.concatenate([descriptors, drawn], dtype=np.float32)
                targets = np.concatenate([targets, np.full((len(drawn), len(FIVE_POINTS), 2), np.nan, np.float32)])
            order = np.concatenate([random.permutation(len(descriptors)) for _ in range(_REPEATS)])
            for start in range(0, len(order), _BATCH):
                batch = order[start : start + _BATCH]
                done = (round_ + start / len(order)) / rounds
                progress(step)
                gradient = _gradient(optimiser.forward(descriptors[batch]), targets[batch], batch < faces)
                optimiser.backward(gradient, _RATE * min(done / 0.03, 1 - done))
    return tuple(Regressor(p.layout, p.reach, o.finished()) for p, o in zip(plans, optimisers, strict=True))


def _examples(
    plan: RegressorConfig, seen: list[AugmentedFace], random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Descriptors, half of them in a mirror, and the shifts that they should give, NaN where nothing is taught."""
    shapes = np.repeat([view.shape for view in seen], plan.per_view, axis=0)
    known = np.repeat([view.known for view in seen], plan.per_view, axis=0)
    starts, mirrored = plan.starts(shapes, random), slice(None, None, 2)
    descriptors, axes = describe_shapes([view.pyramid for view in seen], plan.layout, starts, mirrored)
    shifts = np.where(known, (shapes - starts) / (axes * plan.reach), _UNKNOWN)
    shifts[mirrored] = mirror(shifts[mirrored])
    if plan.landmark is not None:
        shifts[:, np.arange(len(FIVE_POINTS)) != plan.landmark] = _UNKNOWN
    return descriptors, to_points(shifts).astype(np.float32)


def _gradient(outputs: np.ndarray, targets: np.ndarray, is_face: np.ndarray) -> np.ndarray:
    """Of the distance to each point (not its square, so wrong labels pull no harder than right ones), of the
    exponential likelihood of that distance, and of the cross-entropy of face or not."""
    gradient = np.empty_like(outputs)
    miss = outputs[:, SHIFTS].reshape(targets.shape) - targets
    distance = np.sqrt((miss * miss).sum(axis=2) + 1e-3)
    gradient[:, SHIFTS] = (miss / distance[..., None]).reshape(len(outputs), -1)
    gradient[:, ERRORS] = 0.4 * np.maximum(1 - distance * np.exp(-outputs[:, ERRORS].clip(-8, 8)), -8)
    gradient[:, LOGIT] = 6 * (probability(outputs[:, LOGIT]) - is_face)
    return np.nan_to_num(gradient) / len(outputs)
