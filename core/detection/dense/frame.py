"""The square of the image that the 68-point network reads, placed by a face's five points."""

import numpy as np

from faceloupe.core.data.scheme import EYES, MOUTH, NOSE
from faceloupe.core.data.shapes import MEAN_SHAPE, fit_pose

SIDE = 112  # pixels
SPAN = 3.3  # face sizes along that side
_EYES_TO_MOUTH = abs(MEAN_SHAPE[MOUTH].mean() - MEAN_SHAPE[EYES].mean())


def crop_frame(five: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the x axis, one face size long, both (..., 1), of the crops for complex `five`, (..., 5)."""
    centre, axis = fit_pose(five)
    height = np.abs(five[..., MOUTH].mean(axis=-1) - five[..., EYES].mean(axis=-1))[..., None]
    # A turned head's five points draw together and move towards the nose, while the head stays as large and in place.
    axis = np.exp(1j * np.angle(axis)) * np.maximum(np.maximum(np.abs(axis), 0.95 * height / _EYES_TO_MOUTH), 1e-3)
    turn = ((five[..., [NOSE]] - centre) / axis).real
    return centre + axis * (0.2j - np.clip(turn, -0.5, 0.5)), axis
