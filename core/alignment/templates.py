"""Aligned face crops: the first paper's eq. 17, and the ArcFace and FFHQ templates."""

import math
from enum import StrEnum

import cv2
import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import EYES, FIVE_POINTS, MOUTH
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
_ARCFACE_POINTS = {
    "image_left_eye": (38.2946, 51.6963),
    "image_right_eye": (73.5318, 51.5014),
    "nose_tip": (56.0252, 71.7366),
    "image_left_mouth": (41.5493, 92.3655),
    "image_right_mouth": (70.7299, 92.2041),
}
_ARCFACE = np.array([_ARCFACE_POINTS.get(name, (math.nan, math.nan)) for name in FIVE_POINTS.names])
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


def alignment(points: np.ndarray, template: Template = Template.PAPER) -> tuple[np.ndarray, tuple[int, int]]:
    """The transform from the crop to the image, and the crop's (width, height).

    `points` is (landmarks, 2). Any two will do: the mean shape stands in for those that are NaN.
    """
    known = points[np.isfinite(points).all(axis=1)]
    if len(known) < 2 or np.ptp(known, axis=0).max() < _SMALLEST_SPREAD:
        raise AlignmentError("a face needs two separate points to be aligned")
    typical = geometry.apply(geometry.fit_similarity(FIVE_POINTS.mean_shape, points), FIVE_POINTS.mean_shape)
    whole = np.where(np.isfinite(points), points, typical)
    if template == Template.ARCFACE:
        return geometry.invert(geometry.fit_similarity(points, _ARCFACE)), SIZES[template]
    if FIVE_POINTS.eye_distance(whole) < _SMALLEST_SPREAD:
        raise AlignmentError("a face whose eyes are at one place cannot be aligned")
    if template == Template.PAPER:
        return geometry.fit_similarity(_PAPER_EYES, whole[EYES]), SIZES[template]
    return _ffhq(whole[EYES] @ (1, 1j), whole[MOUTH] @ (1, 1j)), SIZES[template]


def _ffhq(eyes: np.ndarray, mouth: np.ndarray) -> np.ndarray:
    across, down = eyes[1] - eyes[0], mouth.mean() - eyes.mean()
    side = SIZES[Template.FFHQ][0]
    scale = 2 * max(2 * abs(across), 1.8 * abs(down)) / side
    to_image = geometry.similarity(scale=scale, angle=np.angle(across - 1j * down))
    centre = eyes.mean() + 0.1 * down
    to_image[:, 2] = (centre.real, centre.imag) - geometry.apply(to_image, np.full(2, (side - 1) / 2))
    return to_image
