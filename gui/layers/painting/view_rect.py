"""A part of the image to look at, as a camera would frame it."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.data.shapes import fill_missing, fit_pose, to_complex


@dataclass(frozen=True, eq=False)
class ViewRect:
    """A rectangle in image coordinates. `angle` is the turn of its top edge, in radians."""

    centre: np.ndarray  # (2,)
    extent: np.ndarray  # (2,): width and height
    angle: float = 0.0

    @classmethod
    def around(cls, points: np.ndarray, margin: float = 0.0) -> "ViewRect":
        """The upright rectangle that holds `points`, (..., 2), with a share of its longer side to spare all round."""
        points = points.reshape(-1, 2)
        low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
        return cls((low + high) / 2, np.maximum(high - low + 2 * margin * (high - low).max(), 1))

    @classmethod
    def of_face(cls, points: np.ndarray, side: float = 2.9) -> "ViewRect":
        """A square round a face of which two points or more are known. `side` is in face sizes."""
        centre, axis = (part.item() for part in fit_pose(fill_missing(to_complex(points))))
        return cls(np.array([centre.real, centre.imag]), np.full(2, max(side * abs(axis), 1)))

    @property
    def span(self) -> np.ndarray:
        """Two opposite corners, (2, 2), of the upright rectangle that holds this one."""
        half = np.abs(geometry.similarity(angle=self.angle)[:, :2]) @ self.extent / 2
        return np.array([self.centre - half, self.centre + half])

    def filling(self, width: float, height: float) -> "ViewRect":
        """This shot trimmed a little, so that it wastes less of a small screen of another shape."""
        zooms = np.array([width, height]) / self.extent
        return ViewRect(self.centre, np.array([width, height]) / min(zooms.max(), 1.35 * zooms.min()), self.angle)

    def towards(self, other: "ViewRect", share: float) -> "ViewRect":
        """The shot that is `share` of the way to `other`, zooming at an even rate."""
        extent = self.extent * (other.extent / self.extent) ** share
        before, after = self.extent.sum(), other.extent.sum()
        # Travelling in step with the zoom keeps the destination in view all the way.
        travel = (extent.sum() - before) / (after - before) if abs(after - before) > 0.2 * before else share
        angle = self.angle + share * (other.angle - self.angle)
        return ViewRect(self.centre + travel * (other.centre - self.centre), extent, angle)

    def to_screen(self, width: float, height: float) -> np.ndarray:
        """The transform from the image to a screen of this size, which the shot just fits."""
        transform = geometry.similarity(scale=min(width / self.extent[0], height / self.extent[1]), angle=-self.angle)
        transform[:, 2] = np.array([width, height]) / 2 - geometry.apply(transform, self.centre)
        return transform
