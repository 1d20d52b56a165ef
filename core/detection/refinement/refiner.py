"""Refinement: from the cascades' answers to sub-pixel points."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fit_pose
from faceloupe.core.detection.mirror_pairs import UNMIRRORED
from faceloupe.core.detection.refinement.regressor import Mirroring, Regressor, pose_shapes
from faceloupe.core.media.pyramid import Pyramid

_LARGEST_DISAGREEMENT = 0.15  # face sizes, between a vote and the rough point

# Each fine regressor makes two estimates: directly of its landmark, and in a mirror of that landmark's partner.
_ESTIMATED = [each for landmark in UNMIRRORED for each in (landmark, FIVE_POINTS.mirror[landmark])]
# (estimates, 1, landmarks): what each estimate counts for in each landmark.
_WEIGHTS = np.eye(len(FIVE_POINTS))[_ESTIMATED, None]
_WEIGHTS /= _WEIGHTS.sum(axis=0)


@dataclass(frozen=True, eq=False)
class Refiner:
    """The refinement's regressors, and the correction that was fitted to a user's labels."""

    coarse: Regressor  # moves all the points together
    fine: tuple[Regressor, ...]  # each moves one of `UNMIRRORED`, and in a mirror its partner
    correction: np.ndarray | None = None  # complex (length + 1, landmarks): from a descriptor and a 1 to shifts

    def __post_init__(self) -> None:
        if len(self.fine) != len(UNMIRRORED):
            raise ValueError("the fine regressors do not fit the landmarks")


@dataclass(frozen=True, eq=False)
class Refined:
    """The result of refining n faces."""

    steps: list[np.ndarray]  # complex (n, landmarks) after each step
    errors: np.ndarray  # (n, landmarks): as the fine regressors expect them, in face sizes
    descriptors: np.ndarray  # (n, length): the input of the last coarse step
    corrections: np.ndarray  # complex (n, landmarks): the part of the last step that was learnt from a user's labels

    @property
    def shapes(self) -> np.ndarray:
        """The final shapes, complex (n, landmarks)."""
        return self.steps[-1]


def check_shape(voted: np.ndarray, rough: np.ndarray) -> np.ndarray:
    """Halfway between `voted` and `rough`, complex (n, landmarks), but the rough point where the vote is far from it.

    The rough shape was estimated from the whole face, so it cannot leave one eye on a brow as a lone cascade can.
    """
    _, axes = fit_pose(rough)
    agrees = np.abs(voted - rough) <= _LARGEST_DISAGREEMENT * np.abs(axes)
    return np.where(agrees, (voted + rough) / 2, rough)


def refine(pyramid: Pyramid, refiner: Refiner, shapes: np.ndarray, *, pinned: np.ndarray | None = None) -> Refined:
    """Refine complex `shapes`, (n, landmarks). The points of `pinned` that are not NaN stay where it has them."""

    def with_pins(moved: np.ndarray) -> np.ndarray:
        if pinned is None:
            return moved
        return np.where(np.isnan(pinned), moved, pinned)

    # The first step is made in a mirror, where the regressor errs differently.
    first = with_pins(refiner.coarse.estimate(pyramid, shapes, Mirroring.ALL).shapes)
    coarse = refiner.coarse.estimate(pyramid, first)
    second = with_pins(coarse.shapes)
    both_ways = pose_shapes(np.concatenate([second, second]), Mirroring.SECOND_HALF)
    fine = [regressor.estimate_posed(pyramid, both_ways) for regressor in refiner.fine]
    third = _by_landmark([estimate.shapes for estimate in fine])
    corrections = np.zeros_like(third)
    if refiner.correction is not None:
        _, axes = fit_pose(third)
        corrections = (coarse.descriptors @ refiner.correction[:-1] + refiner.correction[-1]) * axes
    return Refined(
        steps=[first, second, with_pins(third + corrections)],
        errors=_by_landmark([estimate.errors for estimate in fine]),
        descriptors=coarse.descriptors,
        corrections=corrections,
    )


def _by_landmark(values: list[np.ndarray]) -> np.ndarray:
    """Each landmark's value, (n, landmarks), from the fine estimates that were of it."""
    by_estimate = np.reshape(values, (len(_ESTIMATED), -1, len(FIVE_POINTS)))
    return (by_estimate * _WEIGHTS).sum(axis=0)
