"""Converting from a matrix profile, such as every iPhone's Display P3, several times faster than LittleCMS."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageCms

_LIGHT_LEVELS = 2**16
_PIXELS_PER_PASS = 2**15  # so that each step finds its input in the processor's cache


class MatrixConversion(NamedTuple):
    """A tone curve to linear light, a matrix to sRGB's primaries, and sRGB's tone curve."""

    to_light: np.ndarray  # uint16, (256,)
    matrix: np.ndarray  # (3, 3)
    from_light: np.ndarray  # uint8, (_LIGHT_LEVELS,)

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """Convert contiguous uint8 RGB pixels in place, and return them."""
        row = pixels.reshape(1, -1, 3)
        for start in range(0, row.shape[1], _PIXELS_PER_PASS):
            part = row[:, start : start + _PIXELS_PER_PASS]
            light = cv2.transform(cv2.LUT(part, self.to_light), self.matrix)
            part[:] = cv2.LUT(light, self.from_light)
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
    to_light = np.rint(srgb_light[greys_in_srgb]).astype(np.uint16)

    matrix = np.linalg.solve(_colorants(ImageCms.createProfile("sRGB")), _colorants(profile.profile))
    return MatrixConversion(to_light, matrix, from_light)


def _colorants(profile: ImageCms.core.CmsProfile) -> np.ndarray:
    """The matrix from linear RGB to XYZ, with zeros for what the profile lacks."""
    colorants = (profile.red_colorant, profile.green_colorant, profile.blue_colorant)
    return np.array([colorant[0] if colorant else (0, 0, 0) for colorant in colorants], float).T
