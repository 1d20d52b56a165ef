"""The four methods of the cascade paper's Table 2, two of which need its baseline: one-way cascades."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.resources import RESOURCES
from faceloupe.core.detection.cascade.classifier import Cascade, SubClassifier
from faceloupe.core.detection.cascade.locate import SIDE
from faceloupe.core.detection.model import default_model
from faceloupe.core.detection.settings import Method, Settings, Strategy
from faceloupe.core.evaluation.predictors import Predictor

ONE_WAY_CASCADES = RESOURCES / "one-way-cascades.npz"
FUSED = 3  # one-way cascades for each landmark, each trained on its own sample of the positives

_FIELDS = ("rectangles", "binning", "tables", "thresholds", "stages")


def table_two_predictors() -> list[Predictor]:
    """The table's columns, in its order. All share the default model's finder and training faces."""
    bidirectional = default_model()
    cascades = load_one_way(len(bidirectional.cascades))
    fused = replace(bidirectional, cascades=cascades)
    single = replace(bidirectional, cascades=tuple(Cascade(SIDE, each.columns[:1]) for each in cascades))
    weighted = Settings(method=Method.CASCADE, strategy=Strategy.WEIGHTED)
    first_hit = Settings(method=Method.CASCADE, strategy=Strategy.FIRST_HIT)
    return [
        Predictor("Weighted", bidirectional, weighted, model_name="Default model"),
        Predictor("First hit", bidirectional, first_hit, model_name="Default model"),
        Predictor("One-way, fused", fused, weighted, model_name=f"{FUSED} one-way cascades"),
        Predictor("One-way", single, weighted, model_name="A one-way cascade"),
    ]


def load_one_way(count: int) -> tuple[Cascade, ...]:
    """The shipped one-way cascades of `count` landmarks, with each landmark's side by side as columns."""
    cascades = []
    with np.load(ONE_WAY_CASCADES) as archive:
        for landmark in range(count):
            columns = [
                SubClassifier(**{field: archive[f"{landmark}/{column}/{field}"] for field in _FIELDS})
                for column in range(FUSED)
            ]
            cascades.append(Cascade(SIDE, tuple(columns)))
    return tuple(cascades)


def save_one_way(path: Path, cascades: Sequence[Cascade]) -> None:
    """Write cascades as `load_one_way` reads them."""
    arrays: dict[str, Any] = {}
    for landmark, cascade in enumerate(cascades):
        for index, column in enumerate(cascade.columns):
            arrays |= {f"{landmark}/{index}/{field}": getattr(column, field) for field in _FIELDS}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **arrays)
