"""The picture turned so that a supposed face is upright, which steps 4 to 6 work on."""

from dataclasses import dataclass

import cv2
import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.detection.symmetry.result import Gradients
from faceloupe.core.media.warp import warp


@dataclass(frozen=True, eq=False)
class Upright:
    """float32 maps on one grid."""

    picture: np.ndarray
    gx: np.ndarray
    gy: np.ndarray
    to_image: np.ndarray
    origin: tuple[int, int]  # the pixel that it was turned about
    eye_distance: float  # as supposed, in pixels of the maps


def frame(centre: np.ndarray, roll: float, step: float, origin: tuple[float, float]) -> np.ndarray:
    """The transform to the image of a turned grid, with cells `step` wide, that has `centre` at `origin`."""
    to_image = geometry.similarity(scale=step, angle=roll)
    to_image[:, 2] = centre - to_image[:, :2] @ origin
    return to_image


def turn_level(
    gradients: Gradients, centre: np.ndarray, roll: float, step: float, extent: np.ndarray, eye_distance: float
) -> Upright:
    """Sample the coarsest approximation that is finer than `step`, to `extent` (aside, above, below) of `centre`.

    All lengths are in image pixels.
    """
    aside, above, below = (round(length / step) for length in extent.tolist())
    origin, size = (aside, above), (2 * aside + 1, above + below + 1)
    to_image = frame(centre, roll, step, origin)
    source, source_to_image = gradients.picture, gradients.to_image
    for level in gradients.levels:
        if geometry.scale_of(level.to_image) <= step:
            source, source_to_image = level.approximation, level.to_image
    to_source = geometry.compose(geometry.invert(source_to_image), to_image)
    if geometry.scale_of(to_source) > 2:
        return with_gradient(warp(source, to_source, size), to_image, eye_distance, origin)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    picture = cv2.warpAffine(source, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return with_gradient(picture, to_image, eye_distance, origin)


def with_gradient(picture: np.ndarray, to_image: np.ndarray, eye_distance: float, origin: tuple[int, int]) -> Upright:
    """The record of a float32 picture that is already turned. `eye_distance` is in image pixels."""
    return Upright(picture, *scharr(picture), to_image, origin, eye_distance / geometry.scale_of(to_image))


def scharr(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """gx and gy at every pixel. A decimated wavelet would miss every other edge of a thing as small as an iris."""
    return cv2.Scharr(picture, -1, 1, 0, scale=1 / 32), cv2.Scharr(picture, -1, 0, 1, scale=1 / 32)


def levelled(gx: np.ndarray, gy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gradient with its length evened out to below 1, so that its angle counts and its contrast hardly does."""
    magnitude = cv2.magnitude(gx, gy)
    divisor = magnitude + np.float32(cv2.mean(magnitude)[0] + 1e-3)
    return gx / divisor, gy / divisor
