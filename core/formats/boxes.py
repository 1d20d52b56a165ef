"""The box that a face gets when it has only points."""

from functools import cache

import numpy as np

from faceloupe.core.data.boxes import Box, square_around
from faceloupe.core.data.scheme import Scheme

_BOX_SIDE = 2.2  # eye distances of a frontal face: about forehead to chin
_LEAST_EXTENT = 8.0  # pixels


def face_box(points: np.ndarray, scheme: Scheme) -> Box:
    """A square of about the face's height round its `points`. It may reach beyond the image."""
    return square_around(points, scale=_box_scale(scheme), least_extent=_LEAST_EXTENT)


@cache
def _box_scale(scheme: Scheme) -> float:
    mean_extent = np.ptp(scheme.mean_shape, axis=0).max()
    return _BOX_SIDE / float(mean_extent)
