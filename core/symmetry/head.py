"""Cutting the head out of the edge set, which the paper leaves to its reader.

A head is the one large closed outline in a portrait: all round it, gradients point along the radius. Shoulders give
only an arc, and a backdrop's texture, whether random or striped, cancels around a ring.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from core import geometry
from core.scheme import SCHEME
from core.symmetry.peaks import summit
from core.symmetry.result import EdgeSet, Level

_RING_RADIUS = 1.25  # eye distances: the usual radius of the ring that fits a head

_GRID_SIDE = 48  # cells: the side of a square with the area of the grid that rings are fitted on
_RADII = 4.5 * 1.2 ** np.arange(10)  # cells
_RING_WIDTH = 0.14  # of the logarithm of the radius; wide enough for an oval
_SIZE_PREFERENCE = 0.85  # at 1, a ring would score by the length of its outline alone
_MOST_HEADS = 3


@dataclass(frozen=True, eq=False)
class Head:
    """A ring in the image."""

    centre: np.ndarray  # (2,)
    radius: float


def given_head(head: np.ndarray) -> Head:
    """The ring of a head whose rough face is `head`, a similarity from the scheme's mean shape to the image."""
    return Head(
        geometry.apply(head, SCHEME.mean_shape[SCHEME.eyes].mean(axis=0)), _RING_RADIUS * geometry.scale_of(head)
    )


def find_heads(level: Level, edges: EdgeSet) -> list[Head]:
    """The few best rings, best first."""
    # Squaring makes dark-to-light and light-to-dark alike; the divisor gives all clear edges the same weight.
    field = level.gradient**2 / (level.magnitude**2 + np.float32(edges.threshold**2))
    shrinking = math.sqrt(field.size) / _GRID_SIDE
    height, width = (max(1, round(length / shrinking)) for length in field.shape)
    cells = cv2.resize(field.view(np.float32).reshape(*field.shape, 2), (width, height), interpolation=cv2.INTER_AREA)
    to_image = geometry.compose(level.to_image, geometry.magnify(field.shape[1] / width, field.shape[0] / height))

    margin = int(1.25 * _RADII[-1])
    padded = np.zeros((cv2.getOptimalDFTSize(height + margin), cv2.getOptimalDFTSize(width + margin), 2), np.float32)
    padded[:height, :width] = cells
    along, across = (cv2.dft(part) for part in cv2.split(padded))
    scores = np.array(
        [
            cv2.idft(
                cv2.mulSpectrums(along, cosine, 0) + cv2.mulSpectrums(across, sine, 0),
                flags=cv2.DFT_REAL_OUTPUT,
                nonzeroRows=height,
            )[:height, :width]
            for cosine, sine in _ring_spectra(*along.shape)
        ]
    )

    nearby = np.array([cv2.dilate(score, np.ones((5, 5), np.uint8)) for score in scores])
    peaks = (scores >= nearby) & (scores > 0)
    peaks[1:] &= scores[1:] >= nearby[:-1]
    peaks[:-1] &= scores[:-1] >= nearby[1:]
    found = np.flatnonzero(peaks)
    heads = []
    for index in found[np.argsort(-scores.flat[found])[:_MOST_HEADS]]:
        size, y, x = (int(place) for place in np.unravel_index(index, scores.shape))
        centre = np.array([summit(scores[size, y], x), summit(scores[size, :, x], y)])
        radius = np.interp(summit(nearby[:, y, x], size), np.arange(len(_RADII)), _RADII)
        heads.append(Head(geometry.apply(to_image, centre), float(radius) * geometry.scale_of(to_image)))
    return heads


@lru_cache(maxsize=8)
def _ring_spectra(height: int, width: int) -> list[tuple[np.ndarray, np.ndarray]]:
    offset = np.fft.fftfreq(width, 1 / width) + 1j * np.fft.fftfreq(height, 1 / height)[:, None]
    offset[0, 0] = 1e-3
    spectra = []
    for radius in _RADII:
        ring = np.exp(-0.5 * (np.log(np.abs(offset) / radius) / _RING_WIDTH) ** 2)
        kernel = (ring * offset / offset.conj() * radius ** (_SIZE_PREFERENCE - 2)).astype(np.complex64)
        spectra.append((cv2.dft(kernel.real.copy()), cv2.dft(kernel.imag.copy())))
    return spectra
