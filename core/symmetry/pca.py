"""Step 3: the face's axis and scale from the covariance of the edge points."""

import math
import time

import cv2
import numpy as np

from core import geometry
from core.symmetry.head import Head
from core.symmetry.result import EdgeSet, Pose
from core.symmetry.settings import STANDARD_EYE_DISTANCE, StandardFace

_HEAD_REACH = 1.6  # ring radii: takes in the crown and the chin, but not the shoulders
_FEWEST_POINTS = 12


def scale_factor(spread: float, standard_spread: float) -> float:
    """k of eq. 16, from the two sums of eigenvalues."""
    return math.sqrt(spread / standard_spread)


def estimate_pose(edges: EdgeSet, standard: StandardFace, head: Head | None = None) -> Pose | None:
    """Eqs. 5 to 16 on the edge points, or on those of `head`. None if there are too few."""
    started = time.perf_counter()
    pixel = geometry.scale_of(edges.to_image)
    members, outline = edges.mask, None
    if head is not None:
        x, y = geometry.apply(geometry.invert(edges.to_image), head.centre)
        rows, columns = np.ogrid[: members.shape[0], : members.shape[1]]
        members = members & ((columns - x) ** 2 + (rows - y) ** 2 <= (_HEAD_REACH * head.radius / pixel) ** 2)
        outline = head.centre + _HEAD_REACH * head.radius * np.exp(1j * np.arange(48) * math.tau / 48)[:, None].view(
            np.float64
        )
    moments = cv2.moments(members.view(np.uint8))
    count = moments["m00"]
    if count < _FEWEST_POINTS:
        return None
    xx, xy, yy = (moments[name] / count for name in ("mu20", "mu11", "mu02"))
    spread, difference = xx + yy, math.hypot(yy - xx, 2 * xy)
    standard_spread = standard.whole_spread if head is None else standard.head_spread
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
