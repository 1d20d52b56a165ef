"""How sure the pipeline is of each point and each face."""

import numpy as np

from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fit_pose, to_points
from faceloupe.core.detection.refinement.refiner import Refined
from faceloupe.core.detection.refinement.regressor import probability

# A logistic fit on CUHK validation. `_EVEN_ODDS` is the expected error, in eye distances, that gives one half.
_EVEN_ODDS, _STEEPNESS = 0.038, 6.1


def refined_predictions(refined: Refined, logits: np.ndarray) -> list[Prediction]:
    """A point's confidence is the chance that it is within 0.1 eye distances; a face's, that it is one and all are."""
    shapes = refined.steps[-1]
    eye_distances = FIVE_POINTS.eye_distance(to_points(shapes))[:, None] / np.abs(fit_pose(shapes)[1])
    points = 1 / (1 + (refined.errors / (_EVEN_ODDS * np.maximum(eye_distances, 0.1))) ** _STEEPNESS)
    return _predictions(shapes, points, probability(logits) * points.prod(axis=1))


def voted_predictions(shapes: np.ndarray, support: np.ndarray, logits: np.ndarray) -> list[Prediction]:
    """Without refinement, a point's confidence grows with the number of windows that voted for it."""
    points = support / (support + 1)
    return _predictions(shapes, points, probability(logits) * points.mean(axis=1))


def _predictions(shapes: np.ndarray, points: np.ndarray, faces: np.ndarray) -> list[Prediction]:
    return [Prediction(*each) for each in zip(to_points(shapes), faces.tolist(), points.astype(float), strict=True)]
