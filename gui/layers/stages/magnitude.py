"""Step 1 of the symmetry method: the gradient's length at each level."""

from faceloupe.gui.layers.colours import INFERNO, Scale, strong
from faceloupe.gui.layers.layer import Drawing, Group, Layer, map_probe, number
from faceloupe.gui.layers.levels import TRANSFORM, level_size, named_levels, working_shot
from faceloupe.gui.layers.primitives import Raster, Shade
from faceloupe.gui.layers.traced_face import TracedFace


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not (subject.symmetry and (gradients := subject.symmetry.gradients)):
        return None
    levels = named_levels(gradients)
    level = levels.get(variant, gradients.levels[-1])
    magnitude = level.magnitude
    scale = Scale("M, grey levels per pixel", INFERNO, 0, strong(magnitude))
    return Drawing(
        marks=[Shade(subject.picture.size, 0.55), Raster.heat(magnitude, scale, level.to_image)],
        shot=working_shot(subject),
        legend=[scale],
        probe=map_probe(magnitude, level.to_image, lambda value: f"M {value:.1f}"),
        summary=f"peak {magnitude.max():.0f}",
        figures=[
            (f"level {level.number}", level_size(level)),
            ("mean M", number(magnitude.mean(), 1)),
            ("peak M", number(magnitude.max(), 1)),
        ],
        seconds=gradients.seconds,
        variants=list(levels),
    )


LAYER = Layer(
    "Gradient magnitude",
    Group.SYMMETRY,
    "With this wavelet, the two detail subbands are the gradient. Its length says how sharply the grey changes.",
    "M = √(H² + V²)",
    _draw,
    TRANSFORM,
)
