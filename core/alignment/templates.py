"""Aligned face crops: the symmetry paper's eq. 17, and the ArcFace and FFHQ templates."""

from enum import StrEnum

import cv2
import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import EYES, FIVE_POINTS, MOUTH, Scheme
from faceloupe.core.data.shapes import fill_missing_points, fit_known_pose, to_complex, to_points
from faceloupe.core.media.warp import warp

# The symmetry paper's normalised face, which its method also takes as the standard face.
STANDARD_EYE_DISTANCE = 38.0  # pixels
FACE_WIDTH = 2.5  # eye distances


class Template(StrEnum):
    """Where a crop puts the face."""

    PAPER = "paper"
    ARCFACE = "arcface"
    FFHQ = "ffhq"


_PAPER_WIDTH = round(FACE_WIDTH * STANDARD_EYE_DISTANCE)
# The paper gives only the width. Three eye distances, with the eyes one from the top, hold brow to chin.
SIZES = {
    Template.PAPER: (_PAPER_WIDTH, round(3 * STANDARD_EYE_DISTANCE)),
    Template.ARCFACE: (112, 112),
    Template.FFHQ: (1024, 1024),
}
_PAPER_EYES = np.array([[-0.5, 1.0], [0.5, 1.0]]) * STANDARD_EYE_DISTANCE + ((_PAPER_WIDTH - 1) / 2, 0)
_ARCFACE_POINTS = np.array(
    [
        (38.2946, 51.6963),  # the eyes
        (73.5318, 51.5014),
        (56.0252, 71.7366),  # the nose's tip
        (41.5493, 92.3655),  # the mouth's corners
        (70.7299, 92.2041),
    ]
)
_SMALLEST_SPREAD = 0.25  # pixels; closer points fix no angle


class AlignmentError(FaceloupeError):
    """The face's points do not fix a crop."""


def align(image: np.ndarray, points: np.ndarray, template: Template = Template.PAPER) -> np.ndarray:
    """The crop of `image`, grey or RGB, that puts the face with these `points` where `template` has it."""
    to_image, size = alignment(points, template)
    border = cv2.BORDER_REFLECT_101 if template == Template.FFHQ else cv2.BORDER_CONSTANT
    # ArcFace's networks were trained on bilinear crops.
    interpolation = cv2.INTER_LINEAR if template == Template.ARCFACE else cv2.INTER_CUBIC
    return warp(image, to_image, size, border=border, interpolation=interpolation)


def five_points(points: np.ndarray, scheme: Scheme) -> np.ndarray:
    """The five points to align a face of any scheme by. If it has too few, the mean face is laid over its own."""
    five = scheme.to_five(points)
    if np.isfinite(five[:, 0]).sum() >= 2 or np.isfinite(points[:, 0]).sum() < 2:
        return five
    centre, axis = fit_known_pose(to_complex(points), scheme)
    return to_points(centre + axis * to_complex(FIVE_POINTS.mean_shape))


def alignment(points: np.ndarray, template: Template = Template.PAPER) -> tuple[np.ndarray, tuple[int, int]]:
    """The transform from the crop to the image, and the crop's (width, height).

    `points` are the five points, (5, 2). Any two will do: the mean shape stands in for those that are NaN.
    """
    is_known = np.isfinite(points).all(axis=1)
    known = points[is_known]
    if len(known) < 2 or np.ptp(known, axis=0).max() < _SMALLEST_SPREAD:
        raise AlignmentError("a face needs two separate points to be aligned")
    size = SIZES[template]
    if template == Template.ARCFACE:
        to_crop = geometry.fit_similarity(points, _ARCFACE_POINTS)
        return geometry.invert(to_crop), size

    filled = fill_missing_points(points, FIVE_POINTS)
    if FIVE_POINTS.eye_distance(filled) < _SMALLEST_SPREAD:
        raise AlignmentError("a face whose eyes are at one place cannot be aligned")
    if template == Template.PAPER:
        return geometry.fit_similarity(_PAPER_EYES, filled[EYES]), size
    return _ffhq_transform(to_complex(filled)), size


def _ffhq_transform(shape: np.ndarray) -> np.ndarray:
    """The transform to the image from FFHQ's square, which the eyes and the mouth of a complex shape fix."""
    left_eye, right_eye = shape[EYES]
    between_eyes = (left_eye + right_eye) / 2
    eye_to_eye = right_eye - left_eye
    eye_to_mouth = shape[MOUTH].mean() - between_eyes

    side, _ = SIZES[Template.FFHQ]
    half_side_in_image = max(2 * abs(eye_to_eye), 1.8 * abs(eye_to_mouth))
    angle = np.angle(eye_to_eye - 1j * eye_to_mouth)
    to_image = geometry.similarity(scale=2 * half_side_in_image / side, angle=angle)

    centre = between_eyes + 0.1 * eye_to_mouth
    crop_centre = np.full(2, (side - 1) / 2)
    to_image[:, 2] = (centre.real, centre.imag) - geometry.apply(to_image, crop_centre)
    return to_image
