"""Step 3: the face's axis and scale from the covariance of the edge points."""

import math
import time

import cv2
import numpy as np

from faceloupe.core.alignment.templates import STANDARD_EYE_DISTANCE
from faceloupe.core.data import geometry
from faceloupe.core.detection.symmetry.result import EdgeSet, Pose
from faceloupe.core.detection.symmetry.settings import StandardFace

_FEWEST_POINTS = 12


def scale_factor(spread: float, standard_spread: float) -> float:
    """k of eq. 16, from the two sums of eigenvalues."""
    return math.sqrt(spread / standard_spread)


def estimate_pose(edges: EdgeSet, standard: StandardFace, outline: np.ndarray | None = None) -> Pose | None:
    """Eqs. 5 to 16 on the edge points, or on those inside a head's `outline`. None if there are too few."""
    started = time.perf_counter()
    pixel = geometry.scale_of(edges.to_image)
    members = edges.mask
    if outline is not None:
        corners = geometry.apply(geometry.invert(edges.to_image), outline)
        inside = np.zeros(members.shape, np.uint8)
        cv2.fillConvexPoly(inside, np.rint(corners * 16).astype(np.int32), 1, shift=4)
        members = members & inside.view(bool)
    moments = cv2.moments(members.view(np.uint8))
    count = moments["m00"]
    if count < _FEWEST_POINTS:
        return None
    xx, xy, yy = (moments[name] / count for name in ("mu20", "mu11", "mu02"))
    spread, difference = xx + yy, math.hypot(yy - xx, 2 * xy)
    standard_spread = standard.whole_spread if outline is None else standard.head_spread
    k = scale_factor(spread, standard_spread)
    return Pose(
        members=members,
        to_image=edges.to_image,
        outline=outline,
        centre=geometry.apply(edges.to_image, np.array([moments["m10"], moments["m01"]]) / count),
        beta=math.atan2(-2 * xy, yy - xx) / 2,
        eigenvalues=((spread + difference) / 2, max(0.0, spread - difference) / 2),
        standard_spread=standard_spread,
        k=k,
        eye_distance=STANDARD_EYE_DISTANCE * k * pixel,
        seconds=time.perf_counter() - started,
    )
