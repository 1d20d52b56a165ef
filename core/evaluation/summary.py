"""An evaluation as tables, text and JSON."""

from collections.abc import Sequence
from typing import Any

from faceloupe.core.evaluation.evaluation import ALL, TRAINED_ON, UNSEEN, Evaluation
from faceloupe.core.evaluation.metrics import LANDMARK_METRICS, METRICS, Scores, format_metric

UNITS = "Errors are in true eye distances. A missed face fails every share, and is left out of mean errors."
GROUP_NOTES = {
    UNSEEN: "Faces that training never saw.",
    TRAINED_ON: "Faces that a model trained on. These figures flatter it.",
    ALL: "Unseen and trained-on faces together.",
}

Table = list[Sequence[str]]  # the first row is the header


def measure_table(names: Sequence[str], by_predictor: Sequence[Scores]) -> Table:
    """A table with a row for each metric and a column for each predictor."""
    columns = [scores.metrics() for scores in by_predictor]
    table: Table = [["", *names]]
    for key, title in METRICS.items():
        cells = [format_metric(key, metrics[key]) for metrics in columns]
        table.append([title, *cells])
    return table


def landmark_table(by_predictor: Sequence[Scores]) -> Table:
    """A table with a row for each landmark. A cell holds every predictor's value, in order."""
    results = [scores.landmark_metrics() for scores in by_predictor]
    table: Table = [["", *LANDMARK_METRICS.values()]]
    for landmark in by_predictor[0].scheme.landmarks:
        row = [landmark.title]
        for key in LANDMARK_METRICS:
            values = [format_metric(key, result[landmark.name][key]) for result in results]
            row.append(" / ".join(values))
        table.append(row)
    return table


def table_text(table: Table) -> str:
    """A table as text in aligned columns: the first to the left, the others to the right."""
    first_width, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = []
    for title, *values in table:
        cells = [title.ljust(first_width), *map(str.rjust, values, widths)]
        lines.append("   ".join(cells))
    return "\n".join(lines)


def as_text(evaluation: Evaluation) -> str:
    """The tables of each group of faces, as text."""
    parts = []
    for group in evaluation.groups:
        by_predictor = evaluation.scores[group]
        parts.append(GROUP_NOTES[group])
        parts.append(table_text(measure_table(evaluation.names, by_predictor)))
        parts.append(table_text(landmark_table(by_predictor)))
    return "\n\n".join([*parts, UNITS])


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    """The first predictor's metrics: those of the unseen faces at the top, then "trained_on" and "all"."""

    def metrics(group: str) -> dict[str, Any]:
        scores = evaluation.scores[group][0]
        return {**scores.metrics(), "landmarks": scores.landmark_metrics()}

    return metrics(UNSEEN) | {"trained_on": metrics(TRAINED_ON), "all": metrics(ALL)}
