"""A face as writers need it: plain numbers in a format's origin, and a box."""

from collections.abc import Sequence

import numpy as np

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS

_BOX_SIDE = 2.2  # eye distances of a frontal face: about forehead to chin
_MEAN_EXTENT = float(np.ptp(FIVE_POINTS.mean_shape, axis=0).max())


def placed(face: Face, offset: float = 0.0) -> list[tuple[float, float, bool] | None]:
    """Each landmark's (x, y, occluded) in a format with this offset, to a thousandth of a pixel; None if absent."""
    return [
        (x, y, occluded) if x == x else None
        for (x, y), occluded in zip((face.points + offset).round(3).tolist(), face.occluded.tolist(), strict=True)
    ]


def box_around(points: Sequence[tuple[float, float, bool] | None], size: tuple[int, int]) -> tuple[float, ...]:
    """(left, top, width, height) of a square about the face, cut to the image, for formats that demand a box."""
    xs, ys, _ = zip(*filter(None, points), strict=True)
    half = max(max(xs) - min(xs), max(ys) - min(ys), 8.0) * _BOX_SIDE / _MEAN_EXTENT / 2
    x, y = (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2
    left, top = min(max(x - half, 0.0), size[0] - 1.0), min(max(y - half, 0.0), size[1] - 1.0)
    return left, top, max(min(x + half, size[0]) - left, 1.0), max(min(y + half, size[1]) - top, 1.0)
