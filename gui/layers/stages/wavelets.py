"""Step 1 of the symmetry method: the subbands of each level."""

import numpy as np

from faceloupe.core.base.wording import number
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.levels import TRANSFORM, level_size, named_levels, working_shot
from faceloupe.gui.layers.painting.colours import BLUE_ORANGE, GREYS, ColourBar, LegendKey, strong
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.primitives import Raster, Shade, cell_at
from faceloupe.gui.layers.traced_face import TracedFace

# The three add up to about white, so a corner, which has all of them, is the brightest.
_DETAILS = {"horizontal": "#ff9d2e", "vertical": "#2eb4ff", "diagonal": "#e65ad1"}
_BANDS = ("details", *_DETAILS, "approximation")


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not (subject.symmetry and (gradients := subject.symmetry.gradients)):
        return None
    choices = {f"{name}, {band}": (level, band) for name, level in named_levels(gradients).items() for band in _BANDS}
    level, band = choices.get(variant, (gradients.levels[-1], _BANDS[0]))
    details = np.stack([getattr(level, name) for name in _DETAILS], axis=-1)
    top = strong(details)
    legend: list[LegendKey | ColourBar]
    if band == "details":
        inks = np.array([tuple(bytes.fromhex(colour[1:])) for colour in _DETAILS.values()], np.float32)
        colours = ((np.abs(details) / top) ** 0.8 @ inks).clip(0, 255).astype(np.uint8)
        legend = [LegendKey(name.capitalize(), colour, "box") for name, colour in _DETAILS.items()]
    else:
        scale = (
            ColourBar("Grey", GREYS, 0, 255) if band == "approximation" else ColourBar("Detail", BLUE_ORANGE, -top, top)
        )
        colours, legend = scale.colours(getattr(level, band)), [scale]

    def probe(point: np.ndarray) -> str:
        cell = cell_at(level.to_image, level.gradient.shape, point)
        return "" if cell is None else "H {}, V {}, D {}".format(*(number(value, 1) for value in details[cell]))

    wavelet = subject.symmetry.settings.wavelet
    return Drawing(
        primitives=[Shade(subject.picture.size, 0.55), Raster.of(colours, np.array(0.9), level.to_image)],
        view_rect=working_shot(subject),
        legend=legend,
        probe=probe,
        summary=f"{wavelet}, level {level.number}",
        metrics=[("wavelet", wavelet), ("level", str(level.number)), ("coefficients", level_size(level))],
        seconds=gradients.seconds,
        variants=list(choices),
    )


LAYER = Layer(
    "Wavelet subbands",
    Group.SYMMETRY,
    "Each level halves the picture and keeps what was lost as horizontal, vertical and diagonal detail.",
    "Aⱼ₋₁ → Aⱼ + Hⱼ + Vⱼ + Dⱼ",
    _draw,
    TRANSFORM,
)
