"""Step 6 of the symmetry method: each eye, followed down to the original pixels."""

import numpy as np

from faceloupe.core.data.scheme import EYES
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.painting.colours import WHITE, LegendKey, steps_of
from faceloupe.gui.layers.painting.drawing import Drawing, point_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Mark, Shade, squares
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.traced_face import TracedFace


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not (subject.symmetry and (track := subject.symmetry.track)):
        return None
    colours = steps_of(len(track.eyes))
    names = [f"{size:.2g} px cells" if size < 10 else f"{size:.0f} px cells" for size in track.pixel_sizes]
    marks: list[Mark] = [Shade(subject.picture.size, 0.4), Lines(track.eyes.swapaxes(0, 1), WHITE, 1.3)]
    for eyes, size, colour in zip(track.eyes, track.pixel_sizes, colours, strict=True):
        marks += [Lines(squares(eyes, 3 * size), colour, 1.4, closed=True), Dots(eyes, colour, 2.6)]
    moved = np.linalg.norm(track.eyes[-1] - track.eyes[0], axis=1).max()
    apart = float(np.linalg.norm(np.diff(track.eyes[-1], axis=0)))
    return Drawing(
        primitives=marks,
        view_rect=ViewRect.around(track.eyes, 0.32),
        legend=[LegendKey(name, colour, "dot") for name, colour in zip(names, colours, strict=True)],
        probe=point_probe(track.eyes.reshape(-1, 2), [f"eye in {name}" for name in names for _ in "lr"], apart / 4),
        summary=f"moved {moved:.1f} px",
        metrics=[
            ("levels", str(len(colours))),
            ("furthest move", f"{moved:.1f} px"),
            ("eyes apart", f"{apart:.1f} px"),
        ],
        seconds=track.seconds,
        verdict=subject.judge(track.eyes[-1], landmarks=EYES),
    )


LAYER = Layer(
    "Coarse to fine",
    Group.SYMMETRY,
    "Each finer level looks only in a small neighbourhood of the answer before it. The squares are three cells wide.",
    "pⱼ₋₁ = argmax Rⱼ₋₁(p),  p near pⱼ",
    _draw,
)
