"""What a layer is. To add one, write a module in `faceloupe.gui.layers.stages` and name it in that package's list."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.traced_face import TracedFace


class Group(StrEnum):
    """The part of the pipeline that a layer belongs to."""

    SYMMETRY = "Symmetry"
    CASCADE = "Cascade"
    RESULT = "Result"


@dataclass(frozen=True, eq=False)
class Layer:
    """`draw(subject, variant)` only reads the trace, and gives None if the stage did not run."""

    title: str
    group: Group
    description: str  # what the stage does, in a sentence or two
    equation: str
    draw: Callable[[TracedFace, str], Drawing | None]
    timed: str = ""  # the step whose time is shown, where several layers share one
