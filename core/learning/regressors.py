"""Training the regressors: the two that screen the finder's candidates, and the refinement steps."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from core.learning.descent import Optimiser
from core.learning.portraits import Portrait
from core.learning.variation import View, views
from core.progress import Reporter, Step, standing
from core.refinement.descriptor import WHOLE_FACE, descriptor_length
from core.refinement.regressor import ERRORS, LOGIT, OUTPUTS, SHIFTS, Regressor, describe_shapes, probability
from core.scheme import SCHEME
from core.shapes import MEAN, frames, to_points

_BATCH = 256
_VIEWS_AT_ONCE = 4000
_STARTS = 4  # for each view
_REPEATS = 2  # times that each descriptor is trained on; making one costs about as much as training on it

# Draws `count` starting shapes for a true shape.
Starts = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]


@dataclass(frozen=True, eq=False)
class Plan:
    """What a regressor looks at, and how far from the truth it learns to start."""

    name: str
    layout: np.ndarray
    reach: float
    starts: Starts
    hidden: tuple[int, ...]
    views: int
    rate: float = 2.5e-3
    decay: float = 0.15


def layout(*, whole: list[tuple[float, int]], each: list[tuple[float, int]]) -> np.ndarray:
    """Patches, as (side in face sizes, cells), on the whole face and on each landmark."""
    parts = [(WHOLE_FACE, *patch) for patch in whole] + [(i, *patch) for i in range(len(SCHEME)) for patch in each]
    return np.array(parts, float)


def near(spread: float) -> Starts:
    """Starts whose points are about `spread` face sizes off, as an earlier step leaves them: some much more."""

    def starts(shape: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        centre, axis = frames(shape)
        local = (shape - centre) / axis
        noise = random.normal(size=(count, len(shape) + 2, 2)) @ (1, 1j)
        amount = spread * random.lognormal(0, 0.45, (count, 1))
        alone = noise[:, 2:] * random.lognormal(-0.6, 0.45, (count, len(shape)))
        timid = (MEAN - local) * random.uniform(-2, 5, (count, 1))  # Estimates err towards the mean shape.
        return shape + axis * amount * (0.4 * noise[:, :1] + 0.4 * noise[:, 1:2] * local + alone + timid)

    return starts


def train_regressor(
    plan: Plan,
    portraits: list[Portrait],
    random: np.random.Generator,
    progress: Reporter,
    negatives: np.ndarray | None = None,
) -> Regressor:
    """Train on fresh views of `portraits`. `negatives` are descriptors, by the plan's layout, of false faces."""
    optimiser = Optimiser([descriptor_length(plan.layout, len(SCHEME)), *plan.hidden, OUTPUTS], plan.decay, random)
    rounds = -(-plan.views // _VIEWS_AT_ONCE)
    for round_ in range(rounds):
        waiting = standing(progress, Step(plan.name, round_ / rounds))
        descriptors, targets = _examples(plan, views(portraits, plan.views // rounds, random, waiting), random)
        faces = len(descriptors)
        if negatives is not None and len(negatives):
            drawn = negatives[random.integers(len(negatives), size=faces // 2)]
            descriptors = np.concatenate([descriptors, drawn], dtype=np.float32)
            targets = np.concatenate([targets, np.full((len(drawn), len(SCHEME), 2), np.nan, np.float32)])
        order = np.concatenate([random.permutation(len(descriptors)) for _ in range(_REPEATS)])
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            done = (round_ + start / len(order)) / rounds
            progress(Step(plan.name, done))
            gradient = _gradient(optimiser.forward(descriptors[batch]), targets[batch], batch < faces)
            optimiser.backward(gradient, plan.rate * min(done / 0.03, 1 - done))
    return Regressor(plan.layout, plan.reach, optimiser.finished())


def _examples(plan: Plan, seen: Iterable[View], random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Descriptors, and the shifts that they should give, NaN for a point that is absent or occluded."""
    descriptors, targets = [], []
    for view in seen:
        starts = plan.starts(view.shape, _STARTS, random)
        described, axes = describe_shapes(view.pyramid, plan.layout, starts)
        descriptors.append(described)
        targets.append(np.where(view.known, (view.shape - starts) / (axes * plan.reach), complex(np.nan, np.nan)))
    return np.concatenate(descriptors), to_points(np.concatenate(targets)).astype(np.float32)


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
