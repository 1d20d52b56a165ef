"""Each sub-classifier's answer by the second paper's eq. 1, and the strategy's choice among them."""

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fit_pose, to_complex
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.painting.colours import WHITE, LegendKey
from faceloupe.gui.layers.painting.drawing import Drawing, point_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Mark, Raster, Shade, ellipse
from faceloupe.gui.layers.searches import CASCADES, search_shot
from faceloupe.gui.layers.traced_face import TracedFace


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not (subject.face and (searches := subject.face.searches) and subject.face.rough is not None):
        return None
    settings = subject.trace.settings
    radius = settings.vote_radius * abs(fit_pose(to_complex(subject.face.rough))[1].item())
    marks: list[Mark] = [Shade(subject.picture.size, 0.62)]
    names = []
    for search, colour in zip(searches, FIVE_POINTS.colours, strict=True):
        marks += [
            Raster.mask(search.accepted.max(axis=0), colour, search.to_image, alpha=0.22),
            Lines([ellipse(vote, *radius * np.eye(2)) for vote in search.votes], colour, 1.4, closed=True),
            Dots(search.votes, colour, 2.6),
        ]
        names += [f"C{n + 1}'s vote, weight {weight:.2f}," for n, weight in enumerate(search.weights)]
    votes, answers = np.concatenate([s.votes for s in searches]), np.array([s.point for s in searches])
    cast = int(np.isfinite(votes[:, 0]).sum())
    return Drawing(
        primitives=[*marks, Dots(answers, WHITE, 3.4)],
        view_rect=search_shot(searches),
        legend=[LegendKey("A vote and its radius", FIVE_POINTS.colours[0], "ring"), LegendKey("Answer", WHITE, "dot")],
        probe=point_probe(votes, names, 2 * radius),
        summary=counted(cast, "vote"),
        metrics=[("votes", str(cast)), ("radius r", f"{radius:.1f} px"), ("strategy", settings.strategy.value)],
        seconds=subject.face.seconds.get("cascades"),
        verdict=subject.judge(answers),
    )


LAYER = Layer(
    "Votes",
    Group.CASCADE,
    "Each sub-classifier votes for the accepted window that has the most accepted neighbours. "
    "The strategy takes the first vote, or the weighted mean of all.",
    "p = argmaxᵢ #{ j : ‖ pᵢ − pⱼ ‖ ≤ r }",
    _draw,
    CASCADES,
)
