"""Step 2: the edge set, which is the strongest share of the coarse level's gradients."""

import time

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.detection.symmetry.gradients import gradient_noise
from faceloupe.core.detection.symmetry.result import EdgeSet, Level
from faceloupe.core.detection.symmetry.settings import SymmetrySettings

_NOISE_FACTOR = 3.0  # standard deviations; a gradient of pure noise passes this in about one pixel of a hundred
# Shading on a backdrop is smooth, so it does not count as noise; but it is faint beside the outline of a head.
_SHADING_SHARE = 0.12
_FLAT = 1e-2  # grey levels per pixel; anything less is rounding error


def edge_set(level: Level, settings: SymmetrySettings, *, image_shape: tuple[int, ...] | None = None) -> EdgeSet:
    """Threshold the gradient's magnitude, by eqs. 2 to 4. With safeguards, the share is not filled up with noise.

    Give `image_shape` if the level may reach past the image, where repeated border pixels would pass for edges.
    """
    started = time.perf_counter()
    magnitude = level.magnitude
    inside = np.ones(magnitude.shape, bool) if image_shape is None else _inside_image(level, image_shape)
    ranked = np.sort(magnitude[inside]) if inside.any() else np.zeros(1)

    noise_floor = 0.0
    if settings.safeguards:
        noise = gradient_noise(level, settings.wavelet)
        strong_edge = ranked[int(0.99 * ranked.size)]
        noise_floor = float(max(_NOISE_FACTOR * noise, _SHADING_SHARE * strong_edge))

    wanted = int(settings.edge_share * ranked.size)
    share_threshold = float(ranked[-1 - wanted])
    threshold = max(share_threshold, noise_floor, _FLAT)
    mask = (magnitude > threshold) & inside
    return EdgeSet(
        mask=mask,
        to_image=level.to_image,
        threshold=threshold,
        noise_floor=noise_floor,
        share=int(mask.sum()) / ranked.size,
        seconds=time.perf_counter() - started,
    )


def _inside_image(level: Level, image_shape: tuple[int, ...]) -> np.ndarray:
    """Which pixels of a level, whose axes are the image's, have their centres in the image."""
    height, width = image_shape
    corners = np.array([(0, 0), (width, height)]) - 0.5
    left, top, right, bottom = geometry.apply(geometry.invert(level.to_image), corners).ravel().tolist()
    rows, columns = np.ogrid[: level.gradient.shape[0], : level.gradient.shape[1]]
    return ((top <= rows) & (rows <= bottom)) & ((left <= columns) & (columns <= right))
