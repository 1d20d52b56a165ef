"""Scanning an image at every scale for windows that may hold a face, at any roll up to 45 degrees."""

from collections.abc import Iterator

import cv2
import numpy as np

from core.cascade.classifier import Cascade
from core.cascade.features import integrate
from core.cascade.scan import scan
from core.pyramid import Pyramid

SIDE = 18  # of a window, in pixels
UNIT = 7.0  # pixels to the face's size
SCALES_PER_OCTAVE = 3
_FIRST_SCALE = 5  # 7 · 2^(5/3) = 22 px, which reaches down to faces of 19 px
_MARGIN = 4  # pixels added around the image, for faces that fill it or touch its edge
# Every second window is tried, but every one at scales small enough to add little to the image's cost.
_DENSE_SHARE, _DENSE_PIXELS = 1 / 80, 8000
_THOROUGH_PIXELS = 40_000
_STRIP_PIXELS = 1 << 17  # Large images are scanned in strips whose integral images fit the cache.


def find_windows(
    pyramid: Pyramid, cascade: Cascade, *, thorough: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The accepted windows: complex centres, face sizes and scores, each (n,).

    A `thorough` scan tries every window, at the small and middling scales only.
    """
    dense_pixels = _THOROUGH_PIXELS if thorough else min(_DENSE_PIXELS, _DENSE_SHARE * pyramid[0].size)
    found = [np.empty((5, 0))]
    for image, x_factor, y_factor in _scales(pyramid):
        stride = 1 if image.size <= dense_pixels else 2
        if thorough and stride > 1:
            continue
        padded = cv2.copyMakeBorder(image, _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_REPLICATE)
        rows = 2 * max(32, _STRIP_PIXELS // (2 * padded.shape[1]))
        for top in range(0, len(padded) - SIDE + 1, rows):
            integrals = integrate(padded[None, top : top + rows + SIDE - 1], stride=stride)
            for column in cascade.columns:
                result = scan(column, integrals, SIDE)
                (hits,) = result.accepted.ravel().nonzero()
                if len(hits):
                    y, x = np.divmod(hits, result.accepted.shape[2])
                    factors = np.full((2, len(hits)), [[x_factor], [y_factor]])
                    found.append(np.array([x * stride, y * stride + top, *factors, result.score[0, y, x]]))
    x, y, x_factors, y_factors, scores = np.concatenate(found, axis=1)
    middle = SIDE / 2 - _MARGIN
    centres = (x + middle) * x_factors + 1j * (y + middle) * y_factors - (0.5 + 0.5j)
    return centres, UNIT * (x_factors + y_factors) / 2, scores


def _scales(pyramid: Pyramid) -> Iterator[tuple[np.ndarray, float, float]]:
    for scale in range(_FIRST_SCALE, SCALES_PER_OCTAVE * len(pyramid)):
        octave, part = divmod(scale, SCALES_PER_OCTAVE)
        height, width = pyramid[octave].shape
        size = round(width / 2 ** (part / SCALES_PER_OCTAVE)), round(height / 2 ** (part / SCALES_PER_OCTAVE))
        if min(size) + 2 * _MARGIN < SIDE:
            return
        image = cv2.resize(pyramid[octave], size) if part else pyramid[octave]
        yield image, 2**octave * width / size[0], 2**octave * height / size[1]
