"""The size, roll and turn of faces, computed from their labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.matching import BOX_SIDE, face_sizes
from faceloupe.core.data.scheme import EYES, FIVE_POINTS, MOUTH, NOSE, Scheme
from faceloupe.core.data.shapes import to_complex

_NOSE_DEPTH = 0.45  # eye distances in front of the eyes and the mouth corners
_MIDLINE_DEPTH = 0.3  # the same for the midline's landmarks on average, in a scheme with no nose tip
_NO_BOX = (np.nan,) * 4


class Measures(NamedTuple):
    """Arrays with a value for each face. NaN where the labels do not show it, as for the angles of a lone box."""

    size: np.ndarray  # pixels: the side of the box that such a face usually has
    roll: np.ndarray  # degrees, clockwise on screen
    turn: np.ndarray  # degrees, towards the image's right; an estimate that takes the nose to be of average length


def measure_faces(faces: Sequence[Face | Prediction], scheme: Scheme) -> Measures:
    """Measure faces of any scheme, all at once."""
    points = np.array([face.points for face in faces], float).reshape(len(faces), len(scheme), 2)
    boxes = np.array([face.box or _NO_BOX for face in faces], float).reshape(len(faces), 4)
    with np.errstate(invalid="ignore", divide="ignore"):
        axis = _x_axis(to_complex(points), to_complex(scheme.mean_shape))
        return Measures(
            size=BOX_SIDE * face_sizes(points, boxes, scheme),
            roll=np.degrees(np.angle(axis)),
            turn=np.degrees(_turn(points, axis, scheme)),
        )


def _x_axis(shapes: np.ndarray, mean_shape: np.ndarray) -> np.ndarray:
    """The complex x axis of each shape's Procrustes fit, over its known points."""
    known = np.isfinite(shapes)
    means = known * (mean_shape - (known @ mean_shape / known.sum(axis=1))[:, None])
    return (means.conj() * np.where(known, shapes, 0)).sum(axis=1) / (np.abs(means) ** 2).sum(axis=1)


def _turn(points: np.ndarray, axis: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Radians. A turn narrows mirror pairs by its cosine, and moves the midline off their middle by its sine."""
    if all(scheme.anchors):
        points = scheme.to_five(points)
        mean_x = FIVE_POINTS.mean_shape[:, 0]
        left, right = [EYES[0], MOUTH[0]], [EYES[1], MOUTH[1]]
        midline, depth = [NOSE], _NOSE_DEPTH
    else:
        mean_x = scheme.mean_shape[:, 0]
        left = [index for index, partner in enumerate(scheme.mirror) if mean_x[index] < mean_x[partner]]
        right = [scheme.mirror[index] for index in left]
        midline = [index for index, landmark in enumerate(scheme.landmarks) if landmark.mirror == landmark.id]
        depth = _MIDLINE_DEPTH
    x = (to_complex(points) / axis[:, None]).real
    width = _known_mean((x[:, right] - x[:, left]) / (mean_x[right] - mean_x[left]))
    offset = _known_mean(x[:, midline]) - _known_mean((x[:, right] + x[:, left]) / 2)
    return np.arctan2(offset / depth, np.abs(width))


def _known_mean(values: np.ndarray) -> np.ndarray:
    """The mean of each row's numbers; NaN, without a warning, for a row that has none."""
    return np.nansum(values, axis=1) / np.isfinite(values).sum(axis=1)
