"""The RGB pyramid that both networks read."""

import math

import cv2
import numpy as np


class ImagePyramid:
    """An image at full size, a half, a quarter and so on. Levels are made when first asked for."""

    def __init__(self, image: np.ndarray) -> None:
        """Take uint8 pixels: grey, (height, width), or RGB, (height, width, 3)."""
        self.height, self.width = image.shape[:2]
        self._levels = [cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.ndim == 2 else np.ascontiguousarray(image)]

    def level(self, index: int) -> np.ndarray:
        """Return the image reduced by 2 ** `index`."""
        while len(self._levels) <= index:
            self._levels.append(halved(self._levels[-1]))
        return self._levels[index]


def halved(image: np.ndarray) -> np.ndarray:
    """Return the means of 2 × 2 pixels. An odd side has its last row or column repeated."""
    height, width = image.shape[:2]
    if height % 2 or width % 2:
        image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    # At exactly one half, bilinear interpolation is that mean.
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR)


def level_for(scale: float) -> int:
    """Return the level from which a warp by `scale` neither aliases nor loses much detail."""
    return max(math.floor(0.3 - math.log2(scale)), 0)
