"""Step 5 of the symmetry method: a dark disc on each side."""

from faceloupe.core.base.wording import number
from faceloupe.core.data.scheme import EYES
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.painting.colours import MAGMA, WHITE, ColourBar, LegendKey
from faceloupe.gui.layers.painting.drawing import Drawing, map_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Raster, Shade
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.traced_face import NEAR, TracedFace


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not (subject.symmetry and (radial := subject.symmetry.radial)):
        return None
    peak = float(radial.strength.max())
    scale = ColourBar("Radial symmetry", MAGMA, 0, peak or 1, power=0.6)
    return Drawing(
        primitives=[
            Shade(subject.picture.size, 0.6),
            Raster.heat(radial.strength, scale, radial.to_image, floor=0, smooth=True),
            Lines(radial.regions, WHITE, 1.2, closed=True, dashed=True),
            Dots(radial.eyes, WHITE, 9, ring=True),
        ],
        view_rect=ViewRect.around(radial.regions, 0.06),
        legend=[scale, LegendKey("Search region", WHITE, "dashes"), LegendKey("Peak", WHITE, "ring")],
        probe=map_probe(radial.strength, radial.to_image, lambda value: f"radial {value:.3g}"),
        summary=f"σ {radial.sigma:.1f} px",
        metrics=[
            ("distance σ", f"{radial.sigma:.1f} px"),
            ("direction factor", number(subject.symmetry.settings.direction_factor, 1)),
            ("peak R", f"{peak:.3g}"),
        ],
        seconds=radial.seconds,
        verdict=subject.judge(radial.eyes, NEAR, EYES),
    )


LAYER = Layer(
    "Radial symmetry",
    Group.SYMMETRY,
    "Two gradients that point apart vote for the spot between them. A dark iris collects votes from all sides.",
    "R(p) = Σ Dσ(i, j) · P(i, j) · rᵢ · rⱼ",
    _draw,
)
