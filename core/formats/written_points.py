"""A face as writers need it: plain numbers in a format's origin, and a box."""

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.formats.boxes import box_maker

# x, y and occluded, in a format's coordinates. A named tuple for each point would slow exports by a fifth.
WrittenPoint = tuple[float, float, bool]


class FaceEncoder:
    """Turns a scheme's faces into a format's numbers. `offset` is what the format adds to our coordinates."""

    def __init__(self, scheme: Scheme, offset: float = 0.0) -> None:
        self.scheme = scheme
        self._offset = offset
        self._square_around = box_maker(scheme)

    def points(self, face: Face) -> list[WrittenPoint | None]:
        """Each landmark, to a thousandth of a pixel; None if it is absent."""
        shifted = face.points + self._offset if self._offset else face.points
        pairs = zip(shifted.round(3).tolist(), face.occluded.tolist(), strict=True)
        return [(x, y, occluded) if x == x else None for (x, y), occluded in pairs]

    def edges(self, box: Box) -> Box:
        """A box that is a label, to a thousandth of a pixel."""
        return Box(*(round(float(edge) + self._offset, 3) for edge in box))

    def corner_and_size(self, box: Box) -> tuple[float, float, float, float]:
        """`edges` as the left, top, width and height."""
        edges = self.edges(box)
        return edges.left, edges.top, round(edges.width, 3), round(edges.height, 3)

    def box_in_image(self, face: Face, image_size: tuple[int, int]) -> tuple[float, float, float, float]:
        """The left, top, width and height of a face's box, or else of a square round it, cut to the image."""
        image_width, image_height = image_size
        left, top, right, bottom = face.box or self._square_around(face.points)
        left, width = _cut(left + self._offset, right + self._offset, image_width)
        top, height = _cut(top + self._offset, bottom + self._offset, image_height)
        return left, top, width, height


def _cut(start: float, end: float, limit: int) -> tuple[float, float]:
    """The start and the length of the part of a span that lies between 0 and `limit`, but at least a pixel of it."""
    if start < 0 or end > limit:
        start = min(max(start, 0.0), limit - 1.0)
        end = max(min(end, limit), start + 1.0)
    return start, end - start
