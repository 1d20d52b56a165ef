"""The face finder's layer: the windows that it accepted, and the candidates that it made of them."""

from functools import partial

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.detection.trace import Candidates
from faceloupe.gui.layers.layer import Group, Layer, TracedFace
from faceloupe.gui.layers.painting.colours import CORAL, CYAN, MINT, LegendKey
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Note, Shade
from faceloupe.gui.layers.painting.view_rect import squares

# More than these would hide the photograph.
_MOST_WINDOWS = 120
_MOST_REFUSED = 20
_MOST_KEPT_SCORES = 12
_MOST_REFUSED_SCORES = 3


def _draw_candidates(traced: TracedFace, variant: str) -> Drawing | None:
    candidates = traced.trace.candidates
    if candidates is None:
        return None
    stride = 1 + len(candidates.windows) // _MOST_WINDOWS
    windows = _corners(candidates.windows[::stride])
    boxes = _corners(candidates.boxes)
    best_first = np.argsort(-candidates.scores)
    is_kept = candidates.kept[best_first]
    kept = best_first[is_kept]
    refused = best_first[~is_kept][:_MOST_REFUSED]

    def score_note(index: int, colour: str) -> Note:
        top_middle = boxes[index, :2].mean(axis=0)
        return Note(top_middle, f"{candidates.scores[index]:.2f}", colour)

    if len(kept):
        notes = [score_note(index, MINT) for index in kept[:_MOST_KEPT_SCORES]]
    else:
        notes = [score_note(index, CORAL) for index in refused[:_MOST_REFUSED_SCORES]]
    return Drawing(
        primitives=[
            Shade(traced.picture.size, 0.45, holes=boxes[kept]),
            Lines(windows, CYAN, width=0.7, closed=True, alpha=0.3),
            Lines(boxes[refused], CORAL, width=0.9, closed=True, alpha=0.8),
            Lines(boxes[kept], MINT, width=2.2, closed=True),
            Dots(candidates.shapes[kept].reshape(-1, 2), MINT, radius=1.8),
            *notes,
        ],
        view_rect=traced.whole_image,
        legend=[
            LegendKey("Accepted window", CYAN),
            LegendKey("Refused", CORAL),
            LegendKey("Kept", MINT),
        ],
        probe=partial(_probe, candidates),
        summary=f"{len(kept)} of {len(boxes):,} kept",
        metrics=[
            ("windows", f"{len(candidates.windows):,}"),
            ("candidates", f"{len(boxes):,}"),
            ("kept", str(len(kept))),
        ],
        seconds=traced.trace.seconds.get("finder"),
    )


def _corners(boxes: np.ndarray) -> np.ndarray:
    """The corners of squares that are given as centre x, centre y and side."""
    return squares(boxes[:, :2], boxes[:, 2])


def _covering(boxes: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Which of such squares cover a point."""
    offsets = np.abs(boxes[:, :2] - point)
    return offsets.max(axis=1) <= boxes[:, 2] / 2


def _probe(candidates: Candidates, point: np.ndarray) -> str:
    windows = _covering(candidates.windows, point).sum()
    if not windows:
        return ""
    text = counted(windows, "face window")
    scores = candidates.scores[_covering(candidates.boxes, point)]
    if len(scores):
        text += f", best candidate {scores.max():.2f}"
    return text


LAYERS = (
    Layer(
        name="candidates",
        title="Face candidates",
        group=Group.CASCADE,
        description="A cascade tries windows of every size all over the image. Those that it accepts are grouped into "
        "candidates, which are scored and given a rough shape.",
        equation="accept ⇔ h₁ + … + hₜ ≥ θₜ  for every t",
        draw=_draw_candidates,
    ),
)
