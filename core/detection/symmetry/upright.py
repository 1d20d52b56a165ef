"""The picture turned so that a supposed face is upright, which steps 4 to 6 work on."""

from dataclasses import dataclass

import cv2
import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.detection.symmetry.result import Gradients
from faceloupe.core.media.warp import warp


@dataclass(frozen=True, eq=False)
class UprightPatch:
    """A turned part of the image, with its gradient: float32 maps on one grid."""

    picture: np.ndarray
    gx: np.ndarray
    gy: np.ndarray
    to_image: np.ndarray
    origin: tuple[int, int]  # the pixel that it was turned about
    eye_distance: float  # as supposed, in pixels of the maps


def in_pixels(length: float, pixel_size: float) -> float:
    """A length of the image in the pixels of a grid, without the last digits' rounding error.

    Radii and σ are rounded from such lengths, and the usual ones lie on a tie. Left to the last digit, a picture and
    its mirror image would get different filters.
    """
    return round(length / pixel_size, 6)


def grid_transform(centre: np.ndarray, *, roll: float, pixel_size: float, origin: tuple[float, float]) -> np.ndarray:
    """The transform to the image of a turned grid whose pixel `origin` lies on `centre`."""
    to_image = geometry.similarity(scale=pixel_size, angle=roll)
    to_image[:, 2] = centre - to_image[:, :2] @ origin
    return to_image


def sample_upright(
    gradients: Gradients,
    centre: np.ndarray,
    *,
    roll: float,
    pixel_size: float,
    extent: np.ndarray,
    eye_distance: float,
) -> UprightPatch:
    """Sample a patch that reaches `extent` (aside, above, below) from `centre`. All lengths are in image pixels."""
    aside, above, below = (round(length / pixel_size) for length in extent.tolist())
    origin = (aside, above)
    size = (2 * aside + 1, above + below + 1)
    to_image = grid_transform(centre, roll=roll, pixel_size=pixel_size, origin=origin)

    source, source_to_image = _coarsest_approximation(gradients, pixel_size)
    to_source = geometry.compose(geometry.invert(source_to_image), to_image)
    if geometry.scale_of(to_source) > 2:
        picture = warp(source, to_source, size)
    else:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture = cv2.warpAffine(source, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return with_gradient(picture, to_image, eye_distance=eye_distance, origin=origin)


def with_gradient(
    picture: np.ndarray, to_image: np.ndarray, *, eye_distance: float, origin: tuple[int, int]
) -> UprightPatch:
    """The patch for a float32 picture that is already turned. `eye_distance` is in image pixels."""
    gx, gy = scharr(picture)
    return UprightPatch(
        picture=picture,
        gx=gx,
        gy=gy,
        to_image=to_image,
        origin=origin,
        eye_distance=in_pixels(eye_distance, geometry.scale_of(to_image)),
    )


def scharr(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gradient at every pixel. A decimated wavelet would miss every other edge of a thing as small as an iris."""
    gx = cv2.Scharr(picture, -1, 1, 0, scale=1 / 32)
    gy = cv2.Scharr(picture, -1, 0, 1, scale=1 / 32)
    return gx, gy


def normalised_gradient(gx: np.ndarray, gy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gradient with its length evened out to below 1, so that its angle counts and its contrast hardly does."""
    magnitude = cv2.magnitude(gx, gy)
    mean_magnitude = cv2.mean(magnitude)[0]
    divisor = magnitude + np.float32(mean_magnitude + 1e-3)
    return gx / divisor, gy / divisor


def _coarsest_approximation(gradients: Gradients, pixel_size: float) -> tuple[np.ndarray, np.ndarray]:
    """The coarsest approximation whose pixels are no larger than `pixel_size`, and its transform to the image."""
    for level in reversed(gradients.levels):
        if geometry.scale_of(level.to_image) <= pixel_size:
            return level.approximation, level.to_image
    return gradients.picture, gradients.to_image
