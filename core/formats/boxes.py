"""The box that a face gets when it has only points."""

from collections.abc import Callable
from functools import partial

import numpy as np

from faceloupe.core.data.boxes import Box, square_around
from faceloupe.core.data.scheme import Scheme

_BOX_SIDE = 2.2  # eye distances of a frontal face: about forehead to chin
_LEAST_EXTENT = 8.0  # pixels
_LEAST_MEAN_EXTENT = 0.1  # eye distances; a scheme of one landmark has none


def face_box(points: np.ndarray, scheme: Scheme) -> Box:
    """A square of about the face's height round its `points`. It may reach beyond the image."""
    return box_maker(scheme)(points)


def box_maker(scheme: Scheme) -> Callable[[np.ndarray], Box]:
    """`face_box` for one scheme, which is quicker for many faces."""
    return partial(square_around, scale=_side_per_extent(scheme), least_extent=_LEAST_EXTENT)


def are_estimated(boxes: np.ndarray, points: np.ndarray, scheme: Scheme, limits: np.ndarray) -> np.ndarray:
    """Which of `boxes`, (faces, 4), are just the `face_box` of their points, cut to `limits` or not."""
    low = np.fmin.reduce(points, axis=1)
    high = np.fmax.reduce(points, axis=1)
    half = _side_per_extent(scheme) * np.maximum((high - low).max(axis=1, keepdims=True), _LEAST_EXTENT) / 2
    centre = (low + high) / 2
    squares = np.hstack([centre - half, centre + half])
    cut = np.clip(squares, -0.5, np.tile(limits, 2) - 0.5)
    return (np.minimum(np.abs(boxes - squares), np.abs(boxes - cut)) < 0.02).all(axis=1)


def _side_per_extent(scheme: Scheme) -> float:
    return _BOX_SIDE / max(float(np.ptp(scheme.mean_shape, axis=0).max()), _LEAST_MEAN_EXTENT)
