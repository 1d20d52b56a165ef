"""Sliding a sub-classifier over images."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.detection.cascade.classifier import BINS, CONTEXTS, SubClassifier
from faceloupe.core.detection.cascade.features import (
    box,
    contrast_bin,
    corners,
    inverse_contrast,
    middle,
    rectangle,
    to_bin,
)

_BATCH = 2048  # windows in flight: few enough that their rows of the integral image stay in the cache
# Rejected windows stay in the batch until the others fall below a share of it. The first packing is put off longest,
# because it ends the unbroken run of memory that vector loads need.
_RUN_SHARE = 0.3
_PACKED_SHARE = 0.65


@dataclass(frozen=True, eq=False)
class Scan:
    """A sub-classifier's result for each window, indexed (image, y, x)."""

    depth: np.ndarray  # int32: weak learners passed
    score: np.ndarray  # float32: the score when it stopped
    accepted: np.ndarray  # bool


def scan(column: SubClassifier, integrals: np.ndarray, side: int) -> Scan:
    """Classify the windows of the images that `features.integrate` made `integrals` from, at its stride."""
    count, _, stride, _, height, width = integrals.shape
    span = side // stride
    depth = np.empty((count, height - span, width), np.int32)
    score = np.empty(depth.shape, np.float32)
    if depth.size and width > span:
        _scan(
            integrals.reshape(count, -1),
            (stride, height, width),
            side,
            column.rectangles,
            column.binning,
            column.tables,
            column.thresholds,
            depth.reshape(count, -1),
            score.reshape(count, -1),
        )
    accepted = depth == len(column.thresholds)
    # The last `span` windows of each row would wrap round the edge of the image.
    return Scan(depth[..., :-span], score[..., :-span], accepted[..., :-span])


@compiled
def _scan(
    integrals: np.ndarray,
    planes: tuple[int, int, int],
    side: int,
    rectangles: np.ndarray,
    binning: np.ndarray,
    tables: np.ndarray,
    thresholds: np.ndarray,
    depths: np.ndarray,
    scores: np.ndarray,
) -> None:
    """A window's index is that of its top-left corner in the first plane, so the last few of each row are unreal.

    One learner runs at a time over a batch, which leaves the inner loops no branch to mispredict.
    """
    width = planes[2]
    across = width - side // planes[0]
    end = depths.shape[1] - width + across
    size, (low, high) = min(_BATCH, end), middle(side)
    windows, cells, passed = np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size, np.int32)
    contrasts, totals, values = np.empty(size, np.float32), np.empty(size, np.float32), np.empty(size, np.float32)
    cell_values = tables.reshape(-1)
    for image in range(len(integrals)):
        sums, depth, score = integrals[image], depths[image], scores[image]
        for first in range(0, end, _BATCH):
            count = alive = min(_BATCH, end - first)
            start, in_a_run = np.uint64(first), True
            a, b, c, d = corners(low, low, high, high, planes)
            for slot in range(count):
                at = start + np.uint64(slot) + np.uint64(len(sums) // 2)
                slopes = box(sums[at + a], sums[at + b], sums[at + c], sums[at + d])
                contrasts[slot] = inverse_contrast(slopes, high - low)
                cells[slot] = contrast_bin(contrasts[slot])
            for slot in range(count):
                windows[slot], totals[slot], passed[slot] = first + slot, 0, 0
            for row_start in range(-(first % width), count, width):
                for slot in range(max(0, row_start + across), min(count, row_start + width)):
                    passed[slot] = -1
                    alive -= 1
            for learner in range(len(thresholds)):
                if alive < (_RUN_SHARE if in_a_run else _PACKED_SHARE) * count:
                    kept = np.uint64(0)
                    for slot in range(count):
                        window, total, level = windows[slot], totals[slot], passed[slot]
                        depth[window], score[window] = level, total
                        windows[kept], totals[kept], passed[kept] = window, total, level
                        cells[kept], contrasts[kept] = cells[slot], contrasts[slot]
                        kept += np.uint64(level == learner)
                    count, in_a_run = alive, False
                    if alive == 0:
                        break
                (a, b, c, d), plus = rectangle(rectangles, learner, np.int64(0), planes)
                (e, f, g, h), minus = rectangle(rectangles, learner, np.int64(1), planes)
                gain, offset, threshold = binning[learner, 0], binning[learner, 1], thresholds[learner]
                if in_a_run:
                    for slot in range(count):
                        at = start + np.uint64(slot)
                        value = plus * box(sums[at + a], sums[at + b], sums[at + c], sums[at + d])
                        value -= minus * box(sums[at + e], sums[at + f], sums[at + g], sums[at + h])
                        cells[slot] = _next_cell(cells[slot], to_bin(value * contrasts[slot], gain, offset))
                else:  # Two loops, as one would run out of registers.
                    for slot in range(count):
                        at = np.uint64(windows[slot])
                        values[slot] = plus * box(sums[at + a], sums[at + b], sums[at + c], sums[at + d])
                    for slot in range(count):
                        at = np.uint64(windows[slot])
                        values[slot] -= minus * box(sums[at + e], sums[at + f], sums[at + g], sums[at + h])
                    for slot in range(count):
                        cells[slot] = _next_cell(cells[slot], to_bin(values[slot] * contrasts[slot], gain, offset))
                for slot in range(count):
                    values[slot] = cell_values[np.uint64(learner * CONTEXTS * BINS) + cells[slot]]
                survivors = np.int32(0)
                for slot in range(count):
                    running = passed[slot] == np.int32(learner)
                    totals[slot] += values[slot] * np.float32(running)
                    survives = np.int32(running & (totals[slot] >= threshold))
                    passed[slot] += survives
                    survivors = np.int32(survivors + survives)
                alive = int(survivors)
            for slot in range(count):
                depth[windows[slot]], score[windows[slot]] = passed[slot], totals[slot]


@compiled
def _next_cell(cell: np.uint32, found: np.int32) -> np.uint32:
    """The table cell for the bin `found`, in the context of the previous learner's `cell`."""
    return np.uint32(cell % np.uint32(BINS) // np.uint32(BINS // CONTEXTS) * np.uint32(BINS) + np.uint32(found))
