"""An evaluation as tables, text and JSON."""

from collections.abc import Sequence
from typing import Any

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.evaluation.evaluation import ALL, TRAINED_ON, UNSEEN, Evaluation
from faceloupe.core.evaluation.metrics import LANDMARK_MEASURES, MEASURES, Scores, format_figure

UNITS = "Errors are in true eye distances. A missed face fails every share, and is left out of mean errors."
GROUP_NOTES = {
    UNSEEN: "Faces that training never saw.",
    TRAINED_ON: "Faces that a model trained on. These figures flatter it.",
    ALL: "Unseen and trained-on faces together.",
}

Table = list[Sequence[str]]  # the first row is the header


def measure_table(names: Sequence[str], sides: Sequence[Scores]) -> Table:
    """A row for each measure and a column for each contender."""
    figures = [scores.metrics() for scores in sides]
    rows = [[title, *(format_figure(key, side[key]) for side in figures)] for key, title in MEASURES.items()]
    return [["", *names], *rows]


def landmark_table(sides: Sequence[Scores]) -> Table:
    """A row for each landmark. A cell holds every contender's figure, in order."""
    figures = [scores.landmark_metrics() for scores in sides]
    rows = [
        [title, *(" / ".join(format_figure(key, side[name][key]) for side in figures) for key in LANDMARK_MEASURES)]
        for name, title in zip(FIVE_POINTS.names, FIVE_POINTS.titles, strict=True)
    ]
    return [["", *LANDMARK_MEASURES.values()], *rows]


def table_text(table: Table) -> str:
    """Aligned columns: the first to the left, the figures to the right."""
    first, *others = (max(map(len, column)) for column in zip(*table, strict=True))
    return "\n".join("   ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in table)


def as_text(evaluation: Evaluation) -> str:
    """The tables of each group of faces."""
    parts = []
    for group in evaluation.groups:
        sides = evaluation.scores[group]
        parts += [GROUP_NOTES[group], *map(table_text, (measure_table(evaluation.names, sides), landmark_table(sides)))]
    return "\n\n".join([*parts, UNITS])


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    """The first contender's figures: those of the unseen faces at the top, then "trained_on" and "all"."""

    def figures(group: str) -> dict[str, Any]:
        scores = evaluation.scores[group][0]
        return {**scores.metrics(), "landmarks": scores.landmark_metrics()}

    return figures(UNSEEN) | {"trained_on": figures(TRAINED_ON), "all": figures(ALL)}
