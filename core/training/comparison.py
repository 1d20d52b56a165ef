"""Whether a new model is worse than the old one, judged on labels that may themselves be imperfect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import Face, LabelledImage
from faceloupe.core.data.matching import face_distances, face_size
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.evaluation.metrics import METRICS, Metrics, Scores, format_metric, nearest_match, point_errors
from faceloupe.core.training.data.training_set import is_usable, known_points

TOLERANCE = 0.01  # face sizes; errors finer than people can label cost nothing
_ACCEPTED_TOLERANCE = (
    0.05  # for a point that was accepted as a model placed it, which shows only that it was near enough
)
# A wrong label is far from both models. With errors capped, it costs them the same.
CAP = 0.2
_MISSED_FACE_COST = 0.5  # Adding a face takes a person several times as long as deleting one.
_FALSE_FACE_COST = 0.1
_CLEAR_GAIN = 2.0  # standard errors
_FEWEST_FOR_BETTER = 3  # faces
_SAME_PLACE = 0.005  # face sizes; a model's answers differ by less from one setting to another, and people's by more
_UNKNOWN_SIZE = 40.0  # pixels, for a face of one point and no box

EXCESS_ERROR = (
    f"Excess error decides. It forgives each point its first {TOLERANCE:.0%}, or {_ACCEPTED_TOLERANCE:.0%} if you "
    "only accepted it, is capped so that a wrong label costs both models the same, and charges for missed and false "
    "faces."
)

_SHOWN = ("found", "eyes_0.10", "all_0.10", "mean_error", "extra_faces")


class HeldOutImage(NamedTuple):
    """An image's labels, and the points of the faces that each model found in it."""

    labels: LabelledImage
    old: Sequence[np.ndarray]
    new: Sequence[np.ndarray]
    # If given, the predictions are of the usable faces, one each and in order, and these are their sizes in pixels.
    sizes: Sequence[float] = ()


@dataclass(frozen=True)
class Comparison:
    """Two models' metrics on the same held-out faces: those of `METRICS`, and "excess_error", which decides."""

    old: Metrics
    new: Metrics
    independent: bool  # False if the old model had already learnt from the faces, there being no others
    better: bool  # the gain is too steady from face to face to be chance
    # Each model's mean, capped, in face sizes, on found faces that are not just the old one's answer; None if none is.
    point_errors: tuple[float, float] | None

    @property
    def no_worse(self) -> bool:
        """Whether the new model may replace the old one unasked."""
        return _excess_error(self.new) <= _excess_error(self.old)

    def finding(self) -> str:
        """The result in a few words, such as "better on 40 held-out faces"."""
        if not self.no_worse:
            result = "worse" if self.independent else "unproven"
        elif self.better:
            result = "better"
        else:
            result = "no worse"
        faces = int(self.old["faces"] or 0)
        return f"{result} on {counted(faces, 'held-out face')}"

    def rows(self) -> list[tuple[str, str, str]]:
        """The title of each metric, with the old and the new model's value. The first decides."""
        titles = {"excess_error": "Excess error"} | {key: METRICS[key] for key in _SHOWN if self.old[key] is not None}
        return [
            (title, format_metric(key, self.old[key]), format_metric(key, self.new[key]))
            for key, title in titles.items()
        ]


def compare(images: Sequence[HeldOutImage], scheme: Scheme, *, independent: bool) -> Comparison:
    """Compare two models on `images`. Only confirmed, visible points are truth, and there must be some."""
    costs: list[tuple[float, float]] = []  # the old and the new model's, for each face and each image with false ones
    errors = []
    for image in images:
        old_points, old_extra = _matched(image, image.old, scheme)
        new_points, new_extra = _matched(image, image.new, scheme)
        usable = filter(is_usable, image.labels.faces)
        for index, (face, old, new) in enumerate(zip(usable, old_points, new_points, strict=True)):
            truth = known_points(face)
            size = image.sizes[index] if image.sizes else np.nan_to_num(face_size(face, scheme), nan=_UNKNOWN_SIZE)
            both = [None if each is None else point_errors(truth, each, size).clip(max=CAP) for each in (old, new)]
            accepted = _accepted(face, both[0])
            tolerances = np.where(accepted, _ACCEPTED_TOLERANCE, TOLERANCE)
            costs.append((_cost(both[0], tolerances), _cost(both[1], tolerances)))
            if both[0] is not None and both[1] is not None and not accepted[np.isfinite(truth[:, 0])].all():
                errors.append((np.nanmean(both[0]), np.nanmean(both[1])))
        # An extra face that both models find may be a real one that nobody labelled, and says nothing about either.
        if old_extra != new_extra and (image.labels.complete or image.labels.false_faces):
            shared = min(old_extra, new_extra)
            costs.append((_FALSE_FACE_COST * (old_extra - shared), _FALSE_FACE_COST * (new_extra - shared)))
    old_cost, new_cost = np.sum(costs, axis=0).tolist()
    is_steady = len(costs) >= _FEWEST_FOR_BETTER and is_steady_gain(-np.diff(costs)[:, 0], _CLEAR_GAIN)
    return Comparison(
        old=_metrics([(image.labels, image.old) for image in images], old_cost, scheme),
        new=_metrics([(image.labels, image.new) for image in images], new_cost, scheme),
        independent=independent,
        better=is_steady and new_cost < 0.98 * old_cost,
        point_errors=tuple(np.mean(errors, axis=0).tolist()) if errors else None,
    )


def _accepted(face: Face, old_errors: np.ndarray | None) -> np.ndarray:
    """Which of a face's points are a model's answers that the person let stand."""
    if face.moved.any():
        return ~face.moved
    if old_errors is None or np.nanmedian(old_errors) > _SAME_PLACE:
        return face.moved
    return old_errors < 3 * _SAME_PLACE


def _cost(errors: np.ndarray | None, tolerances: np.ndarray) -> float:
    return _MISSED_FACE_COST if errors is None else float(np.nanmean(np.maximum(errors - tolerances, 0)))


def _excess_error(metrics: Metrics) -> float:
    return metrics["excess_error"] or 0


def _metrics(results: list[tuple[LabelledImage, Sequence[np.ndarray]]], cost: float, scheme: Scheme) -> Metrics:
    """One model's metrics, from each image's labels and predictions, and from its total `cost`."""
    matches = [
        nearest_match(known_points(face), predicted, scheme, file=image.file, face=index)
        for image, predicted in results
        for index, face in enumerate(image.faces)
        if is_usable(face)
    ]
    return Scores(matches, scheme).metrics() | {"excess_error": round(100 * cost / len(matches), 2)}


def _matched(
    image: HeldOutImage, predicted: Sequence[np.ndarray], scheme: Scheme
) -> tuple[list[np.ndarray | None], int]:
    """The prediction for each usable face, if it has one, and the number that are of no labelled face."""
    if image.sizes:
        return list(predicted), 0
    matched = []
    extra = set(range(len(predicted)))
    faces = image.labels.faces
    for face, distances in zip(faces, face_distances(faces, predicted, scheme), strict=True):
        nearest = int(distances.argmin()) if np.isfinite(distances).any() else None
        extra -= {nearest}
        if is_usable(face):
            matched.append(None if nearest is None else predicted[nearest])
    return matched, len(extra)


def is_steady_gain(gains: np.ndarray, standard_errors: float) -> bool:
    """A paired t-test on each face's gain. However large, that of a single face is one standard error and no more."""
    return bool(gains.mean() > standard_errors * gains.std(ddof=1) / np.sqrt(len(gains)))
