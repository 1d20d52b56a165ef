"""Step 4 of the symmetry method: the point between the eyes."""

import numpy as np

from faceloupe.core.base.wording import degrees, number
from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import EYES
from faceloupe.core.detection.symmetry.result import Mirror
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.painting.colours import AMBER, GREY, VIRIDIS, WHITE, ColourBar, LegendKey
from faceloupe.gui.layers.painting.drawing import Drawing, map_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Raster, Shade, outline
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.traced_face import NEAR, TracedFace, Verdict


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not (subject.symmetry and (mirror := subject.symmetry.mirror)):
        return None
    height, width = mirror.strength.shape
    scale = ColourBar("Mirror symmetry", VIRIDIS, 0, max(float(mirror.strength.max()), 0.1))
    # The profile stands on the map's lower edge, each value over its own column.
    rise = 0.24 * height * mirror.profile.clip(0) / max(float(mirror.profile.max()), 0.1)
    profile = np.stack([np.arange(width), height - 1 - rise], axis=1)
    x, y = geometry.apply(geometry.invert(mirror.to_image), mirror.point)
    window = (x, y) + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * np.array(mirror.window) / 2
    reach = 0.3 * height * geometry.scale_of(mirror.to_image) * np.array([[-1], [1]])
    tried = [(x, y) + reach * (-np.sin(roll), np.cos(roll)) for x, y, roll, _ in mirror.candidates]
    return Drawing(
        primitives=[
            Shade(subject.picture.size, 0.55),
            Raster.heat(mirror.strength, scale, mirror.to_image, floor=0.1, ceiling=0.95, smooth=True),
            Lines(tried, GREY, 1, alpha=0.35),
            Lines([geometry.apply(mirror.to_image, window)], WHITE, 1, closed=True, dashed=True),
            Lines([geometry.apply(mirror.to_image, np.array([(x, 0), (x, height - 1)]))], WHITE, 0.8, alpha=0.6),
            Lines([geometry.apply(mirror.to_image, profile)], AMBER, 2),
            Dots(mirror.point[None], WHITE, 5),
        ],
        view_rect=ViewRect.around(
            outline(mirror.to_image, mirror.strength.shape).clip(*subject.whole_image.span), 0.01
        ),
        legend=[
            scale,
            LegendKey("Profile", AMBER),
            LegendKey("Between the eyes", WHITE, "dot"),
            LegendKey("Axes tried", GREY),
        ],
        probe=map_probe(mirror.strength, mirror.to_image, lambda value: f"mirror {number(value)}"),
        summary=f"score {number(mirror.score)}",
        metrics=[
            ("symmetry S", number(mirror.score)),
            ("axis chosen", degrees(mirror.roll)),
            ("axes tried", str(len(mirror.candidates))),
        ],
        seconds=mirror.seconds,
        verdict=_judge(subject, mirror),
    )


def _judge(subject: TracedFace, mirror: Mirror) -> Verdict | None:
    if subject.truth is None:
        return None
    error = float(np.linalg.norm(mirror.point - subject.truth[EYES].mean(axis=0))) / subject.eye_distance
    return Verdict(f"{error:.2f}", f"The point between the eyes is off by {error:.2f} eye distances", error > NEAR)


LAYER = Layer(
    "Mirror symmetry",
    Group.SYMMETRY,
    "On a face's midline, every gradient on the left has its reflection on the right. "
    "The best match marks the point between the eyes.",
    "S(x) = −Re Σ z(x − d) · z(x + d)",
    _draw,
)
