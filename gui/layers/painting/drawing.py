"""One layer, ready to paint."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from faceloupe.gui.layers.painting.colours import ColourBar, LegendKey
from faceloupe.gui.layers.painting.primitives import Mark, cell_at
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.traced_face import Verdict

Probe = Callable[[np.ndarray], str]  # the layer's value at an image point, or "" where it has none


@dataclass(frozen=True, eq=False)
class Drawing:
    """A layer, made ready for one subject."""

    primitives: Sequence[Mark]
    view_rect: ViewRect  # where there is most to see
    legend: Sequence[LegendKey | ColourBar]
    probe: Probe
    summary: str  # the key figure, short enough to go under a thumbnail
    metrics: Sequence[tuple[str, str]]  # this image's own numbers: a name and a value each
    seconds: float | None = None
    verdict: Verdict | None = None
    variants: Sequence[str] = ()  # other views of the same stage, such as its levels; the first is the default


def map_probe(values: np.ndarray, to_image: np.ndarray, describe: Callable[[float], str]) -> Probe:
    """Reads a map."""

    def probe(point: np.ndarray) -> str:
        cell = cell_at(to_image, values.shape, point)
        return "" if cell is None else describe(values[cell])

    return probe


def point_probe(points: np.ndarray, names: Sequence[str], reach: float) -> Probe:
    """Names the nearest of `points`, (n, 2), that is within `reach` image pixels."""

    def probe(point: np.ndarray) -> str:
        distances = np.nan_to_num(np.linalg.norm(points - point, axis=1), nan=np.inf)
        if distances.min(initial=np.inf) > reach:
            return ""
        x, y = points[distances.argmin()]
        return f"{names[distances.argmin()]} at {x:.1f}, {y:.1f}"

    return probe
