"""Gradient histograms of patches that follow a face's pose and points."""

import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.media.pyramid import Pyramid, sample, workspace

WHOLE_FACE = -1  # the anchor of a patch that is centred on the face and not on a landmark
_CELL = 4  # samples along a cell's side
_DIRECTIONS = 8
_CHANNELS = _DIRECTIONS + 1  # and the cell's brightness
MOST_CELLS = 8


def descriptor_length(layout: np.ndarray, landmarks: int) -> int:
    """How many numbers `describe` gives for each shape."""
    return sum(int(cells) ** 2 for _, _, cells in layout.tolist()) * _CHANNELS + 2 * landmarks


@compiled
def describe(
    pyramid: Pyramid,
    layout: np.ndarray,
    centres: np.ndarray,
    rights: np.ndarray,
    downs: np.ndarray,
    local: np.ndarray,
    mean: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out`, float32 (n, descriptor_length), for the complex shapes `local`, (n, landmarks), relative to poses.

    A pose is a centre and the image vectors of its two axes. Each row of `layout` is a patch: its anchor, its side in
    face sizes, and its cells along a side. The shape's departure from `mean` comes last.
    """
    work, words = workspace(MOST_CELLS * _CELL + 2)
    pooled = np.empty((MOST_CELLS + 2, (MOST_CELLS + 2) * _CHANNELS), np.float32)
    row = np.empty((MOST_CELLS + 2) * _CHANNELS, np.float32)
    for index in range(len(local)):
        at = int(np.int64(0))  # With a literal, Numba would compile the callee twice.
        for part in range(len(layout)):
            anchor, cells = int(layout[part, 0]), int(layout[part, 2])
            place = 0j if anchor == WHOLE_FACE else local[index, anchor]
            centre = centres[index] + place.real * rights[index] + place.imag * downs[index]
            step = layout[part, 1] / (cells * _CELL)
            sample(pyramid, centre, step * rights[index], step * downs[index], cells * _CELL + 2, work, words)
            _pool(work, words, cells, row, pooled)
            _normalise(pooled, cells, out[index], at)
            at += cells * cells * _CHANNELS
        for landmark in range(len(mean)):
            departure = 8 * (local[index, landmark] - mean[landmark])
            out[index, at + 2 * landmark], out[index, at + 2 * landmark + 1] = departure.real, departure.imag


@compiled
def _pool(work: np.ndarray, words: np.ndarray, cells: int, row: np.ndarray, pooled: np.ndarray) -> None:
    """Spread each gradient over its two nearest directions and four nearest cells. `pooled` has a rim of one cell."""
    side, used = cells * _CELL + 2, (cells + 2) * _CHANNELS
    one, down, across = np.uint64(1), np.uint64(side), np.uint64(side + 1)
    for index in range(side * (side - 2) - 2):
        at = np.uint64(index)
        gx, gy = work[0, at + across + one] - work[0, at + down], work[0, at + across + down] - work[0, at + one]
        # The gradient is the sum of a part along an axis and a part along a diagonal, so no angle is needed.
        work[1, at], work[2, at] = abs(abs(gx) - abs(gy)), np.float32(1.4142) * min(abs(gx), abs(gy))
        leftward, upward = np.uint32(gx < np.float32(0)), np.uint32(gy < np.float32(0))
        axis = np.uint32(2 + upward) if abs(gy) > abs(gx) else leftward
        words[at] = axis + ((4 + 2 * upward + leftward) << 8)
    for cell_y in range(cells + 2):
        for channel in range(used):
            pooled[cell_y, channel] = 0
    for y in range(cells * _CELL):
        for channel in range(used):
            row[channel] = 0
        for phase in range(_CELL):  # Neighbouring samples share cells, and would wait for each other's sums.
            share = np.float32(((phase + _CELL // 2) % _CELL + 0.5) / _CELL)
            for cell in range(cells):
                at = np.uint64(y * side + cell * _CELL + phase)
                first = (cell + (phase + _CELL // 2) // _CELL) * _CHANNELS
                _share(row, first + np.uint8(words[at]), work[1, at], share)
                _share(row, first + np.uint8(words[at] >> 8), work[2, at], share)
                _share(row, first + _DIRECTIONS, work[0, at + across], share)
        cell_y = (y + _CELL // 2) // _CELL
        share = np.float32(((y + _CELL // 2) % _CELL + 0.5) / _CELL)
        for channel in range(used):
            pooled[cell_y, channel] += row[channel] - row[channel] * share
            pooled[cell_y + 1, channel] += row[channel] * share


@compiled
def _share(row: np.ndarray, channel: int | np.integer, amount: np.float32, share: np.float32) -> None:
    row[np.uint64(channel)] += amount - amount * share
    row[np.uint64(channel + _CHANNELS)] += amount * share


@compiled
def _normalise(pooled: np.ndarray, cells: int, out: np.ndarray, at: int) -> None:
    """Take out the patch's brightness and contrast, and write numbers of about zero mean and unit spread."""
    energy = brightness = squares = np.float32(0)
    for y in range(cells):
        for x in range(cells):
            first = (x + 1) * _CHANNELS
            for channel in range(_DIRECTIONS):
                energy += pooled[y + 1, first + channel]
            # The cells along the edges gather an eighth less in each direction.
            area = (_CELL - 0.5 * (x == 0 or x == cells - 1)) * (_CELL - 0.5 * (y == 0 or y == cells - 1))
            grey = pooled[y + 1, first + _DIRECTIONS] = pooled[y + 1, first + _DIRECTIONS] / np.float32(area)
            brightness += grey
            squares += grey * grey
    share = np.float32(1 / (cells * cells))
    brightness *= share
    gain = np.float32(_DIRECTIONS) / (energy * share + np.float32(8))
    contrast = np.float32(1) / np.sqrt(abs(squares * share - brightness * brightness) + np.float32(2))
    for y in range(cells):
        for x in range(cells):
            first = (x + 1) * _CHANNELS
            for channel in range(_DIRECTIONS):
                root = np.sqrt(abs(pooled[y + 1, first + channel]) * gain)
                out[at + channel] = np.float32(1.6) * root - np.float32(1.25)
            out[at + _DIRECTIONS] = (pooled[y + 1, first + _DIRECTIONS] - brightness) * contrast
            at += _CHANNELS
