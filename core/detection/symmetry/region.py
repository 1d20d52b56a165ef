"""The part of the image that the method works on, and at what size."""

import math

import cv2
import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.detection.symmetry.head import head_centre
from faceloupe.core.detection.symmetry.settings import SymmetrySettings
from faceloupe.core.media.warp import shrink, warp

_WORKING_SIDE = 384  # pixels: the side of a square with the working picture's area
_PAPER_SIDE = 512  # the paper's recipe keeps the image's own pixels up to this area
_HEAD_SIDE = 256  # pixels
_HEAD_SPAN = 4.8  # eye distances across the head region


def working_picture(
    grey: np.ndarray, settings: SymmetrySettings, head: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The float32 picture to decompose, and its transform to the image, which never turns it."""
    if head is not None:
        step = geometry.scale_of(head) * _HEAD_SPAN / _HEAD_SIDE
        to_image = geometry.similarity(scale=step)
        to_image[:, 2] = head_centre(head) - step * (_HEAD_SIDE - 1) / 2
        return warp(grey, to_image, (_HEAD_SIDE, _HEAD_SIDE)).astype(np.float32), to_image
    side = math.sqrt(grey.size)
    if not settings.safeguards and side <= _PAPER_SIDE:
        return grey.astype(np.float32), geometry.IDENTITY
    # One size for all images, so that a level means the same whatever the camera.
    step = side / (_WORKING_SIDE if settings.safeguards else _PAPER_SIDE)
    picture, to_image = shrink(grey, 2 ** math.floor(math.log2(step))) if step >= 2 else (grey, geometry.IDENTITY)
    height, width = picture.shape
    size = [max(1, round(length / step / 2**settings.level)) * 2**settings.level for length in grey.shape[::-1]]
    resized = cv2.resize(picture.astype(np.float32), size, interpolation=cv2.INTER_LINEAR)
    return resized, geometry.compose(to_image, geometry.magnify(width / size[0], height / size[1]))
