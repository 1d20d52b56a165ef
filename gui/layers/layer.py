"""What a layer is. To add one, write a module in `faceloupe.gui.layers.stages` and name it in that package's list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from faceloupe.gui.layers.colours import Key, Scale
from faceloupe.gui.layers.primitives import Mark, cell_at
from faceloupe.gui.layers.traced_face import TracedFace, Verdict
from faceloupe.gui.layers.view_rect import ViewRect

Probe = Callable[[np.ndarray], str]  # the layer's value at an image point, or "" where it has none


class Group(StrEnum):
    """The part of the pipeline that a layer belongs to."""

    SYMMETRY = "Symmetry"
    CASCADE = "Cascade"
    RESULT = "Result"


@dataclass(frozen=True, eq=False)
class Drawing:
    """A layer, made ready for one subject."""

    marks: Sequence[Mark]
    shot: ViewRect  # where there is most to see
    legend: Sequence[Key | Scale]
    probe: Probe
    summary: str  # the key figure, short enough to go under a thumbnail
    figures: Sequence[tuple[str, str]]  # this image's own numbers: a name and a value each
    seconds: float | None = None
    verdict: Verdict | None = None
    variants: Sequence[str] = ()  # other views of the same stage, such as its levels; the first is the default


@dataclass(frozen=True, eq=False)
class Layer:
    """`draw(subject, variant)` only reads the trace, and gives None if the stage did not run."""

    title: str
    group: Group
    story: str  # what the stage does, in a sentence or two
    equation: str
    draw: Callable[[TracedFace, str], Drawing | None]
    timed: str = ""  # the step whose time is shown, where several layers share one


def degrees(radians: float) -> str:
    """An angle as captions show it."""
    return number(np.degrees(radians), 1) + "°"


def number(value: float, decimals: int = 2) -> str:
    """A number as captions show it: with a real minus sign, and never as minus zero."""
    return f"{value:z,.{decimals}f}".replace("-", "−")


def milliseconds(seconds: float) -> str:
    """A stage's time."""
    return f"{1000 * seconds:.{2 if seconds < 0.001 else 1 if seconds < 0.1 else 0}f} ms"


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
