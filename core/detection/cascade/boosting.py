"""Real AdaBoost with look-up tables: trains one vertical stage."""

from typing import NamedTuple

import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.detection.cascade.classifier import BINS, CONTEXTS, SubClassifier
from faceloupe.core.detection.cascade.features import (
    box,
    contrast_bin,
    integrate,
    inverse_contrast,
    middle,
    mutated_features,
    random_features,
    rectangle,
    to_bin,
)

_RANKING_SAMPLES = 3000  # windows, drawn by weight, on which the pool is ranked
_PARENTS = 6
_CHILDREN = 30
_HEAVIEST = 40.0  # No window outweighs the mean by more, so that wrong labels cannot take over.
_SMOOTHING = 8.0  # in windows of mean weight, added to every table cell
_WINDOWS_AT_ONCE = 256


class _TrainingWindows:
    """Training windows, laid out so that one feature is computed for all of them in one vector loop."""

    def __init__(self, windows: np.ndarray) -> None:
        self.side = windows.shape[1]
        self.sums = np.empty((2 * (self.side + 1) ** 2, len(windows)), np.uint32)
        self.contrasts = np.empty(len(windows), np.float32)
        for start in range(0, len(windows), _WINDOWS_AT_ONCE):
            integrals = integrate(windows[start : start + _WINDOWS_AT_ONCE])
            _lay_out(integrals[:, :, 0, 0], self.sums, self.contrasts, start)

    def bins(self, features: np.ndarray, binning: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's bin in each window, and the binning: as given, or fitted to these windows."""
        fit = binning is None
        if binning is None:
            binning = np.empty((len(features), 2), np.float32)
        bins = np.empty((len(features), len(self.contrasts)), np.uint8)
        _quantise(self.sums, self.contrasts, self.side + 1, features, binning, fit, bins)
        return bins, binning

    def last_bins(self, column: SubClassifier) -> np.ndarray:
        """Each window's bin for the last learner of `column`, or for its contrast if the column is empty."""
        if not len(column):
            return np.array([contrast_bin(contrast) for contrast in self.contrasts], np.uint8)
        bins, _ = self.bins(column.rectangles[-1:], column.binning[-1:])
        return bins[0]


class _Feature(NamedTuple):
    """A Haar feature, and how it divides the training windows."""

    rectangles: np.ndarray
    binning: np.ndarray
    bins: np.ndarray  # (windows,)
    histogram: np.ndarray  # (2, CONTEXTS, BINS): the weight of the negatives, and of the positives


def train_stage(
    column: SubClassifier,
    windows: np.ndarray,
    is_positive: np.ndarray,
    *,
    scores: np.ndarray,
    random: np.random.Generator,
    detection_rate: float,
    false_alarm_rate: float,
    most_learners: int,
    pool_size: int,
) -> SubClassifier:
    """Train the vertical stage that follows `column`, from windows that passed it with `scores`.

    Learners are added until the stage keeps `detection_rate` of the positives and at most `false_alarm_rate` of the
    negatives, or until there are `most_learners`.
    """
    laid_out = _TrainingWindows(windows)
    pool = random_features(random, pool_size, laid_out.side)
    pool_bins, _ = laid_out.bins(pool)
    last_bins = laid_out.last_bins(column)
    generations = 6 if len(column) < 30 else 2  # Nearly every window meets the first learners, so they repay care.
    rectangles = []
    binning = []
    tables = []
    positive_scores = []
    for _ in range(most_learners):
        weights = _weights(scores, is_positive)
        contexts = last_bins // (BINS // CONTEXTS)
        # Where each window's row, for its class and context, starts in a flattened histogram.
        rows = (is_positive * CONTEXTS + contexts).astype(np.uint8) * np.uint8(BINS)
        ranking = _rank_pool(pool_bins, rows, weights, random=random)
        parents = pool[ranking[:_PARENTS]]
        feature = _evolve(laid_out, parents, rows=rows, weights=weights, generations=generations, random=random)
        negative, positive = feature.histogram + _SMOOTHING / len(weights)
        table = (0.5 * np.log(positive / negative)).astype(np.float16).astype(np.float32)
        scores = scores + table.ravel()[contexts * BINS + feature.bins]
        last_bins = feature.bins
        rectangles.append(feature.rectangles)
        binning.append(feature.binning)
        tables.append(table)
        positive_scores.append(scores[is_positive])
        threshold = np.quantile(positive_scores[-1], 0.75 * (1 - detection_rate), method="lower")
        if (scores[~is_positive] >= threshold).mean() <= false_alarm_rate:
            break
    return SubClassifier(
        rectangles=np.array(rectangles),
        binning=np.array(binning),
        tables=np.array(tables),
        thresholds=_thresholds(np.array(positive_scores), threshold, detection_rate),
        stages=np.full(len(tables), column.stages.max(initial=-1) + 1, np.int16),
    )


def _thresholds(positive_scores: np.ndarray, last: float, detection_rate: float) -> np.ndarray:
    """A threshold after every learner, from the positives' running scores, (learners, positives).

    Rejecting sooner costs the rest of the positives that the stage may lose.
    """
    passing = positive_scores[:, positive_scores[-1] >= last]
    thresholds = np.quantile(passing, (1 - detection_rate) / 10, axis=1, method="lower")
    thresholds[-1] = last
    return thresholds - np.float32(1e-4)


def _weights(scores: np.ndarray, is_positive: np.ndarray) -> np.ndarray:
    """AdaBoost's weight for each window. The two classes weigh one half each."""
    weights = np.empty(len(scores))
    for members, sign in ((is_positive, -1), (~is_positive, 1)):
        loss = sign * scores[members].astype(float)
        part = np.exp(loss - loss.max())
        for _ in range(2):
            part = np.minimum(part, _HEAVIEST * part.mean())
        weights[members] = part / (2 * part.sum())
    return weights


def _rank_pool(bins: np.ndarray, rows: np.ndarray, weights: np.ndarray, *, random: np.random.Generator) -> np.ndarray:
    """The indices of the pool's features, best first, going by a sample of the windows."""
    positions = (np.arange(_RANKING_SAMPLES) + random.random()) / _RANKING_SAMPLES
    drawn = np.searchsorted(weights.cumsum(), positions).clip(max=len(weights) - 1)
    chosen, times = np.unique(drawn, return_counts=True)
    histograms = _histograms(bins, chosen, rows=rows[chosen], weights=times / _RANKING_SAMPLES)
    return _overlap(histograms).argsort()


def _evolve(
    windows: _TrainingWindows,
    parents: np.ndarray,
    *,
    rows: np.ndarray,
    weights: np.ndarray,
    generations: int,
    random: np.random.Generator,
) -> _Feature:
    """The best feature that mutating and selecting finds, starting from `parents`."""
    every_window = np.arange(len(weights))
    for _ in range(generations):
        copies = parents[np.arange(_CHILDREN) % len(parents)]
        features = np.concatenate([parents, mutated_features(random, copies, windows.side)])
        bins, binning = windows.bins(features)
        histograms = _histograms(bins, every_window, rows=rows, weights=weights)
        order = _overlap(histograms).argsort()
        parents = features[order[:3]]
    best = order[0]
    return _Feature(features[best], binning[best], bins=bins[best], histogram=histograms[best])


def _overlap(histograms: np.ndarray) -> np.ndarray:
    """Schapire and Singer's Z, halved: the smaller, the better a feature separates the classes."""
    return np.sqrt(histograms[:, 0] * histograms[:, 1]).sum(axis=(1, 2))


def _histograms(bins: np.ndarray, chosen: np.ndarray, *, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight of the `chosen` windows by feature, class, context and bin."""
    histograms = np.zeros((len(bins), 2 * CONTEXTS * BINS), np.float32)
    _accumulate(bins, chosen.astype(np.uint32), rows, weights.astype(np.float32), histograms)
    return histograms.reshape(len(bins), 2, CONTEXTS, BINS)


@compiled
def _accumulate(
    bins: np.ndarray, chosen: np.ndarray, rows: np.ndarray, weights: np.ndarray, histograms: np.ndarray
) -> None:
    for feature in range(len(bins)):
        found, histogram = bins[feature], histograms[feature]
        for slot in range(len(chosen)):
            histogram[rows[slot] + found[chosen[slot]]] += weights[slot]


@compiled
def _lay_out(integrals: np.ndarray, sums: np.ndarray, contrasts: np.ndarray, start: int) -> None:
    side = integrals.shape[2] - 1
    for channel in range(2):
        for y in range(side + 1):
            for x in range(side + 1):
                for index in range(len(integrals)):
                    sums[(channel * (side + 1) + y) * (side + 1) + x, start + index] = integrals[index, channel, y, x]
    low, high = middle(side)
    for index in range(len(integrals)):
        slopes = integrals[index, 1]
        total = box(slopes[low, low], slopes[low, high], slopes[high, low], slopes[high, high])
        contrasts[start + index] = inverse_contrast(total, high - low)


@compiled
def _quantise(
    sums: np.ndarray,
    contrasts: np.ndarray,
    width: int,
    features: np.ndarray,
    binning: np.ndarray,
    fit: bool,
    bins: np.ndarray,
) -> None:
    count = len(contrasts)
    values = np.empty(count, np.float32)
    for index in range(len(features)):
        (a, b, c, d), plus = rectangle(features, index, 0, (1, width, width))
        (e, f, g, h), minus = rectangle(features, index, 1, (1, width, width))
        total = squares = np.float32(0)
        for at in range(count):
            value = plus * box(sums[a, at], sums[b, at], sums[c, at], sums[d, at])
            value -= minus * box(sums[e, at], sums[f, at], sums[g, at], sums[h, at])
            value *= contrasts[at]
            values[at] = value
            total += value
            squares += value * value
        if fit:  # The bins span 2.2 standard deviations each way.
            mean = total / count
            binning[index, 0] = BINS / (4.4 * np.sqrt(abs(squares / count - mean * mean) + 1e-6))
            binning[index, 1] = BINS / 2 - mean * binning[index, 0]
        gain, offset, found = binning[index, 0], binning[index, 1], bins[index]
        for at in range(count):
            found[at] = to_bin(values[at], gain, offset)
