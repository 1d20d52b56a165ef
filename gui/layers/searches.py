"""What the layers of the landmark cascades share."""

from collections.abc import Callable, Sequence

import numpy as np

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.trace import LandmarkSearch
from faceloupe.gui.layers.painting.colours import INFERNO, ColourBar, LegendKey
from faceloupe.gui.layers.painting.drawing import Probe
from faceloupe.gui.layers.painting.primitives import cell_at, outline
from faceloupe.gui.layers.painting.view_rect import ViewRect

CASCADES = "the landmark cascades"
LANDMARK_KEYS = [
    LegendKey(title, colour, "dot") for title, colour in zip(FIVE_POINTS.titles, FIVE_POINTS.colours, strict=True)
]


def regions_of(searches: Sequence[LandmarkSearch]) -> np.ndarray:
    """The corners, (landmarks, 4, 2), round the centres of each search's windows."""
    return np.array([outline(search.to_image, search.depth.shape) for search in searches])


def search_shot(searches: Sequence[LandmarkSearch]) -> ViewRect:
    """One shot for all these layers, so that the picture holds still from one to the next."""
    return ViewRect.around(regions_of(searches), 0.22)


def column_variants(searches: Sequence[LandmarkSearch]) -> dict[str, slice]:
    """Which sub-classifiers each variant shows."""
    count = max(len(search.depth) for search in searches)
    return {"All sub-classifiers": slice(None)} | {f"Sub-classifier C{n + 1}": slice(n, n + 1) for n in range(count)}


def window_probe(searches: Sequence[LandmarkSearch], describe: Callable[[int, tuple[int, int]], str]) -> Probe:
    """Describes the window centred under the cursor, given its landmark and its (row, column)."""

    def probe(point: np.ndarray) -> str:
        for landmark, search in enumerate(searches):
            if cell := cell_at(search.to_image, search.depth.shape, point):
                return describe(landmark, cell)
        return ""

    return probe


def depth_scale(deepest: int) -> ColourBar:
    """The colour bar for how many features a window passed."""
    return ColourBar("Features passed", INFERNO, 0, max(deepest, 1), power=0.5)
