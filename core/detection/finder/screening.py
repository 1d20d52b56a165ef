"""The face finder: from the windows that its cascade accepts to rough faces."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.matching import SAME_FACE
from faceloupe.core.data.shapes import to_points
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.finder.suppression import suppress_duplicates
from faceloupe.core.detection.finder.windows import SIDE, Windows, find_windows
from faceloupe.core.detection.logistic import probability
from faceloupe.core.detection.refinement.regressor import Mirroring, Regressor
from faceloupe.core.detection.trace import Candidates
from faceloupe.core.media.pyramid import Pyramid

FACE_LOGIT = 1.0  # the least log-odds of a face that is reported
_CLEAR_LOGIT = 5.0  # enough to be reported even if most landmark cascades find nothing
_CANDIDATE_LOGIT = -3.0  # the least with which a candidate goes on to the next regressor
_SAME_CANDIDATE = 0.2  # face sizes between centres


@dataclass(frozen=True, eq=False)
class Finder:
    """The trained parts of the face finder."""

    cascade: Cascade  # accepts windows with a face at any roll
    screen: Regressor  # small; gives every candidate a roll, a shape and log-odds
    judge: Regressor  # larger; does so again for the candidates that pass the screen

    def __post_init__(self) -> None:
        if self.cascade.side != SIDE:
            raise ValueError("the finder's window has the wrong size")


@dataclass(frozen=True, eq=False)
class Screening:
    """An image's m candidate faces, as the finder's regressors left them."""

    windows: Windows  # all that the cascade accepted
    candidates: np.ndarray  # (m,): indices of the windows that became candidates
    shapes: np.ndarray  # complex (m, landmarks)
    logits: np.ndarray  # (m,): the log-odds of a face
    kept: np.ndarray  # indices, best first, of the candidates that remain

    def traced(self) -> Candidates:
        """The same, in the form that a trace keeps."""
        squares = self.windows.squares()
        kept = np.zeros(len(self.candidates), bool)
        kept[self.kept] = True
        return Candidates(
            windows=squares[self.windows.accepted],
            boxes=squares[self.candidates],
            logits=self.logits,
            scores=probability(self.logits),
            shapes=to_points(self.shapes),
            kept=kept,
            runners_up=squares[~self.windows.accepted],
            least_logit=_CANDIDATE_LOGIT,
        )


def find_faces(pyramid: Pyramid, finder: Finder) -> Screening:
    """Find rough faces. A thorough scan follows the quick one only if that gives no clear face."""
    windows = find_windows(pyramid, finder.cascade)
    screened = _screen(pyramid, finder.screen, windows)
    judged = _judge(pyramid, finder.judge, screened)
    if len(judged.kept) and judged.logits[judged.kept[0]] >= _CLEAR_LOGIT:
        return judged
    windows = windows.followed_by(find_windows(pyramid, finder.cascade, thorough=True))
    screened = _screen(pyramid, finder.screen, windows, earlier=screened)
    return _judge(pyramid, finder.judge, screened)


def _screen(pyramid: Pyramid, screen: Regressor, windows: Windows, *, earlier: Screening | None = None) -> Screening:
    """Choose and screen the candidates. `earlier` is this function's result for the first of `windows`."""
    candidates = windows.local_maxima()
    if earlier is None:
        estimate = screen.estimate(pyramid, windows.mean_shapes(candidates))
        shapes = estimate.shapes
        logits = estimate.logits
    else:
        new = np.setdiff1d(candidates, earlier.candidates, assume_unique=True)
        estimate = screen.estimate(pyramid, windows.mean_shapes(new))
        screened = np.concatenate([earlier.candidates, new])
        row_of_window = np.empty(len(windows.scores), int)
        row_of_window[screened] = np.arange(len(screened))
        rows = row_of_window[candidates]
        shapes = np.concatenate([earlier.shapes, estimate.shapes])[rows]
        logits = np.concatenate([earlier.logits, estimate.logits])[rows]
    kept = suppress_duplicates(shapes, logits, least_logit=_CANDIDATE_LOGIT, within=_SAME_CANDIDATE)
    return Screening(windows, candidates, shapes=shapes, logits=logits, kept=kept)


def _judge(pyramid: Pyramid, judge: Regressor, screened: Screening) -> Screening:
    """Run `judge` twice on the candidates that remain."""
    shapes = screened.shapes.copy()
    logits = screened.logits.copy()
    kept = screened.kept
    # The second estimate starts from a better shape and is made in a mirror, so it errs independently.
    for mirroring, within in ((Mirroring.NONE, _SAME_CANDIDATE), (Mirroring.ALL, SAME_FACE)):
        if not len(kept):
            break
        estimate = judge.estimate(pyramid, shapes[kept], mirroring)
        averaged = (logits[kept] + 2 * estimate.logits) / 3
        shapes[kept] = estimate.shapes
        logits[kept] = averaged
        kept = kept[suppress_duplicates(estimate.shapes, averaged, least_logit=_CANDIDATE_LOGIT, within=within)]
    return Screening(screened.windows, screened.candidates, shapes=shapes, logits=logits, kept=kept)
