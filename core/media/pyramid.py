"""An image at every halving, from which turned and scaled patches are sampled without aliasing."""

import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.media.warp import halve

_DEPTH = 12  # Always this many levels, so that Numba compiles for one tuple type.

Pyramid = tuple[np.ndarray, ...]


def build_pyramid(grey: np.ndarray) -> Pyramid:
    """The pyramid of `grey`, uint8 (height, width): level k is it halved k times. A tiny last level repeats."""
    if min(grey.shape) < 2:  # Sampling reads two rows and two columns.
        grey = np.pad(grey, (0, 1), mode="edge")
    levels = [np.ascontiguousarray(grey).view()]
    while len(levels) < _DEPTH and min(levels[-1].shape) >= 16:
        levels.append(halve(levels[-1]))
    for level in levels:
        level.flags.writeable = False
    repeats = [levels[-1]] * (_DEPTH - len(levels))
    return tuple(levels + repeats)


def sample_patches(
    pyramid: Pyramid, centres: np.ndarray, steps: np.ndarray, side: int, *, mirrored: np.ndarray | None = None
) -> np.ndarray:
    """Square patches, uint8 (n, side, side).

    `centres` and `steps` are complex (n,): a patch's middle in the image, and the image vector of one pixel to its
    right. A `mirrored` patch is flipped left to right.
    """
    patches = np.empty((len(centres), side, side), np.uint8)
    rights = steps
    if mirrored is not None:
        rights = np.where(mirrored, -steps, steps)
    _sample_patches(pyramid, centres, rights, steps, patches)
    return patches


@compiled
def _sample_patches(
    pyramid: Pyramid, centres: np.ndarray, rights: np.ndarray, steps: np.ndarray, patches: np.ndarray
) -> None:
    side = patches.shape[1]
    work, words = workspace(side)
    for index in range(len(centres)):
        sample(pyramid, centres[index], rights[index], 1j * steps[index], side, work, words)
        for y in range(side):
            for x in range(side):
                patches[index, y, x] = np.uint8(work[0, y * side + x] + np.float32(0.5))


@compiled
def workspace(side: int) -> tuple[np.ndarray, np.ndarray]:
    """Room for `sample` to make patches of up to this side."""
    return np.empty((3, side * side), np.float32), np.empty(side * side, np.uint32)


@compiled
def sample(
    pyramid: Pyramid, centre: complex, right: complex, down: complex, side: int, work: np.ndarray, words: np.ndarray
) -> None:
    """Put a patch in `work[0]`, row after row, by bilinear sampling. Beyond the image, its border repeats.

    Only the fetching of pixels cannot be done in vectors, so it has a loop to itself.
    """
    level, factor = 0, 1.0
    while abs(right) >= 1.7 * factor and level + 1 < _DEPTH and pyramid[level + 1].size < pyramid[level].size:
        level += 1
        factor *= 2
    height, width = pyramid[level].shape
    pixels = pyramid[level].reshape(-1)
    corner = (centre - (right + down) * ((side - 1) / 2) + (0.5 + 0.5j)) * (1 / factor) - (0.5 + 0.5j)
    start_x, right_x, down_x = np.float32(corner.real), np.float32(right.real / factor), np.float32(down.real / factor)
    start_y, right_y, down_y = np.float32(corner.imag), np.float32(right.imag / factor), np.float32(down.imag / factor)
    zero, half, per_row = np.float32(0), np.float32(0.5), np.float32(1 / side)
    for at in range(side * side):
        row = np.floor((np.float32(np.int32(at)) + half) * per_row)
        column = np.float32(np.int32(at)) - row * np.float32(side)
        x, y = start_x + column * right_x + row * down_x, start_y + column * right_y + row * down_y
        # Written so that NaN lands on the border too.
        x = min(x, np.float32(width - 1)) if x > zero else zero
        y = min(y, np.float32(height - 1)) if y > zero else zero
        left, top = min(np.int32(x), np.int32(width - 2)), min(np.int32(y), np.int32(height - 2))
        work[1, at], work[2, at] = x - np.float32(left), y - np.float32(top)
        words[at] = top * np.int32(width) + left
    one, below = np.uint64(1), np.uint64(width)
    for at in range(side * side):
        first = np.uint64(words[at])
        upper = pixels[first] | pixels[first + one] << 8
        words[at] = upper | (pixels[first + below] | pixels[first + below + one] << 8) << 16
    for at in range(side * side):
        word = words[at]
        a, b = np.float32(np.uint8(word)), np.float32(np.uint8(word >> 8))
        c, d = np.float32(np.uint8(word >> 16)), np.float32(np.uint8(word >> 24))
        a, c = a + work[1, at] * (b - a), c + work[1, at] * (d - c)
        work[0, at] = a + work[2, at] * (c - a)
