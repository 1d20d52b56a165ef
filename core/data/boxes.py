"""Axis-aligned boxes, in the same coordinates as points."""

from typing import NamedTuple

import numpy as np


class Box(NamedTuple):
    """A rectangle's four edges."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2


def square_around(points: np.ndarray, *, scale: float = 1.0, least_extent: float = 0.0) -> Box:
    """The square that is centred on `points`, (n, 2), and `scale` times their longer extent. NaN rows are left out.

    An extent under `least_extent` pixels counts as that much, so that a lone point gets a square too.
    """
    # Plain floats: exports call this for every face, and NumPy's overhead would be most of their time.
    xs, ys = zip(*(point for point in points.tolist() if point[0] == point[0]), strict=True)
    bounds = Box(min(xs), min(ys), max(xs), max(ys))
    half = scale * max(bounds.width, bounds.height, least_extent) / 2
    x, y = bounds.centre
    return Box(x - half, y - half, x + half, y + half)
