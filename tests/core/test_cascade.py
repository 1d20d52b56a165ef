"""The bidirectional cascade, on small made-up problems whose answers are known."""

import cv2
import numpy as np
import pytest

from faceloupe.core.detection.cascade.bootstrap import CascadeConfig, classify, train_cascade, with_measured_rates
from faceloupe.core.detection.cascade.classifier import BINS, CONTEXTS
from faceloupe.core.detection.cascade.explain import explain
from faceloupe.core.detection.cascade.features import integrate, middle
from faceloupe.core.detection.cascade.scan import scan
from faceloupe.core.detection.cascade.vote import vote
from faceloupe.core.detection.model import default_model
from faceloupe.core.media.images import to_grey
from tests.data import portrait

SIDE = 12


def plain_scan(column, window):
    """A sub-classifier's depth and score on one window, straight from the definition."""
    grey = window.astype(float)
    slope = np.abs(np.diff(grey, axis=0, prepend=0)) + np.abs(np.diff(grey, axis=1, prepend=0))
    inner = slice(*middle(len(window)))
    contrast = slope[inner, inner].mean() + 1.5
    found, score = min(int(48 / contrast), BINS - 1), 0.0
    for learner, (pair, (gain, offset)) in enumerate(zip(column.rectangles, column.binning, strict=True)):
        plus, minus = (
            (grey, slope)[channel][top:bottom, left:right].mean() for left, top, right, bottom, channel in pair
        )
        context, found = found * CONTEXTS // BINS, int(np.clip((plus - minus) / contrast * gain + offset, 0, BINS - 1))
        score += column.tables[learner, context, found]
        if score < column.thresholds[learner]:
            return learner, score
    return len(column), score


@pytest.mark.parametrize("stride", [1, 2])
def test_the_fast_scan_equals_the_definition(stride):
    cascade = default_model().finder.cascade
    grey = to_grey(portrait(eye_distance=7, size=(71, 64))[0])
    result = scan(cascade.columns[0], integrate(grey[None], stride=stride), cascade.side)
    windows = np.lib.stride_tricks.sliding_window_view(grey, (cascade.side,) * 2)[::stride, ::stride]
    expected = np.array([[plain_scan(cascade.columns[0], window) for window in row] for row in windows])
    assert result.accepted.any()
    assert result.depth[0].shape == expected.shape[:2]
    # Single precision may tip a value that lies on the edge of a bin.
    assert np.mean((result.depth[0] == expected[..., 0]) & (np.abs(result.score[0] - expected[..., 1]) < 1e-3)) > 0.995


def test_explaining_a_window_agrees_with_the_scan():
    cascade = default_model().finder.cascade
    grey = to_grey(portrait(eye_distance=7, size=(24, 24))[0])
    result = scan(cascade.columns[0], integrate(grey[None]), cascade.side)
    for y, x in (np.argwhere(result.accepted[0])[0], np.argwhere(~result.accepted[0])[0]):
        path = explain(cascade, grey, x, y)[0]
        assert path.accepted == result.accepted[0, y, x]
        assert path.scores[-1] == pytest.approx(result.score[0, y, x])
        assert (path.scores[:-1] >= path.column.thresholds[: len(path.scores) - 1]).all()
        assert path.contributions.sum() == pytest.approx(path.scores[-1], abs=1e-4)


def test_the_vote_picks_the_cluster_and_ignores_strays():
    accepted = np.zeros((15, 15), bool)
    assert vote(accepted, 2.0)[1] == 0
    accepted[[3, 3, 4, 4, 12, 0, 13], [9, 10, 9, 10, 1, 0, 1]] = True
    assert vote(accepted, 2.0) == (9.5 + 3.5j, 4)
    assert vote(accepted, 30.0)[1] == 7


def textures(random, count, side):
    """Faint enough that few blobs can be mistaken for them, so that the misses are the engine's."""
    noise = random.integers(40, 216, (count, side + 1, side + 1), np.uint8)
    return np.array([cv2.blur(each, (2, 2))[1:, 1:] for each in noise])


def blobs(random, count):
    """Dark and light blobs, from plain to faint."""
    spot = np.exp(-((np.indices((SIDE, SIDE)) - 5.5) ** 2).sum(axis=0) / 10)
    strength = random.uniform(60, 140, count) * random.choice([-1, 1], count)
    return (textures(random, count, SIDE) + strength[:, None, None] * spot).clip(0, 255).astype(np.uint8)


def trained(rates, cells):
    random = np.random.default_rng(0)

    def source(random):
        return textures(random, 8, 51), np.ones((8, 40, 40), bool)

    config = CascadeConfig(rates, 2e-3, positives=2000, negatives=2000)
    return train_cascade(
        "blob",
        blobs(random, 10_000),
        source,
        config=config,
        random=random,
        progress=lambda step: step.cell and cells.append(step.cell),
    )


def test_each_column_catches_positives_that_the_others_missed():
    cells, random = [], np.random.default_rng(1)
    cascade = trained((0.5, 0.5, 0.5), cells)
    positives, negatives = blobs(random, 2000), textures(random, 4000, SIDE)
    caught = np.logical_or.accumulate([classify(column, positives).accepted for column in cascade.columns]).mean(axis=1)
    assert len(caught) == 3
    assert 0.4 < caught[0] < caught[1] < caught[2]
    assert caught[2] > 0.85
    assert all(classify(column, negatives).accepted.mean() < 0.01 for column in cascade.columns)
    for index, column in enumerate(cascade.columns):
        down = [cell for cell in cells if cell.column == index]
        assert sum(cell.features for cell in down) == len(column)
        assert column.rates == pytest.approx(np.array([(cell.detection_rate, cell.false_alarm_rate) for cell in down]))
        assert down[-1].false_alarm_rate <= 2e-3
        assert down[-1].detection_rate <= down[0].detection_rate


def test_measure_the_rates_of_a_cascade_that_kept_none():
    cascade, random = trained((0.5, 0.5), []), np.random.default_rng(1)
    positives, negatives = blobs(random, 3000), textures(random, 500, SIDE)

    def source(random):
        return negatives, np.ones((len(negatives), 1, 1), bool)

    for column in with_measured_rates(cascade, positives, source, random=random).columns:
        detected = classify(column, positives).accepted
        assert column.rates[-1] == pytest.approx((detected.mean(), classify(column, negatives).accepted.mean()))
        assert column.rates[0, 0] > column.rates[-1, 0]
        positives = positives[~detected]


def test_one_column_is_the_one_way_baseline():
    (column,) = trained((0.95,), []).columns
    assert classify(column, blobs(np.random.default_rng(1), 2000)).accepted.mean() > 0.85


def test_the_shipped_cascades_keep_each_cells_rates():
    for cascade in default_model().cascades:
        for column in cascade.columns:
            assert column.rates.shape == (len(column.stage_ends), 2)
            assert (np.diff(column.rates, axis=0) <= 0).all()
            detection, false_alarms = column.rates[-1]
            assert detection > 100 * false_alarms > 0
