"""From accepted windows to rough faces."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.shapes import MEAN_SHAPE, fit_pose, to_points
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.finder.suppression import non_max_suppression
from faceloupe.core.detection.finder.windows import SIDE, UNIT, find_windows
from faceloupe.core.detection.refinement.regressor import Regressor, probability
from faceloupe.core.detection.trace import Candidates
from faceloupe.core.media.pyramid import Pyramid

FACE_LOGIT = 1.0  # the least log-odds of a face that is reported
_CLEAR_LOGIT = 5.0  # enough to be reported even if most landmark cascades stay silent
_SCREEN_LOGIT = -3.0
_JUDGE_LOGIT = -3.0
_SAME_FACE = 0.8  # face sizes between centres


@dataclass(frozen=True, eq=False)
class Finder:
    """A cascade over all rolls; a small regressor that reads a window's roll and shape; a larger one that judges."""

    cascade: Cascade
    screen: Regressor
    judge: Regressor

    def __post_init__(self) -> None:
        if self.cascade.side != SIDE:
            raise ValueError("the finder's window has the wrong size")


def propose(windows: tuple[np.ndarray, np.ndarray, np.ndarray]) -> np.ndarray:
    """The upright mean shape, complex (n, landmarks), in the best of each huddle of `find_windows`' windows."""
    centres, sizes, _ = windows
    best = non_max_suppression(*windows, within=0.35, ratio=1.4)
    return centres[best, None] + sizes[best, None] * MEAN_SHAPE


def suppress_duplicates(shapes: np.ndarray, logits: np.ndarray, least: float, within: float = _SAME_FACE) -> np.ndarray:
    """Indices, best first, of the shapes whose logit reaches `least` and that lie on no better one."""
    likely = np.flatnonzero(logits >= least)
    if len(likely) < 2:
        return likely
    centres, axes = fit_pose(shapes[likely])
    return likely[non_max_suppression(centres[:, 0], np.abs(axes[:, 0]), logits[likely], within=within)]


def find_faces(
    pyramid: Pyramid, finder: Finder, candidates: list[Candidates] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Rough complex shapes, (n, landmarks), and their log-odds of being faces. The work is added to `candidates`."""
    windows = find_windows(pyramid, finder.cascade)
    shapes, logits, kept = _screen(pyramid, finder, proposed := propose(windows))
    if not len(kept) or logits[kept[0]] < _CLEAR_LOGIT:  # Then a closer look is worth its cost.
        further = find_windows(pyramid, finder.cascade, thorough=True)
        centres, sizes, scores = map(np.concatenate, zip(windows, further, strict=True))
        shapes, logits, kept = _screen(pyramid, finder, proposed := propose(windows := (centres, sizes, scores)))
    if candidates is not None:
        centres, axes = fit_pose(proposed)
        candidates.append(
            Candidates(
                windows=_boxes(*windows[:2]),
                boxes=_boxes(centres[:, 0], np.abs(axes[:, 0])),
                logits=logits,
                scores=probability(logits),
                shapes=to_points(shapes),
                kept=np.isin(np.arange(len(shapes)), kept),
            )
        )
    return shapes[kept], logits[kept]


def _screen(pyramid: Pyramid, finder: Finder, proposed: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each candidate's shape and log-odds, and the indices, best first, of those that remain."""
    screened = finder.screen.estimate(pyramid, proposed)
    shapes, logits = screened.shapes, screened.logits
    kept = suppress_duplicates(shapes, logits, _SCREEN_LOGIT, within=0.2)
    # The second look, at the better shape and in a mirror, is an independent opinion.
    for mirrored, within in ((None, 0.2), (slice(None), _SAME_FACE)):
        if len(kept):
            judged = finder.judge.estimate(pyramid, shapes[kept], mirrored)
            shapes[kept], logits[kept] = judged.shapes, (logits[kept] + 2 * judged.logits) / 3
            kept = kept[suppress_duplicates(shapes[kept], logits[kept], _JUDGE_LOGIT, within)]
    return shapes, logits, kept


def _boxes(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.stack([centres.real, centres.imag, sizes * SIDE / UNIT], axis=1)
