"""What a layer is, and the traced face that it draws."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from faceloupe.core.data.scheme import Scheme
from faceloupe.core.detection.symmetry.result import SymmetryResult
from faceloupe.core.detection.trace import FaceTrace, Trace
from faceloupe.core.evaluation.stage_errors import Verdict, find_face, judge_stages, symmetry_of
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.widgets.canvas.picture import Picture


@dataclass(frozen=True, eq=False)
class TracedFace:
    """One face of one trace, with the picture that was traced."""

    picture: Picture
    trace: Trace
    scheme: Scheme  # of `points` and of the trace's predictions
    points: np.ndarray | None = None  # which face is meant; without them it is the trace's first
    confirmed: bool = False  # whether `points` are a person's label

    @cached_property
    def face(self) -> FaceTrace | None:
        """What the pipeline computed for this face; None if it did not find it."""
        return find_face(self.trace, self.points, self.scheme)

    @property
    def symmetry(self) -> SymmetryResult | None:
        """The symmetry method's run on this face, or else on the whole image."""
        return symmetry_of(self.trace, self.face)

    @cached_property
    def label(self) -> np.ndarray | None:
        """The confirmed points, if they have an eye distance to measure errors in."""
        if self.confirmed and self.points is not None and self.scheme.eye_distance(self.points) > 0:
            return self.points
        return None

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """How each stage did against the label, by name. Empty without a label."""
        if self.label is None:
            return {}
        return judge_stages(self.trace, self.face, self.label, self.scheme)

    @property
    def seconds(self) -> float:
        """The time of every stage that ran on the way to this face."""
        total = sum(self.trace.seconds.values())
        if self.face:
            total += sum(self.face.seconds.values())
        if self.symmetry:
            total += sum(getattr(step, "seconds", 0) for step in vars(self.symmetry).values())
        return total

    @property
    def whole_image(self) -> ViewRect:
        """The rectangle that shows all of the picture."""
        return ViewRect.around(np.array([(0, 0), self.picture.size]) - 0.5)


class Group(StrEnum):
    """The part of the pipeline that a layer belongs to."""

    SYMMETRY = "Symmetry"
    CASCADE = "Cascade"
    RESULT = "Result"


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    """One stage of the pipeline as it is shown: its caption, and a function that draws what it computed."""

    name: str  # as `render --layers` and the verdicts have it
    title: str
    group: Group
    description: str  # what the stage does, in a sentence or two
    equation: str
    draw: Callable[[TracedFace, str], Drawing | None]  # given a variant; None if the stage did not run
    timed_step: str = ""  # the step whose time is shown, where several layers share one
