"""Step 6: each eye again in a small neighbourhood at each finer level, down to the image's own pixels."""

import math
import time

import cv2
import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.detection.symmetry.peaks import highest_peaks
from faceloupe.core.detection.symmetry.radial import radial_symmetry, reach_of
from faceloupe.core.detection.symmetry.result import Radial, Track
from faceloupe.core.detection.symmetry.settings import SymmetrySettings
from faceloupe.core.detection.symmetry.upright import frame, with_gradient
from faceloupe.core.media.warp import warp

_NEIGHBOURHOOD = 3  # pixels on each side, which is one and a half of the level before
_OFFSETS = np.linspace(-1, 1, 2 * _NEIGHBOURHOOD + 1, dtype=np.float32)
# The level before saw more of the eye, so its answer has a say. Without it, a point can creep along the lashes.
_NEARNESS = np.exp(-0.5 * (_OFFSETS**2 + _OFFSETS[:, None] ** 2))
_LEAST_GAIN = 1.25  # a level must be this much finer than step 5 to be worth a visit
_FEATURELESS = 1e-6  # a radial strength
_GRAIN = 0.015  # σ in eye distances; lashes, glints and the iris's own pattern are finer than this


def track_eyes(grey: np.ndarray, radial: Radial, settings: SymmetrySettings) -> Track:
    """Follow the eyes of step 5 through the levels whose pixels are smaller than its own."""
    started = time.perf_counter()
    coarse = geometry.scale_of(radial.to_image)
    finer = [2.0**level for level in range(math.ceil(math.log2(coarse / _LEAST_GAIN)) - 1, -1, -1)] or [
        min(coarse, 1.0)
    ]
    steps = [radial.eyes]
    for pixel in finer:
        dx, dy = steps[-1][1] - steps[-1][0]
        roll, eye_distance = math.atan2(dy, dx), math.hypot(dx, dy)
        steps.append(np.array([_refine(grey, eye, roll, eye_distance, pixel, settings) for eye in steps[-1]]))
    return Track(np.array(steps), (coarse, *finer), time.perf_counter() - started)


def _refine(
    grey: np.ndarray, eye: np.ndarray, roll: float, eye_distance: float, pixel: float, settings: SymmetrySettings
) -> np.ndarray:
    reach = reach_of(eye_distance / pixel, settings)
    half = _NEIGHBOURHOOD + reach
    to_image = frame(eye, roll, pixel, (half, half))
    patch = warp(grey, to_image, (2 * half + 1, 2 * half + 1)).astype(np.float32)
    picture = cv2.GaussianBlur(patch, (0, 0), _GRAIN * eye_distance / pixel)
    strength = radial_symmetry(with_gradient(picture, to_image, eye_distance, (half, half)), settings)
    places, heights = highest_peaks(strength * _NEARNESS, 1)
    return geometry.apply(to_image, places[0] + reach) if heights[0] > _FEATURELESS else eye
