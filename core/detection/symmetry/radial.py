"""Step 5: the radial symmetry of dark discs. This is a reconstruction, on Reisfeld's generalised symmetry transform.

Each pair of pixels adds D·P·ri·rj at its midpoint. D is the Gaussian distance factor, r is the gradient's evened-out
length, and P, the direction factor, is the product of the cosines by which both gradients point outward, raised to a
power. Pairs are summed by direction, and the directions are joined so that a disc, which has pairs in all of them,
beats a brow or the rim of a pair of glasses, which have none along their length.
"""

import math
from functools import lru_cache

import cv2
import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.detection.symmetry.settings import SymmetrySettings
from faceloupe.core.detection.symmetry.upright import UprightPatch

_DIRECTIONS = 8  # in half a turn
_COSINE_STEPS = 64
_MOST_STEPS = 20  # from a midpoint to its furthest pair
_GAUSSIAN_REACH = 1.75  # σ; pairs further out add little
_ALLOWANCE = 0.1  # of the mean over the directions, added to each
_KNEE = 0.4  # of the mean gradient; above this, r grows only as a logarithm


def support_radius(eye_distance: float, settings: SymmetrySettings) -> int:
    """How many pixels on each side of a point its radial symmetry depends on."""
    radius = _GAUSSIAN_REACH * settings.gaussian_factor * eye_distance
    return max(2, math.ceil(radius))


def radial_symmetry(patch: UprightPatch, settings: SymmetrySettings) -> np.ndarray:
    """The radial symmetry of each pixel that is at least `support_radius` inside the patch."""
    radius = support_radius(patch.eye_distance, settings)
    height, width = patch.gx.shape

    magnitude = cv2.magnitude(patch.gx, patch.gy) + np.float32(1e-3)
    knee = np.float32(_KNEE * cv2.mean(magnitude)[0])
    log_magnitude = np.log1p(magnitude / knee)
    unit_x = patch.gx / magnitude
    unit_y = patch.gy / magnitude

    sigma = round(settings.gaussian_factor * patch.eye_distance, 1)
    offsets, distance_factors = _pairs(sigma, radius)
    direction_factors = _direction_factors(settings.direction_factor)
    sums = np.zeros((_DIRECTIONS, height - 2 * radius, width - 2 * radius), np.float32)
    _sum_pairs(unit_x, unit_y, log_magnitude, direction_factors, offsets, distance_factors, sums)

    # A harmonic mean is ruled by the weakest direction. The allowance lets a lid hide one.
    allowance = _ALLOWANCE * sums.mean(axis=0) + np.float32(1e-9)
    reciprocals = 1 / (sums + allowance)
    return 1 / reciprocals.mean(axis=0)


@lru_cache(maxsize=16)
def _direction_factors(power: float) -> np.ndarray:
    """P for one pixel, by its cosine from −1 to 1."""
    cosines = np.linspace(-1, 1, 2 * _COSINE_STEPS + 1)
    factors = np.where(cosines > 0, np.abs(cosines) ** power, 0)
    return factors.astype(np.float32)


@lru_cache(maxsize=64)
def _pairs(sigma: float, radius: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows of (direction, dx, dy) from a midpoint to one of its pair, in order of direction, and D for each."""
    # In a large picture, pairs that lie side by side say the same.
    stride = 1 + radius // _MOST_STEPS
    steps = radius // stride
    rows, columns = np.mgrid[: steps + 1, -steps : steps + 1]
    dx = stride * columns
    dy = stride * rows
    in_half_disc = (np.hypot(dx, dy) <= radius + 0.3) & ((dy > 0) | (dx > 0))
    dx = dx[in_half_disc]
    dy = dy[in_half_disc]
    distance = np.hypot(dx, dy)
    weights = np.exp(-0.5 * (distance / max(sigma, 0.5)) ** 2)

    half_turns = np.arctan2(dy, dx) / math.pi
    direction = np.rint(half_turns * _DIRECTIONS).astype(int)
    # The last direction is the first again, seen from the other pixel of the pair.
    side = np.where(direction == _DIRECTIONS, -1, 1)
    direction %= _DIRECTIONS
    offsets = np.stack([direction, side * dx, side * dy], axis=1)

    total_by_direction = np.bincount(direction, weights)
    weights /= total_by_direction[direction]
    order = np.argsort(direction, kind="stable")
    return offsets[order], weights[order].astype(np.float32)


@compiled
def _sum_pairs(
    nx: np.ndarray,
    ny: np.ndarray,
    length: np.ndarray,
    powers: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    height, width = sums.shape[1:]
    reach = (nx.shape[0] - height) // 2
    outward, inward = np.empty_like(nx), np.empty_like(nx)
    for pair in range(len(offsets)):
        direction, dx, dy = offsets[pair, 0], offsets[pair, 1], offsets[pair, 2]
        if pair == 0 or direction != offsets[pair - 1, 0]:
            angle = direction * math.pi / _DIRECTIONS
            ux, uy = np.float32(_COSINE_STEPS * math.cos(angle)), np.float32(_COSINE_STEPS * math.sin(angle))
            for y in range(nx.shape[0]):
                for x in range(nx.shape[1]):
                    step = np.uint32(nx[y, x] * ux + ny[y, x] * uy + np.float32(_COSINE_STEPS + 0.5))
                    outward[y, x] = length[y, x] * powers[step]
                    inward[y, x] = length[y, x] * powers[np.uint32(2 * _COSINE_STEPS - step)]
        weight = weights[pair]
        for y in range(height):
            one, other = outward[reach + y + dy, reach + dx :], inward[reach + y - dy, reach - dx :]
            for x in range(width):
                sums[direction, y, x] += weight * one[x] * other[x]
