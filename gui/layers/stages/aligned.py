"""Step 7 of the symmetry method, for any method's eyes: the face turned upright and cut out."""

import numpy as np

from core import geometry
from core.align import Template, alignment
from core.scheme import SCHEME
from gui.layers.colours import AMBER, WHITE, Key
from gui.layers.layer import Drawing, Group, Layer, degrees, number
from gui.layers.marks import Dots, Lines, Shade, cell_at, outline
from gui.layers.shot import Shot
from gui.layers.subject import Subject


def _draw(subject: Subject, variant: str) -> Drawing | None:
    if subject.face is None:
        return None
    points = subject.face.prediction.points
    to_image, (width, height) = alignment(points, Template.PAPER)
    to_crop, corners = geometry.invert(to_image), outline(to_image, (height, width))
    alpha, k, eyes = geometry.angle_of(to_image), geometry.scale_of(to_crop), points[SCHEME.eyes]
    step = subject.symmetry.normalisation if subject.symmetry else None

    def probe(point: np.ndarray) -> str:
        cell = cell_at(to_image, (height, width), point)
        return "" if cell is None else "crop {1}, {0}".format(*cell)

    return Drawing(
        marks=[
            Shade(subject.picture.size, 0.8, [corners]),
            Lines([corners], WHITE, 1.8, closed=True),
            Lines([eyes], AMBER, 1.3, dashed=True),
            Dots(eyes, AMBER, 3),
        ],
        shot=Shot(corners.mean(axis=0), 1.16 * np.array([width, height]) / k, alpha),
        legend=[Key("Crop", WHITE), Key("Eye line", AMBER, "dashes")],
        probe=probe,
        summary=f"α {degrees(alpha)}, k {k:.2f}",
        figures=[("turn α", degrees(alpha)), ("scale k", number(k)), ("crop", f"{width} × {height}")],
        seconds=step.seconds if step else None,
    )


LAYER = Layer(
    "Aligned face",
    Group.RESULT,
    "Two eyes fix a turn, a scale and a shift. Undo them, and every face has its eyes in the same two places.",
    "(u, v) = k · R(α) · (x, y) + (m, n)",
    _draw,
)
