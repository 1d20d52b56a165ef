"""An evaluation as tables, text and JSON."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from faceloupe.core.evaluation.evaluation import ACCEPTED, ALL, TEST_SET, TRAINED_ON, UNSEEN, Evaluation
from faceloupe.core.evaluation.experiments import break_down
from faceloupe.core.evaluation.finding import FINDING_METRICS, SIZES, FindingScores
from faceloupe.core.evaluation.metrics import (
    LANDMARK_METRICS,
    METRICS,
    Metrics,
    Scores,
    format_metric,
    landmark_parts,
)

UNITS = (
    "Errors are in true eye distances, or in face sizes where an eye is hidden. "
    "A missed face fails every share, and is left out of mean errors."
)
GROUP_NOTES = {
    TEST_SET: "Faces of the fixed test set, which training never saw.",
    UNSEEN: "Faces that training never saw.",
    ACCEPTED: "Labels that hold a model's own accepted points, on which its error is zero. These figures flatter it.",
    TRAINED_ON: "Faces that a model trained on. These figures flatter it.",
    ALL: "All faces together, with those that flatter a model.",
}

_BREAKDOWN_METRICS = {key: METRICS[key] for key in ("faces", "found", "all_0.10", "mean_error")}

Table = list[Sequence[str]]  # the first row is the header


def settings_lines(evaluation: Evaluation) -> list[str]:
    """A line for each predictor that names its model and settings."""
    lines = []
    for predictor in evaluation.predictors:
        description = predictor.describe()
        lines.append(description if description.startswith(predictor.name) else f"{predictor.name}: {description}")
    return lines


def measure_table(evaluation: Evaluation, group: str) -> Table:
    """A table with a row for each metric that could be measured, and a column for each predictor."""
    columns = [scores.metrics() for scores in evaluation.scores[group]]
    table: Table = [["", *evaluation.names]]
    for key, title in METRICS.items():
        if columns[0]["faces"] and any(metrics[key] is not None for metrics in columns):
            table.append([title, *(format_metric(key, metrics[key]) for metrics in columns)])
    table.append(["Time for an image", *(f"{1000 * seconds:.1f} ms" for seconds in evaluation.seconds)])
    return table


def landmark_table(by_predictor: Sequence[Scores]) -> Table:
    """A table with a row for each landmark, or for each group of a large scheme."""
    parts = landmark_parts(by_predictor[0].scheme) if len(by_predictor[0]) else {}
    rows = {title: [scores.metrics_of(landmarks) for scores in by_predictor] for title, landmarks in parts.items()}
    return _shared_table(rows, LANDMARK_METRICS)


def finding_table(by_predictor: Sequence[FindingScores]) -> Table:
    """A table with a row for each size of face that was labelled or found."""
    rows = {size: [scores.metrics(size) for scores in by_predictor] for size in SIZES}
    present = {
        size: row for size, row in rows.items() if any(each["faces"] or each["precision"] is not None for each in row)
    }
    return _shared_table(present, FINDING_METRICS)


def breakdown_table(evaluation: Evaluation, group: str, attribute: str) -> Table:
    """A table with a row for each value of an attribute."""
    by_value = break_down(evaluation, group, attribute)
    rows = {value: [scores.metrics() for scores in by_predictor] for value, by_predictor in by_value.items()}
    return _shared_table(rows, _BREAKDOWN_METRICS)


def tables(evaluation: Evaluation, group: str, attributes: Iterable[str] = ()) -> dict[str, Table]:
    """Every table of a group that has rows, by its title."""
    titled = {
        "Measures": measure_table(evaluation, group),
        "Landmarks": landmark_table(evaluation.scores[group]),
        "Finding": finding_table(evaluation.finding[group]),
    }
    titled |= {f"By {attribute}": breakdown_table(evaluation, group, attribute) for attribute in attributes}
    return {title: [[title, *header[1:]], *rows] for title, (header, *rows) in titled.items() if rows}


def _shared_table(rows: Mapping[str, Sequence[Metrics]], columns: Mapping[str, str]) -> Table:
    """A table whose cells hold every predictor's value, in order."""
    table: Table = [["", *columns.values()]]
    for title, by_predictor in rows.items():
        cells = [title]
        for key in columns:
            shown = by_predictor[:1] if key == "faces" else by_predictor
            cells.append(" / ".join(format_metric(key, metrics[key]) for metrics in shown))
        table.append(cells)
    return table


def table_text(table: Table) -> str:
    """A table as text in aligned columns: the first to the left, the others to the right."""
    first_width, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = []
    for title, *values in table:
        cells = [title.ljust(first_width), *map(str.rjust, values, widths)]
        lines.append("   ".join(cells))
    return "\n".join(lines)


def as_text(evaluation: Evaluation, attributes: Sequence[str] = ()) -> str:
    """The settings, and the tables of each group of faces, as text."""
    parts = ["\n".join(settings_lines(evaluation))]
    for group in evaluation.groups:
        parts.append(GROUP_NOTES[group])
        parts += map(table_text, tables(evaluation, group, attributes).values())
    return "\n\n".join([*parts, UNITS])


def as_json(evaluation: Evaluation, attributes: Sequence[str] = ()) -> dict[str, Any]:
    """The first predictor's results, with any others' under "against". Those of the unseen faces are at the top."""
    first, *others = (_results(evaluation, position, attributes) for position in range(len(evaluation.predictors)))
    return first | {"against": others} if others else first


def _results(evaluation: Evaluation, position: int, attributes: Sequence[str]) -> dict[str, Any]:
    def metrics(group: str) -> dict[str, Any]:
        scores = evaluation.scores[group][position]
        finding = evaluation.finding[group][position]
        result: dict[str, Any] = {**scores.metrics(), "landmarks": scores.landmark_metrics()}
        result["finding"] = {size: finding.metrics(size) for size in SIZES}
        for attribute in attributes:
            by_value = break_down(evaluation, group, attribute)
            result.setdefault("by", {})[attribute] = {
                value: each[position].metrics() for value, each in by_value.items()
            }
        return result

    predictor = evaluation.predictors[position]
    return metrics(UNSEEN) | {
        "name": predictor.name,
        "settings": predictor.describe(),
        "milliseconds": round(1000 * evaluation.seconds[position], 2),
        "test_set": metrics(TEST_SET),
        "accepted": metrics(ACCEPTED),
        "trained_on": metrics(TRAINED_ON),
        "all": metrics(ALL),
    }
