"""From the cascades' answers to sub-pixel points."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fit_pose
from faceloupe.core.detection.mirror_pairs import UNMIRRORED
from faceloupe.core.detection.refinement.regressor import Regressor
from faceloupe.core.media.pyramid import Pyramid

_STRAY = 0.15  # face sizes
# What each fine regressor's direct look, and then its mirrored one, counts for in each landmark.
_SHARES = np.eye(len(FIVE_POINTS))[[each for owner in UNMIRRORED for each in (owner, FIVE_POINTS.mirror[owner])], None]
_SHARES /= _SHARES.sum(axis=0)


@dataclass(frozen=True, eq=False)
class Refiner:
    """The regressors, and the correction that a user's labels taught."""

    coarse: Regressor  # moves all the points together
    fine: tuple[Regressor, ...]  # each moves one of `UNMIRRORED`, and in a mirror its partner
    correction: np.ndarray | None = None  # complex (length + 1, landmarks): from a descriptor and a 1 to shifts

    def __post_init__(self) -> None:
        if len(self.fine) != len(UNMIRRORED):
            raise ValueError("the fine regressors do not fit the landmarks")


@dataclass(frozen=True, eq=False)
class Refined:
    """n faces after refinement."""

    steps: list[np.ndarray]  # complex (n, landmarks) after each step; the last is the answer
    errors: np.ndarray  # (n, landmarks): as the fine regressors expect them, in face sizes
    descriptors: np.ndarray  # (n, length): what the last coarse step saw


def check_shape(voted: np.ndarray, rough: np.ndarray) -> np.ndarray:
    """Halfway between `voted` and `rough`, complex (n, landmarks), but the rough point where the vote strays from it.

    The rough shape was estimated from the whole face, so it cannot leave one eye on a brow as a lone cascade can.
    """
    return np.where(np.abs(voted - rough) <= _STRAY * np.abs(fit_pose(rough)[1]), (voted + rough) / 2, rough)


def refine(pyramid: Pyramid, refiner: Refiner, shapes: np.ndarray, pinned: np.ndarray | None = None) -> Refined:
    """Refine complex `shapes`, (n, landmarks). The points of `pinned` that are not NaN stay where it has them."""

    def held(moved: np.ndarray) -> np.ndarray:
        return moved if pinned is None else np.where(np.isnan(pinned), moved, pinned)

    first = held(refiner.coarse.estimate(pyramid, shapes, slice(None)).shapes)  # In a mirror, it errs differently.
    coarse = refiner.coarse.estimate(pyramid, first)
    second = held(coarse.shapes)
    twice, mirrored = np.concatenate([second, second]), slice(len(shapes), None)
    fine = [regressor.estimate(pyramid, twice, mirrored) for regressor in refiner.fine]
    moved = _own_points([each.shapes for each in fine])
    if refiner.correction is not None:
        moved += (coarse.descriptors @ refiner.correction[:-1] + refiner.correction[-1]) * fit_pose(moved)[1]
    return Refined([first, second, held(moved)], _own_points([each.errors for each in fine]), coarse.descriptors)


def _own_points(answers: list[np.ndarray]) -> np.ndarray:
    """Each landmark's value, (n, landmarks), from the looks that were of it."""
    return (np.reshape(answers, (len(_SHARES), -1, len(FIVE_POINTS))) * _SHARES).sum(axis=0)
