"""Scanning an image at every scale for windows that may hold a face, at any roll up to 45 degrees."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from faceloupe.core.data.shapes import MEAN_SHAPE
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.cascade.features import integrate
from faceloupe.core.detection.cascade.scan import Scan, scan
from faceloupe.core.detection.finder.suppression import non_max_suppression
from faceloupe.core.media.pyramid import Pyramid

SIDE = 18  # of a window, in pixels
UNIT = 7.0  # pixels to the face's size
SCALES_PER_OCTAVE = 3
_FIRST_SCALE = 5  # 7 · 2^(5/3) = 22 px, which reaches down to faces of 19 px
_MARGIN = 4  # pixels added around the image, for faces that fill it or touch its edge
_THOROUGH_MARGIN = 7
# Every second window is tried, but every one at scales small enough to add little to the image's cost.
_DENSE_SHARE = 1 / 80
_DENSE_PIXELS = 8000
_THOROUGH_PIXELS = 40_000
_RUNNERS_UP = 14
_STRIP_PIXELS = 1 << 17  # Large images are scanned in strips whose integral images fit the cache.


class Windows(NamedTuple):
    """Square windows of an image. Each array is (n,)."""

    centres: np.ndarray  # complex
    sizes: np.ndarray  # of the face that would fill the window
    scores: np.ndarray
    accepted: np.ndarray  # bool; the others are a thorough scan's runners-up

    def followed_by(self, others: "Windows") -> "Windows":
        """These windows, and then `others`."""
        return Windows(*map(np.concatenate, zip(self, others, strict=True)))

    def local_maxima(self) -> np.ndarray:
        """Indices, best first, of the windows that outscore their neighbours in position and scale."""
        return non_max_suppression(self.centres, self.sizes, self.scores, within=0.35, size_ratio=1.4)

    def mean_shapes(self, indices: np.ndarray) -> np.ndarray:
        """The upright mean shape in each of these windows, complex (indices, landmarks)."""
        return self.centres[indices, None] + self.sizes[indices, None] * MEAN_SHAPE

    def squares(self) -> np.ndarray:
        """Each window's centre x, centre y and side, (n, 3)."""
        return np.stack([self.centres.real, self.centres.imag, self.sizes * SIDE / UNIT], axis=1)


def find_windows(pyramid: Pyramid, cascade: Cascade, *, thorough: bool = False) -> Windows:
    """The windows that `cascade` accepts.

    A `thorough` scan is of the small and middling scales only. It evens out the light, tries every window, and also
    takes the few at each scale that came nearest to being accepted.
    """
    if thorough:
        dense_pixels: float = _THOROUGH_PIXELS
        margin = _THOROUGH_MARGIN
    else:
        dense_pixels = min(_DENSE_PIXELS, _DENSE_SHARE * pyramid[0].size)
        margin = _MARGIN
    # An entry for each scan. Their hits are turned into image coordinates all at once, which is much quicker.
    flat_indices = []
    scores = []
    accepted = []
    grids = []
    for image, x_factor, y_factor in _scales(pyramid):
        stride = 1 if image.size <= dense_pixels else 2
        if thorough:
            if stride > 1:
                continue
            image = cv2.equalizeHist(image)
        for top, strip in _padded_strips(image, margin):
            integrals = integrate(strip[None], stride=stride)
            for column in cascade.columns:
                result = scan(column, integrals, SIDE)
                hits = _nearly_accepted(result) if thorough else result.accepted
                flat_indices.append(hits.ravel().nonzero()[0])
                scores.append(result.score[hits])
                accepted.append(result.accepted[hits])
                grids.append((hits.shape[2], stride, top, x_factor, y_factor))
    if not grids:
        return Windows(np.empty(0, complex), np.empty(0), np.empty(0), np.empty(0, bool))

    counts = list(map(len, scores))
    widths, strides, tops, x_factors, y_factors = np.repeat(grids, counts, axis=0).T
    rows, columns = np.divmod(np.concatenate(flat_indices), widths)
    middle = SIDE / 2 - margin
    x = (columns * strides + middle) * x_factors
    y = (rows * strides + tops + middle) * y_factors
    return Windows(
        centres=x + 1j * y - (0.5 + 0.5j),
        sizes=UNIT * (x_factors + y_factors) / 2,
        scores=np.concatenate(scores, dtype=float),
        accepted=np.concatenate(accepted),
    )


def _nearly_accepted(result: Scan) -> np.ndarray:
    """A mask of the accepted windows, and of the few that passed the most weak learners."""
    depths = np.sort(result.depth, axis=None)
    too_shallow = depths[max(0, len(depths) - 1 - _RUNNERS_UP)]
    return result.accepted | (result.depth > too_shallow)


def _scales(pyramid: Pyramid) -> Iterator[tuple[np.ndarray, float, float]]:
    """The image at each scale, with the factors by which the original is wider and taller."""
    for scale in range(_FIRST_SCALE, SCALES_PER_OCTAVE * len(pyramid)):
        octave, step = divmod(scale, SCALES_PER_OCTAVE)
        image = pyramid[octave]
        height, width = image.shape
        reduction = 2 ** (step / SCALES_PER_OCTAVE)
        new_width = round(width / reduction)
        new_height = round(height / reduction)
        if min(new_width, new_height) + 2 * _MARGIN < SIDE:
            return
        if step:
            image = cv2.resize(image, (new_width, new_height))
        yield image, 2**octave * width / new_width, 2**octave * height / new_height


def _padded_strips(image: np.ndarray, margin: int) -> Iterator[tuple[int, np.ndarray]]:
    """The top row and the pixels of each strip of the padded image. Strips overlap, so that no window is lost."""
    padded = cv2.copyMakeBorder(image, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    height, width = padded.shape
    rows = 2 * max(32, _STRIP_PIXELS // (2 * width))
    for top in range(0, height - SIDE + 1, rows):
        yield top, padded[top : top + rows + SIDE - 1]
