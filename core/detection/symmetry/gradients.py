"""Step 1: a wavelet decomposition whose detail coefficients are the gradient at each level."""

import math
import time
from functools import cache

import cv2
import numpy as np
import pywt

from faceloupe.core.data import geometry
from faceloupe.core.detection.symmetry.region import working_picture
from faceloupe.core.detection.symmetry.result import Gradients, Level
from faceloupe.core.detection.symmetry.settings import SymmetrySettings

_MEDIAN_DEVIATION = 0.6745  # of a normal distribution, in standard deviations


def decompose(grey: np.ndarray, settings: SymmetrySettings, head: np.ndarray | None) -> Gradients:
    """Decompose the working picture of `grey` down to the coarse level."""
    started = time.perf_counter()
    picture, to_image = working_picture(grey, settings, head)
    levels = []
    approximation = picture
    for number in range(1, settings.level + 1):
        approximation, horizontal, vertical, diagonal = subbands(approximation, settings.wavelet)
        gradient = cv2.merge([vertical, horizontal]).view(np.complex64)[..., 0] * (2 / _filters(settings.wavelet)[2])
        to_level = geometry.compose(to_image, geometry.magnify(2**number, 2**number))
        levels.append(Level(number, approximation, horizontal, vertical, diagonal, gradient, to_level))
    return Gradients(picture, to_image, tuple(levels), time.perf_counter() - started)


def subbands(picture: np.ndarray, wavelet: str) -> list[np.ndarray]:
    """Half of `pywt.dwt2`'s cA, cH, cV and cD, without its padding: coefficient k lies between pixels 2k and 2k + 1.

    OpenCV applies the filters in a third of the time that PyWavelets takes.
    """
    low, high, _ = _filters(wavelet)

    def halve_rows(values: np.ndarray, taps: np.ndarray) -> np.ndarray:
        anchor = (0, len(taps) // 2 - 1)
        return cv2.filter2D(values, -1, taps[:, None], anchor=anchor, borderType=cv2.BORDER_REFLECT)[:-1:2]

    halves = [cv2.transpose(halve_rows(picture, taps)) for taps in (low, high)]
    return [cv2.transpose(halve_rows(half, across)) for across in (low, high) for half in halves]


def gradient_noise(level: Level, wavelet: str) -> float:
    """The standard deviation that noise gives gx and gy, judged from the diagonal subband, which holds little else."""
    low, high, slope = _filters(wavelet)
    median = np.sort(np.abs(level.diagonal), axis=None)[level.diagonal.size // 2]
    return float(median / _MEDIAN_DEVIATION * math.sqrt((low @ low) / (high @ high)) * 2 / abs(slope))


@cache
def _filters(wavelet: str) -> tuple[np.ndarray, np.ndarray, float]:
    """The analysis filters for correlation, scaled to keep grey levels, and the high-pass answer to a unit slope."""
    low, high = (np.trim_zeros(np.array(taps))[::-1] / math.sqrt(2) for taps in pywt.Wavelet(wavelet).filter_bank[:2])
    return low, high, float(high @ np.arange(len(high)))
