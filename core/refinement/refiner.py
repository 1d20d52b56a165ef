"""From the cascades' answers to sub-pixel points."""

from dataclasses import dataclass

import numpy as np

from core.pyramid import Pyramid
from core.refinement.regressor import Regressor
from core.shapes import frames

_STRAY = 0.15  # face sizes


@dataclass(frozen=True, eq=False)
class Refiner:
    """Regressors from coarse to fine, and the correction that a user's labels taught."""

    regressors: tuple[Regressor, ...]
    schedule: np.ndarray  # the regressor that takes each step
    correction: np.ndarray | None = None  # complex (length + 1, landmarks): from the last descriptor and a 1 to shifts

    def __post_init__(self) -> None:
        if not len(self.schedule) or not set(self.schedule.tolist()) <= set(range(len(self.regressors))):
            raise ValueError("a refiner's schedule does not fit its regressors")


@dataclass(frozen=True, eq=False)
class Refined:
    """n faces after refinement. Distances are in face sizes."""

    steps: list[np.ndarray]  # complex (n, landmarks) after each step; the last is the answer
    errors: np.ndarray  # (n, landmarks): as the last regressor expects them
    spreads: np.ndarray  # (n, landmarks): between the face and its mirror image
    descriptors: np.ndarray  # (n, length): what the last step saw


def check_shape(voted: np.ndarray, rough: np.ndarray) -> np.ndarray:
    """Halfway between `voted` and `rough`, complex (n, landmarks), but the rough point where the vote strays from it.

    The rough shape was estimated from the whole face, so it cannot leave one eye on a brow as a lone cascade can.
    """
    return np.where(np.abs(voted - rough) <= _STRAY * np.abs(frames(rough)[1]), (voted + rough) / 2, rough)


def refine(pyramid: Pyramid, refiner: Refiner, shapes: np.ndarray, pinned: np.ndarray | None = None) -> Refined:
    """Refine complex `shapes`, (n, landmarks). Each step averages the face's estimate and its mirror image's.

    The points of `pinned` that are not NaN stay where it has them.
    """
    count, steps = len(shapes), []
    for step, index in enumerate(refiner.schedule):
        estimate = refiner.regressors[index].estimate(pyramid, np.concatenate([shapes, shapes]), slice(count, None))
        shapes = (estimate.shapes[:count] + estimate.shapes[count:]) / 2
        if refiner.correction is not None and step == len(refiner.schedule) - 1:
            shifts = estimate.descriptors[:count] @ refiner.correction[:-1] + refiner.correction[-1]
            shapes = shapes + shifts * frames(shapes)[1]
        if pinned is not None:
            shapes = np.where(np.isnan(pinned), shapes, pinned)
        steps.append(shapes)
    return Refined(
        steps,
        (estimate.errors[:count] + estimate.errors[count:]) / 2,
        np.abs(estimate.shapes[:count] - estimate.shapes[count:]) / np.abs(frames(shapes)[1]),
        estimate.descriptors[:count],
    )
