"""The box that a face gets when it has only points."""

from collections.abc import Callable
from functools import partial

import numpy as np

from faceloupe.core.data.boxes import Box, square_around
from faceloupe.core.data.scheme import Scheme

_BOX_SIDE = 2.2  # eye distances of a frontal face: about forehead to chin
_LEAST_EXTENT = 8.0  # pixels


def face_box(points: np.ndarray, scheme: Scheme) -> Box:
    """A square of about the face's height round its `points`. It may reach beyond the image."""
    return box_maker(scheme)(points)


def box_maker(scheme: Scheme) -> Callable[[np.ndarray], Box]:
    """`face_box` for one scheme, which is quicker for many faces."""
    mean_extent = float(np.ptp(scheme.mean_shape, axis=0).max())
    return partial(square_around, scale=_BOX_SIDE / mean_extent, least_extent=_LEAST_EXTENT)
