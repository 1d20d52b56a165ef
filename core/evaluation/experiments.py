"""Sets of predictors that answer a question, and an evaluation's metrics broken down by an attribute."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.dataset.table import FaceTable, TextColumn
from faceloupe.core.evaluation.evaluation import Evaluation
from faceloupe.core.evaluation.metrics import Match, Scores
from faceloupe.core.evaluation.predictors import Predictor
from faceloupe.core.evaluation.settings_text import SWEEPS, can_move, with_setting

NOT_SET = "not set"

# For each computed attribute, the edges between its ranges, and its unit.
_RANGES = {"size": ((20, 40, 100), " px"), "roll": ((10, 30, 60), "°"), "turn": ((15, 30, 45), "°")}


def sweep(predictor: Predictor, setting: str) -> list[Predictor]:
    """A predictor for each value of a setting, named after the value."""
    if setting not in SWEEPS:
        raise FaceloupeError(f"{setting!r} cannot be swept; these can: {', '.join(SWEEPS)}")
    method = predictor.settings.method
    if not can_move(setting, method):
        raise FaceloupeError(f"{setting} cannot move the points of the {method} method; choose another method")
    return [
        replace(
            predictor,
            name=value if isinstance(value, str) else f"{value:g}",
            model_name=predictor.model_name or predictor.name,
            settings=with_setting(predictor.settings, setting, value),
        )
        for value in SWEEPS[setting]
    ]


def attribute_names(labels: LabelSet) -> list[str]:
    """What an evaluation can be broken down by: the faces' attributes, the images' tags, and what is computed."""
    table = FaceTable(labels.images, labels.scheme)
    return [*sorted(table.attribute_names | table.tag_names), *_RANGES, "folder", "split", "author"]


def check_attribute(labels: LabelSet, attribute: str) -> None:
    """Refuse a name that is not one of `attribute_names`."""
    known = attribute_names(labels)
    if attribute not in known:
        raise FaceloupeError(f"no face has the attribute {attribute!r}; these are known: {', '.join(known)}")


def break_down(evaluation: Evaluation, group: str, attribute: str) -> dict[str, tuple[Scores, ...]]:
    """Each predictor's scores on the faces of a group, by their value of one of `attribute_names`."""
    labels = evaluation.labels
    table = FaceTable(labels.images, labels.scheme)
    column = _ranges(table, attribute) if attribute in _RANGES else table.text(attribute)
    first_rows = {image.file: row for image, row in zip(labels.images, table.first_rows.tolist(), strict=True)}
    by_code: dict[int, list[tuple[Match, ...]]] = defaultdict(list)
    for matches in zip(*(scores.matches for scores in evaluation.scores[group]), strict=True):
        row = first_rows[matches[0].file] + matches[0].face
        by_code[int(column.codes[row])].append(matches)
    codes = sorted(by_code) if attribute in _RANGES else sorted(by_code, key=column.values.__getitem__)
    by_value = {}
    for code in codes:
        by_predictor = zip(*by_code[code], strict=True)
        by_value[column.values[code] or NOT_SET] = tuple(Scores(matches, labels.scheme) for matches in by_predictor)
    return by_value


def _ranges(table: FaceTable, name: str) -> TextColumn:
    """A computed column, as the range that each row falls in."""
    edges, unit = _RANGES[name]
    between = [f"{start} to {end}{unit}" for start, end in pairwise(edges)]
    values = ["", f"under {edges[0]}{unit}", *between, f"{edges[-1]}{unit} or more"]
    numbers = table.numbers(name)
    return TextColumn(np.where(np.isnan(numbers), 0, 1 + np.digitize(numbers, edges)), values)
