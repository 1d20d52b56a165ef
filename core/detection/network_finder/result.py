"""What each gate of the convolutional finder computed, in image coordinates. Importing this needs no Numba."""

from dataclasses import dataclass

import numpy as np

KEPT = -1  # in place of a suppressor's row
LEGIBLE_LOGIT = -0.5  # a face whose `Verdicts.legible` is no higher keeps only its box


@dataclass(frozen=True, eq=False)
class ScoreMap:
    """The proposal network's logit for each cell of one pyramid level."""

    cell: int  # a cell's side in image pixels; the first cell starts at the image's corner
    logits: np.ndarray  # (rows, columns)


@dataclass(frozen=True, eq=False)
class Proposals:
    """Places that may be faces, best first."""

    boxes: np.ndarray  # (count, 4): left, top, right, bottom; they may reach past the frame
    rolls: np.ndarray  # (count,) radians, clockwise on the screen
    roll_certainties: np.ndarray  # (count,) about 1 when the roll is clear, and 0 when it could be anything
    logits: np.ndarray  # (count,)
    levels: np.ndarray  # (count,) the pyramid level that proposed each
    score_maps: tuple[ScoreMap, ...] = ()


@dataclass(frozen=True, eq=False)
class Verdicts:
    """What the verifier made of each box, in image coordinates."""

    logits: np.ndarray  # (count,) log-odds of a face
    boxes: np.ndarray  # (count, 4): left, top, right, bottom; they may reach past the frame
    rolls: np.ndarray  # (count,) radians, clockwise on the screen
    points: np.ndarray  # (count, 5, 2): eyes, nose tip and mouth corners, left first as seen with the face upright
    hidden: np.ndarray  # (count, 5) log-odds that a point is covered, turned away or out of frame
    legible: np.ndarray  # (count,) log-odds that the face is large and sharp enough to be given points
    embeddings: np.ndarray  # (count, width) the last hidden layer


@dataclass(frozen=True, eq=False)
class Finding:
    """One run of the finder. Every array, also in `proposals` and `verdicts`, has one row for each proposal.

    The gates come in this order: `proposal_threshold`, suppression, `min_face`, then `threshold`.
    """

    proposals: Proposals
    verdicts: Verdicts
    boxes: np.ndarray  # left, top, right, bottom, inside the frame
    logits: np.ndarray  # log-odds of a face, from both networks and what adapting added
    learnt: np.ndarray  # what adapting added
    suppressors: np.ndarray  # the row that suppressed each, or KEPT
    min_face: float
    proposal_threshold: float  # on the proposals' logits
    threshold: float  # on `logits`
    suggestion_threshold: float

    @property
    def faces(self) -> np.ndarray:
        """The rows that are faces, best first."""
        return self._kept(self.threshold, np.inf)

    @property
    def suggestions(self) -> np.ndarray:
        """The rows that fell just short of the threshold, best first."""
        return self._kept(self.suggestion_threshold, self.threshold)

    @property
    def wide_enough(self) -> np.ndarray:
        """Whether each row reaches `min_face`, counting what the frame cuts off."""
        return self.verdicts.boxes[:, 2] - self.verdicts.boxes[:, 0] >= self.min_face

    def _kept(self, low: float, high: float) -> np.ndarray:
        in_range = (self.logits >= low) & (self.logits < high)
        rows = (in_range & (self.suppressors == KEPT) & self.wide_enough).nonzero()[0]
        return rows[(-self.logits[rows]).argsort(kind="stable")]
