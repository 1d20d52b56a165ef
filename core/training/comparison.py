"""Whether a new model is worse than the old one, judged on labels that may themselves be imperfect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import LabelledImage
from faceloupe.core.data.matching import face_distances, face_size
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.evaluation.metrics import METRICS, Metrics, Scores, format_metric, nearest_match, point_errors
from faceloupe.core.training.data.training_set import is_usable

# In face sizes. A point that a person merely accepted is the old model's own answer, which would make that model
# unbeatable: so errors finer than people correct cost nothing.
TOLERANCE = 0.02
# A wrong label is far from both models. With errors capped, it costs them the same.
CAP = 0.2
_MISSED_FACE_COST = 0.5  # Adding a face takes a person several times as long as deleting one.
_FALSE_FACE_COST = 0.1

EXCESS_ERROR = (
    f"Excess error decides. It forgives each point its first {TOLERANCE:.0%}, is capped so that a wrong label costs "
    "both models the same, and charges for missed and false faces."
)

_SHOWN = ("found", "eyes_0.10", "all_0.10", "mean_error", "extra_faces")


class HeldOutImage(NamedTuple):
    """An image's labels, and the points of the faces that each model found in it."""

    labels: LabelledImage
    old: Sequence[np.ndarray]
    new: Sequence[np.ndarray]


@dataclass(frozen=True)
class Comparison:
    """Two models' metrics on the same held-out faces: those of `METRICS`, and "excess_error", which decides."""

    old: Metrics
    new: Metrics
    independent: bool  # False if the old model had already learnt from the faces, there being no others

    @property
    def no_worse(self) -> bool:
        """Whether the new model may replace the old one unasked."""
        return _excess_error(self.new) <= _excess_error(self.old)

    def finding(self) -> str:
        """The result in a few words, such as "better on 40 held-out faces"."""
        if not self.no_worse:
            result = "worse" if self.independent else "unproven"
        elif _excess_error(self.new) < 0.98 * _excess_error(self.old):
            result = "better"
        else:
            result = "no worse"
        faces = int(self.old["faces"] or 0)
        return f"{result} on {counted(faces, 'held-out face')}"

    def rows(self) -> list[tuple[str, str, str]]:
        """The title of each metric, with the old and the new model's value. The first decides."""
        titles = {"excess_error": "Excess error"} | {key: METRICS[key] for key in _SHOWN}
        return [
            (title, format_metric(key, self.old[key]), format_metric(key, self.new[key]))
            for key, title in titles.items()
        ]


def compare(images: Sequence[HeldOutImage], scheme: Scheme, *, independent: bool) -> Comparison:
    """Compare two models on `images`. Only confirmed, visible points are truth, and there must be some."""
    old_cost = 0.0
    new_cost = 0.0
    for image in images:
        old_errors, old_extra = _cost(image.labels, image.old, scheme)
        new_errors, new_extra = _cost(image.labels, image.new, scheme)
        # An extra face that both models find may be a real one that nobody labelled, and says nothing about either.
        shared_extra = min(old_extra, new_extra)
        old_cost += old_errors + _FALSE_FACE_COST * (old_extra - shared_extra)
        new_cost += new_errors + _FALSE_FACE_COST * (new_extra - shared_extra)
    return Comparison(
        old=_metrics([(image.labels, image.old) for image in images], old_cost, scheme),
        new=_metrics([(image.labels, image.new) for image in images], new_cost, scheme),
        independent=independent,
    )


def _excess_error(metrics: Metrics) -> float:
    return metrics["excess_error"] or 0


def _metrics(results: list[tuple[LabelledImage, Sequence[np.ndarray]]], cost: float, scheme: Scheme) -> Metrics:
    """One model's metrics, from each image's labels and predictions, and from its total `cost`."""
    matches = [
        nearest_match(face.visible_points, predicted, scheme, file=image.file, face=index)
        for image, predicted in results
        for index, face in enumerate(image.faces)
        if is_usable(face)
    ]
    return Scores(matches, scheme).metrics() | {"excess_error": round(100 * cost / len(matches), 2)}


def _cost(image: LabelledImage, predicted: Sequence[np.ndarray], scheme: Scheme) -> tuple[float, int]:
    """The cost of an image's labelled faces, and the number of predictions that are of no labelled face.

    It is measured in face sizes, so a face with a hidden eye counts like any other.
    """
    cost = 0.0
    extra = set(range(len(predicted)))
    for face, distances in zip(image.faces, face_distances(image.faces, predicted, scheme), strict=True):
        if not np.isfinite(distances).any():
            cost += _MISSED_FACE_COST * is_usable(face)
            continue
        nearest = int(distances.argmin())
        extra.discard(nearest)
        if is_usable(face):
            truth = face.visible_points
            errors = point_errors(truth, predicted[nearest], face_size(truth, scheme))
            cost += float(np.nanmean(errors.clip(TOLERANCE, CAP) - TOLERANCE))
    return cost, len(extra)
