"""Where the points of a face that lacks some or all of them would be."""

import numpy as np

from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.matching import face_size
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.shapes import fill_missing_points, to_complex, to_points


def expected_points(face: Face | Prediction, scheme: Scheme) -> np.ndarray:
    """A face's points, with each absent one where the others, or else its box, suggest."""
    shape = to_complex(face.points)
    known = np.isfinite(shape)
    if known.all() or not (known.any() or face.box):
        return face.points
    if face.box is None or known.sum() > 1:
        return fill_missing_points(face.points, scheme)
    in_box = complex(*face.box.centre) + face_size(face, scheme) * (0.25j + to_complex(scheme.mean_shape))
    return to_points(np.where(known, shape, in_box + (shape - in_box)[known].sum()))
