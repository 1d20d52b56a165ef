"""Cutting the head out of the edge set, which the paper leaves to its reader.

A head is the one large closed outline in a portrait: all round it, gradients point along the radius. Shoulders give
only an arc, and a backdrop's texture, whether random or striped, cancels around a ring. So rings find the head, and
the oval that best follows the edges near a ring is its outline.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.data.shapes import to_points
from faceloupe.core.detection.symmetry.peaks import subpixel_peak
from faceloupe.core.detection.symmetry.result import EdgeSet, Level

_GRID_SIDE = 48  # cells: the side of a square with the area of the grid that rings are fitted on
_RADII = 4.5 * 1.2 ** np.arange(10)  # cells
_RING_WIDTH = 0.14  # of the logarithm of the radius; wide enough for an oval
_SIZE_PREFERENCE = 0.85  # at 1, a ring would score by the length of its outline alone
_MOST_HEADS = 4
_WEAKEST_RING = 0.4  # of the best one's score

_USUAL_WIDTH = 1.41  # eye distances from the axis to the side of an outline
_DISC_RADIUS = 2.0  # eye distances; a smaller disc cuts off the crown and the chin, which make a head long
_OVAL_HEIGHT = 1.45  # over its width
_OVAL_WIDTHS = (0.88, 1.02, 1.16)  # ring radii
_OVAL_SHIFTS = (-0.4, -0.2, 0.0, 0.2, 0.4)  # ring radii along the oval; a ring may have caught the crown or the jaw
_OVAL_TURNS = 12
_OVAL_SOFTNESS = 0.06  # an oval that fits worse than the best by this share counts for 1/e
_AROUND = np.arange(28) * math.tau / 28
_UPRIGHT_OVAL = np.cos(_AROUND) + 1j * _OVAL_HEIGHT * np.sin(_AROUND)
_MARGIN = 1.2  # so that the outline takes in the head's own thick edge
_GRAIN_SHARE = 0.7  # of the picture's mean orientation is taken out; the rest may be the head's own


class _Ring(NamedTuple):
    """A circle on the grid, along which gradients point at the centre or away from it."""

    centre: np.ndarray
    radius: float


class _Ovals(NamedTuple):
    """Every oval that is tried about a ring of radius 1, a row each."""

    points: np.ndarray  # complex
    normals: np.ndarray  # at each point, as `_orientation_field` has them
    parameters: np.ndarray  # complex: the square of the turn, the width and the centre


def find_heads(level: Level, edges: EdgeSet) -> list[np.ndarray]:
    """The outlines of the few likeliest heads, best first: polygons, (n, 2) in the image."""
    field, to_image = _orientation_field(level, edges)
    ovals = [_best_oval(field, ring) for ring in _best_rings(field)]
    return [geometry.apply(to_image, oval) for oval in ovals]


def head_centre(head: np.ndarray) -> np.ndarray:
    """The centre of the head whose rough face is `head`, a similarity from the five points' mean shape to the image."""
    between_eyes = FIVE_POINTS.mean_shape[EYES].mean(axis=0)
    return geometry.apply(head, between_eyes)


def disc_given_head(head: np.ndarray) -> np.ndarray:
    """A circle round a face that is already placed. It has no roll, so the PCA's axis comes from the edges alone."""
    circle = to_points(_DISC_RADIUS * geometry.scale_of(head) * np.exp(1j * _AROUND))
    return head_centre(head) + circle


def outline_given_head(head: np.ndarray) -> np.ndarray:
    """The outline, as from `find_heads`, of the usual head around a face that is already placed."""
    oval = to_points(_USUAL_WIDTH * _UPRIGHT_OVAL)
    return head_centre(head) + oval @ head[:, :2].T


def _orientation_field(level: Level, edges: EdgeSet) -> tuple[np.ndarray, np.ndarray]:
    """The cosine and sine of twice the gradient's angle, as two channels on a small grid, and its transform."""
    # Squaring makes dark-to-light and light-to-dark alike; the divisor gives all clear edges the same weight.
    divisor = level.magnitude**2 + np.float32(edges.threshold**2)
    field = level.gradient**2 / divisor
    # The grain of a curtain or of boards would favour rings that the picture's border cuts open.
    field -= _GRAIN_SHARE * field.mean()

    height, width = field.shape
    cell_size = math.sqrt(field.size) / _GRID_SIDE
    columns = max(1, round(width / cell_size))
    rows = max(1, round(height / cell_size))
    channels = field.view(np.float32).reshape(height, width, 2)
    cells = cv2.resize(channels, (columns, rows), interpolation=cv2.INTER_AREA)
    to_level = geometry.magnify(width / columns, height / rows)
    return cells, geometry.compose(level.to_image, to_level)


