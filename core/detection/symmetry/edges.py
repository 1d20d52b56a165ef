"""Step 2: the edge set, which is the strongest share of the coarse level's gradients."""

import time

import numpy as np

from faceloupe.core.detection.symmetry.gradients import gradient_noise
from faceloupe.core.detection.symmetry.result import EdgeSet, Level
from faceloupe.core.detection.symmetry.settings import SymmetrySettings

_NOISE_FACTOR = 3.0  # standard deviations; a gradient of pure noise passes this in about one pixel of a hundred
# Shading on a backdrop is smooth, so it does not count as noise; but it is faint beside the outline of a head.
_SHADING_SHARE = 0.12
_FLAT = 1e-2  # grey levels per pixel; anything less is rounding error


def edge_set(level: Level, settings: SymmetrySettings) -> EdgeSet:
    """Eqs. 2 to 4. With safeguards, the share is not filled up with the background's noise."""
    started = time.perf_counter()
    magnitude = level.magnitude
    ranked = np.sort(magnitude, axis=None)
    floor = 0.0
    if settings.safeguards:
        noise = gradient_noise(level, settings.wavelet)
        floor = float(max(_NOISE_FACTOR * noise, _SHADING_SHARE * ranked[int(0.99 * ranked.size)]))
    threshold = max(float(ranked[-1 - int(settings.edge_share * ranked.size)]), floor, _FLAT)
    mask = magnitude > threshold
    return EdgeSet(mask, level.to_image, threshold, floor, float(mask.mean()), time.perf_counter() - started)
