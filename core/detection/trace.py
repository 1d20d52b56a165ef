"""What every stage of the pipeline computed for one image. Points are in image coordinates unless noted."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.faces import Prediction
from faceloupe.core.detection.settings import Settings
from faceloupe.core.detection.symmetry.result import SymmetryResult


@dataclass(frozen=True, eq=False)
class Candidates:
    """The face finder's work: its accepted windows, grouped into candidates that a screening network scores."""

    windows: np.ndarray  # (n, 3): centre x, centre y, side
    boxes: np.ndarray  # (m, 3): the same for each candidate
    logits: np.ndarray  # (m,): the log-odds of a face
    scores: np.ndarray  # (m,): the same from 0 to 1
    shapes: np.ndarray  # (m, landmarks, 2): a rough shape for each candidate
    kept: np.ndarray  # (m,) bool: passed on to the landmark cascades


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


@dataclass(frozen=True, eq=False)
class FaceTrace:
    """One face's way through the pipeline. A stage that the method does not run is None or empty."""

    prediction: Prediction
    rough: np.ndarray | None  # (landmarks, 2): the finder's shape
    searches: tuple[LandmarkSearch, ...]  # one per landmark
    voted: np.ndarray | None  # (landmarks, 2): the cascades' answers, the rough point where there was none
    checked: np.ndarray | None  # (landmarks, 2): after the shape check
    steps: tuple[np.ndarray, ...]  # (landmarks, 2) after each refinement step
    symmetry: SymmetryResult | None
    seconds: dict[str, float]  # by stage: "cascades", "refinement"; the symmetry result has its own


@dataclass(frozen=True, eq=False)
class Trace:
    """One run of the pipeline on one image. `faces` is in the order in which `pipeline.detect` returns them."""

    settings: Settings
    model_identity: str | None
    candidates: Candidates | None  # None for the symmetry method
    faces: tuple[FaceTrace, ...]
    symmetry: SymmetryResult | None  # of the whole image: for the symmetry method, and when no face was found
    seconds: dict[str, float]  # by stage: "finder"
