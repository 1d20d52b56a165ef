"""Step 3 of the symmetry method: the axis and the scale, from one PCA."""

import math

import numpy as np

from faceloupe.core.base.wording import degrees, number
from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import EYES
from faceloupe.core.detection.symmetry.result import Pose
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.levels import working_shot
from faceloupe.gui.layers.painting.colours import AMBER, CYAN, WHITE, LegendKey
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Note, Raster, Shade, cell_at, ellipse
from faceloupe.gui.layers.traced_face import TracedFace, Verdict

_AXIS_LIMIT = math.radians(15)
_SCALE_LIMIT = 1.33


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not (subject.symmetry and (pose := subject.symmetry.pose)):
        return None
    across, down = geometry.similarity(angle=pose.beta)[:, :2].T
    long, short = 2 * np.sqrt(pose.eigenvalues) * geometry.scale_of(pose.to_image)
    centre, ends = pose.centre, np.array([[-1], [1]])

    def probe(point: np.ndarray) -> str:
        if cell_at(pose.to_image, pose.members.shape, point) is None:
            return ""
        return f"ξ {number((point - centre) @ down, 0)}, η {number((point - centre) @ across, 0)} px"

    return Drawing(
        primitives=[
            Shade(subject.picture.size, 0.5),
            Raster.cloud(pose.members, CYAN, pose.to_image),
            Lines([] if pose.outline is None else [pose.outline], CYAN, 0.9, closed=True, dashed=True, alpha=0.5),
            Lines([np.array([centre, centre - (0, long)])], WHITE, 1, dashed=True, alpha=0.8),
            Lines([ellipse(centre, long * down, short * across)], WHITE, closed=True),
            Lines([centre + ends * short * across], AMBER, 1.3),
            Lines([centre + ends * long * down], AMBER, 2.4),
            Dots(centre[None], AMBER, 4.5),
            Note(centre - 0.72 * long * down, f"β = {degrees(pose.beta)}", AMBER),
        ],
        view_rect=working_shot(subject),
        legend=[
            LegendKey("Axes", AMBER),
            LegendKey("Two deviations", WHITE, "ring"),
            LegendKey("Points used", CYAN, "dot"),
        ],
        probe=probe,
        summary=f"β {degrees(pose.beta)}, k {pose.k:.2f}",
        metrics=[
            ("axis β", degrees(pose.beta)),
            ("λ₁", number(pose.eigenvalues[0], 1)),
            ("λ₂", number(pose.eigenvalues[1], 1)),
            ("scale k", number(pose.k)),
        ],
        seconds=pose.seconds,
        verdict=_judge(subject, pose),
    )


def _judge(subject: TracedFace, pose: Pose) -> Verdict | None:
    if subject.truth is None:
        return None
    x, y = np.diff(subject.truth[EYES], axis=0)[0]
    turn, ratio = abs(math.remainder(pose.beta - math.atan2(y, x), math.tau)), pose.eye_distance / subject.eye_distance
    bad_scale = not 1 / _SCALE_LIMIT < ratio < _SCALE_LIMIT
    figure = f"×{ratio:.2f}" if bad_scale and turn <= _AXIS_LIMIT else degrees(turn)
    text = f"The axis is off by {degrees(turn)} and the scale by {abs(ratio - 1):.0%}"
    return Verdict(figure, text, wrong=bad_scale or turn > _AXIS_LIMIT)


LAYER = Layer(
    "PCA axis and scale",
    Group.SYMMETRY,
    "A head is longer than it is wide, so the edge points' main axis is its tilt, and their spread is its size. "
    "One PCA replaces a search over every angle and scale.",
    "k = √( (λ₁ + λ₂) / (λ₁ + λ₂)ₛ )",
    _draw,
)
