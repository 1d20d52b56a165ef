"""Spacing landmarks evenly along the smooth curve that runs through them."""

import numpy as np

from faceloupe.core.data.shapes import to_complex, to_points

_SAMPLES = 32  # to each stretch between two points


def spaced_evenly(points: np.ndarray, pinned: np.ndarray) -> np.ndarray:
    """`points`, (n, 2), slid along their spline to equal steps between those that are `pinned` and the two ends.

    A closed curve is given with its first point again at the end.
    """
    shape = to_complex(points)
    spline = _spline(shape)
    lengths = np.concatenate([[0], np.abs(np.diff(spline)).cumsum()])
    stays = pinned.copy()
    stays[[0, -1]] = True
    rows = np.flatnonzero(stays)
    wanted = np.interp(np.arange(len(shape)), rows, lengths[rows * _SAMPLES])
    return to_points(np.where(stays, shape, np.interp(wanted, lengths, spline)))


def _spline(shape: np.ndarray) -> np.ndarray:
    """Samples of a cubic through a complex shape. Its tangents follow the steps' lengths, so it makes no loops."""
    steps = np.diff(shape)
    lengths = np.maximum(np.abs(steps), 1e-9)
    directions = steps / lengths
    closed = shape[0] == shape[-1]
    before = np.r_[-1 if closed else 0, np.arange(len(steps))]
    after = np.r_[np.arange(len(steps)), 0 if closed else -1]
    weight = lengths[after] / (lengths[before] + lengths[after])
    tangents = weight * directions[before] + (1 - weight) * directions[after]
    t = np.arange(_SAMPLES) / _SAMPLES
    samples = (
        shape[:-1, None]
        + steps[:, None] * (3 * t**2 - 2 * t**3)
        + (lengths * tangents[:-1])[:, None] * (t - 2 * t**2 + t**3)
        + (lengths * tangents[1:])[:, None] * (t**3 - t**2)
    )
    return np.append(samples, shape[-1])
