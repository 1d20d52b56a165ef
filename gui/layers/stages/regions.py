"""Where each landmark's cascade looks."""

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Shade, cell_at
from faceloupe.gui.layers.searches import CASCADES, LANDMARK_KEYS, regions_of, search_shot, window_probe
from faceloupe.gui.layers.traced_face import TracedFace, Verdict


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not (subject.face and (searches := subject.face.searches)):
        return None
    regions = regions_of(searches)
    height, width = searches[0].depth.shape[1:]
    return Drawing(
        primitives=[
            Shade(subject.picture.size, 0.55, regions),
            *(
                Lines([region], colour, 1.8, closed=True)
                for region, colour in zip(regions, FIVE_POINTS.colours, strict=True)
            ),
            Dots(regions.mean(axis=1), FIVE_POINTS.colours, 2.5),
        ],
        view_rect=search_shot(searches),
        legend=LANDMARK_KEYS,
        probe=window_probe(searches, lambda landmark, cell: f"{FIVE_POINTS.titles[landmark].lower()}'s region"),
        summary=f"{width} × {height} each",
        metrics=[
            ("windows each", f"{width} × {height}"),
            ("in all", f"{len(searches) * width * height:,}"),
            ("step", f"{geometry.scale_of(searches[0].to_image):.1f} px"),
        ],
        seconds=subject.face.seconds.get("cascades"),
        verdict=_judge(subject),
    )


def _judge(subject: TracedFace) -> Verdict | None:
    if subject.truth is None or subject.face is None:
        return None
    for title, point, search in zip(FIVE_POINTS.titles, subject.truth, subject.face.searches, strict=True):
        if np.isfinite(point).all() and cell_at(search.to_image, search.depth.shape, point) is None:
            return Verdict("outside", f"{title} lies outside its search region", wrong=True)
    return Verdict("inside", "Every labelled point lies in its search region", wrong=False)


LAYER = Layer(
    "Search regions",
    Group.CASCADE,
    "The rough shape says where each landmark ought to be. Its own cascade tries every window centred near there, "
    "upright and at the face's scale.",
    "Wₗ = { w : ‖ w − roughₗ ‖∞ ≤ reach }",
    _draw,
    CASCADES,
)
