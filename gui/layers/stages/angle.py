"""Step 1 of the symmetry method: the gradient's direction at each level."""

import numpy as np

from faceloupe.core.base.wording import number
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.levels import TRANSFORM, level_size, named_levels, working_shot
from faceloupe.gui.layers.painting.colours import HUES, ColourBar, strong
from faceloupe.gui.layers.painting.drawing import Drawing, map_probe
from faceloupe.gui.layers.painting.primitives import Raster, Shade
from faceloupe.gui.layers.traced_face import TracedFace


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not (subject.symmetry and (gradients := subject.symmetry.gradients)):
        return None
    levels = named_levels(gradients)
    level = levels.get(variant, gradients.levels[-1])
    angle, magnitude = np.degrees(level.angle), level.magnitude
    scale = ColourBar("θ, from dark to light", HUES, -180, 180, "°")
    # The direction of a weak gradient is noise, so it fades out.
    alpha = (1.8 * magnitude / strong(magnitude)).clip(0, 1) ** 0.8
    sideways = np.abs(level.gradient.real).sum() / max(np.abs(level.gradient.view(np.float32)).sum(), 1e-9)
    return Drawing(
        primitives=[Shade(subject.picture.size, 0.72), Raster.of(scale.colours(angle), alpha, level.to_image)],
        view_rect=working_shot(subject),
        legend=[scale],
        probe=map_probe(angle, level.to_image, lambda value: f"θ {number(value, 0)}°"),
        summary=f"{sideways:.0%} sideways",
        metrics=[(f"level {level.number}", level_size(level)), ("of the change is sideways", f"{sideways:.0%}")],
        seconds=gradients.seconds,
        variants=list(levels),
    )


LAYER = Layer(
    "Gradient angle",
    Group.SYMMETRY,
    "The gradient also points somewhere. Directions mirror each other across a face, and fan out round a pupil.",
    "θ = atan2(∂I/∂y, ∂I/∂x)",
    _draw,
    TRANSFORM,
)
