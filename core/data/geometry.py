"""Affine transforms between coordinate frames.

A point is (x, y) and (0, 0) is the centre of the top-left pixel. A transform is a float64 (2, 3) matrix.
Angles are radians, positive from +x towards +y, which is clockwise on screen.
"""

import math

import numpy as np

IDENTITY = np.eye(2, 3)
IDENTITY.flags.writeable = False


def similarity(*, scale: float = 1.0, angle: float = 0.0, shift: tuple[float, float] = (0.0, 0.0)) -> np.ndarray:
    """The transform that scales and turns about the origin, then shifts."""
    cosine, sine = scale * math.cos(angle), scale * math.sin(angle)
    return np.array([[cosine, -sine, shift[0]], [sine, cosine, shift[1]]])


def magnify(x_factor: float, y_factor: float) -> np.ndarray:
    """From the pixels of a resized image to those of its source, which is larger by these factors."""
    return np.array([[x_factor, 0.0, (x_factor - 1) / 2], [0.0, y_factor, (y_factor - 1) / 2]])


def apply(transform: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Move `points`, (..., 2)."""
    return points @ transform[:, :2].T + transform[:, 2]


def compose(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """The transform that applies `inner`, then `outer`."""
    both = outer[:, :2] @ inner
    both[:, 2] += outer[:, 2]
    return both


def invert(transform: np.ndarray) -> np.ndarray:
    """The transform that undoes `transform`."""
    (a, b, x), (c, d, y) = transform.tolist()
    return np.array([[d, -b, b * y - d * x], [-c, a, c * x - a * y]]) / (a * d - b * c)


def scale_of(transform: np.ndarray) -> float:
    """The factor by which `transform` lengthens things."""
    (a, b, _), (c, d, _) = transform.tolist()
    return math.sqrt(abs(a * d - b * c))


def angle_of(transform: np.ndarray) -> float:
    """The angle by which `transform` turns the x axis."""
    return math.atan2(transform[1, 0], transform[0, 0])


def fit_similarity(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The least-squares similarity from `source` to `target`, both (n, 2).

    Pairs with a NaN are left out; two distinct pairs must remain.
    """
    known = np.isfinite(source + target).all(axis=1)
    start, end = source[known] @ (1, 1j), target[known] @ (1, 1j)
    centred = start - start.mean()
    turn = np.vdot(centred, end) / np.vdot(centred, centred)
    shift = end.mean() - turn * start.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def cell_at(to_image: np.ndarray, shape: tuple[int, ...], point: np.ndarray) -> tuple[int, int] | None:
    """The (row, column) of the map's cell that covers an image point, if any. `shape` ends in height and width."""
    height, width = shape[-2:]
    x, y = np.floor(apply(invert(to_image), point) + 0.5)
    if 0 <= y < height and 0 <= x < width:
        return int(y), int(x)
    return None
