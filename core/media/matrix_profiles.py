"""Converting from a matrix profile, such as every iPhone's Display P3, several times faster than LittleCMS."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageCms

from faceloupe.core.base.compiled import compiled

_LIGHT_LEVELS = 2**13
_MATRIX_BITS = 12  # behind the binary point


class MatrixConversion(NamedTuple):
    """A tone curve to linear light, a matrix to sRGB's primaries, and sRGB's tone curve, all in whole numbers."""

    to_light: np.ndarray  # (256,)
    matrix: np.ndarray  # (3, 3)
    from_light: np.ndarray  # (_LIGHT_LEVELS,)

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """Convert contiguous uint8 RGB pixels in place, and return them."""
        _convert(pixels.reshape(-1, 3), self.to_light, self.matrix, self.from_light)
        return pixels


def matrix_conversion(transform: ImageCms.ImageCmsTransform, profile: ImageCms.ImageCmsProfile) -> MatrixConversion:
    """The conversion that `transform` makes if `profile` has three colorants and one tone curve. Check that it does."""
    levels = np.arange(256) / 255
    srgb_light = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4) * (_LIGHT_LEVELS - 1)
    midpoints = (srgb_light[:-1] + srgb_light[1:]) / 2
    from_light = np.searchsorted(midpoints, np.arange(_LIGHT_LEVELS)).astype(np.uint8)

    # The matrix leaves greys alone, so what becomes of them shows the profile's tone curve.
    greys = Image.frombytes("L", (256, 1), bytes(range(256))).convert("RGB")
    greys_in_srgb = np.asarray(transform.apply(greys))[0, :, 1]
    to_light = np.rint(srgb_light[greys_in_srgb]).astype(np.int32)

    matrix = np.linalg.solve(_colorants(ImageCms.createProfile("sRGB")), _colorants(profile.profile))
    return MatrixConversion(to_light, np.rint(matrix * 2**_MATRIX_BITS).astype(np.int32), from_light)


def _colorants(profile: ImageCms.core.CmsProfile) -> np.ndarray:
    """The matrix from linear RGB to XYZ, with zeros for what the profile lacks."""
    colorants = (profile.red_colorant, profile.green_colorant, profile.blue_colorant)
    return np.array([colorant[0] if colorant else (0, 0, 0) for colorant in colorants], float).T


@compiled
def _convert(pixels: np.ndarray, to_light: np.ndarray, matrix: np.ndarray, from_light: np.ndarray) -> None:
    (m00, m01, m02), (m10, m11, m12), (m20, m21, m22) = matrix[0], matrix[1], matrix[2]
    half = 1 << (_MATRIX_BITS - 1)
    top = _LIGHT_LEVELS - 1
    for index in range(len(pixels)):
        red = to_light[pixels[index, 0]]
        green = to_light[pixels[index, 1]]
        blue = to_light[pixels[index, 2]]
        new_red = (m00 * red + m01 * green + m02 * blue + half) >> _MATRIX_BITS
        new_green = (m10 * red + m11 * green + m12 * blue + half) >> _MATRIX_BITS
        new_blue = (m20 * red + m21 * green + m22 * blue + half) >> _MATRIX_BITS
        pixels[index, 0] = from_light[np.uint64(min(max(new_red, 0), top))]
        pixels[index, 1] = from_light[np.uint64(min(max(new_green, 0), top))]
        pixels[index, 2] = from_light[np.uint64(min(max(new_blue, 0), top))]
