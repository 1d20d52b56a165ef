"""What layers draw: one face of one trace, and the labels to judge it by."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fill_missing, fit_pose, to_complex
from faceloupe.core.detection.symmetry.result import SymmetryResult
from faceloupe.core.detection.trace import FaceTrace, Trace
from faceloupe.core.evaluation.metrics import point_errors
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.widgets.canvas.picture import Picture

RIGHT = 0.10  # eye distances: both papers' limit for a located point
NEAR = 0.25  # the limit for a rough stage, whose successor searches about this far


@dataclass(frozen=True)
class Verdict:
    """How a stage did against a confirmed label."""

    figure: str  # a few characters
    text: str
    wrong: bool


@dataclass(frozen=True, eq=False)
class TracedFace:
    """`points`, (landmarks, 2), say which face is meant; without them it is the trace's first."""

    picture: Picture
    trace: Trace
    points: np.ndarray | None = None
    confirmed: bool = False  # whether `points` are a person's label

    @cached_property
    def face(self) -> FaceTrace | None:
        """The traced face at `points`; None if the pipeline found none there."""
        faces = self.trace.faces
        if not faces or self.points is None or np.isnan(self.points).all():
            return faces[0] if faces else None
        found = np.array([fill_missing(to_complex(face.prediction.points)) for face in faces])
        apart = np.nanmean(np.abs(found - to_complex(self.points)), axis=1) / np.abs(fit_pose(found)[1][:, 0])
        # The symmetry method gives one answer, which is the one to study however wrong it is.
        return faces[apart.argmin()] if apart.min() < 1 or self.trace.candidates is None else None

    @property
    def symmetry(self) -> SymmetryResult | None:
        """The symmetry method's run on this face, or else on the whole image."""
        return (self.face.symmetry if self.face else None) or self.trace.symmetry

    @cached_property
    def truth(self) -> np.ndarray | None:
        """The confirmed points, if they have an eye distance to measure errors in."""
        return self.points if self.confirmed and self.points is not None and self.eye_distance > 0 else None

    @property
    def eye_distance(self) -> float:
        """Of `points`; NaN if there is none."""
        return np.nan if self.points is None else float(FIVE_POINTS.eye_distance(self.points))

    @property
    def seconds(self) -> float:
        """The time of every stage that ran on the way to this face."""
        steps = vars(self.symmetry).values() if self.symmetry else ()
        own = self.face.seconds.values() if self.face else ()
        return sum(self.trace.seconds.values()) + sum(own) + sum(getattr(step, "seconds", 0) for step in steps)

    @property
    def whole_image(self) -> ViewRect:
        """The shot of the whole image."""
        return ViewRect.around(np.array([(0, 0), self.picture.size]) - 0.5)

    def judge(self, estimate: np.ndarray, limit: float = RIGHT, landmarks: list[int] | None = None) -> Verdict | None:
        """The worst error of `estimate`, which has a row for each of `landmarks` (by default, for all)."""
        if self.truth is None:
            return None
        landmarks = landmarks or list(range(len(FIVE_POINTS)))
        errors = point_errors(self.truth[landmarks], estimate, self.eye_distance)
        worst = int(np.nanargmax(errors))
        title, error = FIVE_POINTS.titles[landmarks[worst]], errors[worst]
        if np.isinf(error):
            return Verdict("none", f"{title} has no answer", wrong=True)
        return Verdict(f"{error:.2f}", f"{title} is off by {error:.2f} eye distances", wrong=bool(error > limit))
