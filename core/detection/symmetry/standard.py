"""Making a face with known eyes the standard face of eq. 16."""

from dataclasses import replace

import numpy as np

from faceloupe.core.alignment.templates import STANDARD_EYE_DISTANCE
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.detection.symmetry.locate import locate
from faceloupe.core.detection.symmetry.result import Pose
from faceloupe.core.detection.symmetry.settings import StandardFace, SymmetrySettings


def measure_standard(grey: np.ndarray, points: np.ndarray, settings: SymmetrySettings) -> SymmetrySettings:
    """`settings` with the face at `points`, (landmarks, 2), as the standard face.

    It is measured by the same steps as the faces that it will be compared with, both whole and as a head alone.
    """
    eye_distance = float(FIVE_POINTS.eye_distance(points))
    if not eye_distance >= 1:
        raise FaceloupeError("a standard face needs both of its eyes labelled")
    careful = replace(settings, safeguards=True)
    between_eyes = points[EYES].mean(axis=0)
    found = locate(grey, careful)
    alone = found.pose
    if not (found.prediction and found.mirror and np.linalg.norm(found.mirror.point - between_eyes) < eye_distance / 2):
        alone = locate(grey, careful, head=geometry.fit_similarity(FIVE_POINTS.mean_shape, points)).pose
    whole = locate(grey, replace(settings, safeguards=False)).pose
    if not (whole and alone):
        raise FaceloupeError("this image has too few edges to be the standard face")
    return replace(settings, standard=StandardFace(_spread(whole, eye_distance), _spread(alone, eye_distance)))


def _spread(pose: Pose, eye_distance: float) -> float:
    """λ1 + λ2, had the image been scaled to put the eyes 38 px apart."""
    return sum(pose.eigenvalues) * (geometry.scale_of(pose.to_image) * STANDARD_EYE_DISTANCE / eye_distance) ** 2
