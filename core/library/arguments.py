"""Checking what callers pass to the library, and turning it into what the rest of core takes."""

from enum import StrEnum
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import TypeVar

import numpy as np

from faceloupe.core.data.scheme import BUILT_IN_NAMES, Scheme, built_in
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.settings import Method, Settings, Strategy
from faceloupe.core.media.decoding import MAX_PIXELS
from faceloupe.core.media.images import read_image
from faceloupe.core.project.model_history import load_model

StrPath = str | PathLike[str]
Option = TypeVar("Option", bound=StrEnum)


def as_pixels(image: StrPath | np.ndarray) -> np.ndarray:
    """The uint8 grey or RGB pixels of an image file, or of an array that already is such."""
    if isinstance(image, str | PathLike):
        return read_image(Path(image))
    if not isinstance(image, np.ndarray):
        raise TypeError(f"image must be a path or a NumPy array, not {type(image).__name__}")
    if image.dtype != np.uint8:
        raise ValueError(f"image must be uint8, from 0 to 255, not {image.dtype}; scale it and use .astype('uint8')")

    pixels = image
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    is_grey = pixels.ndim == 2
    is_rgb = pixels.ndim == 3 and pixels.shape[2] == 3
    if not (is_grey or is_rgb) or pixels.size == 0:
        raise ValueError(f"image must be grey, (height, width), or RGB, (height, width, 3), not {image.shape}")
    height, width = pixels.shape[:2]
    if height * width > MAX_PIXELS:
        raise ValueError(f"{width:,} × {height:,} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels")
    # Numba would compile every kernel again for a strided or a read-only array.
    return np.require(pixels, requirements=["C_CONTIGUOUS", "WRITEABLE", "ENSUREARRAY"])


def as_model(model: Model | StrPath | None, scheme: Scheme | str | None = None) -> Model:
    """A model itself, the one in a file, or for None the default; carried over to `scheme` if that is given."""
    loaded = model if isinstance(model, Model) else load_model(None if model is None else Path(model))
    if scheme is None:
        return loaded
    if not isinstance(scheme, Scheme):
        if scheme not in BUILT_IN_NAMES:
            raise ValueError(f"scheme must be a Scheme or one of {', '.join(BUILT_IN_NAMES)}, not {scheme!r}")
        scheme = built_in(scheme)
    loaded.check_scheme(scheme, name="model" if isinstance(model, Model) else str(model))
    return _for_scheme(loaded, scheme)


@lru_cache(maxsize=2)
def _for_scheme(model: Model, scheme: Scheme) -> Model:
    """Carrying a model over takes longer than detecting with it, and callers ask for the same one in a loop."""
    return model.for_scheme(scheme)


def as_option(name: str, value: str, options: type[Option]) -> Option:
    """The member of `options` that the argument called `name` spells."""
    if value not in list(options):
        raise ValueError(f"{name} must be one of {', '.join(options)}, not {value!r}")
    return options(value)


def as_settings(method: str, strategy: str) -> Settings:
    """The default detection settings, with this method and strategy."""
    return Settings(
        method=as_option("method", method, Method),
        strategy=as_option("strategy", strategy, Strategy),
    )
