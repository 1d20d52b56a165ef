"""Where a point of one face, however that is turned, lies on the mean face."""

import numpy as np

from faceloupe.core.detection.dense.reference import MEAN, Reference
from faceloupe.core.detection.dense.scheme_model import interpolation_weights

_STEPS = 20
_DAMPING = 0.5


def place_on_mean_face(reference: Reference, point: complex) -> complex:
    """The place on the mean face from which a model that has learnt nothing would put a landmark at an image point."""
    local = reference.face.to_local(np.array([point]))
    place = local
    for _ in range(_STEPS):
        shift = interpolation_weights(MEAN, place, np.array([-1])) @ (reference.local - MEAN)
        place = place + _DAMPING * (local - shift - place)
    return complex(place[0])
