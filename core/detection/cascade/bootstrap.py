"""Training a cascade by bootstrapping in both directions.

It bootstraps over negatives down a column of vertical stages, and over positives from column to column. A column is
the paper's horizontal sub-classifier.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from faceloupe.core.base.progress import GridCell, Progress, Reporter, subrange
from faceloupe.core.detection.cascade.boosting import train_stage
from faceloupe.core.detection.cascade.classifier import Cascade, SubClassifier
from faceloupe.core.detection.cascade.features import integrate
from faceloupe.core.detection.cascade.scan import Scan, scan

_FEWEST_WINDOWS = 20
_STAGE_FALSE_ALARM_RATE = 0.5
_USUAL_POOL = 800
_WINDOWS_AT_ONCE = 256
_RATE_DRAWS = 24  # from the source of negatives: over a million windows, for rates near 1 in 5,000

# Each call gives fresh images, uint8 (n, h, w), and a mask (n, y, x) of the windows in them that are negatives.
NegativeSource = Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class CascadeConfig:
    """How a cascade is trained. With one detection rate, it is the traditional one-way cascade."""

    detection_rates: tuple[float, ...]  # for each column, the share of its own positives that it should accept
    false_alarm_rate: float  # per window; a column stops growing here
    positives: int = 10_000  # drawn for each column
    negatives: int = 10_000  # mined for each stage
    most_stages: int = 14
    most_learners: int = 120  # in one stage
    # Each stage may lose this share of what the one above may. Below 1, the stages that every window meets are short.
    tapering: float = 1.0
    pool: int = _USUAL_POOL  # random features drawn for each stage

    def scaled(self, effort: float) -> "CascadeConfig":
        """A quicker, coarser configuration for an `effort` below 1."""
        return replace(
            self,
            false_alarm_rate=self.false_alarm_rate / np.sqrt(effort),
            positives=round(self.positives * effort),
            negatives=round(self.negatives * effort),
            pool=max(_USUAL_POOL, round(self.pool * effort)),
        )

    def stage_detection_rates(self, column: int) -> list[float]:
        """The detection rate for each stage of a column. Over the expected stages they multiply to the column's."""
        expected_stages = np.log(self.false_alarm_rate) / np.log(_STAGE_FALSE_ALARM_RATE)
        losses = self.tapering ** np.arange(self.most_stages)
        losses /= np.interp(expected_stages, np.arange(self.most_stages + 1), [0, *losses.cumsum()])
        return [self.detection_rates[column] ** loss for loss in losses]


def train_cascade(
    name: str,
    positives: np.ndarray,
    negatives: NegativeSource,
    *,
    config: CascadeConfig,
    random: np.random.Generator,
    progress: Reporter,
) -> Cascade:
    """Train a cascade on `positives`, uint8 (n, side, side). Each column draws from those that all before it missed."""
    columns = []
    count = len(config.detection_rates)
    for index in range(count):
        drawn = random.permutation(len(positives))[: config.positives]
        column = _train_column(
            name,
            positives[np.sort(drawn)],
            negatives,
            index=index,
            config=config,
            random=random,
            progress=subrange(progress, index / count, (index + 1) / count),
        )
        columns.append(column)
        positives = positives[~classify(column, positives).accepted]
        if len(positives) < _FEWEST_WINDOWS:
            break
    return Cascade(positives.shape[1], tuple(columns))


def with_measured_rates(
    cascade: Cascade, positives: np.ndarray, negatives: NegativeSource, *, random: np.random.Generator
) -> Cascade:
    """`cascade` with each cell's detection and false-alarm rates measured afresh, as training measures them."""
    draws = [negatives(random) for _ in range(_RATE_DRAWS)]
    columns = []
    for column in cascade.columns:
        if not len(positives):
            columns.append(replace(column, rates=None))
            continue
        result = classify(column, positives)
        depths = [scan(column, integrate(images), cascade.side).depth[is_negative] for images, is_negative in draws]
        negative_depths = np.concatenate(depths)
        rates = [(np.mean(result.depth >= end), np.mean(negative_depths >= end)) for end in column.stage_ends]
        columns.append(replace(column, rates=np.array(rates, np.float32)))
        positives = positives[~result.accepted]
    return replace(cascade, columns=tuple(columns))


