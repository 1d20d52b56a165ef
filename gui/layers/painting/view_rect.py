"""Rectangles in image coordinates: the part of an image that is shown, and the outlines of maps and windows."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data import geometry

_UNIT_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
_MOST_TRIM = 1.35  # how much closer than a fit `filling` may zoom


@dataclass(frozen=True, eq=False)
class ViewRect:
    """The part of an image that is shown: a rectangle in image coordinates, which may be turned."""

    centre: np.ndarray  # (2,)
    extent: np.ndarray  # (2,): width and height
    angle: float = 0.0  # the turn of its top edge, in radians

    @classmethod
    def around(cls, points: np.ndarray, margin: float = 0.0) -> "ViewRect":
        """The upright rectangle that holds `points`, (..., 2). `margin` is a share of its longer side."""
        points = points.reshape(-1, 2)
        low = np.nanmin(points, axis=0)
        high = np.nanmax(points, axis=0)
        size = high - low
        extent = size + 2 * margin * size.max()
        return cls((low + high) / 2, np.maximum(extent, 1))

    @property
    def span(self) -> np.ndarray:
        """Two opposite corners, (2, 2), of the upright rectangle that holds this one."""
        rotation = geometry.similarity(angle=self.angle)[:, :2]
        half = np.abs(rotation) @ self.extent / 2
        return np.array([self.centre - half, self.centre + half])

    def filling(self, width: float, height: float) -> "ViewRect":
        """This rectangle trimmed a little, so that it wastes less of a small screen of another shape."""
        screen = np.array([width, height])
        zooms = screen / self.extent
        zoom = min(zooms.max(), _MOST_TRIM * zooms.min())
        return ViewRect(self.centre, screen / zoom, self.angle)

    def towards(self, other: "ViewRect", share: float) -> "ViewRect":
        """The rectangle that is `share` of the way to `other`, zooming at an even rate."""
        extent = self.extent * (other.extent / self.extent) ** share
        start_size = self.extent.sum()
        growth = other.extent.sum() - start_size
        travel = share
        if abs(growth) > 0.2 * start_size:
            # Travelling in step with the zoom keeps the destination in view all the way.
            travel = (extent.sum() - start_size) / growth
        centre = self.centre + travel * (other.centre - self.centre)
        angle = self.angle + share * (other.angle - self.angle)
        return ViewRect(centre, extent, angle)

    def to_screen(self, width: float, height: float) -> np.ndarray:
        """The transform from the image to a screen of this size, which the rectangle just fits."""
        screen = np.array([width, height])
        zoom = float((screen / self.extent).min())
        transform = geometry.similarity(scale=zoom, angle=-self.angle)
        transform[:, 2] = screen / 2 - geometry.apply(transform, self.centre)
        return transform


def map_outline(to_image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The outer corners, (4, 2), of a map whose last two dimensions are its height and width."""
    height, width = shape[-2:]
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5
    return geometry.apply(to_image, corners)


def window_outline(to_image: np.ndarray, cell: np.ndarray, size: float | np.ndarray) -> np.ndarray:
    """The corners, (4, 2), of a window centred on a map's `cell`, (x, y). `size` is a side, or a width and height."""
    return geometry.apply(to_image, cell + size * _UNIT_SQUARE)


def squares(centres: np.ndarray, sides: np.ndarray | float) -> np.ndarray:
    """The corners, (n, 4, 2), of upright squares."""
    return centres[:, None] + np.reshape(sides, (-1, 1, 1)) * _UNIT_SQUARE


def box_outlines(boxes: np.ndarray) -> np.ndarray:
    """The corners, (n, 4, 2), of boxes that are given as left, top, right and bottom."""
    return boxes.reshape(-1, 4)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
