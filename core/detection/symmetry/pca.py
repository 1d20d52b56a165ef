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
    """The scale k of eq. 16, from the two faces' sums of eigenvalues."""
    return math.sqrt(spread / standard_spread)


def estimate_pose(edges: EdgeSet, standard: StandardFace, outline: np.ndarray | None = None) -> Pose | None:
    """The PCA of eqs. 5 to 16 on the edge points, or those inside a head's `outline`. None if there are too few."""
    started = time.perf_counter()
    members = edges.mask
    standard_spread = standard.whole_spread
    if outline is not None:
        members = members & _inside(outline, edges)
        standard_spread = standard.head_spread

    moments = cv2.moments(members.view(np.uint8))
    count = moments["m00"]
    if count < _FEWEST_POINTS:
        return None
    mean = np.array([moments["m10"], moments["m01"]]) / count

    # The covariance matrix.
    xx = moments["mu20"] / count
    xy = moments["mu11"] / count
    yy = moments["mu02"] / count

    # Its eigenvalues, from their sum and difference, and the first eigenvector's angle.
    spread = xx + yy
    difference = math.hypot(yy - xx, 2 * xy)
    larger = (spread + difference) / 2
    smaller = max(0.0, spread - difference) / 2
    beta = math.atan2(-2 * xy, yy - xx) / 2

    k = scale_factor(spread, standard_spread)
    pixel_size = geometry.scale_of(edges.to_image)
    return Pose(
        members=members,
        to_image=edges.to_image,
        outline=outline,
        centre=geometry.apply(edges.to_image, mean),
        beta=beta,
        eigenvalues=(larger, smaller),
        standard_spread=standard_spread,
        k=k,
        eye_distance=STANDARD_EYE_DISTANCE * k * pixel_size,
        seconds=time.perf_counter() - started,
    )


def _inside(outline: np.ndarray, edges: EdgeSet) -> np.ndarray:
    """Which pixels of the coarse level lie inside a polygon in the image."""
    corners = geometry.apply(geometry.invert(edges.to_image), outline)
    sixteenths = np.rint(corners * 16).astype(np.int32)
    inside = np.zeros(edges.mask.shape, np.uint8)
    cv2.fillConvexPoly(inside, sixteenths, 1, shift=4)
    return inside.view(bool)
