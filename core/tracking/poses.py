"""Where a face is, how large, and how far it is tilted, for any scheme and for a face that has only a box."""

import numpy as np

from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.matching import face_size
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.shapes import fit_known_pose, to_complex


def pose_of(face: Face | Prediction, scheme: Scheme) -> tuple[complex, complex]:
    """A face's centre and its x axis, which is one face size long."""
    shape = to_complex(face.points)
    if face.box and np.isfinite(shape).sum() < 2:
        return complex(*face.box.centre), complex(max(face_size(face, scheme), 1))
    centre, axis = fit_known_pose(shape, scheme)
    return complex(centre), complex(axis)
