"""Non-maximum suppression of windows and of faces."""

import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.data.matching import SAME_FACE
from faceloupe.core.data.shapes import fit_pose


def non_max_suppression(
    centres: np.ndarray,
    sizes: np.ndarray,
    scores: np.ndarray,
    *,
    within: float,
    size_ratio: float = np.inf,
) -> np.ndarray:
    """The indices, best first, of the detections that no better one suppresses.

    One suppresses another if their complex `centres` are closer than `within` times the larger size, and their sizes
    differ by less than `size_ratio`.
    """
    order = np.argsort(-scores, kind="stable")
    kept = np.ones(len(order), bool)
    _suppress(centres[order], sizes[order], within, size_ratio, kept)
    return order[kept]


def suppress_duplicates(
    shapes: np.ndarray,
    logits: np.ndarray,
    *,
    least_logit: float,
    within: float = SAME_FACE,
) -> np.ndarray:
    """The indices, best first, of the complex shapes that reach `least_logit` and lie on no better one."""
    likely = np.flatnonzero(logits >= least_logit)
    if len(likely) < 2:
        return likely
    centres, axes = fit_pose(shapes[likely])
    kept = non_max_suppression(centres[:, 0], np.abs(axes[:, 0]), logits[likely], within=within)
    return likely[kept]


@compiled
def _suppress(centres: np.ndarray, sizes: np.ndarray, within: float, ratio: float, kept: np.ndarray) -> None:
    for better in range(len(kept)):
        if kept[better]:
            for worse in range(better + 1, len(kept)):
                larger, apart = max(sizes[better], sizes[worse]), centres[worse] - centres[better]
                near = apart.real**2 + apart.imag**2 < (within * larger) ** 2
                kept[worse] &= not (near & (larger < ratio * min(sizes[better], sizes[worse])))
