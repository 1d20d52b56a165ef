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
    """`settings` with the face at the five `points`, (5, 2), as the standard face.

    It is measured by the same steps as the faces that it will be compared with, both whole and as a head alone.
    """
    eye_distance = float(FIVE_POINTS.eye_distance(points))
    if not eye_distance >= 1:
        raise FaceloupeError("a standard face needs both of its eyes labelled")
    head_pose = _head_pose(grey, points, replace(settings, safeguards=True))
    whole_pose = locate(grey, replace(settings, safeguards=False)).pose
    if not (whole_pose and head_pose):
        raise FaceloupeError("this image has too few edges to be the standard face")
    disc_factor = head_pose.standard_spread / settings.standard.head_spread  # 1 unless it was measured in a disc
    standard = StandardFace(
        whole_spread=_spread(whole_pose, eye_distance),
        head_spread=_spread(head_pose, eye_distance) / disc_factor,
    )
    return replace(settings, standard=standard)


def _head_pose(grey: np.ndarray, points: np.ndarray, settings: SymmetrySettings) -> Pose | None:
    """The PCA of the head as the method cuts it out; if that misses the face, of a disc around it."""
    found = locate(grey, settings)
    if found.prediction and found.radial:
        between_eyes = points[EYES].mean(axis=0)
        error = np.linalg.norm(found.radial.eyes.mean(axis=0) - between_eyes)
        if error < FIVE_POINTS.eye_distance(points) / 2:
            return found.pose
    head = geometry.fit_similarity(FIVE_POINTS.mean_shape, points)
    return locate(grey, settings, head=head).pose


def _spread(pose: Pose, eye_distance: float) -> float:
    """λ1 + λ2, had the image been scaled to put the eyes 38 px apart."""
    scale = geometry.scale_of(pose.to_image) * STANDARD_EYE_DISTANCE / eye_distance
    return sum(pose.eigenvalues) * scale**2
