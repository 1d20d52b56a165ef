"""Where an image's faces and suggestions are, as arrays, so that a crowd is searched and culled in one step."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.boxes import Box, square_around
from faceloupe.core.data.expected import expected_points
from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.matching import BOX_SIDE
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.shapes import to_complex

LEAST_SIDE_FOR_POINTS = 26  # widget pixels; a boxed face that is smaller shows no points, and none can be grabbed
_OUTLINE_MARGIN = 1.1
_LEAST_MEAN_EXTENT = 0.2  # face sizes
_LONE_POINT_OUTLINE = 60.0  # image pixels


class PointIndex(NamedTuple):
    """One landmark of one of the image's faces."""

    face: int
    landmark: int


def outline_of(face: Face | Prediction, scheme: Scheme) -> Box:
    """A face's box, or without one a square of about a face's size round its points."""
    if face.box:
        return face.box
    points = np.nan_to_num(expected_points(face, scheme))
    mean_extent = float(np.ptp(scheme.mean_shape, axis=0).max())
    if mean_extent < _LEAST_MEAN_EXTENT:
        return square_around(points, least_extent=_LONE_POINT_OUTLINE)
    return square_around(points, scale=max(BOX_SIDE / mean_extent, _OUTLINE_MARGIN), least_extent=1)


def corners_of(face: Face, scheme: Scheme) -> np.ndarray:
    """Points, (n, 2), that a view must hold to show the whole of a face."""
    return np.concatenate([np.reshape(outline_of(face, scheme), (2, 2)), face.points])


def smallest_around(boxes: np.ndarray, point: np.ndarray, *, reach: float = 0.0) -> tuple[float, int | None]:
    """The width and index of the smallest of `boxes`, (n, 4), within `reach` of a point; inf and None if none is."""
    around = ((boxes[:, :2] - reach <= point) & (point <= boxes[:, 2:] + reach)).all(axis=1)
    if not around.any():
        return np.inf, None
    widths = np.where(around, boxes[:, 2] - boxes[:, 0], np.inf)
    return float(widths.min()), int(widths.argmin())


def curve_near(face: Face, scheme: Scheme, point: np.ndarray, reach: float) -> list[int] | None:
    """The rows of the face's nearest curve, if it passes within `reach` of a point."""
    segments = [(index, *pair) for index, rows in enumerate(scheme.curve_rows) for pair in pairwise(rows)]
    if not segments:
        return None
    curves, starts, ends = np.array(segments).T
    shape = to_complex(face.points) - complex(*point)
    steps = shape[ends] - shape[starts]
    along = np.clip((-shape[starts] * steps.conj()).real / np.maximum(np.abs(steps) ** 2, 1e-12), 0, 1)
    distances = np.nan_to_num(np.abs(shape[starts] + along * steps), nan=np.inf)
    return scheme.curve_rows[curves[distances.argmin()]] if distances.min() <= reach else None


class Scene:
    """The faces and suggestions of one image, as they were after the last edit."""

    def __init__(self, faces: Sequence[Face], suggestions: Sequence[Prediction], scheme: Scheme) -> None:
        self.faces = faces
        self.suggestions = suggestions
        self.outlines = np.array([outline_of(face, scheme) for face in faces]).reshape(-1, 4)
        self.suggested_outlines = np.array([outline_of(face, scheme) for face in suggestions]).reshape(-1, 4)
        self.points = np.array([face.points for face in faces]).reshape(-1, len(scheme), 2)
        self._boxed = np.array([face.box is not None for face in faces], bool)

    def shows_points(self, zoom: float) -> np.ndarray:
        """Which faces are drawn with their points at this zoom."""
        sides = (self.outlines[:, 2:] - self.outlines[:, :2]).max(axis=1) * zoom
        few = len(self.faces) == 1
        return (sides >= LEAST_SIDE_FOR_POINTS) | (~self._boxed & (sides >= LEAST_SIDE_FOR_POINTS / 2)) | few

    def point_near(self, point: np.ndarray, *, zoom: float, reach: float) -> tuple[float, PointIndex | None]:
        """The nearest of the landmarks drawn and its distance, if that is within `reach`; both in widget pixels."""
        shown = np.flatnonzero(self.shows_points(zoom))
        if not len(shown):
            return np.inf, None
        distances = np.nan_to_num(np.abs(to_complex(self.points[shown]) - complex(*point)) * zoom, nan=np.inf)
        face, landmark = np.unravel_index(distances.argmin(), distances.shape)
        distance = float(distances[face, landmark])
        return (distance, PointIndex(int(shown[face]), int(landmark))) if distance <= reach else (np.inf, None)
