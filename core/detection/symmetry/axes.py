"""A few candidates for the head's axis, from the mirror symmetry of its edge points."""

import math
from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.detection.symmetry.peaks import highest_peaks
from faceloupe.core.detection.symmetry.result import Gradients, Pose
from faceloupe.core.detection.symmetry.upright import levelled, turn_level

_EYE_DISTANCE = 8  # cells
_REACH = 12  # cells from the centre to the edge of the disc that votes
_ANGLES = 36
_LARGEST_OFFSET = 6  # cells from the centre to an axis
_EDGE = 0.35  # the least levelled gradient that votes
_MOST_AXES = 3
_WEAKEST = 0.5  # of the best axis's votes
_LYING = math.radians(65)  # beyond this from upright, either end of an axis may be the top


def find_axes(gradients: Gradients, pose: Pose, upright: float) -> Iterator[tuple[np.ndarray, float]]:
    """A point on each axis, near the head's centre, and its roll; the likeliest first.

    Votes count for more near the roll `upright`, and near β as far as the edge points are drawn out along it.
    """
    assert pose.outline is not None
    centre, step = pose.outline.mean(axis=0), pose.eye_distance / _EYE_DISTANCE
    disc = turn_level(gradients, centre, upright, step, np.full(3, _REACH * step), pose.eye_distance)
    gx, gy = levelled(disc.gx, disc.gy)
    rows, columns = np.nonzero((cv2.magnitude(gx, gy) > _EDGE) & _inside())
    votes = np.zeros((_ANGLES + 1, 2 * _LARGEST_OFFSET + 1), np.float32)
    _vote(columns - _REACH, rows - _REACH, gx[rows, columns], gy[rows, columns], _pair_table(), votes)

    # An axis is the same after half a turn, with its offset reversed.
    votes[0] += votes[_ANGLES, ::-1]
    votes = np.vstack([votes[_ANGLES - 2 : _ANGLES, ::-1], votes[:_ANGLES], votes[:2, ::-1]])
    turns = (np.arange(len(votes), dtype=np.float32) - 2) * math.pi / _ANGLES - math.pi / 2
    elongation = 1 - math.sqrt(pose.eigenvalues[1] / pose.eigenvalues[0])
    prior = (1 - 0.5 * np.sin(turns) ** 2) * (1 - elongation * np.sin(turns + (upright - pose.beta)) ** 2)
    places, heights = highest_peaks((cv2.GaussianBlur(votes, (3, 3), 0.6) * prior[:, None])[1:-1], _MOST_AXES)
    for (column, row), height in zip(places.tolist(), heights.tolist(), strict=True):
        if height < min(heights[0], _WEAKEST * heights[0]):
            return
        turn = (row - 1) * math.pi / _ANGLES - math.pi / 2
        roll = upright + turn
        point = centre + (column - _LARGEST_OFFSET) * step * np.array([math.cos(roll), math.sin(roll)])
        yield point, roll
        if abs(turn) > _LYING:
            yield point, roll - math.copysign(math.pi, turn)


@cache
def _inside() -> np.ndarray:
    rows, columns = np.ogrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]
    return rows**2 + columns**2 <= _REACH**2


@cache
def _pair_table() -> np.ndarray:
    """For each (dy, dx) between two points: the unit normal of their mirror axis, and its angle in bins."""
    dy, dx = np.mgrid[: 2 * _REACH + 1, -2 * _REACH : 2 * _REACH + 1]
    angle = (np.arctan2(dy, dx) + math.pi / 2) % math.pi - math.pi / 2
    # Neighbours fix no direction, and mostly lie on one edge.
    bins = np.where(np.hypot(dx, dy) < 4, -1, np.minimum(angle / math.pi + 0.5, 0.9999) * _ANGLES)
    return np.dstack([np.cos(angle), np.sin(angle), bins]).astype(np.float32)


@compiled
def _vote(x: np.ndarray, y: np.ndarray, gx: np.ndarray, gy: np.ndarray, table: np.ndarray, votes: np.ndarray) -> None:
    """Each pair of points, given in row order, votes for its bisector by how well that mirrors their gradients."""
    for i in range(len(x)):
        for j in range(i + 1, len(x)):
            dy, dx = y[j] - y[i], x[j] - x[i] + 2 * _REACH
            ux, uy, angle = table[dy, dx, 0], table[dy, dx, 1], table[dy, dx, 2]
            offset = 0.5 * ((x[i] + x[j]) * ux + (y[i] + y[j]) * uy) + _LARGEST_OFFSET
            if angle < 0 or offset < 0 or offset >= 2 * _LARGEST_OFFSET:
                continue
            across = (gx[i] * ux + gy[i] * uy) * (gx[j] * ux + gy[j] * uy)
            along = (gy[i] * ux - gx[i] * uy) * (gy[j] * ux - gx[j] * uy)
            match = along - across
            row, column = int(angle), int(offset)
            lower, right = match * (angle - row), offset - column
            votes[row, column] += (match - lower) * (1 - right)
            votes[row, column + 1] += (match - lower) * right
            votes[row + 1, column] += lower * (1 - right)
            votes[row + 1, column + 1] += lower * right
