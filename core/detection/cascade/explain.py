"""One window's way through a cascade, learner by learner."""

from dataclasses import dataclass, replace

import numpy as np

from faceloupe.core.detection.cascade.classifier import Cascade, SubClassifier
from faceloupe.core.detection.cascade.features import integrate
from faceloupe.core.detection.cascade.scan import scan


@dataclass(frozen=True, eq=False)
class ColumnPath:
    """A window in one sub-classifier. The arrays have an entry for each learner that it met."""

    column: SubClassifier  # its rectangles, thresholds and stages, for all of its learners
    scores: np.ndarray  # the running score after each learner
    accepted: bool  # if not, the last learner met is the one that rejected it

    @property
    def contributions(self) -> np.ndarray:
        """What each learner added to the score."""
        return np.diff(self.scores, prepend=0)


def explain(cascade: Cascade, patch: np.ndarray, x: int, y: int) -> tuple[ColumnPath, ...]:
    """The path, in each sub-classifier, of the window whose top-left pixel is (x, y) in the uint8 `patch`."""
    window = patch[y : y + cascade.side, x : x + cascade.side].copy()
    integrals = integrate(window[None])
    return tuple(_path(column, integrals, cascade.side) for column in cascade.columns)


def _path(column: SubClassifier, integrals: np.ndarray, side: int) -> ColumnPath:
    depth = scan(column, integrals, side).depth.item()
    scores = []
    for learner in range(min(depth + 1, len(column))):
        # The real scan gives the running score after a learner when it is made to reject there.
        thresholds = np.full(len(column), -np.inf, np.float32)
        thresholds[learner] = np.inf
        stopped = scan(replace(column, thresholds=thresholds), integrals, side)
        scores.append(stopped.score.item())
    return ColumnPath(column, np.array(scores), accepted=depth == len(column))
