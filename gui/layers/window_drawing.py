"""A window scan drawn as a layer: how deep every window got, and the chosen one with its strongest Haar features."""

from typing import TYPE_CHECKING

from faceloupe.core.base.wording import counted
from faceloupe.gui.layers.painting.colours import CORAL, CYAN, INFERNO, MINT, WHITE, ColourBar, LegendKey
from faceloupe.gui.layers.painting.drawing import Drawing, map_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Primitive, Shade
from faceloupe.gui.layers.painting.raster import Raster
from faceloupe.gui.layers.painting.view_rect import ViewRect, map_outline, window_outline
from faceloupe.gui.widgets.canvas.text import tint

if TYPE_CHECKING:
    from faceloupe.core.detection.window_scan import FeatureEffect, WindowScan

FEATURES_SHOWN = 4


def feature_primitives(feature: "FeatureEffect") -> list[Primitive]:
    """A Haar feature's rectangles: the added one light, the subtracted one dark, and rims for the score's direction."""
    added, subtracted = feature.rectangles
    rim = MINT if feature.contribution > 0 else CORAL
    return [
        Lines([subtracted], rim, width=1, closed=True, fill=tint("black", 0.5)),
        Lines([added], rim, width=1, closed=True, fill=tint(WHITE, 0.5)),
    ]


def draw_scan(scan: "WindowScan", column: int, image_size: tuple[int, int], *, with_map: bool) -> Drawing:
    """The drawing of what one sub-classifier made of the windows."""
    depth = scan.depth[column]
    window = window_outline(scan.to_image, scan.cell, scan.cascade.side)
    bar = ColourBar(text="Features passed", table=INFERNO, high=max(len(scan.paths[column].column), 1), power=0.5)
    primitives: list[Primitive] = [Shade(image_size, 0.5, holes=[] if with_map else [window])]
    if with_map:
        primitives.append(Raster.heat_map(depth, bar, scan.to_image, alphas=(0.15, 0.95)))
    for feature in reversed(scan.strongest_features(column, FEATURES_SHOWN)):
        primitives += feature_primitives(feature)
    primitives.append(Lines([window], CYAN, width=2, closed=True))
    primitives.append(Dots(scan.centre[None], CYAN, radius=2.5))

    def describe(passed: int) -> str:
        return f"C{column + 1}: passed {counted(int(passed), 'feature')}"

    return Drawing(
        primitives=primitives,
        view_rect=ViewRect.around(map_outline(scan.to_image, depth.shape)),
        legend=[
            bar,
            LegendKey("Window", CYAN),
            LegendKey("Raised its score", MINT),
            LegendKey("Lowered it", CORAL),
        ],
        probe=map_probe(depth, scan.to_image, describe),
    )
