"""The confidence of each predicted point and face."""

import numpy as np

from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fit_pose, to_points
from faceloupe.core.detection.logistic import probability
from faceloupe.core.detection.refinement.refiner import Refined

# A logistic fit on CUHK validation.
_EVEN_ODDS_ERROR = 0.038  # the expected error, in eye distances, that gives a confidence of one half
_STEEPNESS = 6.1
UNREFINED_CONFIDENCE = 0.3  # of a point that only the verifier placed: a hidden one, or one on a very hard face


def refined_predictions(refined: Refined, logits: np.ndarray) -> list[Prediction]:
    """Predictions for refined faces with these log-odds.

    A point's confidence is the chance that it is within 0.1 eye distances. A face's is the chance that it is a face
    and that all its points are.
    """
    point_confidences = refined_confidences(refined)
    confidences = probability(logits) * point_confidences.prod(axis=1)
    return _predictions(to_points(refined.shapes), confidences, point_confidences)


def refined_confidences(refined: Refined) -> np.ndarray:
    """The confidence of each refined point, (faces, landmarks)."""
    points = to_points(refined.shapes)
    _, axes = fit_pose(refined.shapes)
    eye_distances = FIVE_POINTS.eye_distance(points)[:, None] / np.abs(axes)  # in face sizes, as the errors are
    even_odds_errors = _EVEN_ODDS_ERROR * np.maximum(eye_distances, 0.1)
    return 1 / (1 + (refined.errors / even_odds_errors) ** _STEEPNESS)


def voted_predictions(shapes: np.ndarray, support: np.ndarray, logits: np.ndarray) -> list[Prediction]:
    """Predictions without refinement, where a point's confidence grows with the windows that voted for it."""
    point_confidences = support / (support + 1)
    confidences = probability(logits) * point_confidences.mean(axis=1)
    return _predictions(to_points(shapes), confidences, point_confidences)


def _predictions(points: np.ndarray, confidences: np.ndarray, point_confidences: np.ndarray) -> list[Prediction]:
    return list(map(Prediction, points, confidences.tolist(), point_confidences.astype(float)))
