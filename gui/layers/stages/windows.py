"""The windows that the landmark cascades accepted."""

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.primitives import Lines, Mark, Raster, Shade, window_outline
from faceloupe.gui.layers.searches import CASCADES, LANDMARK_KEYS, column_variants, search_shot, window_probe
from faceloupe.gui.layers.traced_face import TracedFace, Verdict


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not (subject.face and (searches := subject.face.searches)):
        return None
    variants = column_variants(searches)
    counts = [search.accepted[variants.get(variant, slice(None))].sum(axis=0) for search in searches]
    marks: list[Mark] = [Shade(subject.picture.size, 0.62)]
    for search, count, colour in zip(searches, counts, FIVE_POINTS.colours, strict=True):
        marks.append(Raster.mask(np.sqrt(count / max(count.max(), 1)), colour, search.to_image, alpha=0.95))
        if count.any():
            side = len(search.patch) - len(count) + 1
            best = np.argwhere(count == count.max())[:, ::-1]
            middle = best[np.linalg.norm(best - best.mean(axis=0), axis=1).argmin()]
            marks.append(Lines([window_outline(search.to_image, middle, side)], colour, 1, closed=True, alpha=0.8))

    def describe(landmark: int, cell: tuple[int, int]) -> str:
        columns = " ".join(f"C{n + 1}" for n in np.flatnonzero(searches[landmark].accepted[:, *cell]))
        return f"accepted by {columns}" if columns else "rejected"

    accepted, tried = sum(map(np.count_nonzero, counts)), sum(count.size for count in counts)
    return Drawing(
        primitives=marks,
        view_rect=search_shot(searches),
        legend=LANDMARK_KEYS,
        probe=window_probe(searches, describe),
        summary=counted(accepted, "window"),
        metrics=[("accepted", f"{accepted:,}"), ("tried", f"{tried:,}"), ("sub-classifiers", str(len(variants) - 1))],
        seconds=subject.face.seconds.get("cascades"),
        verdict=_judge(subject),
        variants=list(variants),
    )


def _judge(subject: TracedFace) -> Verdict | None:
    if subject.truth is None or subject.face is None:
        return None
    nearest = np.full_like(subject.truth, np.nan)
    for landmark, search in enumerate(subject.face.searches):
        centres = geometry.apply(search.to_image, np.argwhere(search.accepted.any(axis=0))[:, ::-1])
        if len(centres):
            nearest[landmark] = centres[np.linalg.norm(centres - subject.truth[landmark], axis=1).argmin()]
    return subject.judge(nearest)


LAYER = Layer(
    "Accepted windows",
    Group.CASCADE,
    "Sub-classifiers stand side by side, each trained on what those before it missed. "
    "A coloured cell is the centre of a window that one of them accepted.",
    "accept ⇔ C₁(w) ∨ C₂(w) ∨ … ∨ Cₙ(w)",
    _draw,
    CASCADES,
)
