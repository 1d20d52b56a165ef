"""One layer ready to paint, and the probes that read its value under the cursor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.evaluation.stage_errors import Verdict
from faceloupe.gui.layers.painting.colours import ColourBar, LegendKey
from faceloupe.gui.layers.painting.primitives import Primitive
from faceloupe.gui.layers.painting.view_rect import ViewRect

FAINT = "Drawn faintly"  # the variant that leaves the photograph clear, for showing several layers at once
IN_FULL_OR_FAINT = ("Drawn fully", FAINT)

Probe = Callable[[np.ndarray], str]  # the layer's value at an image point, or "" where it has none


@dataclass(frozen=True, eq=False, kw_only=True)
class Drawing:
    """What a layer makes of one traced face: primitives to paint, and the words and numbers that go with them."""

    primitives: Sequence[Primitive]
    view_rect: ViewRect  # where there is most to see
    legend: Sequence[LegendKey | ColourBar] = ()
    probe: Probe = lambda point: ""
    summary: str = ""  # the main metric, short enough to go under a thumbnail
    metrics: Sequence[tuple[str, str]] = ()  # this image's own numbers: a name and a value each
    seconds: float | None = None
    verdict: Verdict | None = None
    variants: Sequence[str] = ()  # other drawings of the same stage, such as its levels; the first is the default
    description: str = ""  # where this run calls for other words than the layer's
    equation: str = ""  # likewise


def map_probe(values: np.ndarray, to_image: np.ndarray, describe: Callable[..., str]) -> Probe:
    """A probe that describes the cell of a map, (height, width, ...), under the point."""

    def probe(point: np.ndarray) -> str:
        cell = geometry.cell_at(to_image, values.shape[:2], point)
        return "" if cell is None else describe(values[cell])

    return probe


def point_probe(points: np.ndarray, names: Sequence[str], *, reach: float) -> Probe:
    """A probe that names the nearest of `points`, (n, 2), that is within `reach` image pixels."""

    def probe(point: np.ndarray) -> str:
        distances = np.linalg.norm(points - point, axis=1)
        distances = np.nan_to_num(distances, nan=np.inf)
        if distances.min(initial=np.inf) > reach:
            return ""
        nearest = distances.argmin()
        x, y = points[nearest]
        return f"{names[nearest]} at {x:.1f}, {y:.1f}"

    return probe
