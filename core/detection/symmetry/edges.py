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
    """Threshold the gradient's magnitude, by eqs. 2 to 4. With safeguards, the share is not filled up with noise."""
    started = time.perf_counter()
    magnitude = level.magnitude
    ranked = np.sort(magnitude, axis=None)

    noise_floor = 0.0
    if settings.safeguards:
        noise = gradient_noise(level, settings.wavelet)
        strong_edge = ranked[int(0.99 * ranked.size)]
        noise_floor = float(max(_NOISE_FACTOR * noise, _SHADING_SHARE * strong_edge))

    wanted = int(settings.edge_share * ranked.size)
    share_threshold = float(ranked[-1 - wanted])
    threshold = max(share_threshold, noise_floor, _FLAT)
    mask = magnitude > threshold
    return EdgeSet(
        mask=mask,
        to_image=level.to_image,
        threshold=threshold,
        noise_floor=noise_floor,
        share=float(mask.mean()),
        seconds=time.perf_counter() - started,
    )
