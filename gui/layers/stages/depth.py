"""How far each window got before a cascade rejected it."""

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.primitives import Raster, Shade
from faceloupe.gui.layers.searches import CASCADES, column_variants, depth_scale, search_shot, window_probe
from faceloupe.gui.layers.traced_face import TracedFace


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not (subject.face and (searches := subject.face.searches)):
        return None
    variants = column_variants(searches)
    chosen = [search.depth[variants.get(variant, slice(None))] for search in searches]
    depths = [depth.max(axis=0, initial=0) for depth in chosen]
    every = np.concatenate([depth.ravel() for depth in chosen])
    scale = depth_scale(int(every.max()))
    maps = [Raster.heat(d, scale, s.to_image, floor=0.55) for d, s in zip(depths, searches, strict=True)]
    return Drawing(
        primitives=[Shade(subject.picture.size, 0.5), *maps],
        view_rect=search_shot(searches),
        legend=[scale],
        probe=window_probe(searches, lambda landmark, cell: f"passed {counted(depths[landmark][cell], 'feature')}"),
        summary=f"median {np.median(every):.0f} of {every.max()}",
        metrics=[
            ("median depth", f"{np.median(every):.0f}"),
            ("deepest", f"{every.max():,}"),
            ("features computed", f"{every.sum(dtype=int) + len(every):,}"),
        ],
        seconds=subject.face.seconds.get("cascades"),
        variants=list(variants),
    )


LAYER = Layer(
    "Cascade depth",
    Group.CASCADE,
    "Most windows are thrown out after a few Haar features. Only those near the landmark go deep, "
    "which is why a cascade is fast.",
    "depth = max { t : h₁ + … + hₛ ≥ θₛ, s ≤ t }",
    _draw,
    CASCADES,
)
