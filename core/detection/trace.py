"""What every stage of the pipeline computed for one image. Points are in image coordinates unless noted."""

from dataclasses import dataclass, field

import numpy as np

from faceloupe.core.data.faces import Prediction
from faceloupe.core.detection.logistic import probability
from faceloupe.core.detection.network_finder.result import Finding
from faceloupe.core.detection.settings import Settings
from faceloupe.core.detection.symmetry.result import SymmetryResult


@dataclass(frozen=True, eq=False)
class Candidates:
    """Either face finder's work in brief: the windows that its first gate accepted, and its scored candidates."""

    windows: np.ndarray  # (n, 3): centre x, centre y, side
    boxes: np.ndarray  # (m, 3): the same for each candidate
    logits: np.ndarray  # (m,): the log-odds of a face
    scores: np.ndarray  # (m,): the same from 0 to 1
    shapes: np.ndarray  # (m, landmarks, 2): a rough shape for each candidate
    kept: np.ndarray  # (m,) bool: passed on to the landmark cascades
    # (k, 3): windows that the cascade rejected, but that its second scan passed on for coming near
    runners_up: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    least_logit: float = 0.0  # A candidate that reached this and was not kept lost to an overlapping one.

    @staticmethod
    def of(finding: Finding) -> "Candidates":
        """The convolutional finder's candidates. Its proposals stand for the windows."""
        kept = np.zeros(len(finding.logits), bool)
        kept[finding.faces] = True
        return Candidates(
            windows=_squares(finding.proposals.boxes),
            boxes=_squares(finding.boxes),
            logits=finding.logits,
            scores=probability(finding.logits),
            shapes=finding.verdicts.points,
            kept=kept,
            least_logit=finding.threshold,
        )


def _squares(boxes: np.ndarray) -> np.ndarray:
    sides = np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(axis=1))
    return np.column_stack([(boxes[:, :2] + boxes[:, 2:]) / 2, sides])


@dataclass(frozen=True, eq=False)
class LandmarkSearch:
    """One landmark's cascade, run over its search region.

    The maps have an entry for each window, indexed (sub-classifier, y, x). Under the first-hit strategy they stop at
    the first sub-classifier that answered.
    """

    patch: np.ndarray  # uint8: the pixels that were scanned; window (x, y) is patch[y : y + side, x : x + side]
    to_image: np.ndarray  # from a window's (x, y) in the maps to its centre in the image; may mirror
    depth: np.ndarray  # how many weak learners the window passed
    score: np.ndarray  # its score when it stopped
    accepted: np.ndarray  # bool
    votes: np.ndarray  # (sub-classifiers, 2): each one's answer by eq. 1, NaN if it accepted nothing
    weights: np.ndarray  # (sub-classifiers,): the weight of each answer
    point: np.ndarray  # (2,): the strategy's answer, NaN if there is none
    lengths: np.ndarray  # (sub-classifiers,): how many weak learners each has


@dataclass(frozen=True)
class Confirmation:
    """What the landmark cascades made of one of the cascade finder's candidates."""

    logit: float  # the finder's log-odds, less a penalty for each landmark that was not found
    least_logit: float
    wide_enough: bool


@dataclass(frozen=True, eq=False)
class FaceTrace:
    """One face's way through the pipeline. A stage that did not run, as on a very small face, is None or empty."""

    prediction: Prediction
    rough: np.ndarray | None = None  # (landmarks, 2): the finder's shape
    searches: tuple[LandmarkSearch, ...] = ()  # one per landmark
    voted: np.ndarray | None = None  # (landmarks, 2): the cascades' answers, the rough point where there was none
    checked: np.ndarray | None = None  # (landmarks, 2): after the shape check
    steps: tuple[np.ndarray, ...] = ()  # (landmarks, 2) after each refinement step
    symmetry: SymmetryResult | None = None
    # By stage: "cascades" and "refinement". The symmetry result has its own.
    seconds: dict[str, float] = field(default_factory=dict)
    row: int | None = None  # in the trace's `finding`
    improved: np.ndarray | None = None  # (landmarks,) bool: refinement's point was used, where that is a choice
    confirmation: Confirmation | None = None  # only after the cascade finder
    five: Prediction | None = None  # the five points, if `prediction` has another scheme that was placed from them
    reference: np.ndarray | None = None  # (68, 2): the network's points, which that scheme was placed from too
    # By row of that scheme, the searches of the landmarks that have cascades of their own.
    scheme_searches: dict[int, LandmarkSearch] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Trace:
    """One run of the pipeline on one image. `faces` is in the order in which `pipeline.detect` returns them."""

    settings: Settings
    model_identity: str | None
    candidates: Candidates | None  # None for the symmetry method, and for a person's own detector
    faces: tuple[FaceTrace, ...]
    symmetry: SymmetryResult | None  # of the whole image: for the symmetry method, and when no face was found
    seconds: dict[str, float]  # by stage: "finder"
    finding: Finding | None = None  # each gate of the convolutional finder, if that is the one that ran
    vetoed: tuple[FaceTrace, ...] = ()  # the cascade finder's candidates that the landmark cascades did not confirm
