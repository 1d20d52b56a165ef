"""The layers of the symmetry method's steps 3 to 6: the PCA, mirror and radial symmetry, and coarse to fine."""

import numpy as np

from faceloupe.core.base.wording import degrees, number
from faceloupe.core.data import geometry
from faceloupe.core.detection.symmetry.result import Mirror
from faceloupe.gui.layers.layer import Group, Layer, TracedFace
from faceloupe.gui.layers.painting.colours import (
    AMBER,
    CYAN,
    GREY,
    MAGMA,
    VIRIDIS,
    WHITE,
    ColourBar,
    LegendKey,
    step_colours,
)
from faceloupe.gui.layers.painting.drawing import Drawing, map_probe, point_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Note, Primitive, Shade, ellipse
from faceloupe.gui.layers.painting.raster import Raster
from faceloupe.gui.layers.painting.view_rect import ViewRect, map_outline, squares, window_outline
from faceloupe.gui.layers.stages.gradients import working_area


def _segment(middle: np.ndarray, half: np.ndarray) -> np.ndarray:
    return np.array([middle - half, middle + half])


def _draw_pca(traced: TracedFace, variant: str) -> Drawing | None:
    pose = traced.symmetry.pose if traced.symmetry else None
    if pose is None:
        return None
    centre = pose.centre
    across, down = geometry.similarity(angle=pose.beta)[:, :2].T
    long, short = 2 * np.sqrt(pose.eigenvalues) * geometry.scale_of(pose.to_image)
    head_outlines = [] if pose.outline is None else [pose.outline]
    upright = np.array([centre, centre - (0, long)])
    beta = degrees(pose.beta)

    def probe(point: np.ndarray) -> str:
        if geometry.cell_at(pose.to_image, pose.members.shape, point) is None:
            return ""
        offset = point - centre
        return f"ξ {number(offset @ down, 0)}, η {number(offset @ across, 0)} px"

    return Drawing(
        primitives=[
            Shade(traced.picture.size, 0.5),
            Raster.cloud(pose.members, CYAN, pose.to_image),
            Lines(head_outlines, CYAN, width=0.9, closed=True, dashed=True, alpha=0.5),
            Lines([upright], WHITE, width=1, dashed=True, alpha=0.8),
            Lines([ellipse(centre, long * down, short * across)], WHITE, closed=True),
            Lines([_segment(centre, short * across)], AMBER, width=1.3),
            Lines([_segment(centre, long * down)], AMBER, width=2.4),
            Dots(centre[None], AMBER, radius=4.5),
            Note(centre - 0.72 * long * down, f"β = {beta}", AMBER),
        ],
        view_rect=working_area(traced),
        legend=[
            LegendKey("Axes", AMBER),
            LegendKey("Two deviations", WHITE, "ring"),
            LegendKey("Points used", CYAN, "dot"),
        ],
        probe=probe,
        summary=f"β {beta}, k {pose.k:.2f}",
        metrics=[
            ("axis β", beta),
            ("λ₁", number(pose.eigenvalues[0], 1)),
            ("λ₂", number(pose.eigenvalues[1], 1)),
            ("scale k", number(pose.k)),
        ],
        seconds=pose.seconds,
    )


def _draw_mirror(traced: TracedFace, variant: str) -> Drawing | None:
    mirror = traced.symmetry.mirror if traced.symmetry else None
    if mirror is None:
        return None
    to_image = mirror.to_image
    bar = ColourBar(text="Mirror symmetry", table=VIRIDIS, high=max(float(mirror.strength.max()), 0.1))
    cell = geometry.apply(geometry.invert(to_image), mirror.point)
    window = window_outline(to_image, cell, np.array(mirror.window))
    last_row = len(mirror.strength) - 1
    midline = geometry.apply(to_image, np.array([(cell[0], 0), (cell[0], last_row)]))
    corners = map_outline(to_image, mirror.strength.shape).clip(*traced.whole_image.span)
    return Drawing(
        primitives=[
            Shade(traced.picture.size, 0.55),
            Raster.heat_map(mirror.strength, bar, to_image, alphas=(0.1, 0.95), smooth=True),
            Lines(_axes_tried(mirror), GREY, width=1, alpha=0.35),
            Lines([window], WHITE, width=1, closed=True, dashed=True),
            Lines([midline], WHITE, width=0.8, alpha=0.6),
            Lines([_profile_curve(mirror)], AMBER, width=2),
            Dots(mirror.point[None], WHITE, radius=5),
        ],
        view_rect=ViewRect.around(corners, margin=0.01),
        legend=[
            bar,
            LegendKey("Profile", AMBER),
            LegendKey("Between the eyes", WHITE, "dot"),
            LegendKey("Axes tried", GREY),
        ],
        probe=map_probe(mirror.strength, to_image, lambda value: f"mirror {number(value)}"),
        summary=f"score {number(mirror.score)}",
        metrics=[
            ("symmetry S", number(mirror.score)),
            ("axis chosen", degrees(mirror.roll)),
            ("axes tried", str(len(mirror.candidates))),
        ],
        seconds=mirror.seconds,
    )


