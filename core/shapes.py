"""Face shapes as complex numbers, x + iy, where a similarity is one multiplication and one addition.

A face's frame is the similarity that best carries the scheme's mean shape onto it. Its unit is the face's size: the
eye distance of a frontal face, and steadier than the eye distance when the head turns.
"""

import numpy as np

from core.scheme import SCHEME


def to_complex(points: np.ndarray) -> np.ndarray:
    """(..., 2) as complex (...)."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]


def to_points(shapes: np.ndarray) -> np.ndarray:
    """Complex (...) as (..., 2)."""
    return np.ascontiguousarray(shapes, np.complex128)[..., None].view(np.float64)


MEAN = to_complex(SCHEME.mean_shape - SCHEME.mean_shape.mean(axis=0))
_PARTNERS = np.array(SCHEME.mirror)
_FIT = np.stack([np.full(len(MEAN), 1 / len(MEAN)), MEAN.conj() / np.vdot(MEAN, MEAN)], axis=1)


def frames(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the x axis, both (..., 1), of each shape (..., landmarks): shape ≈ centre + axis · MEAN."""
    fitted = shapes @ _FIT
    return fitted[..., :1], fitted[..., 1:]


def mirror(local: np.ndarray) -> np.ndarray:
    """Shapes or shifts in face frames, (..., landmarks), as they are in a mirror image."""
    return -local.take(_PARTNERS, axis=-1).conj()


def filled(shape: np.ndarray) -> np.ndarray:
    """`shape`, (landmarks,), with each NaN replaced by the mean shape's point. Two points must be known."""
    known = np.isfinite(shape)
    model = MEAN - MEAN[known].mean()
    axis = np.vdot(model[known], shape[known]) / np.vdot(model[known], model[known])
    return np.where(known, shape, shape[known].mean() + axis * model)
