"""Keeping the best of things that lie on one another."""

import numpy as np

from faceloupe.core.base.compiled import compiled


def non_max_suppression(
    centres: np.ndarray, sizes: np.ndarray, scores: np.ndarray, *, within: float, ratio: float = np.inf
) -> np.ndarray:
    """Indices, best first, of those with no better one nearby: `within` times the larger size, and alike in size
    to `ratio`. `centres` are complex."""
    order = np.argsort(-scores, kind="stable")
    kept = np.ones(len(order), bool)
    _suppress(centres[order], sizes[order], within, ratio, kept)
    return order[kept]


@compiled
def _suppress(centres: np.ndarray, sizes: np.ndarray, within: float, ratio: float, kept: np.ndarray) -> None:
    for better in range(len(kept)):
        if kept[better]:
            for worse in range(better + 1, len(kept)):
                larger, apart = max(sizes[better], sizes[worse]), centres[worse] - centres[better]
                near = apart.real**2 + apart.imag**2 < (within * larger) ** 2
                kept[worse] &= not (near & (larger < ratio * min(sizes[better], sizes[worse])))
