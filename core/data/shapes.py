"""Face shapes as complex numbers, x + iy, where a similarity is one multiplication and one addition.

A face's pose is the similarity that best carries the scheme's mean shape onto it: a Procrustes fit. Its scale is the
face's size, which is the eye distance of a frontal face, and steadier than the eye distance when the head turns.
"""

import numpy as np

from faceloupe.core.data.scheme import FIVE_POINTS, Scheme

_SIZE_OF_A_LONE_POINT = 40.0  # pixels; one point gives no scale


def to_complex(points: np.ndarray) -> np.ndarray:
    """Points, (..., 2), as a complex shape, (...)."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]


def to_points(shapes: np.ndarray) -> np.ndarray:
    """A complex shape, (...), as points, (..., 2)."""
    return np.ascontiguousarray(shapes, np.complex128)[..., None].view(np.float64)


# The five points' mean shape, and the matrix that takes a shape to its centre and its x axis.
MEAN_SHAPE = to_complex(FIVE_POINTS.mean_shape - FIVE_POINTS.mean_shape.mean(axis=0))
_FIT = np.stack([np.full(5, 1 / 5), MEAN_SHAPE.conj() / np.vdot(MEAN_SHAPE, MEAN_SHAPE)], axis=1)


def fit_pose(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the x axis, both (..., 1), of whole five-point shapes: shape ≈ centre + axis · MEAN_SHAPE."""
    fitted = shapes @ _FIT
    return fitted[..., :1], fitted[..., 1:]


def fit_known_pose(shape: np.ndarray, scheme: Scheme) -> tuple[complex, complex]:
    """The centre and the x axis of one shape of any scheme, from its points that are not NaN. It needs at least one."""
    known = np.isfinite(shape)
    points = shape[known]
    means = to_complex(scheme.mean_shape)[known]
    centred = means - means.mean()
    axis = complex(_SIZE_OF_A_LONE_POINT)
    if centred.any() and (points != points[0]).any():
        axis = np.vdot(centred, points) / np.vdot(centred, centred)
    return points.mean() - axis * means.mean(), axis


def mirror(local: np.ndarray, scheme: Scheme = FIVE_POINTS) -> np.ndarray:
    """The mirror image of shapes or shifts, (..., landmarks), that are relative to a face's pose."""
    return -local.take(scheme.mirror, axis=-1).conj()


def fill_missing(shape: np.ndarray, scheme: Scheme = FIVE_POINTS) -> np.ndarray:
    """A complex `shape` with each NaN replaced by that point of the mean shape, laid over the known points."""
    centre, axis = fit_known_pose(shape, scheme)
    return np.where(np.isfinite(shape), shape, centre + axis * to_complex(scheme.mean_shape))


def fill_missing_points(points: np.ndarray, scheme: Scheme) -> np.ndarray:
    """`fill_missing` for points, (landmarks, 2)."""
    return to_points(fill_missing(to_complex(points), scheme))
