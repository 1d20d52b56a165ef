"""An image at every halving, from which turned and scaled patches are sampled without aliasing."""

import numpy as np

from core.compiled import compiled
from core.warp import shrink

_DEPTH = 12  # Always this many levels, so that Numba compiles for one tuple type.

Pyramid = tuple[np.ndarray, ...]


def build_pyramid(grey: np.ndarray) -> Pyramid:
    """Level k is `grey`, uint8 (height, width), halved k times. The last level repeats once it is tiny."""
    levels = [np.ascontiguousarray(grey).view()]
    while len(levels) < _DEPTH and min(levels[-1].shape) >= 8:
        height, width = levels[-1].shape
        levels.append(shrink(levels[-1][: height & ~1, : width & ~1], 2)[0])
    for level in levels:
        level.flags.writeable = False
    return tuple(levels + levels[-1:] * (_DEPTH - len(levels)))


def sample_patches(
    pyramid: Pyramid, centres: np.ndarray, steps: np.ndarray, side: int, *, mirrored: np.ndarray | None = None
) -> np.ndarray:
    """Square patches, uint8 (n, side, side).

    `centres` and `steps` are complex (n,): a patch's middle in the image, and the image vector of one pixel to its
    right. A `mirrored` patch is flipped left to right.
    """
    patches = np.empty((len(centres), side, side), np.uint8)
    _sample_patches(pyramid, centres, steps if mirrored is None else np.where(mirrored, -steps, steps), steps, patches)
    return patches


@compiled
def _sample_patches(
    pyramid: Pyramid, centres: np.ndarray, rights: np.ndarray, steps: np.ndarray, patches: np.ndarray
) -> None:
    side = patches.shape[1]
    patch = np.empty((side, side), np.float32)
    for index in range(len(centres)):
        sample(pyramid, centres[index], rights[index], 1j * steps[index], patch, side)
        for y in range(side):
            for x in range(side):
                patches[index, y, x] = np.uint8(patch[y, x] + np.float32(0.5))


@compiled
def sample(pyramid: Pyramid, centre: complex, right: complex, down: complex, patch: np.ndarray, side: int) -> None:
    """Fill `patch[:side, :side]`, float32, by bilinear sampling. Beyond the image, its border repeats."""
    level, factor = 0, 1.0
    while abs(right) >= 1.7 * factor and level + 1 < _DEPTH and pyramid[level + 1].size < pyramid[level].size:
        level += 1
        factor *= 2
    image = pyramid[level]
    corner = (centre - (right + down) * ((side - 1) / 2) + (0.5 + 0.5j)) * (1 / factor) - (0.5 + 0.5j)
    right_x, right_y = np.float32(right.real / factor), np.float32(right.imag / factor)
    last_x, last_y = np.uint32(image.shape[1] - 1), np.uint32(image.shape[0] - 1)
    zero, one = np.float32(0), np.uint32(1)
    for row in range(side):
        start_x = np.float32(corner.real + row * down.real / factor)
        start_y = np.float32(corner.imag + row * down.imag / factor)
        for column in range(side):
            x = start_x + np.float32(column) * right_x
            y = start_y + np.float32(column) * right_y
            # Written so that NaN lands on the border too.
            x = min(x, np.float32(last_x)) if x > zero else zero
            y = min(y, np.float32(last_y)) if y > zero else zero
            x0, y0 = np.uint32(x), np.uint32(y)
            x1, y1 = min(x0 + one, last_x), min(y0 + one, last_y)
            x -= np.float32(x0)
            top = np.float32(image[y0, x0]) + x * (np.float32(image[y0, x1]) - np.float32(image[y0, x0]))
            bottom = np.float32(image[y1, x0]) + x * (np.float32(image[y1, x1]) - np.float32(image[y1, x0]))
            patch[row, column] = top + (y - np.float32(y0)) * (bottom - top)
