"""A round of local regression: each point is moved by what the gradient histograms around it show."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.shapes import to_complex, to_points
from faceloupe.core.detection.refinement.descriptor import WHOLE_FACE, describe, descriptor_length
from faceloupe.core.media.pyramid import Pyramid

_LAYOUT = np.array([[WHOLE_FACE, 1.0, 4], [WHOLE_FACE, 2.5, 3]])  # a close patch and a wide one
LENGTH = descriptor_length(_LAYOUT, 0)


@dataclass(frozen=True, eq=False)
class PosedFace:
    """A face in an image. Its local coordinates are in face sizes: a point of the image is centre + axis · local."""

    pyramid: Pyramid
    centre: complex
    axis: complex

    def to_local(self, shape: np.ndarray) -> np.ndarray:
        return (shape - self.centre) / self.axis

    def to_image(self, local: np.ndarray) -> np.ndarray:
        return self.centre + self.axis * local

    def describe(self, places: np.ndarray, sides: np.ndarray) -> np.ndarray:
        """Descriptors, (n, LENGTH), at local `places`, (n,). A patch whose side is negative is read in a mirror."""
        descriptors = np.empty((len(places), LENGTH), np.float32)
        rights, downs = self.axis * sides.astype(float), 1j * self.axis * np.abs(sides, dtype=float)
        no_shapes, no_mean = np.empty((len(places), 0), complex), np.empty(0, complex)
        describe(self.pyramid, _LAYOUT, self.to_image(places), rights, downs, no_shapes, no_mean, descriptors)
        return descriptors


@dataclass(frozen=True, eq=False)
class Round:
    """A linear regression for each point, and the matrix that combines their answers into shifts."""

    sides: np.ndarray  # (points,): of the close patches, in face sizes
    slopes: np.ndarray  # (points, 2, LENGTH)
    intercepts: np.ndarray  # (points, 2)
    mixing: np.ndarray  # (2 · points, 2 · points)

    def __post_init__(self) -> None:
        count = len(self.sides)
        shapes = self.sides.shape, self.slopes.shape, self.intercepts.shape, self.mixing.shape
        if shapes != ((count,), (count, 2, LENGTH), (count, 2), (2 * count, 2 * count)):
            raise ValueError("a round's regressions do not fit its points")

    @classmethod
    def constant(cls, shifts: np.ndarray) -> "Round":
        """The round that moves each point by its one of the complex `shifts`, whatever the image shows."""
        count = len(shifts)
        sides, slopes = np.ones(count, np.float32), np.zeros((count, 2, LENGTH), np.float32)
        return cls(sides, slopes, to_points(shifts).astype(np.float32), np.eye(2 * count, dtype=np.float32))

    def for_rows(self, rows: np.ndarray) -> "Round":
        """The round for these of its points, in this order. A row of -1 is a new point, which it leaves alone."""
        coordinates = (2 * rows[:, None] + (0, 1)).ravel()
        kept = np.repeat(rows >= 0, 2)
        mixing = self.mixing[np.ix_(coordinates, coordinates)] * np.outer(kept, kept)
        return Round(self.sides[rows], self.slopes[rows], self.intercepts[rows], mixing)

    def apply(self, face: PosedFace, local: np.ndarray) -> np.ndarray:
        """The complex shape `local`, improved."""
        answers = (self.slopes @ face.describe(local, self.sides)[..., None])[..., 0] + self.intercepts
        return local + to_complex((answers.ravel() @ self.mixing).reshape(-1, 2))


def interleaved(shapes: np.ndarray) -> np.ndarray:
    """Complex `shapes`, (n, points), as rows of x0, y0, x1, y1 and so on."""
    return to_points(shapes).reshape(len(shapes), 2 * shapes.shape[1])
