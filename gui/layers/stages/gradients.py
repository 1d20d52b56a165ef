"""The layers of the symmetry method's steps 1 and 2: the wavelet subbands, their gradients and the edge set."""

import numpy as np

from faceloupe.core.base.wording import number
from faceloupe.core.detection.symmetry.result import Gradients, Level
from faceloupe.gui.layers.layer import Group, Layer, TracedFace
from faceloupe.gui.layers.painting.colours import (
    BLUE_ORANGE,
    CYAN,
    GREYS,
    HUES,
    INFERNO,
    ColourBar,
    LegendKey,
    robust_maximum,
)
from faceloupe.gui.layers.painting.drawing import FAINT, IN_FULL_OR_FAINT, Drawing, map_probe
from faceloupe.gui.layers.painting.primitives import Primitive, Shade
from faceloupe.gui.layers.painting.raster import Raster
from faceloupe.gui.layers.painting.view_rect import ViewRect, map_outline

_TIMED_STEP = "the wavelet transform"
# The three add up to about white, so a corner, which has all of them, is the brightest.
_DETAIL_COLOURS = {"horizontal": "#ff9d2e", "vertical": "#2eb4ff", "diagonal": "#e65ad1"}
_BANDS = ("details", *_DETAIL_COLOURS, "approximation")


def working_area(traced: TracedFace) -> ViewRect:
    """The part of the image that the symmetry method worked on."""
    gradients = _gradients_of(traced)
    assert gradients
    corners = map_outline(gradients.to_image, gradients.picture.shape)
    return ViewRect.around(corners.clip(*traced.whole_image.span))


def _gradients_of(traced: TracedFace) -> Gradients | None:
    return traced.symmetry.gradients if traced.symmetry else None


def _named_levels(gradients: Gradients) -> dict[str, Level]:
    """The levels by name, the coarse one first."""
    return {f"Level {level.number}": level for level in reversed(gradients.levels)}


def _size_text(level: Level) -> str:
    height, width = level.gradient.shape
    return f"{width} × {height}"


def _draw_wavelets(traced: TracedFace, variant: str) -> Drawing | None:
    gradients = _gradients_of(traced)
    if gradients is None:
        return None
    levels = _named_levels(gradients)
    variants = {f"{name}, {band}": (level, band) for name, level in levels.items() for band in _BANDS}
    level, band = variants.get(variant, (gradients.levels[-1], "details"))
    details = np.stack([level.horizontal, level.vertical, level.diagonal], axis=-1)
    colours, legend = _colour_band(level, band, details)
    wavelet = traced.trace.settings.symmetry.wavelet

    def describe(values: np.ndarray) -> str:
        horizontal, vertical, diagonal = (number(value, 1) for value in values)
        return f"H {horizontal}, V {vertical}, D {diagonal}"

    return Drawing(
        primitives=[
            Shade(traced.picture.size, 0.55),
            Raster.from_colours(colours, level.to_image, alpha=0.9),
        ],
        view_rect=working_area(traced),
        legend=legend,
        probe=map_probe(details, level.to_image, describe),
        summary=f"{wavelet}, level {level.number}",
        metrics=[
            ("wavelet", wavelet),
            ("level", str(level.number)),
            ("coefficients", _size_text(level)),
        ],
        seconds=gradients.seconds,
        variants=list(variants),
    )


def _colour_band(level: Level, band: str, details: np.ndarray) -> tuple[np.ndarray, list[LegendKey | ColourBar]]:
    """The colours of one subband, or of the three `details` together, and their legend."""
    limit = robust_maximum(details)
    if band == "details":
        rgb = [tuple(bytes.fromhex(colour[1:])) for colour in _DETAIL_COLOURS.values()]
        strengths = (np.abs(details) / limit) ** 0.8
        colours = (strengths @ np.array(rgb, np.float32)).clip(0, 255).astype(np.uint8)
        return colours, [LegendKey(name.capitalize(), colour, "box") for name, colour in _DETAIL_COLOURS.items()]
    if band == "approximation":
        bar = ColourBar(text="Grey", table=GREYS, high=255)
    else:
        bar = ColourBar(text="Detail", table=BLUE_ORANGE, low=-limit, high=limit)
    values = getattr(level, band)
    return bar.colours(values), [bar.for_values(values)]


