"""The face finder: the windows that it accepted, and the candidates that it made of them."""

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.scheme import EYES
from faceloupe.core.detection.trace import Candidates
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.painting.colours import CORAL, CYAN, MINT, LegendKey
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Note, Shade, squares
from faceloupe.gui.layers.traced_face import NEAR, TracedFace, Verdict

_MOST_DRAWN = 120  # of each kind: more is a thicket that hides the photograph


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not (found := subject.trace.candidates):
        return None
    windows = found.windows[:: 1 + len(found.windows) // _MOST_DRAWN]
    ranked = np.argsort(-found.scores)
    kept, refused = ranked[found.kept[ranked]], ranked[~found.kept[ranked]][: _MOST_DRAWN // 6]
    boxes = squares(found.boxes[:, :2], found.boxes[:, 2])
    noted = kept[:12] if len(kept) else refused[:3]

    def probe(point: np.ndarray) -> str:
        over, under = (np.abs(b[:, :2] - point).max(axis=1) <= b[:, 2] / 2 for b in (found.windows, found.boxes))
        best = f", best candidate {found.scores[under].max():.2f}" if under.any() else ""
        return counted(over.sum(), "face window") + best if over.any() else ""

    return Drawing(
        primitives=[
            Shade(subject.picture.size, 0.45, boxes[kept]),
            Lines(squares(windows[:, :2], windows[:, 2]), CYAN, 0.7, closed=True, alpha=0.3),
            Lines(boxes[refused], CORAL, 0.9, closed=True, alpha=0.8),
            Lines(boxes[kept], MINT, 2.2, closed=True),
            Dots(found.shapes[kept].reshape(-1, 2), MINT, 1.8),
            *(Note(boxes[i, :2].mean(axis=0), f"{found.scores[i]:.2f}", MINT if len(kept) else CORAL) for i in noted),
        ],
        view_rect=subject.whole_image,
        legend=[LegendKey("Accepted window", CYAN), LegendKey("Refused", CORAL), LegendKey("Kept", MINT)],
        probe=probe,
        summary=f"{len(kept)} of {len(boxes):,} kept",
        metrics=[("windows", f"{len(found.windows):,}"), ("candidates", f"{len(boxes):,}"), ("kept", str(len(kept)))],
        seconds=subject.trace.seconds.get("finder"),
        verdict=_judge(subject, found),
    )


def _judge(subject: TracedFace, found: Candidates) -> Verdict | None:
    if subject.truth is None:
        return None
    if subject.face and subject.face.rough is not None:
        return subject.judge(subject.face.rough, NEAR)
    centre = subject.truth[EYES].mean(axis=0)
    here = np.linalg.norm(found.shapes[:, EYES].mean(axis=1) - centre, axis=1) < subject.eye_distance / 2
    if not here.any():
        return Verdict("missed", "No candidate lies on this face", wrong=True)
    fate = "kept, but the landmarks did not confirm it" if found.kept[here].any() else "refused"
    return Verdict("missed", f"This face's candidate scored {found.scores[here].max():.2f} and was {fate}", wrong=True)


LAYER = Layer(
    "Face candidates",
    Group.CASCADE,
    "A cascade tries windows of every size all over the image. Those that it accepts huddle into candidates, "
    "which are scored and given a rough shape.",
    "accept ⇔ h₁ + … + hₜ ≥ θₜ  for every t",
    _draw,
)
