"""Bootstrapping in both directions: over negatives down a column, and over positives from column to column."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from faceloupe.core.base.progress import GridCell, Progress, Reporter
from faceloupe.core.detection.cascade.boosting import train_stage
from faceloupe.core.detection.cascade.classifier import Cascade, SubClassifier
from faceloupe.core.detection.cascade.features import integrate
from faceloupe.core.detection.cascade.scan import scan

_FEWEST_WINDOWS = 20
_STAGE_FALSE_ALARMS = 0.5
_USUAL_POOL = 800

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
        """A quicker, coarser recipe for an `effort` below 1."""
        return replace(
            self,
            false_alarm_rate=self.false_alarm_rate / np.sqrt(effort),
            positives=round(self.positives * effort),
            negatives=round(self.negatives * effort),
            pool=max(_USUAL_POOL, round(self.pool * effort)),
        )


def train_cascade(
    name: str,
    positives: np.ndarray,
    negatives: NegativeSource,
    recipe: CascadeConfig,
    random: np.random.Generator,
    progress: Reporter,
) -> Cascade:
    """Train on `positives`, uint8 (n, side, side). Each column draws from those that all before it missed."""
    columns: list[SubClassifier] = []
    for index, detection_rate in enumerate(recipe.detection_rates):
        drawn = positives[np.sort(random.permutation(len(positives))[: recipe.positives])]

        def report(done: float, cell: GridCell | None, index: int = index) -> None:
            progress(Progress(f"Cascade for {name}", (index + done) / len(recipe.detection_rates), cell))

        columns.append(_train_column(name, index, drawn, negatives, detection_rate, recipe, random, report))
        positives = positives[~classify(columns[-1], positives)[0]]
        if len(positives) < _FEWEST_WINDOWS:
            break
    return Cascade(positives.shape[1], tuple(columns))


def classify(column: SubClassifier, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether `column` accepts each of `windows`, uint8 (n, side, side), and with what score."""
    side = windows.shape[1]
    scans = [scan(column, integrate(windows[start : start + 256]), side) for start in range(0, len(windows), 256)]
    return np.concatenate([s.accepted for s in scans]).ravel(), np.concatenate([s.score for s in scans]).ravel()


def _train_column(
    name: str,
    index: int,
    positives: np.ndarray,
    source: NegativeSource,
    detection_rate: float,
    recipe: CascadeConfig,
    random: np.random.Generator,
    report: Callable[[float, GridCell | None], None],
) -> SubClassifier:
    column, drawn = SubClassifier.empty(), len(positives)
    expected_stages = np.log(recipe.false_alarm_rate) / np.log(_STAGE_FALSE_ALARMS)
    losses = recipe.tapering ** np.arange(recipe.most_stages)
    losses /= np.interp(expected_stages, np.arange(recipe.most_stages + 1), [0, *losses.cumsum()])
    done = 0.0

    def watched(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        report(done, None)  # Mining takes longest, so this is where cancelling must get through.
        return source(random)

    negatives, _ = _mine(column, positives[:0], watched, recipe, random)
    for row in range(recipe.most_stages):
        windows = np.concatenate([positives, negatives])
        stage = train_stage(
            column,
            windows,
            np.arange(len(windows)) < len(positives),
            classify(column, windows)[1],
            random,
            detection_rate=detection_rate ** losses[row],
            false_alarm_rate=_STAGE_FALSE_ALARMS,
            most_learners=recipe.most_learners,
            pool_size=recipe.pool,
        )
        column = column.followed_by(stage)
        passed = classify(column, windows)[0]
        survivors = negatives[passed[len(positives) :]]
        positives = positives[passed[: len(positives)]]
        negatives, false_alarms = _mine(column, survivors, watched, recipe, random)
        done = np.log(max(false_alarms, recipe.false_alarm_rate)) / np.log(recipe.false_alarm_rate)
        report(float(done), GridCell(name, index, row, len(stage), len(positives) / drawn, false_alarms))
        if false_alarms <= recipe.false_alarm_rate or len(negatives) < _FEWEST_WINDOWS:
            break
    return column


def _mine(
    column: SubClassifier,
    survivors: np.ndarray,
    source: NegativeSource,
    recipe: CascadeConfig,
    random: np.random.Generator,
) -> tuple[np.ndarray, float]:
    """`survivors` topped up with fresh negatives that `column` accepts, and its false-alarm rate on fresh windows."""
    side = survivors.shape[1]
    found, count, tried, accepted = [survivors], len(survivors), 0, 0
    while tried == 0 or count < recipe.negatives:
        images, allowed = source(random)
        hits = np.argwhere(scan(column, integrate(images), side).accepted & allowed)
        tried += max(1, int(allowed.sum()))
        accepted += len(hits)
        # A few from each of many images teach more than all from a few.
        image, y, x = hits[random.permutation(len(hits))[: max(4 * len(images), recipe.negatives // 100)]].T
        windows = sliding_window_view(images, (side, side), axis=(1, 2))
        found.append(windows[image, y, x])
        count += len(image)
        if accepted + 3 * np.sqrt(accepted + 3) < tried * recipe.false_alarm_rate:
            break  # The column is surely good enough already.
    return np.concatenate(found), accepted / tried
