"""Step 1: a wavelet decomposition whose detail coefficients are the gradient at each level."""

import math
import time
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import pywt

from faceloupe.core.data import geometry
from faceloupe.core.detection.symmetry.head import head_centre
from faceloupe.core.detection.symmetry.result import Gradients, Level
from faceloupe.core.detection.symmetry.settings import SymmetrySettings
from faceloupe.core.media.warp import shrink, warp

_WORKING_SIDE = 384  # pixels: the side of a square with the working picture's area
_PAPER_SIDE = 512  # the paper's preset keeps the image's own pixels up to this area
_HEAD_SIDE = 256  # pixels
_HEAD_SPAN = 4.8  # eye distances across the head region
_MEDIAN_DEVIATION = 0.6745  # of a normal distribution, in standard deviations


class _Filters(NamedTuple):
    """A wavelet's analysis filters for correlation, scaled to keep grey levels."""

    low: np.ndarray
    high: np.ndarray
    slope_response: float  # what the high-pass filter makes of a unit slope


def decompose(grey: np.ndarray, settings: SymmetrySettings, head: np.ndarray | None) -> Gradients:
    """Decompose `grey`, or the region around its `head`, from the working size down to the coarse level."""
    started = time.perf_counter()
    if head is None:
        picture, to_image = _at_working_size(grey, settings)
    else:
        picture, to_image = _head_region(grey, head)

    detail_to_gradient = 2 / _filters(settings.wavelet).slope_response
    levels = []
    approximation = picture
    for number in range(1, settings.level + 1):
        approximation, horizontal, vertical, diagonal = subbands(approximation, settings.wavelet)
        details = cv2.merge([vertical, horizontal]).view(np.complex64)[..., 0]
        pixel_size = 2**number
        level = Level(
            number=number,
            approximation=approximation,
            horizontal=horizontal,
            vertical=vertical,
            diagonal=diagonal,
            gradient=details * detail_to_gradient,
            to_image=geometry.compose(to_image, geometry.magnify(pixel_size, pixel_size)),
        )
        levels.append(level)
    return Gradients(picture, to_image, tuple(levels), seconds=time.perf_counter() - started)


def subbands(picture: np.ndarray, wavelet: str) -> list[np.ndarray]:
    """Half of `pywt.dwt2`'s cA, cH, cV and cD, without its padding: coefficient k lies between pixels 2k and 2k + 1.

    OpenCV applies the filters in a third of the time that PyWavelets takes.
    """
    low, high, _ = _filters(wavelet)
    low_down = _filter_and_transpose(picture, low)
    high_down = _filter_and_transpose(picture, high)
    return [
        _filter_and_transpose(low_down, low),
        _filter_and_transpose(high_down, low),
        _filter_and_transpose(low_down, high),
        _filter_and_transpose(high_down, high),
    ]


def gradient_noise(level: Level, wavelet: str) -> float:
    """The standard deviation that noise gives gx and gy, judged from the diagonal subband, which holds little else."""
    low, high, slope_response = _filters(wavelet)
    ranked = np.sort(np.abs(level.diagonal), axis=None)
    median = ranked[ranked.size // 2]
    diagonal_noise = median / _MEDIAN_DEVIATION
    detail_noise = diagonal_noise * math.sqrt((low @ low) / (high @ high))
    return float(detail_noise * 2 / abs(slope_response))


def _head_region(grey: np.ndarray, head: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A float32 square around the head, and its transform to the image, which never turns it."""
    pixel_size = geometry.scale_of(head) * _HEAD_SPAN / _HEAD_SIDE
    to_image = geometry.similarity(scale=pixel_size)
    to_image[:, 2] = head_centre(head) - pixel_size * (_HEAD_SIDE - 1) / 2
    region = warp(grey, to_image, (_HEAD_SIDE, _HEAD_SIDE))
    return region.astype(np.float32), to_image


def _at_working_size(grey: np.ndarray, settings: SymmetrySettings) -> tuple[np.ndarray, np.ndarray]:
    """The whole image as float32 at the working size, and its transform to the image."""
    side = math.sqrt(grey.size)
    if not settings.safeguards and side <= _PAPER_SIDE:
        return grey.astype(np.float32), geometry.IDENTITY

    # One size for all images, so that a level means the same whatever the camera.
    working_side = _WORKING_SIDE if settings.safeguards else _PAPER_SIDE
    pixel_size = side / working_side
    multiple = 2**settings.level
    new_height, new_width = (max(1, round(length / pixel_size / multiple)) * multiple for length in grey.shape)

    picture = grey
    to_image = geometry.IDENTITY
    if pixel_size >= 2:
        halvings = math.floor(math.log2(pixel_size))
        picture, to_image = shrink(grey, 2**halvings)
    height, width = picture.shape
    resized = cv2.resize(picture.astype(np.float32), (new_width, new_height), interpolation=cv2.INTER_LINEAR)
    to_picture = geometry.magnify(width / new_width, height / new_height)
    return resized, geometry.compose(to_image, to_picture)


def _filter_and_transpose(values: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Filter down the columns, keep every other row, and swap the axes, ready for the other direction."""
    anchor = (0, len(taps) // 2 - 1)
    filtered = cv2.filter2D(values, -1, taps[:, None], anchor=anchor, borderType=cv2.BORDER_REFLECT)
    return cv2.transpose(filtered[:-1:2])


@cache
def _filters(wavelet: str) -> _Filters:
    analysis = pywt.Wavelet(wavelet).filter_bank[:2]
    low, high = (np.trim_zeros(np.array(taps))[::-1] / math.sqrt(2) for taps in analysis)
    unit_slope = np.arange(len(high))
    return _Filters(low, high, float(high @ unit_slope))
