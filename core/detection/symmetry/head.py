"""Cutting the head out of the edge set, which the paper leaves to its reader.

A head is the one large closed outline in a portrait: all round it, gradients point along the radius. Shoulders give
only an arc, and a backdrop's texture, whether random or striped, cancels around a ring. So rings find the head, and
the oval that best follows the edges near a ring is its outline.
"""

import math
from functools import cache, lru_cache

import cv2
import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.detection.symmetry.peaks import summit
from faceloupe.core.detection.symmetry.result import EdgeSet, Level

_GRID_SIDE = 48  # cells: the side of a square with the area of the grid that rings are fitted on
_RADII = 4.5 * 1.2 ** np.arange(10)  # cells
_RING_WIDTH = 0.14  # of the logarithm of the radius; wide enough for an oval
_SIZE_PREFERENCE = 0.85  # at 1, a ring would score by the length of its outline alone
_MOST_HEADS = 4
_WEAKEST_RING = 0.4  # of the best one's score

_USUAL_WIDTH = 1.41  # eye distances from the axis to the side of a cut
_OVAL_HEIGHT = 1.45  # over its width
_OVAL_WIDTHS = (0.88, 1.02, 1.16)  # ring radii
_OVAL_SHIFTS = (-0.4, -0.2, 0.0, 0.2, 0.4)  # ring radii along the oval; a ring may have caught the crown or the jaw
_OVAL_TURNS = 12
_OVAL_SOFTNESS = 0.06  # an oval that fits worse than the best by this share counts for 1/e
_AROUND = np.arange(28) * math.tau / 28
_UPRIGHT_OVAL = np.cos(_AROUND) + 1j * _OVAL_HEIGHT * np.sin(_AROUND)
_MARGIN = 1.2  # so that the cut takes in the outline's own thick edge
_GRAIN_SHARE = 0.7  # of the picture's mean orientation is taken out; the rest may be the head's own


def find_heads(level: Level, edges: EdgeSet) -> list[np.ndarray]:
    """The outlines of the few likeliest heads, best first: polygons, (n, 2) in the image."""
    field, to_image = _orientations(level, edges)
    return [geometry.apply(to_image, _best_oval(field, centre, radius)) for centre, radius in _best_rings(field)]


def head_centre(head: np.ndarray) -> np.ndarray:
    """The centre of the head whose rough face is `head`, a similarity from the scheme's mean shape to the image."""
    return geometry.apply(head, FIVE_POINTS.mean_shape[EYES].mean(axis=0))


def outline_given_head(head: np.ndarray) -> np.ndarray:
    """The outline, as from `find_heads`, of the usual head around a face that is already placed."""
    return head_centre(head) + (_USUAL_WIDTH * _UPRIGHT_OVAL)[:, None].view(np.float64) @ head[:, :2].T


def _orientations(level: Level, edges: EdgeSet) -> tuple[np.ndarray, np.ndarray]:
    """The cosine and sine of twice the gradient's angle, as two channels on a small grid, and its transform."""
    # Squaring makes dark-to-light and light-to-dark alike; the divisor gives all clear edges the same weight.
    field = level.gradient**2 / (level.magnitude**2 + np.float32(edges.threshold**2))
    shrinking = math.sqrt(field.size) / _GRID_SIDE
    height, width = (max(1, round(length / shrinking)) for length in field.shape)
    # The grain of a curtain or of boards would favour rings that the picture's border cuts open.
    field -= _GRAIN_SHARE * field.mean()
    cells = cv2.resize(field.view(np.float32).reshape(*field.shape, 2), (width, height), interpolation=cv2.INTER_AREA)
    return cells, geometry.compose(level.to_image, geometry.magnify(field.shape[1] / width, field.shape[0] / height))


def _best_rings(field: np.ndarray) -> list[tuple[np.ndarray, float]]:
    height, width = field.shape[:2]
    margin = int(1.25 * _RADII[-1])
    padded = np.zeros((cv2.getOptimalDFTSize(height + margin), cv2.getOptimalDFTSize(width + margin), 2), np.float32)
    padded[:height, :width] = field
    cosines, sines = (cv2.dft(part) for part in cv2.split(padded))
    spectra = (
        cv2.mulSpectrums(cosines, cosine, 0) + cv2.mulSpectrums(sines, sine, 0)
        for cosine, sine in _ring_spectra(*cosines.shape)
    )
    scores = np.array([cv2.idft(spectrum, flags=cv2.DFT_REAL_OUTPUT)[:height, :width] for spectrum in spectra])

    nearby = np.array([cv2.dilate(score, np.ones((5, 5), np.uint8)) for score in scores])
    peaks = (scores >= nearby) & (scores > max(0, _WEAKEST_RING * scores.max()))
    peaks[1:] &= scores[1:] >= nearby[:-1]
    peaks[:-1] &= scores[:-1] >= nearby[1:]
    found = np.flatnonzero(peaks)
    rings = []
    for index in found[np.argsort(-scores.flat[found])[:_MOST_HEADS]]:
        size, y, x = (int(place) for place in np.unravel_index(index, scores.shape))
        centre = np.array([summit(scores[size, y], x), summit(scores[size, :, x], y)])
        rings.append((centre, float(np.interp(summit(nearby[:, y, x], size), np.arange(len(_RADII)), _RADII))))
    return rings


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


def _best_oval(field: np.ndarray, centre: np.ndarray, radius: float) -> np.ndarray:
    """The mean of the ovals that fit about as well as the best, which is finer and steadier than any one of them."""
    ovals, normals, shapes = _ovals()
    places = (ovals * np.float32(radius) + np.complex64(complex(*centre))).view(np.float32).reshape(*ovals.shape, 2)
    along = cv2.remap(cv2.GaussianBlur(field, (0, 0), 0.1 * radius), places, None, cv2.INTER_LINEAR)
    # The skull is to win over the hairline, which lies inside it and is often lopsided.
    fits = np.einsum("opc,opc->o", along, normals) * np.sqrt(shapes[:, 1].real)
    weights = np.exp((fits - fits.max()) / (_OVAL_SOFTNESS * abs(fits.max()) + 1e-9))
    doubled_turn, width, shift = weights @ shapes / weights.sum()
    outline = shift + _MARGIN * width * np.exp(0.5j * np.angle(doubled_turn)) * _UPRIGHT_OVAL
    return centre + radius * outline[:, None].view(np.float64)


@cache
def _ovals() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every oval about a unit ring: complex points, normals as in `_orientations`, and (turn², width, centre)."""
    normal = _OVAL_HEIGHT * np.cos(_AROUND) + 1j * np.sin(_AROUND)
    turns = np.exp(1j * math.pi * np.arange(_OVAL_TURNS) / _OVAL_TURNS)
    turn, width, shift = (grid.reshape(-1, 1) for grid in np.meshgrid(turns, _OVAL_WIDTHS, _OVAL_SHIFTS))
    doubled = (turn**2 * normal / normal.conj()).astype(np.complex64)
    points = (turn * (width * _UPRIGHT_OVAL + 1j * shift)).astype(np.complex64)
    return points, np.dstack([doubled.real, doubled.imag]), np.hstack([turn**2, width, turn * 1j * shift])
