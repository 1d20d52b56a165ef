"""Step 4: mirror symmetry from gradient angles. This is a reconstruction; the paper only cites its method.

Gradients mirrored about a vertical axis have θL + θR = π, so with z = w·exp(iθ) a pair scores −Re(zL·zR).
"""

from dataclasses import dataclass

import cv2
import numpy as np

from faceloupe.core.alignment.templates import FACE_WIDTH
from faceloupe.core.base.compiled import compiled
from faceloupe.core.detection.symmetry.peaks import subpixel_peak
from faceloupe.core.detection.symmetry.upright import UprightPatch, normalised_gradient

_WINDOW_HEIGHT = 0.5  # eye distances: the eyes and their lids
_FAINT = 0.01  # added to the energy of each pair, so that a blank wall does not count as symmetric
_FACE_ROWS = (-1.0, 1.6)  # eye distances from the head's centre: brow to chin


@dataclass(frozen=True, eq=False)
class Reflection:
    """The mirror symmetry of an upright patch: the maps that `Mirror` keeps, and the column of the axis."""

    strength: np.ndarray
    profile: np.ndarray
    window: tuple[float, float]
    axis: float
    score: float


def reflect(patch: UprightPatch, reach: float) -> Reflection:
    """Measure mirror symmetry, and find the vertical axis within `reach` eye distances of the origin."""
    eye_distance = patch.eye_distance
    origin_x, origin_y = patch.origin
    half_width = round(FACE_WIDTH * eye_distance / 2)
    width = 2 * half_width + 1
    height = 2 * round(_WINDOW_HEIGHT * eye_distance / 2) + 1

    gx, gy = normalised_gradient(patch.gx, patch.gy)
    matches = np.zeros((2, *gx.shape), np.float32)
    _match_pairs(gx, gy, half_width, matches)
    vertical_edges, horizontal_edges = matches
    # A horizontal edge mirrors itself wherever the axis is, so it counts for less.
    match = vertical_edges + 0.5 * horizontal_edges
    pixel_energy = 0.5 * gx**2 + 0.25 * gy**2
    energy = cv2.boxFilter(pixel_energy, -1, (width, 1), normalize=False)
    energy += _FAINT * half_width
    strength = cv2.blur(match, (1, height)) / cv2.blur(energy, (1, height))

    # The axis is the most symmetric column over the whole height of a face.
    brow, chin = _FACE_ROWS
    rows = _span(origin_y + brow * eye_distance, origin_y + chin * eye_distance)
    profile = match[rows].sum(axis=0) / energy[rows].sum(axis=0)
    columns = _span(origin_x - reach * eye_distance, origin_x + reach * eye_distance)
    column = columns.start + int(profile[columns].argmax())
    return Reflection(
        strength=strength,
        profile=profile,
        window=(width, height),
        axis=subpixel_peak(profile, column),
        score=float(profile[column]),
    )


def eye_row(patch: UprightPatch, axis: float, reach: float) -> float:
    """The row of the eyes on the column `axis`, within `reach` eye distances of the origin.

    There the mirrored gradients belong to horizontal lids on both sides, and to the vertical sides of the nose between.
    """
    eye_distance = patch.eye_distance
    _, origin_y = patch.origin
    gx, gy = normalised_gradient(patch.gx, patch.gy)
    offsets = np.arange(1, round(0.75 * eye_distance) + 1)
    last_column = gx.shape[1] - 1
    left = np.clip(round(axis) - offsets, 0, last_column)
    right = np.clip(round(axis) + offsets, 0, last_column)

    # Positive for a mirrored pair of horizontal edges, and negative for one of vertical edges.
    horizontal = gy[:, left] * gy[:, right] + gx[:, left] * gx[:, right]
    near_axis, further_out = np.hsplit(horizontal, [round(0.25 * eye_distance)])
    nose = _smoothed_rows(near_axis, eye_distance, below=0.1)
    lids = _smoothed_rows(further_out, eye_distance, below=0.0)
    score = lids - nose

    rows = _span(origin_y - reach * eye_distance, origin_y + reach * eye_distance)
    row = rows.start + int(score[rows].argmax())
    return subpixel_peak(score, row)


def _smoothed_rows(values: np.ndarray, eye_distance: float, *, below: float) -> np.ndarray:
    """For each row, a Gaussian sum of the rows' means, centred so many eye distances `below` it."""
    radius = round(eye_distance)
    offsets = np.arange(-radius, radius + 1) / eye_distance
    weights = np.exp(-(((offsets - below) / 0.22) ** 2))
    return np.correlate(values.mean(axis=1), weights, "same")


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
