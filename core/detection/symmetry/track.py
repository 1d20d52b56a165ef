"""Step 6: each eye again in a small neighbourhood at each finer level, down to the image's own pixels."""

import math
import time
from functools import partial

import cv2
import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.detection.symmetry.peaks import highest_peaks
from faceloupe.core.detection.symmetry.radial import radial_symmetry, support_radius
from faceloupe.core.detection.symmetry.result import EyeTracking, Radial
from faceloupe.core.detection.symmetry.settings import SymmetrySettings
from faceloupe.core.detection.symmetry.upright import grid_transform, in_pixels, with_gradient
from faceloupe.core.media.warp import warp

_NEIGHBOURHOOD = 3  # pixels on each side, which is one and a half of the level before
_OFFSETS = np.linspace(-1, 1, 2 * _NEIGHBOURHOOD + 1, dtype=np.float32)
# The level before saw more of the eye, so its answer has a say. Without it, a point can creep along the lashes.
_NEARNESS = np.exp(-0.5 * (_OFFSETS**2 + _OFFSETS[:, None] ** 2))
_LEAST_GAIN = 1.25  # a level must be this much finer than step 5 to be worth a visit
_FEATURELESS = 1e-6  # a radial strength
_GRAIN = 0.015  # σ in eye distances; lashes, glints and the iris's own pattern are finer than this


def track_eyes(grey: np.ndarray, radial: Radial, settings: SymmetrySettings) -> EyeTracking:
    """Follow the eyes of step 5 through the levels whose pixels are smaller than its own."""
    started = time.perf_counter()
    coarse = geometry.scale_of(radial.to_image)
    finer = _finer_pixel_sizes(coarse)
    eyes_by_level = [radial.eyes]
    for pixel_size in finer:
        eyes = eyes_by_level[-1]
        dx, dy = eyes[1] - eyes[0]
        relocate = partial(
            _relocate_eye,
            grey,
            roll=math.atan2(dy, dx),
            eye_distance=math.hypot(dx, dy),
            pixel_size=pixel_size,
            settings=settings,
        )
        eyes_by_level.append(np.array([relocate(eye) for eye in eyes]))
    return EyeTracking(
        eyes=np.array(eyes_by_level),
        pixel_sizes=(coarse, *finer),
        seconds=time.perf_counter() - started,
    )


def _finer_pixel_sizes(coarse: float) -> list[float]:
    """The pixel size of each level to visit: powers of two, down to 1. There is always at least one."""
    levels = math.ceil(math.log2(coarse / _LEAST_GAIN))
    if levels < 1:
        return [min(coarse, 1.0)]
    return [2.0**level for level in reversed(range(levels))]


def _relocate_eye(
    grey: np.ndarray,
    eye: np.ndarray,
    *,
    roll: float,
    eye_distance: float,
    pixel_size: float,
    settings: SymmetrySettings,
) -> np.ndarray:
    """The peak of radial symmetry in the neighbourhood of `eye`, at one level."""
    margin = support_radius(in_pixels(eye_distance, pixel_size), settings)
    half = _NEIGHBOURHOOD + margin
    origin = (half, half)
    side = 2 * half + 1
    to_image = grid_transform(eye, roll=roll, pixel_size=pixel_size, origin=origin)
    sharp = warp(grey, to_image, (side, side)).astype(np.float32)
    picture = cv2.GaussianBlur(sharp, (0, 0), _GRAIN * eye_distance / pixel_size)

    patch = with_gradient(picture, to_image, eye_distance=eye_distance, origin=origin)
    strength = radial_symmetry(patch, settings)
    (peak,), (height,) = highest_peaks(strength * _NEARNESS, 1)
    if height > _FEATURELESS:
        return geometry.apply(to_image, peak + margin)
    return eye
