"""A face as writers need it: plain numbers in a format's origin, and a box."""

from typing import NamedTuple

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.formats.boxes import face_box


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
        square = face_box(face.points, self.scheme)
        left = min(max(square.left + self._offset, 0.0), width - 1.0)
        top = min(max(square.top + self._offset, 0.0), height - 1.0)
        right = max(min(square.right + self._offset, width), left + 1.0)
        bottom = max(min(square.bottom + self._offset, height), top + 1.0)
        return Box(left, top, right, bottom)
