"""Step 4: mirror symmetry from gradient angles. This is a reconstruction; the paper only cites its method.

Gradients mirrored about a vertical axis have θL + θR = π, so with z = w·exp(iθ) a pair scores −Re(zL·zR).
"""

from dataclasses import dataclass

import cv2
import numpy as np

from faceloupe.core.alignment.templates import FACE_WIDTH
from faceloupe.core.base.compiled import compiled
from faceloupe.core.detection.symmetry.peaks import summit
from faceloupe.core.detection.symmetry.upright import Upright, levelled

_WINDOW_HEIGHT = 0.5  # eye distances: the eyes and their lids
_FAINT = 0.01  # added to the energy of each pair, so that a blank wall does not count as symmetric
_FACE_ROWS = (-1.0, 1.6)  # eye distances from the head's centre: brow to chin


@dataclass(frozen=True, eq=False)
class Reflection:
    """`Mirror`'s maps, and the column of the axis."""

    strength: np.ndarray
    profile: np.ndarray
    window: tuple[float, float]
    axis: float
    score: float


def reflect(upright: Upright, reach: float) -> Reflection:
    """Find the upright axis within `reach` eye distances of the origin."""
    distance, centre = upright.eye_distance, upright.origin
    half_width, height = round(FACE_WIDTH * distance / 2), 2 * round(_WINDOW_HEIGHT * distance / 2) + 1
    gx, gy = levelled(upright.gx, upright.gy)
    matches = np.zeros((2, *gx.shape), np.float32)
    _match_pairs(gx, gy, half_width, matches)
    # A horizontal edge mirrors itself wherever the axis is, so it counts for less.
    match = matches[0] + 0.5 * matches[1]
    energy = cv2.boxFilter(0.5 * gx**2 + 0.25 * gy**2, -1, (2 * half_width + 1, 1), normalize=False)
    energy += _FAINT * half_width
    strength = cv2.blur(match, (1, height)) / cv2.blur(energy, (1, height))

    face = _span(centre[1] + _FACE_ROWS[0] * distance, centre[1] + _FACE_ROWS[1] * distance)
    profile = match[face].sum(axis=0) / energy[face].sum(axis=0)
    columns = _span(centre[0] - reach * distance, centre[0] + reach * distance)
    column = columns.start + int(profile[columns].argmax())
    return Reflection(strength, profile, (2 * half_width + 1, height), summit(profile, column), float(profile[column]))


def eye_row(upright: Upright, axis: float, reach: float) -> float:
    """The row of the eyes on the column `axis`, within `reach` eye distances of the origin.

    There the mirrored gradients belong to level lids on both sides, and to the upright sides of the nose between them.
    """
    distance = upright.eye_distance
    gx, gy = levelled(upright.gx, upright.gy)
    offsets = np.arange(1, round(0.75 * distance) + 1)
    left, right = np.clip([round(axis) - offsets, round(axis) + offsets], 0, gx.shape[1] - 1)
    level = gy[:, left] * gy[:, right] + gx[:, left] * gx[:, right]
    below = np.arange(-round(distance), round(distance) + 1) / distance
    nose, lids = (
        np.correlate(part.mean(axis=1), np.exp(-(((below - depth) / 0.22) ** 2)), "same")
        for part, depth in zip(np.hsplit(level, [round(0.25 * distance)]), (0.1, 0.0), strict=True)
    )
    rows = _span(upright.origin[1] - reach * distance, upright.origin[1] + reach * distance)
    return summit(lids - nose, rows.start + int((lids - nose)[rows].argmax()))


def _span(first: float, last: float) -> slice:
    return slice(max(0, round(first)), round(last) + 1)


@compiled
def _match_pairs(gx: np.ndarray, gy: np.ndarray, half_width: int, matches: np.ndarray) -> None:
    """The two terms of −Re(zL·zR), summed along each row about each pixel."""
    height, width = gx.shape
    for y in range(height):
        for x in range(width):
            across = along = np.float32(0)
            for offset in range(1, min(half_width, x, width - 1 - x) + 1):
                left, right = np.uint32(x - offset), np.uint32(x + offset)
                across -= gx[y, left] * gx[y, right]
                along += gy[y, left] * gy[y, right]
            matches[0, y, x], matches[1, y, x] = across, along
