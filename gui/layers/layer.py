"""What a layer is, and the traced face that it draws."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from faceloupe.core.data.scheme import Scheme
from faceloupe.core.detection.settings import Method
from faceloupe.core.detection.symmetry.result import SymmetryResult
from faceloupe.core.detection.trace import FaceTrace, Trace
from faceloupe.core.evaluation.passage import Mistakes, Passage, Subject, find_mistakes, follow
from faceloupe.core.evaluation.stage_errors import Truth, Verdict, judge_stages
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.widgets.canvas.picture import Picture

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model


@dataclass(frozen=True, eq=False)
class TracedFace:
    """One face of one trace, with the picture that was traced."""

    picture: Picture
    trace: Trace
    scheme: Scheme  # of the subject and of the trace's predictions
    subject: Subject = field(default_factory=Subject)
    model: "Model | None" = None  # the one that ran, if any did
    forced: FaceTrace | None = None  # the later stages, if they were run from the label in place of the finder's face

    @cached_property
    def passage(self) -> Passage:
        """How far the face got through the finder's gates."""
        return follow(self.trace, self.subject, self.scheme)

    @cached_property
    def mistakes(self) -> Mistakes:
        """The image's missed and false faces."""
        return find_mistakes(self.trace, self.subject, self.scheme)

    @property
    def face(self) -> FaceTrace | None:
        """What the stages after the finder computed for this face, even if they then dropped it."""
        return self.forced or self.passage.found or self.passage.vetoed

    @property
    def answer(self) -> FaceTrace | None:
        """`face`, if it came out of the pipeline."""
        return None if self.face in self.trace.vetoed else self.face

    @property
    def has_points(self) -> bool:
        """Whether there is an answer, and it is more than a box."""
        answer = self.answer
        return answer is not None and bool(np.isfinite((answer.five or answer.prediction).points).any())

    @property
    def symmetry(self) -> SymmetryResult | None:
        """The symmetry method's run on this face, or else on the whole image."""
        return (self.face and self.face.symmetry) or self.trace.symmetry

    @cached_property
    def truth(self) -> Truth | None:
        """The confirmed points, if there are any to measure errors against."""
        label = self.subject.face
        return Truth.of(label, self.scheme) if label and label.confirmed else None

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """How each stage did against the label, by name. Empty without a label."""
        verdicts = judge_stages(self.trace, self.face, self.truth, symmetry=self.symmetry) if self.truth else {}
        if self.forced:  # The rough points are then the label's own, or come from its box.
            verdicts = {name: each for name, each in verdicts.items() if name not in ("verifier", "candidates")}
        gate = self.passage.dropped_by
        label = self.subject.face
        if gate and label and label.confirmed:
            verdicts[gate.stage] = Verdict("missed", gate.text, wrong=True)
        return verdicts

    @property
    def seconds(self) -> float:
        """The time of every stage that ran on the way to this face's answer."""
        total = sum(self.trace.seconds.values())
        if self.face:
            total += sum(self.face.seconds.values())
        if self.symmetry and self.trace.settings.method is Method.SYMMETRY:
            total += sum(getattr(step, "seconds", 0) for step in vars(self.symmetry).values())
        return total

    @property
    def whole_image(self) -> ViewRect:
        """The rectangle that shows all of the picture."""
        return ViewRect.around(np.array([(0, 0), self.picture.size]) - 0.5)

    def around_face(self, margin: float) -> ViewRect:
        """The rectangle round the face, with `margin` times its size on each side; without one, the whole image."""
        box = self.passage.box
        return ViewRect.around(np.array(box), margin) if box else self.whole_image


class Group(StrEnum):
    """The part of the pipeline that a layer belongs to."""

    FINDER = "Face finder"
    CASCADE = "Landmark cascades"
    REFINEMENT = "Refinement"
    SCHEME = "Scheme"
    ANSWER = "Answer"
    SYMMETRY = "Symmetry"
    ALIGNMENT = "Alignment"


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    """One stage of the pipeline as it is shown: its caption, and a function that draws what it computed."""

    name: str  # as `render --layers` and the verdicts have it
    title: str
    group: Group
    description: str  # what the stage does, in a sentence or two; a drawing may have its own
    equation: str
    draw: Callable[[TracedFace, str], Drawing | None]  # given a variant; None if the stage did not run
    timed_step: str = ""  # the step whose time is shown, where several layers share one
