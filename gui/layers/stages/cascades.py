"""The layers of the second paper's landmark cascades: their search regions, depths, accepted windows and votes."""

from collections.abc import Callable, Sequence

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fit_pose, to_complex
from faceloupe.core.detection.trace import LandmarkSearch
from faceloupe.gui.layers.layer import Group, Layer, TracedFace
from faceloupe.gui.layers.painting.colours import INFERNO, PINK, WHITE, ColourBar, LegendKey
from faceloupe.gui.layers.painting.drawing import FAINT, IN_FULL_OR_FAINT, Drawing, Probe, point_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Primitive, Shade, ellipse
from faceloupe.gui.layers.painting.raster import Raster
from faceloupe.gui.layers.painting.view_rect import squares, window_outline
from faceloupe.gui.layers.stages.searches import (
    colours_of,
    dot_keys,
    search_area,
    search_regions,
    search_seconds,
    searches_of,
)

_TIMED_STEP = "the landmark cascades"
_EVERY_COLUMN = slice(None)
_MARK_SIDE = 0.36  # face sizes; a smaller square would hide under the handle of the same landmark
_DEPTH_BAR = ColourBar(text="Share of its sub-classifier passed", table=INFERNO, high=100, unit="%", power=0.5)


def _column_variants(searches: Sequence[LandmarkSearch]) -> dict[str, slice]:
    """Which sub-classifiers each variant shows."""
    variants = {"All sub-classifiers": _EVERY_COLUMN}
    for column in range(max(len(search.depth) for search in searches)):
        variants[f"Sub-classifier C{column + 1}"] = slice(column, column + 1)
    return variants


def _window_probe(searches: Sequence[LandmarkSearch], describe: Callable[[int, tuple[int, int]], str]) -> Probe:
    """A probe that describes the window centred on the point, given its landmark and its (row, column)."""

    def probe(point: np.ndarray) -> str:
        for landmark, search in enumerate(searches):
            cell = geometry.cell_at(search.to_image, search.depth.shape, point)
            if cell is not None:
                return describe(landmark, cell)
        return ""

    return probe


def _draw_regions(traced: TracedFace, variant: str) -> Drawing | None:
    landmarks, searches = searches_of(traced)
    if not searches:
        return None
    regions = search_regions(searches)
    height, width = searches[0].depth.shape[1:]
    step = geometry.scale_of(searches[0].to_image)
    outlines = [
        Lines([region], colour, width=1.8, closed=True)
        for region, colour in zip(regions, colours_of(landmarks), strict=True)
    ]

    def describe(landmark: int, cell: tuple[int, int]) -> str:
        return f"{landmarks[landmark].title.lower()}'s region"

    return Drawing(
        primitives=[
            Shade(traced.picture.size, 0.55, holes=regions),
            *outlines,
            Dots(regions.mean(axis=1), colours_of(landmarks), radius=2.5),
        ],
        view_rect=search_area(traced),
        legend=dot_keys(landmarks),
        probe=_window_probe(searches, describe),
        summary=f"{width} × {height} each",
        metrics=[
            ("windows each", f"{width} × {height}"),
            ("in all", f"{sum(search.depth[0].size for search in searches):,}"),
            ("step", f"{step:.1f} px"),
        ],
        seconds=search_seconds(traced),
    )


def _draw_depth(traced: TracedFace, variant: str) -> Drawing | None:
    _, searches = searches_of(traced)
    if not searches:
        return None
    variants = _column_variants(searches)
    columns = variants.get(variant, _EVERY_COLUMN)
    depths = np.concatenate([search.depth[columns].ravel() for search in searches])
    median = np.median(depths)
    computed = sum(_features_computed(search, columns) for search in searches)
    # Sub-classifiers differ in length tenfold, so a count of features would hide how near the short ones came.
    shares = [100 * search.depth[columns] / search.lengths[columns, None, None] for search in searches]
    rasters = [
        Raster.heat_map(share.max(axis=0), _DEPTH_BAR, search.to_image, alphas=(0.55, 1))
        for share, search in zip(shares, searches, strict=True)
        if len(share)
    ]

    def describe(landmark: int, cell: tuple[int, int]) -> str:
        search = searches[landmark]
        if not len(shares[landmark]):
            return "not run"
        column = (columns.start or 0) + int(shares[landmark][:, *cell].argmax())
        return f"passed {search.depth[column, *cell]} of C{column + 1}'s {counted(search.lengths[column], 'feature')}"

    return Drawing(
        primitives=[Shade(traced.picture.size, 0.5), *rasters],
        view_rect=search_area(traced),
        legend=[_DEPTH_BAR],
        probe=_window_probe(searches, describe),
        summary=f"median {counted(round(median), 'feature')}",
        metrics=[
            ("median depth", f"{median:.0f}"),
            ("deepest", f"{depths.max():,}"),
            ("features met", f"{computed:,}"),
        ],
        seconds=search_seconds(traced),
        variants=list(variants),
    )


def _features_computed(search: LandmarkSearch, columns: slice) -> int:
    """The features that windows passed, and the one that each rejected window failed."""
    return int(search.depth[columns].sum(dtype=int) + np.count_nonzero(~search.accepted[columns]))


