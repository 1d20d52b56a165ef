"""An image ready to be shown at any zoom, and the tone curve that it is shown through. No widgets."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from PySide6.QtGui import QImage

from faceloupe.core.data import geometry
from faceloupe.core.media.images import to_grey
from faceloupe.core.media.warp import shrink

_TO_BGRA = {1: cv2.COLOR_GRAY2BGRA, 3: cv2.COLOR_RGB2BGRA, 4: cv2.COLOR_RGBA2BGRA}  # by the number of channels
_SMALLEST_LEVEL_SIDE = 1024  # A picture is halved until it is no longer than this.


def to_qimage(pixels: np.ndarray) -> QImage:
    """A copy of uint8 grey, RGB or RGBA pixels, in the format that Qt draws fastest."""
    height, width = pixels.shape[:2]
    channels = 1 if pixels.ndim == 2 else pixels.shape[2]
    image_format = QImage.Format.Format_ARGB32 if channels == 4 else QImage.Format.Format_RGB32
    image = QImage(width, height, image_format)
    image_bytes = np.frombuffer(image.bits(), np.uint8).reshape(height, width, 4)
    cv2.cvtColor(pixels, _TO_BGRA[channels], dst=image_bytes)
    return image


@dataclass(frozen=True)
class Tone:
    """Brightness, contrast and gamma for display. Each runs from −1 to 1, and 0 changes nothing."""

    brightness: float = 0.0
    contrast: float = 0.0
    gamma: float = 0.0

    @cached_property
    def _table(self) -> np.ndarray:
        levels = np.linspace(0, 1, 256) ** (4.0**-self.gamma)
        levels = (levels - 0.5 + self.brightness / 2) * 4.0**self.contrast + 0.5
        return np.rint(255 * levels.clip(0, 1)).astype(np.uint8)

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """uint8 pixels as they should be shown."""
        return cv2.LUT(pixels, self._table) if self.brightness or self.contrast or self.gamma else pixels


NEUTRAL = Tone()


class Picture:
    """A pyramid of uint8 grey or RGB pixels. `size` is the (width, height) of the image that they preview."""

    def __init__(self, pixels: np.ndarray, size: tuple[int, int] | None = None) -> None:
        height, width = pixels.shape[:2]
        self.pixels = pixels
        self.size = size or (width, height)
        self.complete = self.size == (width, height)
        to_image = geometry.magnify(self.size[0] / width, self.size[1] / height)
        self._levels = [(pixels, to_image)]
        while max(pixels.shape[:2]) > _SMALLEST_LEVEL_SIDE and min(pixels.shape[:2]) > 1:
            pixels, to_larger = shrink(pixels, 2)
            to_image = geometry.compose(to_image, to_larger)
            self._levels.append((pixels, to_image))

    @property
    def smallest(self) -> np.ndarray:
        """The pixels of the pyramid's coarsest level."""
        return self._levels[-1][0]

    @cached_property
    def grey(self) -> np.ndarray:
        """The pixels in grey. It is always the same array, so that the pipeline can reuse its stages."""
        return to_grey(self.pixels)

    def render(
        self, to_image: np.ndarray, size: tuple[int, int], tone: Tone = NEUTRAL, *, smooth: bool = True
    ) -> QImage:
        """The view of `size` (width, height) whose pixel p shows the image at `to_image`·p."""
        step = geometry.scale_of(to_image)
        # The coarsest level that is at most slightly enlarged: sharp, yet with little aliasing.
        finest_step = geometry.scale_of(self._levels[0][1])
        level = math.floor(math.log2(1.2 * step / finest_step))
        level = min(max(0, level), len(self._levels) - 1)
        pixels, from_level = self._levels[level]
        interpolation = cv2.INTER_LINEAR if smooth or not self.complete else cv2.INTER_NEAREST
        view = cv2.warpAffine(
            pixels,
            geometry.compose(geometry.invert(from_level), to_image),
            size,
            flags=interpolation | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return to_qimage(tone.apply(view))
