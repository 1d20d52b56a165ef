"""Sliding a sub-classifier over images."""

from dataclasses import dataclass

import numpy as np

from core.cascade.classifier import BINS, CONTEXTS, SubClassifier
from core.cascade.features import box, corners, inverse_contrast, rectangle, to_bin
from core.compiled import compiled

_BATCH = 1024  # windows in flight: few enough that their rows of the integral image stay in the cache
_DENSE_SHARE = 0.15  # While this many are alive, vector loops over all beat scalar loops over the living.


@dataclass(frozen=True, eq=False)
class Scan:
    """What became of each window, indexed (image, y, x)."""

    depth: np.ndarray  # int32: weak learners passed
    score: np.ndarray  # float32: the score when it stopped
    accepted: np.ndarray  # bool


def scan(column: SubClassifier, integrals: np.ndarray, side: int) -> Scan:
    """Classify the windows of the images that `features.integrate` made `integrals` from, at its stride."""
    count, _, stride, _, height, width = integrals.shape
    span = side // stride
    depth, score = (
        np.empty((count, height - span, width), np.int32),
        np.empty((count, height - span, width), np.float32),
    )
    if depth.size and width > span:
        _scan(
            integrals.reshape(count, 2, -1),
            (stride, height, width),
            side,
            column.rectangles,
            column.binning,
            column.tables,
            column.thresholds,
            depth.reshape(count, -1),
            score.reshape(count, -1),
        )
    depth, score = depth[..., :-span], score[..., :-span]
    return Scan(depth, score, depth == len(column.thresholds))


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
    width, learners = planes[2], len(thresholds)
    across = width - side // planes[0]
    end = depths.shape[1] - width + across
    size = min(_BATCH, end)
    contrasts, totals = np.empty(size, np.float32), np.empty(size, np.float32)
    cells, passed, living = np.empty(size, np.uint32), np.empty(size, np.int32), np.empty(size, np.uint32)
    answers = np.empty(size, np.float32)
    cell_values = tables.reshape(-1)
    for image in range(len(integrals)):
        sums, squares = integrals[image, 0], integrals[image, 1]
        for first in range(0, end, _BATCH):
            count, start = min(_BATCH, end - first), np.uint64(first)
            a, b, c, d = corners(0, 0, side, side, planes)
            for slot in range(count):
                at = start + np.uint64(slot)
                contrasts[slot] = inverse_contrast(
                    box(sums[at + a], sums[at + b], sums[at + c], sums[at + d]),
                    box(squares[at + a], squares[at + b], squares[at + c], squares[at + d]),
                    side,
                )
            for slot in range(count):
                cells[slot], totals[slot], passed[slot] = 0, 0, 0
            alive = count
            for row_start in range(-(first % width), count, width):
                for slot in range(max(0, row_start + across), min(count, row_start + width)):
                    passed[slot] = -1
                    alive -= 1
            dense = True
            for learner in range(learners):
                if dense and alive < max(16, _DENSE_SHARE * count):
                    dense, alive = False, 0
                    for slot in range(count):
                        living[np.uint64(alive)] = slot
                        alive += passed[slot] == learner
                if alive == 0:
                    break
                (a, b, c, d), plus = rectangle(rectangles, learner, 0, planes)
                (e, f, g, h), minus = rectangle(rectangles, learner, 1, planes)
                gain, offset, threshold = binning[learner, 0], binning[learner, 1], thresholds[learner]
                table, level = np.uint64(learner * CONTEXTS * BINS), np.int32(learner)
                if dense:
                    for slot in range(count):
                        at = start + np.uint64(slot)
                        value = plus * box(sums[at + a], sums[at + b], sums[at + c], sums[at + d])
                        value -= minus * box(sums[at + e], sums[at + f], sums[at + g], sums[at + h])
                        cells[slot] = _next_cell(cells[slot], to_bin(value * contrasts[slot], gain, offset))
                    for slot in range(count):
                        answers[slot] = cell_values[table + cells[slot]]
                    survivors = np.int32(0)
                    for slot in range(count):
                        running = passed[slot] == level
                        totals[slot] += answers[slot] * np.float32(running)
                        survives = np.int32(running & (totals[slot] >= threshold))
                        passed[slot] += survives
                        survivors = np.int32(survivors + survives)
                    alive = int(survivors)
                else:
                    for place in range(alive):
                        slot = living[place]
                        at = start + np.uint64(slot)
                        value = plus * box(sums[at + a], sums[at + b], sums[at + c], sums[at + d])
                        value -= minus * box(sums[at + e], sums[at + f], sums[at + g], sums[at + h])
                        cell = _next_cell(cells[slot], to_bin(value * contrasts[slot], gain, offset))
                        cells[slot] = cell
                        totals[slot] += cell_values[table + cell]
                    kept = 0
                    for place in range(alive):
                        slot = living[place]
                        living[np.uint64(kept)] = slot
                        kept += totals[slot] >= threshold
                        passed[slot] = level + (totals[slot] >= threshold)
                    alive = kept
            for slot in range(count):
                depths[image, start + np.uint64(slot)] = passed[slot]
                scores[image, start + np.uint64(slot)] = totals[slot]


@compiled
def _next_cell(cell: np.uint32, found: np.int32) -> np.uint32:
    """The table cell for the bin `found`, in the context of the previous learner's `cell`."""
    return np.uint32(cell % np.uint32(BINS) // np.uint32(BINS // CONTEXTS) * np.uint32(BINS) + np.uint32(found))
