"""A few candidates for the head's axis, from the mirror symmetry of its edge points."""

import math
from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.detection.symmetry.peaks import highest_peaks
from faceloupe.core.detection.symmetry.result import Gradients, Pose
from faceloupe.core.detection.symmetry.upright import UprightPatch, normalised_gradient, sample_upright

_EYE_DISTANCE = 8  # cells
_REACH = 12  # cells from the centre to the edge of the disc that votes
_ANGLES = 36
_LARGEST_OFFSET = 6  # cells from the centre to an axis
_EDGE = 0.35  # the least normalised gradient that votes
_MOST_AXES = 3
_WEAKEST = 0.5  # of the best axis's votes
_SIDEWAYS = math.radians(65)  # beyond this from upright, either end of an axis may be the top


def find_axes(gradients: Gradients, pose: Pose, upright: float) -> Iterator[tuple[np.ndarray, float]]:
    """A point on each axis, near the head's centre, and its roll; the likeliest first.

    Votes count for more near the roll `upright`, and near β as far as the edge points are drawn out along it.
    """
    assert pose.outline is not None
    centre = pose.outline.mean(axis=0)
    cell_size = pose.eye_distance / _EYE_DISTANCE
    disc = sample_upright(
        gradients,
        centre,
        roll=upright,
        pixel_size=cell_size,
        extent=np.full(3, _REACH * cell_size),
        eye_distance=pose.eye_distance,
    )
    votes = cv2.GaussianBlur(_axis_votes(disc), (3, 3), 0.6)
    weighted = votes * _prior(pose, upright)[:, None]
    positions, heights = highest_peaks(weighted[1:-1], _MOST_AXES)
    weakest = min(heights[0], _WEAKEST * heights[0])

    for (column, row), height in zip(positions.tolist(), heights.tolist(), strict=True):
        if height < weakest:
            return
        turn = (row - 1) * math.pi / _ANGLES - math.pi / 2
        roll = upright + turn
        normal = np.array([math.cos(roll), math.sin(roll)])
        point = centre + (column - _LARGEST_OFFSET) * cell_size * normal
        yield point, roll
        if abs(turn) > _SIDEWAYS:
            yield point, roll - math.copysign(math.pi, turn)


def _axis_votes(disc: UprightPatch) -> np.ndarray:
    """The Hough accumulator: a column per offset and a row per angle, with two more rows wrapped round at each end."""
    gx, gy = normalised_gradient(disc.gx, disc.gy)
    is_edge = cv2.magnitude(gx, gy) > _EDGE
    rows, columns = np.nonzero(is_edge & _disc_mask())
    x = columns - _REACH
    y = rows - _REACH
    votes = np.zeros((_ANGLES + 1, 2 * _LARGEST_OFFSET + 1), np.float32)
    _vote(x, y, gx[rows, columns], gy[rows, columns], _pair_table(), votes)

    # An axis is the same after half a turn, with its offset reversed.
    votes[0] += votes[_ANGLES, ::-1]
    votes = votes[:_ANGLES]
    reversed_votes = votes[:, ::-1]
    return np.vstack([reversed_votes[-2:], votes, reversed_votes[:2]])


def _prior(pose: Pose, upright: float) -> np.ndarray:
    """The weight of each row of the accumulator."""
    rows = np.arange(-2, _ANGLES + 2, dtype=np.float32)
    turns = rows * math.pi / _ANGLES - math.pi / 2
    larger, smaller = pose.eigenvalues
    elongation = 1 - math.sqrt(smaller / larger)
    near_upright = 1 - 0.5 * np.sin(turns) ** 2
    near_beta = 1 - elongation * np.sin(turns + (upright - pose.beta)) ** 2
    return near_upright * near_beta


@cache
def _disc_mask() -> np.ndarray:
    rows, columns = np.ogrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]
    return rows**2 + columns**2 <= _REACH**2


@cache
def _pair_table() -> np.ndarray:
    """For each (dy, dx) between two points: the unit normal of their mirror axis, and its angle in bins."""
    diameter = 2 * _REACH
    dy, dx = np.mgrid[: diameter + 1, -diameter : diameter + 1]
    angle = (np.arctan2(dy, dx) + math.pi / 2) % math.pi - math.pi / 2
    bins = np.minimum(angle / math.pi + 0.5, 0.9999) * _ANGLES
    # Neighbours fix no direction, and mostly lie on one edge.
    bins[np.hypot(dx, dy) < 4] = -1
    table = np.dstack([np.cos(angle), np.sin(angle), bins])
    return table.astype(np.float32)


@compiled
def _vote(x: np.ndarray, y: np.ndarray, gx: np.ndarray, gy: np.ndarray, table: np.ndarray, votes: np.ndarray) -> None:
    """Each pair of points, given in row order, votes for its bisector by how well that mirrors their gradients."""
    for i in range(len(x)):
        for j in range(i + 1, len(x)):
            dy, dx = y[j] - y[i], x[j] - x[i] + 2 * _REACH
            ux, uy, angle = table[dy, dx, 0], table[dy, dx, 1], table[dy, dx, 2]
            offset = 0.5 * ((x[i] + x[j]) * ux + (y[i] + y[j]) * uy) + _LARGEST_OFFSET
            if angle < 0 or abs(offset - _LARGEST_OFFSET) > _LARGEST_OFFSET - 1e-3:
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
