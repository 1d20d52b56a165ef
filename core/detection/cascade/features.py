"""Haar features on integral images of two channels: grey, and slope (its steps to the left and up, unsigned)."""

import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.detection.cascade.classifier import BINS

_CONTRAST_FLOOR = 1.5  # Grey levels. Keeps the noise of a flat window from passing for structure.


def integrate(images: np.ndarray, *, stride: int = 1) -> np.ndarray:
    """Integral images of the two channels, for uint8 `images` (n, height, width) and a `stride` of 1 or 2.

    The result is uint32 (n, 2, stride, stride, height // stride + 1, width // stride + 1): a plane for each remainder
    of y and x, so that the same corner of neighbouring windows is next in memory. Totals may wrap around; the
    difference over one window is still exact.
    """
    count, height, width = images.shape
    integrals = np.empty((count, 2, stride, stride, height // stride + 1, width // stride + 1), np.uint32)
    _integrate(images, integrals)
    return integrals


@compiled
def _integrate(images: np.ndarray, integrals: np.ndarray) -> None:
    count, height, width = images.shape
    stride, plane_width = integrals.shape[2], integrals.shape[5]
    lines, columns = np.empty((2, plane_width * stride), np.uint32), np.empty((2, plane_width * stride), np.uint32)
    for index in range(count):
        for x in range(lines.shape[1]):
            lines[0, x] = lines[1, x] = columns[0, x] = columns[1, x] = 0
        for y in range(height + 1):
            if y:
                # Totals down the columns take a vector loop, which leaves the running sum little to do.
                row, above = y - 1, max(y - 2, 0)
                columns[0, 0] += images[index, row, 0]
                for x in range(width - 1):
                    grey = np.int16(images[index, row, x + 1])
                    across, up = np.int16(grey - images[index, row, x]), np.int16(grey - images[index, above, x + 1])
                    columns[0, x + 1] += grey
                    columns[1, x + 1] += abs(across) + abs(up)
                total = slopes = np.uint32(0)
                for x in range(width):
                    total, slopes = np.uint32(total + columns[0, x]), np.uint32(slopes + columns[1, x])
                    lines[0, x + 1], lines[1, x + 1] = total, slopes
            for channel in range(2):
                if stride == 1:
                    for x in range(plane_width):
                        integrals[index, channel, 0, 0, y, x] = lines[channel, x]
                else:
                    for x in range(plane_width):
                        integrals[index, channel, y % 2, 0, y // 2, x] = lines[channel, 2 * x]
                        integrals[index, channel, y % 2, 1, y // 2, x] = lines[channel, 2 * x + 1]


@compiled
def box(top_left: np.uint32, top_right: np.uint32, bottom_left: np.uint32, bottom_right: np.uint32) -> np.float32:
    """The total over a rectangle, from an integral image at its corners."""
    return np.float32(np.int32(bottom_right - bottom_left - top_right + top_left))


@compiled
def middle(side: int) -> tuple[int, int]:
    """Where the square starts and ends that a window's contrast is measured in.

    Measured over the whole window, a bright backdrop would flatten the features of a dark face.
    """
    return side * 2 // 9, side - side * 2 // 9


@compiled
def inverse_contrast(slopes: np.float32, side: int) -> np.float32:
    """One over the mean slope, from the total in a square of this side."""
    return np.float32(1) / (slopes * np.float32(1 / (side * side)) + np.float32(_CONTRAST_FLOOR))


@compiled
def corners(
    left: int, top: int, right: int, bottom: int, planes: tuple[int, int, int]
) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64]:
    """Offsets of a rectangle's corners, in `box`'s order, in flattened `planes`: (stride, height, width)."""
    stride, height, width = planes
    odd, size = stride - 1, height * width
    x0, x1 = (left & odd) * size + (left >> odd), (right & odd) * size + (right >> odd)
    y0, y1 = (top & odd) * 2 * size + (top >> odd) * width, (bottom & odd) * 2 * size + (bottom >> odd) * width
    return np.uint64(y0 + x0), np.uint64(y0 + x1), np.uint64(y1 + x0), np.uint64(y1 + x1)


@compiled
def rectangle(
    features: np.ndarray, index: int, which: int | np.int64, planes: tuple[int, int, int]
) -> tuple[tuple[np.uint64, np.uint64, np.uint64, np.uint64], np.float32]:
    """The `corners` of one of a feature's two rectangles, and one over its area."""
    left, top = int(features[index, which, 0]), int(features[index, which, 1])
    right, bottom = int(features[index, which, 2]), int(features[index, which, 3])
    a, b, c, d = corners(left, top, right, bottom, planes)
    plane = np.uint64(features[index, which, 4] * planes[0] * planes[0] * planes[1] * planes[2])
    return (a + plane, b + plane, c + plane, d + plane), np.float32(1) / np.float32((right - left) * (bottom - top))


@compiled
def to_bin(value: np.float32, gain: np.float32, offset: np.float32) -> np.int32:
    """The bin of a feature's value."""
    return min(max(np.int32(value * gain + offset), np.int32(0)), np.int32(BINS - 1))


@compiled
def contrast_bin(inverse: np.float32) -> np.int32:
    """The bin that gives the first learner its context, so that flat windows can be rejected at once."""
    return to_bin(inverse, np.float32(48), np.float32(0))


def random_features(random: np.random.Generator, count: int, side: int) -> np.ndarray:
    """Rectangle pairs, uint8 (count, 2, 5): edges, lines, centre-surrounds and free pairs in equal shares."""
    size = 1 + (random.random((count, 2)) ** 2 * side / 2).astype(int)
    start = random.integers(0, side - size + 1)
    along = np.eye(2, dtype=int)[random.integers(2, size=count)] * size
    anywhere = np.rint(random.normal(0, side / 5, (count, 2))).astype(int)
    # For each kind of feature, how the second rectangle's two corners lie from the first's.
    offsets = np.stack(
        [
            np.hstack([along, along]),
            np.hstack([-along, along]),
            np.hstack([-size, size]),
            np.hstack([anywhere, anywhere]),
        ]
    )
    kinds = random.integers(len(offsets), size=count)
    channels = random.integers(2, size=(count, 1))
    first = np.hstack([start, start + size, channels])
    second = first.copy()
    second[:, :4] += offsets[kinds, np.arange(count)]
    return _clip_to_window(np.stack([first, second], axis=1), side)


def mutated_features(random: np.random.Generator, features: np.ndarray, side: int) -> np.ndarray:
    """Each feature with a few of its edges moved by a pixel."""
    moves = random.choice([-1, 0, 1], features.shape, p=[0.14, 0.72, 0.14])
    moves[..., 4] = 0  # The channel stays.
    return _clip_to_window(features + moves, side)


def _clip_to_window(features: np.ndarray, side: int) -> np.ndarray:
    channel = features[..., 4:]
    start = features[..., :2].clip(channel, side - 1)  # A slope in the first row or column would look outside.
    end = features[..., 2:4].clip(start + 1, side)
    return np.concatenate([start, end, channel], axis=-1).astype(np.uint8)
