"""Step 1 of the symmetry method: the gradient's length at each level."""

from faceloupe.core.base.wording import number
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.levels import TRANSFORM, level_size, named_levels, working_shot
from faceloupe.gui.layers.painting.colours import INFERNO, ColourBar, strong
from faceloupe.gui.layers.painting.drawing import Drawing, map_probe
from faceloupe.gui.layers.painting.primitives import Raster, Shade
from faceloupe.gui.layers.traced_face import TracedFace


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not (subject.symmetry and (gradients := subject.symmetry.gradients)):
        return None
    levels = named_levels(gradients)
    level = levels.get(variant, gradients.levels[-1])
    magnitude = level.magnitude
    scale = ColourBar("M, grey levels per pixel", INFERNO, 0, strong(magnitude))
    return Drawing(
        primitives=[Shade(subject.picture.size, 0.55), Raster.heat(magnitude, scale, level.to_image)],
        view_rect=working_shot(subject),
        legend=[scale],
        probe=map_probe(magnitude, level.to_image, lambda value: f"M {value:.1f}"),
        summary=f"peak {magnitude.max():.0f}",
        metrics=[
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
