"""Steps 4 and 5 for one supposed axis and scale: the point between the eyes, then the eyes on each side of it."""

import math
import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.data.shapes import to_complex, to_points
from faceloupe.core.detection.symmetry.likeness import face_likeness
from faceloupe.core.detection.symmetry.mirror import eye_row, reflect
from faceloupe.core.detection.symmetry.peaks import highest_peaks
from faceloupe.core.detection.symmetry.radial import radial_symmetry, support_radius
from faceloupe.core.detection.symmetry.result import Gradients, Mirror, Radial
from faceloupe.core.detection.symmetry.settings import SymmetrySettings
from faceloupe.core.detection.symmetry.upright import UprightPatch, in_pixels, sample_upright

# Pixels between the eyes in the turned pictures. The paper's preset takes the coarse level's own, within bounds.
MIRROR_EYE_DISTANCE = 16
_RADIAL_EYE_DISTANCE = 34  # an iris is then six pixels across, the least that looks round
_PAPER_EYE_DISTANCES = (8, 32)

# The rest is in eye distances.
_AXIS_REACH = 0.2  # the axis is sought this far to each side of a candidate
_PAPER_AXIS_REACH = 1.0  # and this far from the centre of the edge points
_ROW_REACH = 1.1  # the eyes lie within this of the head's centre, up or down
_PAPER_ROW_REACH = 0.25  # and within this of the mirror point
_EYE_COLUMNS = (0.22, 0.85)  # from the axis

_PEAKS = 7  # on each side: an eye must outlast a brow, a nostril, hair and the corners of glasses
_MOST_PAIRS = 16
_LARGEST_SLANT = math.radians(13)  # a pair that is further from horizontal belongs to no face on this axis


@dataclass(frozen=True, eq=False)
class Guess:
    """The results of steps 4 and 5."""

    mirror: Mirror
    radial: Radial

    @property
    def score(self) -> float:
        """The best pair's score: about 0.8 for a real face."""
        return self.radial.score


class _Columns(NamedTuple):
    """The first and last column of one eye's search region."""

    first: int
    last: int


class _Peaks(NamedTuple):
    """The highest peaks of one eye's search region, highest first."""

    places: np.ndarray  # complex, in the whole map
    heights: np.ndarray


def guess_eyes(
    gradients: Gradients, centre: np.ndarray, *, roll: float, eye_distance: float, settings: SymmetrySettings
) -> Guess:
    """Look for the eyes of a head with about this `centre`, `roll` and `eye_distance`."""
    face, mirror = _find_mirror_point(gradients, centre, roll=roll, eye_distance=eye_distance, settings=settings)
    radial = _find_eyes(gradients, face, mirror, eye_distance=eye_distance, settings=settings)
    return Guess(mirror, radial)


def _find_mirror_point(
    gradients: Gradients, centre: np.ndarray, *, roll: float, eye_distance: float, settings: SymmetrySettings
) -> tuple[UprightPatch, Mirror]:
    """Step 4: the head turned upright, and the point between its eyes."""
    started = time.perf_counter()
    if settings.safeguards:
        pixel_size = eye_distance / MIRROR_EYE_DISTANCE
        axis_reach = _AXIS_REACH
    else:
        pixel_size = _paper_pixel_size(gradients, eye_distance)
        axis_reach = _PAPER_AXIS_REACH
    extent = np.array([1.5 + axis_reach, _ROW_REACH + 0.7, _ROW_REACH + 1.6]) * eye_distance
    face = sample_upright(gradients, centre, roll=roll, pixel_size=pixel_size, extent=extent, eye_distance=eye_distance)

    reflection = reflect(face, axis_reach)
    # With safeguards, step 5 chooses the row: brows, glasses and a fringe mirror as well as eyes do.
    row: float = face.origin[1]
    if not settings.safeguards:
        row = eye_row(face, reflection.axis, _ROW_REACH)
    point = geometry.apply(face.to_image, np.array([reflection.axis, row]))
    mirror = Mirror(
        picture=face.picture,
        strength=reflection.strength,
        profile=reflection.profile,
        to_image=face.to_image,
        roll=roll,
        window=reflection.window,
        point=point,
        score=reflection.score,
        candidates=np.array([[*point, roll, reflection.score]]),
        seconds=time.perf_counter() - started,
    )
    return face, mirror


