"""Metrics of how close predictions come to labels.

An error is a distance in true eye distances: inf for a point that was not predicted, NaN for one that the label lacks.
Each labelled face takes the nearest prediction of its image, and a missed face fails every share. These are the
field's published definitions, so they do not use `data.matching`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.scheme import EYES, Scheme

FOUND = 0.5  # A prediction whose worse eye is further off than this is some other face.
CURVE_LIMITS = np.linspace(0, 0.25, 126)

# The key and title of each metric. All but the count of faces are percentages.
METRICS = {
    "faces": "Faces",
    "found": "Found",
    "eyes_0.05": "Both eyes within 0.05",
    "eyes_0.10": "Both eyes within 0.10",
    "eyes_0.25": "Both eyes within 0.25",
    "all_0.10": "Every point within 0.10",
    "mean_error": "Mean error",
    "extra_faces": "Extra faces per image",
}
LANDMARK_METRICS = {"within_0.05": "Within 0.05", "within_0.10": "Within 0.10", "mean_error": "Mean error"}

Metrics = dict[str, float | None]  # None where there is nothing to measure


@dataclass(frozen=True, eq=False, slots=True)
class Match:
    """A labelled face, and the prediction nearest to it."""

    file: str
    face: int  # its index among the image's labels
    scheme: Scheme
    truth: np.ndarray  # (landmarks, 2)
    predicted: np.ndarray  # (landmarks, 2); NaN if the image has no prediction
    errors: np.ndarray  # (landmarks,)
    eye_error: float  # of the worse eye
    predictions: int  # in the whole image

    @property
    def found(self) -> bool:
        """Whether the prediction is of this face at all."""
        return self.eye_error <= FOUND

    def verdict(self) -> str:
        """What is worst about the prediction, in a few words."""
        if not self.scheme.eye_distance(self.truth) > 0:
            return "Label has no eye distance"
        if not self.found:
            return "Missed"
        worst = int(np.nanargmax(self.errors))
        title = self.scheme.titles[worst]
        if np.isinf(self.errors[worst]):
            return f"{title} not placed"
        return f"{title} off by {self.errors[worst]:.2f}"


def point_errors(truth: np.ndarray, predicted: np.ndarray, unit: float) -> np.ndarray:
    """The errors of `predicted`, (..., landmarks, 2), in lengths of `unit`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = np.linalg.norm(predicted - truth, axis=-1) / unit
    errors = np.where(np.isnan(errors), np.inf, errors)
    return np.where(np.isnan(truth[:, 0]), np.nan, errors)


def nearest_match(truth: np.ndarray, predicted: Sequence[np.ndarray], scheme: Scheme, *, file: str, face: int) -> Match:
    """Pair the points of a label with the nearest of an image's predicted points, going by the worse eye."""
    candidates = np.array(predicted) if len(predicted) else np.full((1, *truth.shape), np.nan)
    eye_distance = float(scheme.eye_distance(truth))
    five_errors = point_errors(scheme.to_five(truth), scheme.to_five(candidates), eye_distance)
    eye_errors = five_errors[:, EYES].max(axis=1)
    nearest = eye_errors.argmin()
    return Match(
        file=file,
        face=face,
        scheme=scheme,
        truth=truth,
        predicted=candidates[nearest],
        errors=point_errors(truth, candidates[nearest], eye_distance),
        eye_error=float(eye_errors[nearest]),
        predictions=len(predicted),
    )


class Scores:
    """The metrics and error curves of some matches."""

    def __init__(self, matches: Iterable[Match], scheme: Scheme) -> None:
        self.matches = tuple(matches)
        self.scheme = scheme
        self.errors = np.array([match.errors for match in self.matches]).reshape(-1, len(scheme))
        self.eye_errors = np.array([match.eye_error for match in self.matches])
        self.found = self.eye_errors <= FOUND

    def __len__(self) -> int:
        return len(self.matches)

    def metrics(self) -> Metrics:
        """Each of `METRICS`. The mean error is over the placed points of found faces."""
        worst_errors = np.fmax.reduce(self.errors, axis=1)
        return {
            "faces": len(self),
            "found": _percentage(self.found),
            "eyes_0.05": _percentage(self.eye_errors <= 0.05),
            "eyes_0.10": _percentage(self.eye_errors <= 0.10),
            "eyes_0.25": _percentage(self.eye_errors <= 0.25),
            "all_0.10": _percentage(worst_errors <= 0.10),
            "mean_error": _mean_error(self.errors[self.found]),
            "extra_faces": self._extra_faces(),
        }

    def landmark_metrics(self) -> dict[str, Metrics]:
        """Each of `LANDMARK_METRICS` by landmark name, over the faces whose label has that point."""
        by_name = {}
        for name, errors in zip(self.scheme.names, self.errors.T, strict=True):
            labelled = errors[~np.isnan(errors)]
            by_name[name] = {
                "within_0.05": _percentage(labelled <= 0.05),
                "within_0.10": _percentage(labelled <= 0.10),
                "mean_error": _mean_error(errors[self.found]),
            }
        return by_name

    def curves(self) -> np.ndarray:
        """Cumulative error curves: a row for each of `curve_titles`, and a column for each of `CURVE_LIMITS`."""
        worse_eye = _cumulative(np.nan_to_num(self.eye_errors, nan=np.inf))
        landmarks = [_cumulative(errors[~np.isnan(errors)]) for errors in self.errors.T]
        return np.array([worse_eye, *landmarks])

    def worst(self, count: int) -> list[Match]:
        """The worst matches: missed faces first, then by the largest error among the points that were placed."""
        largest_errors = np.where(np.isfinite(self.errors), self.errors, 0).max(axis=1)
        largest_errors[~self.found] = np.inf
        order = np.argsort(-largest_errors, kind="stable")
        return [self.matches[index] for index in order[:count]]

    def _extra_faces(self) -> float | None:
        predictions = {match.file: match.predictions for match in self.matches}
        if not predictions:
            return None
        extra = sum(predictions.values()) - int(self.found.sum())
        return round(100 * (extra / len(predictions)), 2)


def curve_titles(scheme: Scheme) -> tuple[str, ...]:
    """The title of each row of `Scores.curves`."""
    return "Worse eye", *scheme.titles


def format_metric(key: str, value: float | None) -> str:
    """A metric's value as people read it."""
    if value is None:
        return "–"
    if key == "faces":
        return f"{value:,}"
    return f"{value:.2f}%"


def _cumulative(errors: np.ndarray) -> np.ndarray:
    """The percentage of `errors` within each of `CURVE_LIMITS`; NaN if there are none."""
    within = np.searchsorted(np.sort(errors), CURVE_LIMITS, side="right")
    return 100 * within / (len(errors) or np.nan)


def _percentage(values: np.ndarray) -> float | None:
    if not values.size:
        return None
    return round(100 * float(values.mean()), 2)


def _mean_error(errors: np.ndarray) -> float | None:
    return _percentage(errors[np.isfinite(errors)])
