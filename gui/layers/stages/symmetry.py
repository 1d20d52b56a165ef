"""The layers of the symmetry method's steps 3 and 4: the PCA and mirror symmetry."""

import numpy as np

from faceloupe.core.base.wording import degrees, number
from faceloupe.core.data import geometry
from faceloupe.core.detection.symmetry.result import Mirror
from faceloupe.gui.layers.layer import Group, Layer, TracedFace
from faceloupe.gui.layers.painting.colours import (
    AMBER,
    CYAN,
    GREY,
    VIRIDIS,
    WHITE,
    ColourBar,
    LegendKey,
)
from faceloupe.gui.layers.painting.drawing import FAINT, IN_FULL_OR_FAINT, Drawing, map_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Note, Primitive, Shade, ellipse
from faceloupe.gui.layers.painting.raster import Raster
from faceloupe.gui.layers.painting.view_rect import ViewRect, map_outline, window_outline
from faceloupe.gui.layers.stages.gradients import working_area

_PCA_IN_A_DISC = (
    "A head is longer than it is wide, so the edge points' main axis is its tilt. The finder gives only a disc, which "
    "has no tilt; s follows that disc's size in large part."
)
_MIRROR_AXIS_ONLY = (
    "On a face's midline, every gradient on the left has its reflection on the right. The profile's peak is the axis. "
    "The eyes' row is left to the next two steps."
)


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

    primitives: list[Primitive] = [Lines([_segment(centre, long * down)], AMBER, width=1.5)]
    legend = [LegendKey("PCA axis", AMBER)]
    if variant != FAINT:
        primitives = [
            Shade(traced.picture.size, 0.5),
            Raster.cloud(pose.members, CYAN, pose.to_image),
            Lines(head_outlines, CYAN, width=0.9, closed=True, dashed=True, alpha=0.5),
            Lines([upright], WHITE, width=1, dashed=True, alpha=0.8),
            Lines([ellipse(centre, long * down, short * across)], WHITE, closed=True),
            Lines([_segment(centre, short * across)], AMBER, width=1.3),
            Lines([_segment(centre, long * down)], AMBER, width=2.4),
            Dots(centre[None], AMBER, radius=4.5),
            Note(centre - 0.72 * long * down, f"β = {beta}", AMBER),
        ]
        legend += [LegendKey("Two deviations", WHITE, "ring"), LegendKey("Points used", CYAN, "dot")]
    return Drawing(
        primitives=primitives,
        view_rect=working_area(traced),
        legend=legend,
        probe=probe,
        summary=f"β {beta}, s {pose.k:.2f}",
        metrics=[
            ("axis β", beta),
            ("λ₁", number(pose.eigenvalues[0], 1)),
            ("λ₂", number(pose.eigenvalues[1], 1)),
            ("size s", number(pose.k)),
        ],
        seconds=pose.seconds,
        variants=IN_FULL_OR_FAINT,
        description=_PCA_IN_A_DISC if traced.symmetry and traced.symmetry.head is not None else "",
    )


def _draw_mirror(traced: TracedFace, variant: str) -> Drawing | None:
    symmetry = traced.symmetry
    if symmetry is None or symmetry.mirror is None:
        return None
    mirror = symmetry.mirror
    to_image = mirror.to_image
    bar = ColourBar(text="Mirror symmetry", table=VIRIDIS, high=max(float(mirror.strength.max()), 0.1))
    cell = geometry.apply(geometry.invert(to_image), mirror.point)
    last_row = len(mirror.strength) - 1
    midline = geometry.apply(to_image, np.array([(cell[0], 0), (cell[0], last_row)]))
    corners = map_outline(to_image, mirror.strength.shape).clip(*traced.whole_image.span)
    finds_row = not symmetry.settings.safeguards
    legend: list[LegendKey | ColourBar] = [bar.for_values(mirror.strength)]
    if variant == FAINT:
        alpha = 0.7 * bar.shares(mirror.strength) ** 2
        primitives: list[Primitive] = [
            Raster.from_colours(bar.colours(mirror.strength), to_image, alpha=alpha, smooth=True)
        ]
    else:
        primitives = [
            Shade(traced.picture.size, 0.55),
            Raster.heat_map(mirror.strength, bar, to_image, alphas=(0.1, 0.95), smooth=True),
            Lines(_axes_tried(mirror), GREY, width=1, alpha=0.35),
            Lines([midline], WHITE, width=1.3),
            Lines([_profile_curve(mirror)], AMBER, width=2),
        ]
        legend += [LegendKey("Profile", AMBER), LegendKey("Axis", WHITE), LegendKey("Axes tried", GREY)]
        if finds_row:
            window = window_outline(to_image, cell, np.array(mirror.window))
            primitives.append(Lines([window], WHITE, width=1, closed=True, dashed=True))
            primitives.append(Dots(mirror.point[None], WHITE, radius=5))
            legend.append(LegendKey("Between the eyes", WHITE, "dot"))
    return Drawing(
        primitives=primitives,
        view_rect=ViewRect.around(corners, margin=0.01),
        legend=legend,
        probe=map_probe(mirror.strength, to_image, lambda value: f"mirror {number(value)}"),
        summary=f"score {number(mirror.score)}",
        metrics=[
            ("symmetry S", number(mirror.score)),
            ("axis chosen", degrees(mirror.roll)),
            ("axes tried", str(len(mirror.candidates))),
        ],
        seconds=mirror.seconds,
        variants=IN_FULL_OR_FAINT,
        description="" if finds_row else _MIRROR_AXIS_ONLY,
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


LAYERS = (
    Layer(
        name="pca",
        title="PCA axis and scale",
        group=Group.SYMMETRY,
        description="A head is longer than it is wide, so the edge points' main axis is its tilt, and their spread is "
        "its size. One PCA replaces a search over every angle and scale.",
        equation="s = √( (λ₁ + λ₂) / (λ₁ + λ₂)ₛ )",
        draw=_draw_pca,
    ),
    Layer(
        name="mirror",
        title="Mirror symmetry",
        group=Group.SYMMETRY,
        description="On a face's midline, every gradient on the left has its reflection on the right. "
        "On that axis, the eyes' row has level lids beside an upright nose.",
        equation="S(x) = −Re Σ z(x − d) · z(x + d)",
        draw=_draw_mirror,
    ),
)
