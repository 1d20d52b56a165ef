"""Real AdaBoost with look-up tables: trains one vertical stage."""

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

_SCREENING_SAMPLES = 3000  # windows, drawn by weight, on which the pool is ranked
_PARENTS = 6
_CHILDREN = 30
_HEAVIEST = 40.0  # No window outweighs the mean by more, so that wrong labels cannot take over.
_SMOOTHING = 8.0  # in windows of mean weight, added to every table cell


class _Windows:
    """Training windows, laid out so that one feature is computed for all of them in one vector loop."""

    def __init__(self, windows: np.ndarray) -> None:
        self.side = windows.shape[1]
        self.sums = np.empty((2 * (self.side + 1) ** 2, len(windows)), np.uint32)
        self.contrasts = np.empty(len(windows), np.float32)
        for start in range(0, len(windows), 256):
            _lay_out(integrate(windows[start : start + 256])[:, :, 0, 0], self.sums, self.contrasts, start)

    def bins(self, features: np.ndarray, binning: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's bin in each window, and the binning: as given, or fitted to these windows."""
        fit = binning is None
        binning = np.empty((len(features), 2), np.float32) if binning is None else binning
        bins = np.empty((len(features), len(self.contrasts)), np.uint8)
        _quantise(self.sums, self.contrasts, self.side + 1, features, binning, fit, bins)
        return bins, binning


def train_stage(
    column: SubClassifier,
    windows: np.ndarray,
    is_positive: np.ndarray,
    scores: np.ndarray,
    random: np.random.Generator,
    *,
    detection_rate: float,
    false_alarm_rate: float,
    most_learners: int,
    pool_size: int,
) -> SubClassifier:
    """The stage that follows `column`, from windows that passed it with `scores`.

    Learners are added until the stage keeps `detection_rate` of the positives and at most `false_alarm_rate` of the
    negatives, or until there are `most_learners`.
    """
    laid_out = _Windows(windows)
    pool = random_features(random, pool_size, laid_out.side)
    pool_bins, _ = laid_out.bins(pool)
    if len(column):
        last_bins = laid_out.bins(column.rectangles[-1:], column.binning[-1:])[0][0]
    else:
        last_bins = np.array([contrast_bin(contrast) for contrast in laid_out.contrasts], np.uint8)
    generations = 6 if len(column) < 30 else 2  # Nearly every window meets the first learners, so they repay care.
    learners, history = [], []
    for _ in range(most_learners):
        weights = _weights(scores, is_positive)
        rows = (is_positive * CONTEXTS + last_bins // (BINS // CONTEXTS)).astype(np.uint8) * np.uint8(BINS)
        drawn = np.searchsorted(
            weights.cumsum(), (np.arange(_SCREENING_SAMPLES) + random.random()) / _SCREENING_SAMPLES
        )
        chosen, times = np.unique(drawn.clip(max=len(weights) - 1), return_counts=True)
        ranked = _overlap(_histograms(pool_bins, chosen, rows[chosen], times / _SCREENING_SAMPLES)).argsort()
        feature, binning, last_bins, histogram = _climb(
            laid_out, pool[ranked[:_PARENTS]], rows, weights, generations, random
        )
        smoothed = histogram + _SMOOTHING / len(weights)
        table = (0.5 * np.log(smoothed[1] / smoothed[0])).astype(np.float16).astype(np.float32)
        scores = scores + table.ravel()[rows % (CONTEXTS * BINS) + last_bins]
        learners.append((feature, binning, table))
        history.append(scores[is_positive])
        threshold = np.quantile(history[-1], 0.75 * (1 - detection_rate), method="lower")
        if (scores[~is_positive] >= threshold).mean() <= false_alarm_rate:
            break
    # The rest of the positives that the stage may lose buy a threshold after every learner, to reject sooner.
    passing = np.array(history)[:, history[-1] >= threshold]
    thresholds = np.quantile(passing, (1 - detection_rate) / 10, axis=1, method="lower")
    thresholds[-1] = threshold
    thresholds -= np.float32(1e-4)
    stage = np.full(len(learners), column.stages.max(initial=-1) + 1, np.int16)
    rectangles, binnings, tables = map(np.array, zip(*learners, strict=True))
    return SubClassifier(rectangles, binnings, tables, thresholds, stage)


def _weights(scores: np.ndarray, is_positive: np.ndarray) -> np.ndarray:
    weights = np.empty(len(scores))
    for members, sign in ((is_positive, -1), (~is_positive, 1)):
        loss = sign * scores[members].astype(float)
        part = np.exp(loss - loss.max())
        for _ in range(2):
            part = np.minimum(part, _HEAVIEST * part.mean())
        weights[members] = part / (2 * part.sum())
    return weights


def _climb(
    windows: _Windows,
    features: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    generations: int,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The best feature near these, with its binning, its bins and its histogram."""
    everyone = np.arange(len(weights))
    for _ in range(generations):
        children = mutated_features(random, features[np.arange(_CHILDREN) % len(features)], windows.side)
        candidates = np.concatenate([features, children])
        bins, binning = windows.bins(candidates)
        histograms = _histograms(bins, everyone, rows, weights)
        order = _overlap(histograms).argsort()
        features = candidates[order[:3]]
    return candidates[order[0]], binning[order[0]], bins[order[0]], histograms[order[0]]


def _overlap(histograms: np.ndarray) -> np.ndarray:
    """Schapire and Singer's Z, halved: the smaller, the better a feature separates the classes."""
    return np.sqrt(histograms[:, 0] * histograms[:, 1]).sum(axis=(1, 2))


def _histograms(bins: np.ndarray, chosen: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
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
