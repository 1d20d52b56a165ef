"""Telling from a face's shape whether its left and right landmarks are swapped."""

import numpy as np

from faceloupe.core.data.scheme import EYES, MOUTH, NOSE, Scheme

_UPRIGHT = (0.0, 1.0)
# In profile a pair nearly coincides, and its order says nothing. A share of the way from the eyes to the lower face.
_LEAST_CLEAR_WIDTH = 0.15


def mirrored_names(points: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Which points of (faces, landmarks, 2) carry their mirror partner's name, as (faces, landmarks) bool.

    A face with eyes and a mouth shows its own sides, whichever way up it is. The others follow the majority, in which
    a face that has only eyes counts as upright.
    """
    five = scheme.to_five(points)
    down = _mean_of_known(five[:, [NOSE, *MOUTH]]) - _mean_of_known(five[:, EYES])
    has_mouth = np.isfinite(five[:, MOUTH, 0]).any(axis=1)
    shows_orientation = np.isfinite(down[:, 0]) & has_mouth
    down = np.where(np.isfinite(down), down, _UPRIGHT)
    least_clear = _LEAST_CLEAR_WIDTH * (down**2).sum(axis=1)

    handedness = {}  # positive where a pair is in the right order
    for left, right in _mirror_pairs(scheme):
        across = points[:, right] - points[:, left]
        cross_product = across[:, 0] * down[:, 1] - across[:, 1] * down[:, 0]
        handedness[left, right] = np.nan_to_num(cross_product)
    votes = {pair: np.sign(values).sum() for pair, values in handedness.items()}

    swapped = np.zeros(points.shape[:2], bool)
    for (left, right), values in handedness.items():
        clear = shows_orientation & (np.abs(values) > least_clear)
        majority = votes[left, right] or sum(votes.values())
        swapped[:, left] = np.where(clear, values < 0, majority < 0)
        swapped[:, right] = swapped[:, left]
    return swapped


def _mirror_pairs(scheme: Scheme) -> list[tuple[int, int]]:
    """The rows of each pair of mirror partners, with the image's left one first."""
    x = scheme.mean_shape[:, 0]
    return [(left, right) for left, right in enumerate(scheme.mirror) if x[left] < x[right]]


def _mean_of_known(points: np.ndarray) -> np.ndarray:
    """Each face's mean point, (faces, 2); NaN for a face with none."""
    counts = np.isfinite(points[..., 0]).sum(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        return np.nansum(points, axis=1) / counts
