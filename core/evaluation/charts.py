"""An evaluation's charts as plain data, which the window, the report and saved curves all draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faceloupe.core.evaluation.evaluation import Evaluation
from faceloupe.core.evaluation.finding import SIZES
from faceloupe.core.evaluation.metrics import CURVE_LIMITS, METRICS, curve_titles

# Of the series in a chart, in order. They stay apart for colour-blind readers, on light and dark.
COLOURS = ("#4C97F0", "#E69F00", "#1FAE83", "#CC79A7", "#E0602F", "#56C4E9", "#A08CF0", "#B5B52E", "#8C96A5")

_SWEPT_METRICS = ("found", "eyes_0.10", "all_0.10", "mean_error", "extra_faces")


class Axis(NamedTuple):
    """A chart's axis, which runs from its first tick to its last."""

    title: str
    ticks: dict[float, str]

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest value."""
        return min(self.ticks), max(self.ticks)


class Series(NamedTuple):
    """One line of a chart."""

    name: str
    colour: str
    x: np.ndarray
    y: np.ndarray


@dataclass(frozen=True, eq=False)
class Chart:
    """Some lines on two axes."""

    title: str
    x_axis: Axis
    y_axis: Axis
    series: tuple[Series, ...]
    marked: bool = False  # each value is a measurement of its own, and gets a dot


def colour_of(index: int) -> str:
    """The colour of a chart's series, or of the predictor, at this position."""
    return COLOURS[index % len(COLOURS)]


def error_charts(evaluation: Evaluation, group: str) -> list[Chart]:
    """Cumulative error curves, as in the cascade paper's fig. 5: a chart for each part, with every predictor."""
    curves = np.array([scores.curves() for scores in evaluation.scores[group]])
    titles = curve_titles(evaluation.labels.scheme)
    return _drawn([_error_chart(title, evaluation.names, curves[:, index]) for index, title in enumerate(titles)])


def overlaid_charts(evaluation: Evaluation, group: str) -> list[Chart]:
    """Cumulative error curves, as in the cascade paper's fig. 6: a chart for each predictor, with every landmark."""
    titles = curve_titles(evaluation.labels.scheme)[1:]
    by_predictor = zip(evaluation.names, evaluation.scores[group], strict=True)
    return _drawn([_error_chart(name, titles, scores.curves()[1:]) for name, scores in by_predictor])


def finding_charts(evaluation: Evaluation, group: str) -> list[Chart]:
    """Precision against recall: a chart for each size that has faces, with every predictor."""
    by_predictor = evaluation.finding[group]
    charts = []
    for size in SIZES:
        if by_predictor[0].metrics(size)["faces"]:
            series = []
            for index, scores in enumerate(by_predictor):
                recall, precision = scores.curve(size)
                # The curve starts at no recall, with the precision of the surest detection.
                x = np.concatenate([np.zeros_like(recall[:1]), recall])
                y = np.concatenate([precision[:1], precision])
                series.append(Series(evaluation.names[index], colour_of(index), 100 * x, 100 * y))
            charts.append(Chart(size, _percent_axis("recall"), _percent_axis("precision"), tuple(series)))
    return charts


def sweep_charts(evaluation: Evaluation, group: str, setting: str) -> list[Chart]:
    """Accuracy and time against the value of a setting. Each predictor has one value, and is named after it."""
    x_axis = Axis(setting, dict(enumerate(evaluation.names)))
    results = [scores.metrics() for scores in evaluation.scores[group]]
    finding = [scores.metrics() for scores in evaluation.finding[group]]
    values = {METRICS[key]: [metrics[key] for metrics in results] for key in _SWEPT_METRICS}
    if not len(evaluation.scores[group][0]):
        values = {key.capitalize(): [metrics[key] for metrics in finding] for key in ("recall", "precision")}
    charts = [_sweep_chart(title, x_axis, np.array(each, float), unit="%") for title, each in values.items()]
    charts.append(_sweep_chart("Time for an image", x_axis, 1000 * np.array(evaluation.seconds), unit=" ms"))
    return _drawn(charts)


def _error_chart(title: str, names: Sequence[str], curves: np.ndarray) -> Chart:
    ticks = {float(error): f"{error:g}" for error in np.linspace(0, CURVE_LIMITS[-1], 6)}
    series = [Series(name, colour_of(index), CURVE_LIMITS, curves[index]) for index, name in enumerate(names)]
    measured = tuple(each for each in series if np.isfinite(each.y).all())
    return Chart(title, Axis("error", ticks), _percent_axis("share within"), measured)


def _sweep_chart(title: str, x_axis: Axis, values: np.ndarray, *, unit: str) -> Chart:
    known = np.isfinite(values)
    largest = max(float(values[known].max(initial=0)), 1.0)
    magnitude = 10 ** np.floor(np.log10(largest / 4))
    step = magnitude * next(factor for factor in (1, 2, 2.5, 5, 10) if 4 * factor * magnitude >= largest)
    y_axis = Axis(unit.strip(), {float(index * step): f"{index * step:g}{unit}" for index in range(5)})
    series = Series(title, COLOURS[0], np.flatnonzero(known).astype(float), values[known])
    return Chart(title, x_axis, y_axis, (series,) if known.any() else (), marked=True)


def _percent_axis(title: str) -> Axis:
    return Axis(title, {float(share): f"{share}%" for share in range(0, 101, 25)})


def _drawn(charts: list[Chart]) -> list[Chart]:
    return [chart for chart in charts if chart.series]
