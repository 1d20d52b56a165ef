"""Perceptual colour maps, and the inks that stay legible on a photograph."""

from dataclasses import dataclass

import cv2
import numpy as np

from faceloupe.gui.widgets.canvas import text

WHITE = "#ffffff"
CYAN = "#5ee6ff"
AMBER = "#ffc64d"
CORAL = "#ff7a70"
MINT = "#63f2b0"
GREY = "#b4bcc9"
NIGHT = text.NIGHT

_RAMP = np.linspace(0, 1, 256)


@dataclass(frozen=True)
class LegendKey:
    """A legend's entry for marks of one colour. Shapes: line, dashes, dot, ring, box."""

    text: str
    colour: str
    shape: str = "line"


@dataclass(frozen=True, eq=False)
class ColourBar:
    """A colour bar, and the mapping that it stands for."""

    text: str
    table: np.ndarray  # uint8 (256, 3) RGB
    low: float
    high: float
    unit: str = ""
    power: float = 1.0  # below 1 gives more of the bar to low values

    def colours(self, values: np.ndarray) -> np.ndarray:
        """uint8 (h, w, 3) for values (h, w)."""
        return self.table[np.rint(255 * self.shares(values)).astype(np.uint8)]

    def shares(self, values: np.ndarray) -> np.ndarray:
        """How far along the bar each value lies, from 0 to 1."""
        span = max(self.high - self.low, 1e-12)
        return ((np.nan_to_num(values.astype(np.float32), nan=self.low) - self.low) / span).clip(0, 1) ** self.power


def _opencv(code: int) -> np.ndarray:
    return cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], code)[0, :, ::-1].copy()


def _from_lab(lightness: np.ndarray, chroma: np.ndarray) -> np.ndarray:
    """Even steps in CIELAB look even. `chroma` is a* + i·b*."""
    lab = np.stack([lightness, chroma.real, chroma.imag], axis=-1).astype(np.float32)
    return np.rint(255 * cv2.cvtColor(lab[None], cv2.COLOR_Lab2RGB)[0].clip(0, 1)).astype(np.uint8)


INFERNO = _opencv(cv2.COLORMAP_INFERNO)
MAGMA = _opencv(cv2.COLORMAP_MAGMA)
VIRIDIS = _opencv(cv2.COLORMAP_VIRIDIS)
_PLASMA = _opencv(cv2.COLORMAP_PLASMA)
GREYS = np.arange(256, dtype=np.uint8)[:, None].repeat(3, axis=1)
HUES = _from_lab(np.full(256, 72.0), 48 * np.exp(2j * np.pi * _RAMP))
_SIGNED = 2 * _RAMP - 1
BLUE_ORANGE = _from_lab(4 + 76 * abs(_SIGNED), abs(_SIGNED) ** 0.7 * np.where(_SIGNED < 0, -12 - 44j, 22 + 62j))


def steps_of(count: int) -> list[str]:
    """Colours for steps in order, from magenta to yellow."""
    return ["#" + bytes(_PLASMA[index]).hex() for index in np.linspace(255, 115, count, dtype=int)[::-1]]


def strong(values: np.ndarray) -> float:
    """Where to end a colour bar so that a few extreme values do not leave the rest dark."""
    sample = np.abs(np.nan_to_num(values.ravel()[:: 1 + values.size // 20_000]))
    rank = int(0.99 * (len(sample) - 1))
    return float(np.partition(sample, rank)[rank] or sample.max() or 1)
