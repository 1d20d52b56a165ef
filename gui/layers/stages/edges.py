"""Step 2 of the symmetry method: the strongest gradients."""

from faceloupe.core.base.wording import number
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.levels import working_shot
from faceloupe.gui.layers.painting.colours import CYAN, LegendKey
from faceloupe.gui.layers.painting.drawing import Drawing, map_probe
from faceloupe.gui.layers.painting.primitives import Raster, Shade
from faceloupe.gui.layers.traced_face import TracedFace


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not (subject.symmetry and (edges := subject.symmetry.edges)):
        return None
    floored = 0 < edges.threshold <= edges.noise_floor
    return Drawing(
        primitives=[Shade(subject.picture.size, 0.55), Raster.mask(edges.mask, CYAN, edges.to_image, alpha=0.72)],
        view_rect=working_shot(subject),
        legend=[LegendKey("Edge point", CYAN, "box")],
        probe=map_probe(edges.mask, edges.to_image, lambda inside: "edge" if inside else "no edge"),
        summary=f"{edges.share:.0%} kept",
        metrics=[
            ("share γ", f"{edges.share:.0%}"),
            ("T, the noise floor" if floored else "threshold T", number(edges.threshold, 1)),
            ("points N", f"{edges.mask.sum():,}"),
        ],
        seconds=edges.seconds,
    )


LAYER = Layer(
    "Edge set",
    Group.SYMMETRY,
    "Only the strongest share of the coarse gradients is kept. These thick edges outline the head and its features.",
    "Ω = { (x, y) | M(x, y) > T }",
    _draw,
)
