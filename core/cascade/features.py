"""Haar features on integral images."""

import numpy as np

from core.cascade.classifier import BINS
from core.compiled import compiled

_CONTRAST_FLOOR = 4.0  # Grey levels squared. Keeps the noise of a flat window from passing for structure.


@compiled
def integrate(images: np.ndarray) -> np.ndarray:
    """Integral images of grey and of its square: uint8 (n, h, w) to uint32 (n, 2, h + 1, w + 1).

    Totals may wrap around; the difference over one window is still exact.
    """
    count, height, width = images.shape
    integrals = np.empty((count, 2, height + 1, width + 1), np.uint32)
    for index in range(count):
        sums, squares = integrals[index, 0], integrals[index, 1]
        for x in range(width + 1):
            sums[0, x] = squares[0, x] = 0
        for y in range(height):
            row_sum = row_squares = sums[y + 1, 0] = squares[y + 1, 0] = np.int64(0)
            for x in range(width):
                grey = np.int64(images[index, y, x])
                row_sum += grey
                row_squares += grey * grey
                sums[y + 1, x + 1] = sums[y, x + 1] + row_sum
                squares[y + 1, x + 1] = squares[y, x + 1] + row_squares
    return integrals


@compiled
def box(top_left: np.uint32, top_right: np.uint32, bottom_left: np.uint32, bottom_right: np.uint32) -> np.float32:
    """The total over a rectangle, from an integral image at its corners."""
    return np.float32(np.int32(bottom_right - bottom_left - top_right + top_left))


@compiled
def inverse_contrast(total: np.float32, squares: np.float32, side: int) -> np.float32:
    """One over a window's standard deviation."""
    share = np.float32(1 / (side * side))
    return np.float32(1) / np.sqrt(squares * share - (total * share) ** 2 + np.float32(_CONTRAST_FLOOR))


@compiled
def corners(rectangle: np.ndarray, width: int) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64]:
    """Offsets of a rectangle's corners, in `box`'s order, in a flattened integral image of this width."""
    left, right = np.uint64(rectangle[0]), np.uint64(rectangle[2])
    top, bottom = np.uint64(rectangle[1] * width), np.uint64(rectangle[3] * width)
    return top + left, top + right, bottom + left, bottom + right


@compiled
def per_pixel(rectangle: np.ndarray) -> np.float32:
    """One over a rectangle's area."""
    return np.float32(1) / np.float32((rectangle[2] - rectangle[0]) * (rectangle[3] - rectangle[1]))


@compiled
def to_bin(value: np.float32, gain: np.float32, offset: np.float32) -> np.uint8:
    """The bin of a feature's value."""
    place = value * gain + offset
    place = place if place > np.float32(0) else np.float32(0)
    return np.uint8(np.int32(place if place < np.float32(BINS - 1) else np.float32(BINS - 1)))


def random_features(random: np.random.Generator, count: int, side: int) -> np.ndarray:
    """Rectangle pairs, uint8 (count, 2, 4): edges, lines, centre-surrounds and free pairs in equal shares."""
    size = 1 + (random.random((count, 2)) ** 2 * side / 2).astype(int)
    start = random.integers(0, side - size + 1)
    first = np.hstack([start, start + size])
    along = np.eye(2, dtype=int)[random.integers(2, size=count)] * size
    wander = np.rint(random.normal(0, side / 5, (count, 2))).astype(int)
    changes = np.stack([np.hstack(pair) for pair in ((along, along), (-along, along), (-size, size), (wander, wander))])
    second = first + changes[random.integers(len(changes), size=count), np.arange(count)]
    return _inside(np.stack([first, second], axis=1), side)


def mutated_features(random: np.random.Generator, features: np.ndarray, side: int) -> np.ndarray:
    """Each feature with a few of its edges moved by a pixel."""
    return _inside(features + random.choice([-1, 0, 1], features.shape, p=[0.14, 0.72, 0.14]), side)


def _inside(features: np.ndarray, side: int) -> np.ndarray:
    start = features[..., :2].clip(0, side - 1)
    return np.concatenate([start, features[..., 2:].clip(start + 1, side)], axis=-1).astype(np.uint8)
