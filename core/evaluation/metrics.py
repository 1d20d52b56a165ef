"""How close predictions come to labels.

An error is a distance in true eye distances: inf for a point that was not predicted, NaN for one that the label lacks.
Each labelled face takes the nearest prediction of its image, and a missed face fails every share.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.scheme import EYES, FIVE_POINTS, Scheme

FOUND = 0.5  # A prediction whose worse eye is further off than this is some other face.
CURVE_LIMITS = np.linspace(0, 0.25, 126)

# The key and title of each figure. All but the count of faces are percentages.
MEASURES = {
    "faces": "Faces",
    "found": "Found",
    "eyes_0.05": "Both eyes within 0.05",
    "eyes_0.10": "Both eyes within 0.10",
    "eyes_0.25": "Both eyes within 0.25",
    "all_0.10": "Every point within 0.10",
    "mean_error": "Mean error",
    "extra_faces": "Extra faces per image",
}
LANDMARK_MEASURES = {"within_0.05": "Within 0.05", "within_0.10": "Within 0.10", "mean_error": "Mean error"}

Figures = dict[str, float | None]  # None where there is nothing to measure


@dataclass(frozen=True, eq=False, slots=True)
class Match:
    """A labelled face, and the prediction nearest to it."""

    file: str
    face: int  # its place among the image's labels
    truth: np.ndarray  # (landmarks, 2)
    predicted: np.ndarray  # (landmarks, 2); NaN if the image has no prediction
    errors: np.ndarray  # (landmarks,)
    predictions: int  # in the whole image

    @property
    def found(self) -> bool:
        """Whether the prediction is of this face at all."""
        return bool(self.errors[EYES].max() <= FOUND)

    def verdict(self) -> str:
        """What is worst about the prediction, in a few words."""
        if not FIVE_POINTS.eye_distance(self.truth) > 0:
            return "Label has no eye distance"
        if not self.found:
            return "Missed"
        worst = int(np.nanargmax(self.errors))
        error = self.errors[worst]
        return f"{FIVE_POINTS.titles[worst]} " + (f"off by {error:.2f}" if np.isfinite(error) else "not placed")


def curve_titles(scheme: Scheme) -> tuple[str, ...]:
    """The title of each row of `Scores.curves`."""
    return "Worse eye", *scheme.titles


def point_errors(truth: np.ndarray, predicted: np.ndarray, unit: float) -> np.ndarray:
    """The errors of `predicted`, (..., landmarks, 2), in lengths of `unit`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = np.linalg.norm(predicted - truth, axis=-1) / unit
    return np.where(np.isnan(truth[:, 0]), np.nan, np.where(np.isnan(errors), np.inf, errors))


def match_face(file: str, face: int, truth: np.ndarray, predicted: Sequence[np.ndarray]) -> Match:
    """Pair the points of a label with the nearest of an image's predicted points, going by the worse eye."""
    candidates = np.array(predicted) if len(predicted) else np.full((1, *truth.shape), np.nan)
    errors = point_errors(truth, candidates, float(FIVE_POINTS.eye_distance(truth)))
    nearest = errors[:, EYES].max(axis=1).argmin()
    return Match(file, face, truth, candidates[nearest], errors[nearest], len(predicted))


class Scores:
    """The figures of some matches."""

    def __init__(self, matches: Iterable[Match]) -> None:
        self.matches = tuple(matches)
        self.errors = np.array([match.errors for match in self.matches]).reshape(-1, len(FIVE_POINTS))
        self.eye_errors = self.errors[:, EYES].max(axis=1)
        self.found = self.eye_errors <= FOUND
        self.worst_errors = np.fmax.reduce(self.errors, axis=1)

    def __len__(self) -> int:
        return len(self.matches)

    def metrics(self) -> Figures:
        """Each of `MEASURES`. The mean error is over the placed points of found faces."""
        predictions = {match.file: match.predictions for match in self.matches}
        extra = sum(predictions.values()) - int(self.found.sum())
        return {
            "faces": len(self),
            "found": _percentage(self.found),
            "eyes_0.05": _percentage(self.eye_errors <= 0.05),
            "eyes_0.10": _percentage(self.eye_errors <= 0.10),
            "eyes_0.25": _percentage(self.eye_errors <= 0.25),
            "all_0.10": _percentage(self.worst_errors <= 0.10),
            "mean_error": _mean_error(self.errors[self.found]),
            "extra_faces": round(100 * (extra / len(predictions)), 2) if predictions else None,
        }

    def landmark_metrics(self) -> dict[str, Figures]:
        """Each of `LANDMARK_MEASURES` by landmark name, over the faces whose label has that point."""
        return {
            name: {
                "within_0.05": _percentage(errors[~np.isnan(errors)] <= 0.05),
                "within_0.10": _percentage(errors[~np.isnan(errors)] <= 0.10),
                "mean_error": _mean_error(errors[self.found]),
            }
            for name, errors in zip(FIVE_POINTS.names, self.errors.T, strict=True)
        }

    def curves(self) -> np.ndarray:
        """(CURVES, CURVE_LIMITS): the percentage of faces within each limit; NaN for a landmark that no label has."""
        series = [np.nan_to_num(self.eye_errors, nan=np.inf), *(errors[~np.isnan(errors)] for errors in self.errors.T)]
        within = [np.searchsorted(np.sort(errors), CURVE_LIMITS, side="right") for errors in series]
        return 100 * np.array(within) / np.array([[len(errors) or np.nan] for errors in series])

    def worst(self, count: int) -> list[Match]:
        """Missed faces first, then by the largest error among the points that were placed."""
        placed = np.where(np.isfinite(self.errors), self.errors, 0).max(axis=1)
        return [
            self.matches[index] for index in np.argsort(-np.where(self.found, placed, np.inf), kind="stable")[:count]
        ]


def format_figure(key: str, value: float | None) -> str:
    """A figure as people read it."""
    if value is None:
        return "–"
    return f"{value:,}" if key == "faces" else f"{value:.2f}%"


def _percentage(values: np.ndarray) -> float | None:
    return round(100 * float(values.mean()), 2) if values.size else None


def _mean_error(errors: np.ndarray) -> float | None:
    return _percentage(errors[np.isfinite(errors)])