def _axes_tried(mirror: Mirror) -> list[np.ndarray]:
    half_length = 0.3 * len(mirror.strength) * geometry.scale_of(mirror.to_image)
    segments = []
    for x, y, roll, _ in mirror.candidates:
        down = np.array([-np.sin(roll), np.cos(roll)])
        segments.append(_segment(np.array([x, y]), half_length * down))
    return segments


def _profile_curve(mirror: Mirror) -> np.ndarray:
    """The symmetry profile as a curve that stands on the map's lower edge, each value over its own column."""
    height, width = mirror.strength.shape
    peak = max(float(mirror.profile.max()), 0.1)
    rise = 0.24 * height * mirror.profile.clip(0) / peak
    cells = np.stack([np.arange(width), height - 1 - rise], axis=1)
    return geometry.apply(mirror.to_image, cells)


def _draw_radial(traced: TracedFace, variant: str) -> Drawing | None:
    radial = traced.symmetry.radial if traced.symmetry else None
    if radial is None:
        return None
    peak = float(radial.strength.max())
    bar = ColourBar(text="Radial symmetry", table=MAGMA, high=peak or 1, power=0.6)
    settings = traced.trace.settings.symmetry
    return Drawing(
        primitives=[
            Shade(traced.picture.size, 0.6),
            Raster.heat_map(radial.strength, bar, radial.to_image, alphas=(0, 1), smooth=True),
            Lines(radial.regions, WHITE, width=1.2, closed=True, dashed=True),
            Dots(radial.eyes, WHITE, radius=9, ring=True),
        ],
        view_rect=ViewRect.around(radial.regions, margin=0.06),
        legend=[
            bar,
            LegendKey("Search region", WHITE, "dashes"),
            LegendKey("Peak", WHITE, "ring"),
        ],
        probe=map_probe(radial.strength, radial.to_image, lambda value: f"radial {value:.3g}"),
        summary=f"σ {radial.sigma:.1f} px",
        metrics=[
            ("distance σ", f"{radial.sigma:.1f} px"),
            ("direction factor", number(settings.direction_factor, 1)),
            ("peak R", f"{peak:.3g}"),
        ],
        seconds=radial.seconds,
    )


def _draw_track(traced: TracedFace, variant: str) -> Drawing | None:
    track = traced.symmetry.track if traced.symmetry else None
    if track is None:
        return None
    primitives: list[Primitive] = [
        Shade(traced.picture.size, 0.4),
        Lines(track.eyes.swapaxes(0, 1), WHITE, width=1.3),
    ]
    legend = []
    eye_names = []
    colours = step_colours(len(track.eyes))
    for eyes, cell_size, colour in zip(track.eyes, track.pixel_sizes, colours, strict=True):
        name = f"{cell_size:.2g} px cells" if cell_size < 10 else f"{cell_size:.0f} px cells"
        primitives.append(Lines(squares(eyes, 3 * cell_size), colour, width=1.4, closed=True))
        primitives.append(Dots(eyes, colour, radius=2.6))
        legend.append(LegendKey(name, colour, "dot"))
        eye_names += [f"eye in {name}"] * len(eyes)
    moved = np.linalg.norm(track.eyes[-1] - track.eyes[0], axis=1).max()
    left, right = track.eyes[-1]
    eye_distance = float(np.linalg.norm(right - left))
    return Drawing(
        primitives=primitives,
        view_rect=ViewRect.around(track.eyes, margin=0.32),
        legend=legend,
        probe=point_probe(track.eyes.reshape(-1, 2), eye_names, reach=eye_distance / 4),
        summary=f"moved {moved:.1f} px",
        metrics=[
            ("levels", str(len(colours))),
            ("furthest move", f"{moved:.1f} px"),
            ("eyes apart", f"{eye_distance:.1f} px"),
        ],
        seconds=track.seconds,
    )


LAYERS = (
    Layer(
        name="pca",
        title="PCA axis and scale",
        group=Group.SYMMETRY,
        description="A head is longer than it is wide, so the edge points' main axis is its tilt, and their spread is "
        "its size. One PCA replaces a search over every angle and scale.",
        equation="k = √( (λ₁ + λ₂) / (λ₁ + λ₂)ₛ )",
        draw=_draw_pca,
    ),
    Layer(
        name="mirror",
        title="Mirror symmetry",
        group=Group.SYMMETRY,
        description="On a face's midline, every gradient on the left has its reflection on the right. "
        "The best match marks the point between the eyes.",
        equation="S(x) = −Re Σ z(x − d) · z(x + d)",
        draw=_draw_mirror,
    ),
    Layer(
        name="radial",
        title="Radial symmetry",
        group=Group.SYMMETRY,
        description="Two gradients that point apart vote for the spot between them. "
        "A dark iris collects votes from all sides.",
        equation="R(p) = Σ Dσ(i, j) · P(i, j) · rᵢ · rⱼ",
        draw=_draw_radial,
    ),
    Layer(
        name="track",
        title="Coarse to fine",
        group=Group.SYMMETRY,
        description="Each finer level looks only in a small neighbourhood of the answer before it. "
        "The squares are three cells wide.",
        equation="pⱼ₋₁ = argmax Rⱼ₋₁(p),  p near pⱼ",
        draw=_draw_track,
    ),
)
