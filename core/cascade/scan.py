"""Sliding a sub-classifier over images."""

from dataclasses import dataclass

import numpy as np

from core.cascade.classifier import BINS, CONTEXTS, SubClassifier
from core.cascade.features import box, corners, inverse_contrast, per_pixel, to_bin
from core.compiled import compiled

_BATCH = 2048  # windows in flight: few enough that their rows of the integral image stay in the cache


@dataclass(frozen=True, eq=False)
class Scan:
    """What became of each window, indexed (image, y, x)."""

    depth: np.ndarray  # int16: weak learners passed
    score: np.ndarray  # float32: the score when it stopped
    accepted: np.ndarray  # bool


def scan(column: SubClassifier, integrals: np.ndarray, side: int, *, stride: int = 1) -> Scan:
    """Classify every `stride`-th window of the images that `features.integrate` made `integrals` from."""
    count, _, height, width = integrals.shape
    shape = count, (height - 1 - side) // stride + 1, (width - 1 - side) // stride + 1
    depth, score = np.empty(shape, np.int16), np.empty(shape, np.float32)
    _scan(
        integrals.reshape(count, 2, -1),
        width,
        side,
        stride,
        shape[2],
        column.rectangles,
        column.binning,
        column.tables,
        column.thresholds,
        depth.reshape(count, -1),
        score.reshape(count, -1),
    )
    return Scan(depth, score, depth == len(column))


@compiled
def _scan(
    integrals: np.ndarray,
    width: int,
    side: int,
    stride: int,
    across: int,
    rectangles: np.ndarray,
    binning: np.ndarray,
    tables: np.ndarray,
    thresholds: np.ndarray,
    depths: np.ndarray,
    scores: np.ndarray,
) -> None:
    # One learner at a time over all the windows still alive: the inner loop then has no branch to mispredict.
    windows = np.empty(_BATCH, np.uint32)
    origins = np.empty(_BATCH, np.uint32)
    contrasts = np.empty(_BATCH, np.float32)
    totals = np.empty(_BATCH, np.float32)
    contexts = np.empty(_BATCH, np.uint8)
    right, below = np.uint64(side), np.uint64(side * width)
    for image in range(len(integrals)):
        sums, squares, depth, score = integrals[image, 0], integrals[image, 1], depths[image], scores[image]
        x = y = 0
        for first in range(0, len(depth), _BATCH):
            alive = min(_BATCH, len(depth) - first)
            for slot in range(alive):
                at = np.uint64((y * width + x) * stride)
                windows[slot], origins[slot], totals[slot], contexts[slot] = first + slot, at, 0, 0
                contrasts[slot] = inverse_contrast(
                    box(sums[at], sums[at + right], sums[at + below], sums[at + below + right]),
                    box(squares[at], squares[at + right], squares[at + below], squares[at + below + right]),
                    side,
                )
                x += 1
                if x == across:
                    x, y = 0, y + 1
            for learner in range(len(thresholds)):
                a, b, c, d = corners(rectangles[learner, 0], width)
                e, f, g, h = corners(rectangles[learner, 1], width)
                plus, minus = per_pixel(rectangles[learner, 0]), per_pixel(rectangles[learner, 1])
                gain, offset, threshold = binning[learner, 0], binning[learner, 1], thresholds[learner]
                table = tables[learner]
                kept = np.uint64(0)
                for slot in range(alive):
                    window, at, contrast = windows[slot], np.uint64(origins[slot]), contrasts[slot]
                    value = plus * box(sums[at + a], sums[at + b], sums[at + c], sums[at + d])
                    value -= minus * box(sums[at + e], sums[at + f], sums[at + g], sums[at + h])
                    found = to_bin(value * contrast, gain, offset)
                    total = totals[slot] + table[contexts[slot], found]
                    depth[window], score[window] = learner, total
                    windows[kept], origins[kept], contrasts[kept], totals[kept] = window, at, contrast, total
                    contexts[kept] = found // np.uint8(BINS // CONTEXTS)
                    kept += np.uint64(total >= threshold)
                alive = int(np.int64(kept))
                if alive == 0:
                    break
            for slot in range(alive):
                depth[windows[slot]], score[windows[slot]] = len(thresholds), totals[slot]
