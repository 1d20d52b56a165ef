"""A survey as a layer: how deep every window got, and the clicked window with its strongest Haar features."""

from typing import TYPE_CHECKING

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data import geometry
from faceloupe.gui.layers.painting.colours import CORAL, CYAN, MINT, WHITE, LegendKey
from faceloupe.gui.layers.painting.drawing import Drawing, map_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Mark, Raster, Shade, outline, window_outline
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.searches import depth_scale
from faceloupe.gui.layers.traced_face import TracedFace

if TYPE_CHECKING:
    from faceloupe.gui.views.inspect.window_scan import WindowScan

STRONGEST = 4


def strongest(survey: "WindowScan", column: int) -> list[tuple[np.ndarray, float]]:
    """The features that moved the score most: the corners of their rectangles, (2, 4, 2), and what they added."""
    path, found = survey.paths[column], []
    for learner in np.argsort(-np.abs(path.contributions))[:STRONGEST]:
        corners = path.column.rectangles[learner][:, [[0, 1], [2, 1], [2, 3], [0, 3]]] - survey.cascade.side / 2
        found.append((geometry.apply(survey.to_image, corners + survey.cell), float(path.contributions[learner])))
    return found


def feature_marks(rectangles: np.ndarray, contribution: float) -> list[Mark]:
    """The added rectangle is light and the subtracted one dark. The rim says which way the score moved."""
    rim = MINT if contribution > 0 else CORAL
    fills = (("#000000", 0.5), (WHITE, 0.5))
    return [
        Lines([corners], rim, 1, closed=True, fill=fill) for corners, fill in zip(rectangles[::-1], fills, strict=True)
    ]


def draw_survey(subject: TracedFace, survey: "WindowScan", column: int, *, with_map: bool) -> Drawing:
    """For one of the sub-classifiers."""
    depth, window = survey.depth[column], window_outline(survey.to_image, survey.cell, survey.cascade.side)
    scale = depth_scale(len(survey.paths[column].column))
    marks: list[Mark] = [Shade(subject.picture.size, 0.5, [] if with_map else [window])]
    if with_map:
        marks.append(Raster.heat(depth, scale, survey.to_image, floor=0.15, ceiling=0.95))
    marks += [mark for feature in strongest(survey, column)[::-1] for mark in feature_marks(*feature)]
    marks += [Lines([window], CYAN, 2, closed=True), Dots(window.mean(axis=0)[None], CYAN, 2.5)]
    return Drawing(
        primitives=marks,
        view_rect=ViewRect.around(outline(survey.to_image, depth.shape)),
        legend=[scale, LegendKey("Window", CYAN), LegendKey("Raised its score", MINT), LegendKey("Lowered it", CORAL)],
        probe=map_probe(
            depth, survey.to_image, lambda value: f"C{column + 1}: passed {counted(int(value), 'feature')}"
        ),
        summary=survey.title,
        metrics=(),
    )
