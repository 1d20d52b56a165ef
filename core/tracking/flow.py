"""Carrying a face's points from one frame to the next by optical flow, in small upright crops."""

from typing import NamedTuple

import cv2
import numpy as np

from faceloupe.core.data.shapes import to_complex, to_points
from faceloupe.core.media.pyramid import Pyramid, sample_patches

_SIDE = 96  # pixels
_SPAN = 3.4  # face sizes along that side
_WINDOW = (16, 16)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.02)
_LARGEST_NOISE = 8.0  # grey levels
_LOST = 255.0  # the mismatch of a point that flow cannot find


class Crop(NamedTuple):
    """A face, upright and at a fixed size."""

    pixels: np.ndarray
    corner: complex  # the place in the image of its first pixel
    step: complex  # the image vector of one pixel to the right


def crop_face(pyramid: Pyramid, origin: complex, centre: complex, axis: complex) -> Crop:
    """The crop of the face with this pose, from the pyramid of a part of the image that starts at `origin`."""
    step = axis * _SPAN / _SIDE
    middle = centre + 0.2j * axis
    (pixels,) = sample_patches(pyramid, np.array([middle - origin]), np.array([step]), _SIDE)
    return Crop(pixels, middle - step * (1 + 1j) * (_SIDE - 1) / 2, step)


def carry(shape: np.ndarray, before: Crop, after: Crop, guess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where a complex shape has gone, starting from a `guess`, and how much each point's surroundings have changed.

    The change is in grey levels, beyond the noise that all points share. A point in a blank area stays at the guess.
    """
    start = to_points((shape - before.corner) / before.step).astype(np.float32)
    guessed = to_points((guess - after.corner) / after.step).astype(np.float32)
    end, found, mismatch = cv2.calcOpticalFlowPyrLK(
        before.pixels,
        after.pixels,
        start,
        guessed,
        winSize=_WINDOW,
        maxLevel=0,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    is_found = found[:, 0].astype(bool)
    carried = np.where(is_found, after.corner + after.step * to_complex(end), guess)
    mismatch = np.where(is_found, mismatch[:, 0], _LOST)
    noise = min(np.sort(mismatch)[len(mismatch) // 2], _LARGEST_NOISE)
    return carried, np.maximum(mismatch - noise, 0)
