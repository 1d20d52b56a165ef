"""Where a face is, and where its points would be, when it lacks some or all of them."""

import numpy as np

from faceloupe.core.data.boxes import square_around
from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.matching import mean_shape_in
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.data.shapes import fit_known_pose, to_complex, to_points

_LEAST_SPREAD = 0.1  # face sizes; landmarks closer together than this say less about the pose than a box does
_BOX_SCALE = 1.6  # a face's box against the extent of its points, between that of five and that of an outline
_LEAST_EXTENT = 25.0  # pixels


def pose_of(face: Face | Prediction, scheme: Scheme) -> tuple[complex, complex]:
    """The centre and the x axis of any face: by its points, else by its box, else by its retired points."""
    shape = to_complex(face.points)
    known = np.isfinite(shape)
    means = to_complex(scheme.mean_shape)[known]
    box = face.box
    if box is None and not known.any() and isinstance(face, Face):
        others = np.array([(point.x, point.y) for point in face.other_points])
        if np.isfinite(others).any():
            box = square_around(others, scale=_BOX_SCALE, least_extent=_LEAST_EXTENT)
    if known.any() and (box is None or means.std() >= _LEAST_SPREAD):
        return fit_known_pose(shape, scheme)
    if box is None:
        return 0j, complex(_LEAST_EXTENT)
    centre, axis = fit_known_pose(mean_shape_in(box), FIVE_POINTS)
    return (shape[known].mean() - axis * means.mean() if known.any() else centre), axis


def expected_points(face: Face | Prediction, scheme: Scheme) -> np.ndarray:
    """A face's points, with each absent one where the mean shape has it at the face's pose."""
    shape = to_complex(face.points)
    known = np.isfinite(shape)
    if known.all():
        return face.points
    centre, axis = pose_of(face, scheme)
    return to_points(np.where(known, shape, centre + axis * to_complex(scheme.mean_shape)))
