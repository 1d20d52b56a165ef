"""Metrics of how close predicted points come to labelled ones.

An error is a distance in true eye distances: inf for a point that was not predicted, NaN for one that the label lacks.
Each labelled face takes the prediction of its image whose worse eye is nearest, and a missed face fails every share.
These are the field's published definitions. A face that does not show both eyes has no eye distance to go by, so it is
measured and matched by its size.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.data.matching import face_distances, face_size
from faceloupe.core.data.scheme import EYES, Scheme

FOUND = 0.5  # A prediction whose worse eye is further off than this is some other face.
CURVE_LIMITS = np.linspace(0, 0.25, 126)
_MOST_LANDMARK_ROWS = 11  # Beyond this, tables and charts have a row for each group of landmarks.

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


@dataclass(frozen=True, eq=False, slots=True, kw_only=True)
class Match:
    """A labelled face, and the prediction nearest to it."""

    file: str
    face: int  # its index among the image's labels
    scheme: Scheme
    truth: np.ndarray  # (landmarks, 2)
    box: Box | None  # the label's
    predicted: np.ndarray  # (landmarks, 2); NaN if the image has no prediction
    found: bool  # the prediction is of this face
    errors: np.ndarray  # (landmarks,)
    eye_error: float  # of the worse of the labelled eyes; NaN if neither is labelled
    predictions: int | None  # in the whole image; None if it may hold faces that nobody labelled

    @property
    def mean_error(self) -> float:
        """The mean over the points that are labelled and placed; inf if the face was missed."""
        placed = self.errors[np.isfinite(self.errors)]
        return float(placed.mean()) if self.found and placed.size else np.inf

    def verdict(self) -> str:
        """What is worst about the prediction, in a few words."""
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


def nearest_match(
    truth: Face | np.ndarray,
    predicted: Sequence[np.ndarray],
    scheme: Scheme,
    *,
    file: str,
    face: int,
    complete: bool = True,
) -> Match:
    """Pair a label with the nearest of an image's predicted points. `complete` says that all its faces are labelled."""
    label = truth if isinstance(truth, Face) else Face(truth)
    candidates = np.array(predicted) if len(predicted) else np.full((1, *label.points.shape), np.nan)
    unit = float(scheme.eye_distance(label.visible_points))
    by_eyes = unit > 0
    if not by_eyes:
        unit = face_size(label, scheme)
    if not unit > 0:  # A lone point has no size, so the predictions' stands in.
        unit = np.fmax.reduce([face_size(points, scheme) for points in candidates])
    five_errors = point_errors(scheme.to_five(label.points), scheme.to_five(candidates), unit)
    eye_errors = np.fmax.reduce(five_errors[:, EYES], axis=1)
    distances = eye_errors if by_eyes else face_distances([label], list(candidates), scheme)[0]
    nearest = distances.argmin()
    return Match(
        file=file,
        face=face,
        scheme=scheme,
        truth=label.points,
        box=label.box,
        predicted=candidates[nearest],
        found=bool(distances[nearest] <= FOUND if by_eyes else np.isfinite(distances[nearest])),
        errors=point_errors(label.points, candidates[nearest], unit),
        eye_error=float(eye_errors[nearest]),
        predictions=len(predicted) if complete else None,
    )


def landmark_parts(scheme: Scheme) -> dict[str, list[int]]:
    """The rows of tables and charts, by title: each landmark of a small scheme, or each group of a large one."""
    if len(scheme) <= _MOST_LANDMARK_ROWS and len(set(scheme.titles)) == len(scheme):
        return {title: [index] for index, title in enumerate(scheme.titles)}
    parts: dict[str, list[int]] = {}
    for index, landmark in enumerate(scheme.landmarks):
        parts.setdefault(landmark.group or "Other points", []).append(index)
    if 1 < len(parts) <= _MOST_LANDMARK_ROWS:
        return parts
    return {"All points": list(range(len(scheme)))}


