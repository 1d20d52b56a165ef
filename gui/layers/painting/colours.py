"""Perceptual colour maps, colours that stay legible on a photograph, and the legend entries that explain them."""

from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

WHITE = "#ffffff"
CYAN = "#5ee6ff"
AMBER = "#ffc64d"
CORAL = "#ff7a70"
MINT = "#63f2b0"
PINK = "#ff6bd6"
GREY = "#b4bcc9"

_MOST_SAMPLED = 20_000  # values that a percentile is estimated from


@dataclass(frozen=True)
class LegendKey:
    """A legend's entry for primitives of one colour."""

    text: str
    colour: str
    shape: Literal["line", "dashes", "dot", "ring", "box"] = "line"


@dataclass(frozen=True, eq=False, kw_only=True)
class ColourBar:
    """A mapping from values to colours, which is also a legend's entry."""

    text: str
    table: np.ndarray  # uint8 (256, 3) RGB
    low: float = 0.0
    high: float
    unit: str = ""
    power: float = 1.0  # below 1 gives more of the bar to low values
    clips_low: bool = False  # whether some values lie beyond that end, which the legend then marks
    clips_high: bool = False

    def for_values(self, values: np.ndarray) -> "ColourBar":
        """This bar, knowing which of its ends these values go beyond."""
        return replace(self, clips_low=bool(values.min() < self.low), clips_high=bool(values.max() > self.high))

    def colours(self, values: np.ndarray) -> np.ndarray:
        """The colours, uint8 (h, w, 3), of values (h, w)."""
        rows = np.rint(255 * self.shares(values)).astype(np.uint8)
        return self.table[rows]

    def shares(self, values: np.ndarray) -> np.ndarray:
        """How far along the bar each value lies, from 0 to 1."""
        span = max(self.high - self.low, 1e-12)
        finite = np.nan_to_num(values.astype(np.float32), nan=self.low)
        linear = (finite - self.low) / span
        return linear.clip(0, 1) ** self.power


def _opencv_map(code: int) -> np.ndarray:
    ramp = np.arange(256, dtype=np.uint8)[None]
    return cv2.applyColorMap(ramp, code)[0, :, ::-1].copy()


def _from_lab(lightness: np.ndarray, chroma: np.ndarray) -> np.ndarray:
    """A colour map from CIELAB, where even steps look even. `chroma` is a* + i·b*."""
    lab = np.stack([lightness, chroma.real, chroma.imag], axis=-1).astype(np.float32)
    rgb = cv2.cvtColor(lab[None], cv2.COLOR_Lab2RGB)[0]
    return np.rint(255 * rgb.clip(0, 1)).astype(np.uint8)


def _cyclic_map() -> np.ndarray:
    """Every hue at one lightness, for angles."""
    turns = np.linspace(0, 1, 256)
    return _from_lab(np.full(256, 72.0), 48 * np.exp(2j * np.pi * turns))


def _diverging_map() -> np.ndarray:
    """Blue through black to orange, for signed values."""
    signed = 2 * np.linspace(0, 1, 256) - 1
    strength = abs(signed)
    hue = np.where(signed < 0, -12 - 44j, 22 + 62j)
    return _from_lab(4 + 76 * strength, strength**0.7 * hue)


INFERNO = _opencv_map(cv2.COLORMAP_INFERNO)
MAGMA = _opencv_map(cv2.COLORMAP_MAGMA)
VIRIDIS = _opencv_map(cv2.COLORMAP_VIRIDIS)
_PLASMA = _opencv_map(cv2.COLORMAP_PLASMA)
GREYS = np.arange(256, dtype=np.uint8)[:, None].repeat(3, axis=1)
HUES = _cyclic_map()
BLUE_ORANGE = _diverging_map()


def step_colours(count: int) -> list[str]:
    """Colours for successive steps, from magenta to yellow."""
    rows = np.linspace(255, 115, count, dtype=int)[::-1]
    return ["#" + bytes(_PLASMA[row]).hex() for row in rows]


def robust_maximum(values: np.ndarray) -> float:
    """About the 99th percentile of the magnitudes: a colour bar that ends there is not darkened by a few outliers."""
    stride = 1 + values.size // _MOST_SAMPLED
    sample = np.abs(np.nan_to_num(values.ravel()[::stride]))
    rank = int(0.99 * (len(sample) - 1))
    return float(np.partition(sample, rank)[rank] or sample.max() or 1)
