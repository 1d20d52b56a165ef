"""Step 7 of the symmetry method, for any method's eyes: the face turned upright and cut out."""

import numpy as np

from faceloupe.core.alignment.templates import Template, alignment
from faceloupe.core.base.wording import degrees, number
from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import EYES
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.painting.colours import AMBER, WHITE, LegendKey
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Shade, cell_at, outline
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.traced_face import TracedFace


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if subject.face is None:
        return None
    points = subject.face.prediction.points
    to_image, (width, height) = alignment(points, Template.PAPER)
    to_crop, corners = geometry.invert(to_image), outline(to_image, (height, width))
    alpha, k, eyes = geometry.angle_of(to_image), geometry.scale_of(to_crop), points[EYES]
    step = subject.symmetry.normalisation if subject.symmetry else None

    def probe(point: np.ndarray) -> str:
        cell = cell_at(to_image, (height, width), point)
        return "" if cell is None else "crop {1}, {0}".format(*cell)

    return Drawing(
        primitives=[
            Shade(subject.picture.size, 0.8, [corners]),
            Lines([corners], WHITE, 1.8, closed=True),
            Lines([eyes], AMBER, 1.3, dashed=True),
            Dots(eyes, AMBER, 3),
        ],
        view_rect=ViewRect(corners.mean(axis=0), 1.16 * np.array([width, height]) / k, alpha),
        legend=[LegendKey("Crop", WHITE), LegendKey("Eye line", AMBER, "dashes")],
        probe=probe,
        summary=f"α {degrees(alpha)}, k {k:.2f}",
        metrics=[("turn α", degrees(alpha)), ("scale k", number(k)), ("crop", f"{width} × {height}")],
        seconds=step.seconds if step else None,
    )


LAYER = Layer(
    "Aligned face",
    Group.RESULT,
    "Two eyes fix a turn, a scale and a shift. Undo them, and every face has its eyes in the same two places.",
    "(u, v) = k · R(α) · (x, y) + (m, n)",
    _draw,
)