def classify(column: SubClassifier, windows: np.ndarray) -> Scan:
    """Run `column` on each of `windows`, uint8 (n, side, side). The result's arrays are (n,)."""
    side = windows.shape[1]
    scans = []
    for start in range(0, len(windows), _WINDOWS_AT_ONCE):
        batch = windows[start : start + _WINDOWS_AT_ONCE]
        scans.append(scan(column, integrate(batch), side))
    return Scan(
        depth=np.concatenate([each.depth for each in scans], axis=None),
        score=np.concatenate([each.score for each in scans], axis=None),
        accepted=np.concatenate([each.accepted for each in scans], axis=None),
    )


def _train_column(
    name: str,
    positives: np.ndarray,
    source: NegativeSource,
    *,
    index: int,
    config: CascadeConfig,
    random: np.random.Generator,
    progress: Reporter,
) -> SubClassifier:
    """Add vertical stages until the column's false-alarm rate is low enough."""
    column = SubClassifier.empty()
    positives_at_start = len(positives)
    step = Progress(f"Cascade for {name}", 0.0)
    rates = []

    def cancellable_source(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        progress(step)  # Mining takes longest, so this is where cancelling must get through.
        return source(random)

    negatives, _ = _mine_negatives(column, positives[:0], cancellable_source, config=config, random=random)
    for row, detection_rate in enumerate(config.stage_detection_rates(index)):
        windows = np.concatenate([positives, negatives])
        is_positive = np.arange(len(windows)) < len(positives)
        stage = train_stage(
            column,
            windows,
            is_positive,
            scores=classify(column, windows).score,
            random=random,
            detection_rate=detection_rate,
            false_alarm_rate=_STAGE_FALSE_ALARM_RATE,
            most_learners=config.most_learners,
            pool_size=config.pool,
        )
        column = column.followed_by(stage)
        accepted = classify(column, windows).accepted
        positives = windows[accepted & is_positive]
        survivors = windows[accepted & ~is_positive]
        negatives, rate = _mine_negatives(column, survivors, cancellable_source, config=config, random=random)

        done = np.log(max(rate, config.false_alarm_rate)) / np.log(config.false_alarm_rate)
        step = replace(step, share=float(done))
        cell = GridCell(
            cascade=name,
            column=index,
            row=row,
            features=len(stage),
            detection_rate=len(positives) / positives_at_start,
            false_alarm_rate=rate,
        )
        progress(replace(step, cell=cell))
        rates.append((cell.detection_rate, cell.false_alarm_rate))
        if rate <= config.false_alarm_rate or len(negatives) < _FEWEST_WINDOWS:
            break
    return replace(column, rates=np.array(rates, np.float32).reshape(-1, 2))


def _mine_negatives(
    column: SubClassifier,
    survivors: np.ndarray,
    source: NegativeSource,
    *,
    config: CascadeConfig,
    random: np.random.Generator,
) -> tuple[np.ndarray, float]:
    """`survivors` topped up with fresh negatives that `column` accepts, and its false-alarm rate on fresh windows."""
    side = survivors.shape[1]
    found = [survivors]
    count = len(survivors)
    tried = 0
    accepted = 0
    while tried == 0 or count < config.negatives:
        images, is_negative = source(random)
        hits = np.argwhere(scan(column, integrate(images), side).accepted & is_negative)
        tried += max(1, int(is_negative.sum()))
        accepted += len(hits)
        # A few from each of many images are more varied than all from a few.
        most = max(4 * len(images), config.negatives // 100)
        image, y, x = hits[random.permutation(len(hits))[:most]].T
        windows = sliding_window_view(images, (side, side), axis=(1, 2))
        found.append(windows[image, y, x])
        count += len(image)
        if accepted + 3 * np.sqrt(accepted + 3) < tried * config.false_alarm_rate:
            break  # The column is surely good enough already.
    return np.concatenate(found), accepted / tried