def _find_eyes(
    gradients: Gradients, face: UprightPatch, mirror: Mirror, *, eye_distance: float, settings: SymmetrySettings
) -> Radial:
    """Step 5: peaks of radial symmetry on each side of the mirror point, and a score for each likely pair."""
    started = time.perf_counter()
    if settings.safeguards:
        pixel_size = eye_distance / _RADIAL_EYE_DISTANCE
        row_reach = _ROW_REACH
        peaks = _PEAKS
    else:
        pixel_size = _paper_pixel_size(gradients, eye_distance)
        row_reach = _PAPER_ROW_REACH
        peaks = 1

    grid_eye_distance = in_pixels(eye_distance, pixel_size)
    reach = np.ceil(np.array([1.0, row_reach, row_reach]) * grid_eye_distance).astype(int)
    margin = support_radius(grid_eye_distance, settings)
    strip = sample_upright(
        gradients,
        mirror.point,
        roll=mirror.roll,
        pixel_size=pixel_size,
        extent=(reach + margin) * pixel_size,
        eye_distance=eye_distance,
    )
    strength = radial_symmetry(strip, settings)
    to_image = geometry.compose(strip.to_image, geometry.similarity(shift=(margin, margin)))

    axis = reach[0]
    near, far = (round(offset * strip.eye_distance) for offset in _EYE_COLUMNS)
    left = _Columns(axis - far, axis - near)
    right = _Columns(axis + near, axis + far)
    left_peaks = _peaks_in(strength, left, peaks)
    right_peaks = _peaks_in(strength, right, peaks)
    pairs, merit = _likeliest_pairs(left_peaks, right_peaks, width=strength.shape[1], eye_distance=strip.eye_distance)
    pairs = geometry.apply(to_image, pairs)
    pairs_in_face = geometry.apply(geometry.invert(face.to_image), pairs)
    scores = face_likeness(face, pairs_in_face) + merit
    best_first = np.argsort(-scores, kind="stable")

    corners = [_corners(columns, len(strength)) for columns in (left, right)]
    return Radial(
        strength=strength,
        to_image=to_image,
        regions=geometry.apply(to_image, np.array(corners)),
        peaks=tuple(geometry.apply(to_image, to_points(side.places)) for side in (left_peaks, right_peaks)),
        pairs=pairs[best_first],
        scores=scores[best_first],
        sigma=settings.gaussian_factor * eye_distance,
        seconds=time.perf_counter() - started,
    )


def _paper_pixel_size(gradients: Gradients, eye_distance: float) -> float:
    coarse_eye_distance = eye_distance / geometry.scale_of(gradients.levels[-1].to_image)
    return eye_distance / float(np.clip(coarse_eye_distance, *_PAPER_EYE_DISTANCES))


def _likeliest_pairs(
    left_peaks: _Peaks, right_peaks: _Peaks, *, width: int, eye_distance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a left and a right peak, (n, 2, 2), and what their strength and position add to a score."""
    left, left_heights = left_peaks
    right, right_heights = right_peaks

    # Each of these has a row for a left peak and a column for a right one.
    eye_line = (right - left[:, None]) / eye_distance
    stretch = np.abs(np.log(eye_line.real))
    slant = np.abs(np.angle(eye_line))
    twice_middle = (left[:, None] + right).real
    off_axis = np.abs(twice_middle - (width - 1)) / (2 * eye_distance)
    best_height = math.sqrt(left_heights[0] * right_heights[0])
    roundness = np.sqrt(left_heights[:, None] * right_heights) / best_height
    merit = 0.27 * (roundness - 0.3) - 0.25 * stretch - 0.5 * off_axis - 0.2 * slant
    merit -= slant > _LARGEST_SLANT

    best = np.argsort(-merit, axis=None)[:_MOST_PAIRS]
    rows, columns = np.unravel_index(best, merit.shape)
    pairs = np.stack([left[rows], right[columns]], axis=1)
    return to_points(pairs), merit[rows, columns]


def _peaks_in(strength: np.ndarray, columns: _Columns, count: int) -> _Peaks:
    positions, heights = highest_peaks(strength[:, columns.first : columns.last + 1], count)
    return _Peaks(to_complex(positions) + columns.first, heights)


def _corners(columns: _Columns, height: int) -> list[tuple[float, float]]:
    left = columns.first - 0.5
    right = columns.last + 0.5
    top = -0.5
    bottom = height - 0.5
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
