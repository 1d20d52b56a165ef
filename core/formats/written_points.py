"""A face as writers need it: plain numbers in a format's origin, and a box."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.boxes import Box, square_around
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme

_BOX_SIDE = 2.2  # eye distances of a frontal face: about forehead to chin
_LEAST_EXTENT = 8.0  # pixels


class WrittenPoint(NamedTuple):
    """A landmark in a format's coordinates."""

    x: float
    y: float
    occluded: bool


class FaceEncoder:
    """Turns a scheme's faces into a format's numbers. `offset` is what the format adds to our coordinates."""

    def __init__(self, scheme: Scheme, offset: float = 0.0) -> None:
        self.scheme = scheme
        self._offset = offset

    def points(self, face: Face) -> list[WrittenPoint | None]:
        """Each landmark, to a thousandth of a pixel; None if it is absent."""
        coordinates = (face.points + self._offset).round(3).tolist()
        pairs = zip(coordinates, face.occluded.tolist(), strict=True)
        return [WrittenPoint(x, y, occluded) if x == x else None for (x, y), occluded in pairs]

    def box(self, face: Face, image_size: tuple[int, int]) -> Box:
        """A square round the face, cut to the image, for formats that demand a box. It keeps at least a pixel."""
        width, height = image_size
        square = square_around(face.points, scale=self._box_scale, least_extent=_LEAST_EXTENT)
        left = min(max(square.left + self._offset, 0.0), width - 1.0)
        top = min(max(square.top + self._offset, 0.0), height - 1.0)
        right = max(min(square.right + self._offset, width), left + 1.0)
        bottom = max(min(square.bottom + self._offset, height), top + 1.0)
        return Box(left, top, right, bottom)

    @cached_property
    def _box_scale(self) -> float:
        mean_extent = np.ptp(self.scheme.mean_shape, axis=0).max()
        return _BOX_SIDE / float(mean_extent)