class Scores:
    """The metrics and error curves of some matches."""

    def __init__(self, matches: Iterable[Match], scheme: Scheme) -> None:
        self.matches = tuple(matches)
        self.scheme = scheme
        self.errors = np.array([match.errors for match in self.matches]).reshape(-1, len(scheme))
        self.found = np.array([match.found for match in self.matches], bool)
        eye_errors = np.array([match.eye_error for match in self.matches])
        self._eye_errors = eye_errors[~np.isnan(eye_errors)]

    def __len__(self) -> int:
        return len(self.matches)

    def metrics(self) -> Metrics:
        """Each of `METRICS`. The mean error is over the placed points of found faces."""
        worst_errors = np.fmax.reduce(self.errors, axis=1)
        return {
            "faces": len(self),
            "found": percentage(self.found),
            "eyes_0.05": percentage(self._eye_errors <= 0.05),
            "eyes_0.10": percentage(self._eye_errors <= 0.10),
            "eyes_0.25": percentage(self._eye_errors <= 0.25),
            "all_0.10": percentage(worst_errors <= 0.10),
            "mean_error": _mean_error(self.errors[self.found]),
            "extra_faces": self._extra_faces(),
        }

    def metrics_of(self, landmarks: list[int]) -> Metrics:
        """Each of `LANDMARK_METRICS`, over the labelled points of these landmarks."""
        labelled = self._labelled(landmarks)
        return {
            "within_0.05": percentage(labelled <= 0.05),
            "within_0.10": percentage(labelled <= 0.10),
            "mean_error": _mean_error(self.errors[self.found][:, landmarks]),
        }

    def landmark_metrics(self) -> dict[str, Metrics]:
        """Each of `LANDMARK_METRICS` by landmark name."""
        return {name: self.metrics_of([index]) for index, name in enumerate(self.scheme.names)}

    def curves(self) -> np.ndarray:
        """Cumulative error curves: a row for each of `curve_titles`, and a column for each of `CURVE_LIMITS`."""
        whole_face = self._eye_errors
        if not _has_eyes(self.scheme):
            whole_face = np.array([match.mean_error for match in self.matches])
        parts = [self._labelled(landmarks) for landmarks in landmark_parts(self.scheme).values()]
        return np.array([_cumulative(errors) for errors in (whole_face, *parts)])

    def worst(self, count: int) -> list[Match]:
        """The worst matches: missed faces first, then by the largest error among the points that were placed."""
        largest_errors = np.where(np.isfinite(self.errors), self.errors, 0).max(axis=1)
        largest_errors[~self.found] = np.inf
        order = np.argsort(-largest_errors, kind="stable")
        return [self.matches[index] for index in order[:count]]

    def _labelled(self, landmarks: list[int]) -> np.ndarray:
        errors = self.errors[:, landmarks]
        return errors[~np.isnan(errors)]

    def _extra_faces(self) -> float | None:
        counted = [match for match in self.matches if match.predictions is not None]
        predictions = {match.file: match.predictions or 0 for match in counted}
        if not predictions:
            return None
        extra = sum(predictions.values()) - sum(match.found for match in counted)
        return round(100 * (extra / len(predictions)), 2)


def curve_titles(scheme: Scheme) -> tuple[str, ...]:
    """The title of each row of `Scores.curves`."""
    return "Worse eye" if _has_eyes(scheme) else "Mean of a face", *landmark_parts(scheme)


def _has_eyes(scheme: Scheme) -> bool:
    return all(scheme.anchors[eye] for eye in EYES)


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


def percentage(values: np.ndarray) -> float | None:
    """The mean of `values` as a percentage; None if there are none."""
    if not values.size:
        return None
    return round(100 * float(values.mean()), 2)


def _mean_error(errors: np.ndarray) -> float | None:
    return percentage(errors[np.isfinite(errors)])