def _draw_windows(traced: TracedFace, variant: str) -> Drawing | None:
    landmarks, searches = searches_of(traced)
    if not searches:
        return None
    variants = _column_variants(searches)
    columns = variants.get(variant, _EVERY_COLUMN)
    primitives: list[Primitive] = [Shade(traced.picture.size, 0.62)]
    accepted = tried = 0
    for search, colour in zip(searches, colours_of(landmarks), strict=True):
        counts = search.accepted[columns].sum(axis=0)
        strength = np.sqrt(counts / max(counts.max(), 1))
        primitives.append(Raster.mask(strength, colour, search.to_image, alpha=0.95))
        if counts.any():
            primitives.append(Lines([_typical_window(search, counts)], colour, width=1, closed=True, alpha=0.8))
        accepted += int(np.count_nonzero(counts))
        tried += counts.size if len(search.accepted[columns]) else 0

    def describe(landmark: int, cell: tuple[int, int]) -> str:
        accepting = np.flatnonzero(searches[landmark].accepted[:, *cell])
        names = " ".join(f"C{column + 1}" for column in accepting)
        return f"accepted by {names}" if names else "rejected"

    return Drawing(
        primitives=primitives,
        view_rect=search_area(traced),
        legend=dot_keys(landmarks),
        probe=_window_probe(searches, describe),
        summary=counted(accepted, "window"),
        metrics=[
            ("accepted", f"{accepted:,}"),
            ("tried", f"{tried:,}"),
            ("sub-classifiers", str(len(variants) - 1)),
        ],
        seconds=search_seconds(traced),
        variants=list(variants),
    )


def _typical_window(search: LandmarkSearch, counts: np.ndarray) -> np.ndarray:
    """The corners of the middle one of the windows that most sub-classifiers accepted."""
    side = len(search.patch) - len(counts) + 1
    cells = np.argwhere(counts == counts.max())[:, ::-1]
    distances = np.linalg.norm(cells - cells.mean(axis=0), axis=1)
    return window_outline(search.to_image, cells[distances.argmin()], side)


def _draw_votes(traced: TracedFace, variant: str) -> Drawing | None:
    face = traced.face
    landmarks, searches = searches_of(traced)
    if not (face and searches) or face.rough is None:
        return None
    settings = traced.trace.settings
    _, axis = fit_pose(to_complex(face.rough))
    radius = settings.vote_radius * abs(axis.item())
    half_axes = radius * np.eye(2)
    primitives: list[Primitive] = [Shade(traced.picture.size, 0.62)]
    names = []
    for search, colour in zip(searches, colours_of(landmarks), strict=True):
        circles = [ellipse(vote, *half_axes) for vote in search.votes]
        primitives += [
            Raster.mask(search.accepted.max(axis=0), colour, search.to_image, alpha=0.22),
            Lines(circles, colour, width=1.4, closed=True),
            Dots(search.votes, colour, radius=2.6),
        ]
        names += [f"C{column}'s vote, weight {weight:.2f}," for column, weight in enumerate(search.weights, 1)]
    answers = np.array([search.point for search in searches])
    votes = np.concatenate([search.votes for search in searches])
    votes_cast = int(np.isfinite(votes[:, 0]).sum())
    primitives.append(Dots(answers, WHITE, radius=3.4))
    legend = [LegendKey("A vote and its radius", FIVE_POINTS.colours[0], "ring"), LegendKey("Answer", WHITE, "dot")]
    if variant == FAINT:
        primitives = [Lines(squares(answers, _MARK_SIDE * abs(axis.item())), PINK, width=1.5, closed=True)]
        legend = [LegendKey("Cascade's point", PINK, "box")]
    return Drawing(
        primitives=primitives,
        view_rect=search_area(traced),
        legend=legend,
        probe=point_probe(votes, names, reach=2 * radius),
        summary=counted(votes_cast, "vote"),
        metrics=[
            ("votes", str(votes_cast)),
            ("radius r", f"{radius:.1f} px"),
            ("strategy", settings.strategy.value),
        ],
        seconds=search_seconds(traced),
        variants=IN_FULL_OR_FAINT,
    )


LAYERS = (
    Layer(
        name="regions",
        title="Search regions",
        group=Group.CASCADE,
        description="The rough shape says where each landmark ought to be. Its own cascade tries every window centred "
        "near there, upright and at the face's scale.",
        equation="Wₗ = { w : ‖ w − roughₗ ‖∞ ≤ reach }",
        draw=_draw_regions,
        timed_step=_TIMED_STEP,
    ),
    Layer(
        name="depth",
        title="Cascade depth",
        group=Group.CASCADE,
        description="Most windows are thrown out after a few Haar features. Only those near the landmark go deep, "
        "which is why a cascade is fast.",
        equation="depth = max { t : h₁ + … + hₛ ≥ θₛ, s ≤ t }",
        draw=_draw_depth,
        timed_step=_TIMED_STEP,
    ),
    Layer(
        name="windows",
        title="Accepted windows",
        group=Group.CASCADE,
        description="Sub-classifiers stand side by side, each trained on what those before it missed. "
        "A coloured cell is the centre of a window that one of them accepted.",
        equation="accept ⇔ C₁(w) ∨ C₂(w) ∨ … ∨ Cₙ(w)",
        draw=_draw_windows,
        timed_step=_TIMED_STEP,
    ),
    Layer(
        name="votes",
        title="Votes",
        group=Group.CASCADE,
        description="Each sub-classifier votes for the accepted window that has the most accepted neighbours. "
        "The strategy takes the first vote, or the weighted mean of all.",
        equation="p = argmaxᵢ #{ j : ‖ pᵢ − pⱼ ‖ ≤ r }",
        draw=_draw_votes,
        timed_step=_TIMED_STEP,
    ),
)
