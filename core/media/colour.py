"""Turning a file's samples into what a screen should show: 8 bits deep, and sRGB."""

import io
from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageCms

from faceloupe.core.media.matrix_profiles import matrix_conversion

_WHITE_LEVELS = tuple(2**bits - 1 for bits in (1, 8, 10, 12, 14, 16))
_NARROW_BAND = 1 / 3  # of the range from black to white
_BAND_PERCENTILES = (0.1, 99.9)  # A few dead or hot pixels must not set the range.
_SAMPLES_PER_SIDE = 512  # that the band is measured on
_UNSEEN_SHIFT = 2  # levels


def to_eight_bits(samples: np.ndarray) -> np.ndarray:
    """Deep samples as uint8.

    They are scaled by the depth that they use, because cameras store 10, 12 or 14 bits in 16 without saying so.
    Those that keep to a narrow band of it, as a thermal camera's do, or that go below zero, are stretched instead.
    """
    samples = samples.astype(np.float32)
    samples[~np.isfinite(samples)] = 0
    brightest = float(samples.max())
    black = 0.0
    white = min((level for level in _WHITE_LEVELS if brightest <= level), default=brightest)

    step = max(1, min(samples.shape[:2]) // _SAMPLES_PER_SIDE)
    low, high = np.percentile(samples[::step, ::step], _BAND_PERCENTILES).tolist()
    if high > low and (low < 0 or high - low < _NARROW_BAND * white):
        black, white = low, high

    samples -= black
    return cv2.convertScaleAbs(samples.clip(0, out=samples), alpha=255 / (white - black))


def srgb_pixels(picture: Image.Image, profile: bytes | None) -> np.ndarray:
    """Writable grey or sRGB pixels of a grey, RGB or CMYK picture that has this ICC profile."""
    convert = _converter(profile, picture.mode) if isinstance(profile, bytes) else _plain_pixels
    return convert(picture)


def _plain_pixels(picture: Image.Image) -> np.ndarray:
    return np.array(picture.convert("RGB") if picture.mode == "CMYK" else picture)


@lru_cache(maxsize=16)
def _converter(profile_data: bytes, mode: str) -> Callable[[Image.Image], np.ndarray]:
    """The quickest function that converts as LittleCMS does. Viewers ignore a damaged profile, and so do we."""
    try:
        profile = ImageCms.getOpenProfile(io.BytesIO(profile_data))
        transform = ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return _plain_pixels

    def by_littlecms(picture: Image.Image) -> np.ndarray:
        converted = transform.apply(picture)
        return np.array(converted.convert("L") if mode == "L" else converted)

    colours = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
    probe = Image.fromarray(colours).convert(mode)

    def agrees(convert: Callable[[Image.Image], np.ndarray]) -> bool:
        return bool(cv2.absdiff(convert(probe), by_littlecms(probe)).max() <= _UNSEEN_SHIFT)

    if agrees(_plain_pixels):
        return _plain_pixels
    if mode != "RGB":
        return by_littlecms

    conversion = matrix_conversion(transform, profile)

    def by_matrix(picture: Image.Image) -> np.ndarray:
        return conversion.apply(np.array(picture))

    return by_matrix if agrees(by_matrix) else by_littlecms