def _draw_magnitude(traced: TracedFace, variant: str) -> Drawing | None:
    gradients = _gradients_of(traced)
    if gradients is None:
        return None
    levels = _named_levels(gradients)
    level = levels.get(variant, gradients.levels[-1])
    magnitude = level.magnitude
    bar = ColourBar(text="M, grey levels per pixel", table=INFERNO, high=robust_maximum(magnitude))
    return Drawing(
        primitives=[
            Shade(traced.picture.size, 0.55),
            Raster.heat_map(magnitude, bar, level.to_image),
        ],
        view_rect=working_area(traced),
        legend=[bar.for_values(magnitude)],
        probe=map_probe(magnitude, level.to_image, lambda value: f"M {value:.1f}"),
        summary=f"peak {magnitude.max():.0f}",
        metrics=[
            (f"level {level.number}", _size_text(level)),
            ("mean M", number(magnitude.mean(), 1)),
            ("peak M", number(magnitude.max(), 1)),
        ],
        seconds=gradients.seconds,
        variants=list(levels),
    )


def _draw_angle(traced: TracedFace, variant: str) -> Drawing | None:
    gradients = _gradients_of(traced)
    if gradients is None:
        return None
    levels = _named_levels(gradients)
    level = levels.get(variant, gradients.levels[-1])
    angle = np.degrees(level.angle)
    magnitude = level.magnitude
    bar = ColourBar(text="θ, from dark to light", table=HUES, low=-180, high=180, unit="°")
    # The direction of a weak gradient is noise, so it fades out.
    alpha = (1.8 * magnitude / robust_maximum(magnitude)).clip(0, 1) ** 0.8
    change_in_x = np.abs(level.gradient.real).sum()
    change_in_y = np.abs(level.gradient.imag).sum()
    sideways = change_in_x / max(change_in_x + change_in_y, 1e-9)
    return Drawing(
        primitives=[
            Shade(traced.picture.size, 0.72),
            Raster.from_colours(bar.colours(angle), level.to_image, alpha=alpha),
        ],
        view_rect=working_area(traced),
        legend=[bar],
        probe=map_probe(angle, level.to_image, lambda value: f"θ {number(value, 0)}°"),
        summary=f"{sideways:.0%} sideways",
        metrics=[
            (f"level {level.number}", _size_text(level)),
            ("of the change is sideways", f"{sideways:.0%}"),
        ],
        seconds=gradients.seconds,
        variants=list(levels),
    )


def _draw_edges(traced: TracedFace, variant: str) -> Drawing | None:
    edges = traced.symmetry.edges if traced.symmetry else None
    if edges is None:
        return None
    at_noise_floor = 0 < edges.threshold <= edges.noise_floor
    threshold_name = "T, the noise floor" if at_noise_floor else "threshold T"
    primitives: list[Primitive] = [
        Shade(traced.picture.size, 0.55),
        Raster.mask(edges.mask, CYAN, edges.to_image, alpha=0.72),
    ]
    if variant == FAINT:
        primitives = [Raster.cloud(edges.mask, CYAN, edges.to_image, alpha=0.5)]
    return Drawing(
        primitives=primitives,
        view_rect=working_area(traced),
        legend=[LegendKey("Edge point", CYAN, "box")],
        probe=map_probe(edges.mask, edges.to_image, lambda inside: "edge" if inside else "no edge"),
        summary=f"{edges.share:.0%} kept",
        metrics=[
            ("share γ", f"{edges.share:.0%}"),
            (threshold_name, number(edges.threshold, 1)),
            ("points N", f"{edges.mask.sum():,}"),
        ],
        seconds=edges.seconds,
        variants=IN_FULL_OR_FAINT,
    )


LAYERS = (
    Layer(
        name="wavelets",
        title="Wavelet subbands",
        group=Group.SYMMETRY,
        description="Each level halves the picture and keeps what was lost as horizontal, vertical and diagonal "
        "detail.",
        equation="Aⱼ₋₁ → Aⱼ + Hⱼ + Vⱼ + Dⱼ",
        draw=_draw_wavelets,
        timed_step=_TIMED_STEP,
    ),
    Layer(
        name="magnitude",
        title="Gradient magnitude",
        group=Group.SYMMETRY,
        description="With this wavelet, the two detail subbands are the gradient. "
        "Its length says how sharply the grey changes.",
        equation="M = √(H² + V²)",
        draw=_draw_magnitude,
        timed_step=_TIMED_STEP,
    ),
    Layer(
        name="angle",
        title="Gradient angle",
        group=Group.SYMMETRY,
        description="The gradient also points somewhere. "
        "Directions mirror each other across a face, and fan out round a pupil.",
        equation="θ = atan2(∂I/∂y, ∂I/∂x)",
        draw=_draw_angle,
        timed_step=_TIMED_STEP,
    ),
    Layer(
        name="edges",
        title="Edge set",
        group=Group.SYMMETRY,
        description="Only the strongest share of the coarse gradients is kept. "
        "These thick edges outline the head and its features.",
        equation="Ω = { (x, y) | M(x, y) > T }",
        draw=_draw_edges,
    ),
)
