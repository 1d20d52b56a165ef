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
    integrals = integrate(patch[None, y : y + cascade.side, x : x + cascade.side].copy())
    paths = []
    for column in cascade.columns:
        depth = scan(column, integrals, cascade.side).depth.item()
        # The real scan gives each running score when it is made to reject there.
        stops = np.where(np.eye(min(depth + 1, len(column)), len(column), dtype=bool), np.inf, -np.inf)
        scans = (scan(replace(column, thresholds=stop), integrals, cascade.side) for stop in stops.astype(np.float32))
        paths.append(ColumnPath(column, np.array([s.score.item() for s in scans]), depth == len(column)))
    return tuple(paths)
