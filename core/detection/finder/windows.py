"""Scanning an image at every scale for windows that may hold a face, at any roll up to 45 degrees."""

from collections.abc import Iterator

import cv2
import numpy as np

from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.cascade.features import integrate
from faceloupe.core.detection.cascade.scan import Scan, scan
from faceloupe.core.media.pyramid import Pyramid

SIDE = 18  # of a window, in pixels
UNIT = 7.0  # pixels to the face's size
SCALES_PER_OCTAVE = 3
_FIRST_SCALE = 5  # 7 · 2^(5/3) = 22 px, which reaches down to faces of 19 px
_MARGIN, _THOROUGH_MARGIN = 4, 7  # pixels added around the image, for faces that fill it or touch its edge
# Every second window is tried, but every one at scales small enough to add little to the image's cost.
_DENSE_SHARE, _DENSE_PIXELS = 1 / 80, 8000
_THOROUGH_PIXELS = 40_000
_RUNNERS_UP = 14
_STRIP_PIXELS = 1 << 17  # Large images are scanned in strips whose integral images fit the cache.


def find_windows(
    pyramid: Pyramid, cascade: Cascade, *, thorough: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The accepted windows: complex centres, face sizes and scores, each (n,).

    A `thorough` scan is of the small and middling scales only. It evens out the light, tries every window, and also
    takes the few at each scale that came nearest to being accepted.
    """
    dense_pixels = _THOROUGH_PIXELS if thorough else min(_DENSE_PIXELS, _DENSE_SHARE * pyramid[0].size)
    margin = _THOROUGH_MARGIN if thorough else _MARGIN
    places, scores, grids = [np.empty(0, int)], [np.empty(0)], [(1, 1, 0, 1.0, 1.0)]
    for image, x_factor, y_factor in _scales(pyramid):
        stride = 1 if image.size <= dense_pixels else 2
        if thorough and stride > 1:
            continue
        image = cv2.equalizeHist(image) if thorough else image
        padded = cv2.copyMakeBorder(image, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
        rows = 2 * max(32, _STRIP_PIXELS // (2 * padded.shape[1]))
        for top in range(0, len(padded) - SIDE + 1, rows):
            integrals = integrate(padded[None, top : top + rows + SIDE - 1], stride=stride)
            for column in cascade.columns:
                result = scan(column, integrals, SIDE)
                hits = _nearly(result) if thorough else result.accepted
                places.append(hits.ravel().nonzero()[0])
                scores.append(result.score[hits])
                grids.append((hits.shape[2], stride, top, x_factor, y_factor))
    widths, strides, tops, x_factors, y_factors = np.repeat(grids, list(map(len, places)), axis=0).T
    y, x = np.divmod(np.concatenate(places), widths)
    middle = SIDE / 2 - margin
    centres = (x * strides + middle) * x_factors + 1j * (y * strides + tops + middle) * y_factors - (0.5 + 0.5j)
    return centres, UNIT * (x_factors + y_factors) / 2, np.concatenate(scores)


def _nearly(result: Scan) -> np.ndarray:
    depths = np.sort(result.depth, axis=None)
    return result.accepted | (result.depth > depths[max(0, len(depths) - 1 - _RUNNERS_UP)])


def _scales(pyramid: Pyramid) -> Iterator[tuple[np.ndarray, float, float]]:
    for scale in range(_FIRST_SCALE, SCALES_PER_OCTAVE * len(pyramid)):
        octave, part = divmod(scale, SCALES_PER_OCTAVE)
        height, width = pyramid[octave].shape
        size = round(width / 2 ** (part / SCALES_PER_OCTAVE)), round(height / 2 ** (part / SCALES_PER_OCTAVE))
        if min(size) + 2 * _MARGIN < SIDE:
            return
        image = cv2.resize(pyramid[octave], size) if part else pyramid[octave]
        yield image, 2**octave * width / size[0], 2**octave * height / size[1]
