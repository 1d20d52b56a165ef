"""The shape check and the refinement steps."""

import numpy as np

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.painting.colours import WHITE, LegendKey, steps_of
from faceloupe.gui.layers.painting.drawing import Drawing, point_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Shade
from faceloupe.gui.layers.searches import search_shot
from faceloupe.gui.layers.traced_face import TracedFace


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    face = subject.face
    if not (face and face.steps and face.searches):
        return None
    before = {"Voted": face.voted, "Shape check": face.checked}
    shapes = {name: shape for name, shape in before.items() if shape is not None}
    shapes |= {f"Step {n + 1}": shape for n, shape in enumerate(face.steps)}
    path = np.array(list(shapes.values()))
    colours = steps_of(len(path))
    moves = np.linalg.norm(np.diff(path, axis=0), axis=2)
    moved = float(np.linalg.norm(path[-1] - path[0], axis=1).max())
    skeleton = np.array(FIVE_POINTS.skeleton)
    return Drawing(
        primitives=[
            Shade(subject.picture.size, 0.58),
            Lines(path[0][skeleton], colours[0], 1, dashed=True, alpha=0.8),
            Lines(path[-1][skeleton], colours[-1], 1, alpha=0.8),
            Lines(path.swapaxes(0, 1), WHITE, 1.4),
            Dots(path[0], colours[0], 6, ring=True),
            *(Dots(shape, colour, 2.8) for shape, colour in zip(path[1:], colours[1:], strict=True)),
        ],
        view_rect=search_shot(face.searches),
        legend=[LegendKey(name, colours[n], "dot" if n else "ring") for n, name in enumerate(shapes)],
        probe=point_probe(
            path.reshape(-1, 2),
            [name.lower() for name in shapes for _ in FIVE_POINTS.names],
            float(FIVE_POINTS.eye_distance(path[-1])) / 5,
        ),
        summary=f"moved {moved:.1f} px",
        metrics=[
            ("steps", str(len(face.steps))),
            ("furthest move", f"{moved:.1f} px"),
            ("last step", f"{moves[-1:].max(initial=0):.2f} px"),
        ],
        seconds=face.seconds.get("refinement"),
        verdict=subject.judge(path[-1]),
    )


LAYER = Layer(
    "Refinement",
    Group.CASCADE,
    "A point that does not fit the others is put back in line. Two steps read the image round all the points "
    "and move them together. The last looks closely at each one.",
    "sₜ₊₁ = sₜ + Rₜ( image, sₜ )",
    _draw,
)