def _best_rings(field: np.ndarray) -> list[_Ring]:
    """The highest local maxima, over position and radius, of the rings' scores."""
    scores = _ring_scores(field)
    neighbourhood = np.ones((5, 5), np.uint8)
    best_nearby = np.array([cv2.dilate(score, neighbourhood) for score in scores])
    weakest = max(0, _WEAKEST_RING * scores.max())
    is_peak = (scores >= best_nearby) & (scores > weakest)
    is_peak[1:] &= scores[1:] >= best_nearby[:-1]
    is_peak[:-1] &= scores[:-1] >= best_nearby[1:]
    peaks = np.flatnonzero(is_peak)
    order = np.argsort(-scores.flat[peaks])

    rings = []
    for index in peaks[order[:_MOST_HEADS]]:
        size, row, column = map(int, np.unravel_index(index, scores.shape))
        x = subpixel_peak(scores[size, row], column)
        y = subpixel_peak(scores[size, :, column], row)
        exact_size = subpixel_peak(best_nearby[:, row, column], size)
        radius = np.interp(exact_size, np.arange(len(_RADII)), _RADII)
        rings.append(_Ring(np.array([x, y]), float(radius)))
    return rings


def _ring_scores(field: np.ndarray) -> np.ndarray:
    """The field convolved with a ring of each radius, by Fourier transform: (radii, height, width)."""
    height, width = field.shape[:2]
    margin = int(1.25 * _RADII[-1])
    padded_height = cv2.getOptimalDFTSize(height + margin)
    padded_width = cv2.getOptimalDFTSize(width + margin)
    padded = np.zeros((padded_height, padded_width, 2), np.float32)
    padded[:height, :width] = field
    cosines, sines = map(cv2.dft, cv2.split(padded))

    scores = []
    for ring_cosines, ring_sines in _ring_spectra(padded_height, padded_width):
        spectrum = cv2.mulSpectrums(cosines, ring_cosines, 0) + cv2.mulSpectrums(sines, ring_sines, 0)
        score = cv2.idft(spectrum, flags=cv2.DFT_REAL_OUTPUT)
        scores.append(score[:height, :width])
    return np.array(scores)


@lru_cache(maxsize=8)
def _ring_spectra(height: int, width: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each radius, the spectra of the two channels of a soft ring."""
    x = np.fft.fftfreq(width, 1 / width)
    y = np.fft.fftfreq(height, 1 / height)
    offset = x + 1j * y[:, None]
    offset[0, 0] = 1e-3
    spectra = []
    for radius in _RADII:
        off_ring = np.log(np.abs(offset) / radius) / _RING_WIDTH
        ring = np.exp(-0.5 * off_ring**2)
        kernel = ring * offset / offset.conj() * radius ** (_SIZE_PREFERENCE - 2)
        cosines = cv2.dft(kernel.real.astype(np.float32))
        sines = cv2.dft(kernel.imag.astype(np.float32))
        spectra.append((cosines, sines))
    return spectra


def _best_oval(field: np.ndarray, ring: _Ring) -> np.ndarray:
    """The mean of the ovals that fit about as well as the best, which is finer and steadier than any one of them."""
    ovals = _ovals()
    points = ovals.points * np.float32(ring.radius) + np.complex64(complex(*ring.centre))
    positions = points.view(np.float32).reshape(*points.shape, 2)
    smooth_field = cv2.GaussianBlur(field, (0, 0), 0.1 * ring.radius)
    orientations = cv2.remap(smooth_field, positions, None, cv2.INTER_LINEAR)
    agreement = np.einsum("opc,opc->o", orientations, ovals.normals)

    # The skull is to win over the hairline, which lies inside it and is often lopsided.
    widths = ovals.parameters[:, 1].real
    fits = agreement * np.sqrt(widths)
    softness = _OVAL_SOFTNESS * abs(fits.max()) + 1e-9
    weights = np.exp((fits - fits.max()) / softness)

    squared_turn, width, shift = weights @ ovals.parameters / weights.sum()
    turn = np.exp(0.5j * np.angle(squared_turn))
    outline = shift + _MARGIN * width * turn * _UPRIGHT_OVAL
    return ring.centre + ring.radius * to_points(outline)


@cache
def _ovals() -> _Ovals:
    turns = np.exp(1j * math.pi * np.arange(_OVAL_TURNS) / _OVAL_TURNS)
    grids = np.meshgrid(turns, _OVAL_WIDTHS, _OVAL_SHIFTS)
    turn, width, shift = (grid.reshape(-1, 1) for grid in grids)
    points = turn * (width * _UPRIGHT_OVAL + 1j * shift)
    normal = _OVAL_HEIGHT * np.cos(_AROUND) + 1j * np.sin(_AROUND)
    squared_normal = turn**2 * normal / normal.conj()
    return _Ovals(
        points=points.astype(np.complex64),
        normals=to_points(squared_normal).astype(np.float32),
        parameters=np.hstack([turn**2, width, turn * 1j * shift]),
    )
