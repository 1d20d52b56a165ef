"""Steps 4 and 5 for one supposed axis and scale: the point between the eyes, then the eyes on each side of it."""

import math
import time
from dataclasses import dataclass

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.detection.symmetry.likeness import likeness
from faceloupe.core.detection.symmetry.mirror import eye_row, reflect
from faceloupe.core.detection.symmetry.peaks import highest_peaks
from faceloupe.core.detection.symmetry.radial import radial_symmetry, reach_of
from faceloupe.core.detection.symmetry.result import Gradients, Mirror, Radial
from faceloupe.core.detection.symmetry.settings import SymmetrySettings
from faceloupe.core.detection.symmetry.upright import turn_level

# Pixels between the eyes in the turned pictures. The paper's recipe takes the coarse level's own, within bounds.
MIRROR_EYE_DISTANCE = 16
_RADIAL_EYE_DISTANCE = 34  # an iris is then six pixels across, the least that looks round
_PAPER_EYE_DISTANCES = (8, 32)

# The rest is in eye distances.
_AXIS_REACH = 0.2  # the axis is sought this far to each side of a candidate
_PAPER_AXIS_REACH = 1.0  # and this far from the centre of the edge points
_ROW_REACH = 1.1  # the eyes lie within this of the head's centre, up or down
_PAPER_ROW_REACH = 0.25  # and within this of the mirror point
_EYE_COLUMNS = (0.22, 0.85)  # from the axis

_PEAKS = 7  # on each side: an eye must outlast a brow, a nostril, hair and the corners of a frame
_MOST_PAIRS = 16


@dataclass(frozen=True, eq=False)
class Guess:
    """The two steps' results, and how good a face they make: about 0.8 for a real one."""

    mirror: Mirror
    radial: Radial
    score: float


def guess_eyes(
    gradients: Gradients, centre: np.ndarray, roll: float, eye_distance: float, settings: SymmetrySettings
) -> Guess:
    """Look for the eyes of a head with about this `centre`, `roll` and `eye_distance`."""
    started = time.perf_counter()
    if settings.safeguards:
        mirror_step, radial_step = eye_distance / MIRROR_EYE_DISTANCE, eye_distance / _RADIAL_EYE_DISTANCE
        axis_reach, row_reach = _AXIS_REACH, _ROW_REACH
    else:
        coarse = eye_distance / geometry.scale_of(gradients.levels[-1].to_image)
        mirror_step = radial_step = eye_distance / float(np.clip(coarse, *_PAPER_EYE_DISTANCES))
        axis_reach, row_reach = _PAPER_AXIS_REACH, _PAPER_ROW_REACH

    extent = np.array([1.5 + axis_reach, _ROW_REACH + 0.7, _ROW_REACH + 1.6]) * eye_distance
    face = turn_level(gradients, centre, roll, mirror_step, extent, eye_distance)
    reflection = reflect(face, axis_reach)
    # With safeguards, the radial map chooses the row: brows, frames and a fringe mirror as well as eyes do.
    row = face.origin[1] if settings.safeguards else eye_row(face, reflection.axis, _ROW_REACH)
    point = geometry.apply(face.to_image, np.array([reflection.axis, row]))
    mirror_seconds = time.perf_counter() - started

    half = np.ceil(np.array([1.0, row_reach, row_reach]) * eye_distance / radial_step).astype(int)
    margin = reach_of(eye_distance / radial_step, settings)
    strip = turn_level(gradients, point, roll, radial_step, (half + margin) * radial_step, eye_distance)
    strength = radial_symmetry(strip, settings)
    to_image = geometry.compose(strip.to_image, geometry.similarity(shift=(margin, margin)))
    near, far = (round(offset * strip.eye_distance) for offset in _EYE_COLUMNS)
    columns = (half[0] - far, half[0] - near), (half[0] + near, half[0] + far)

    pairs, merit = _pairs(strength, columns, strip.eye_distance, _PEAKS if settings.safeguards else 1)
    pairs = geometry.apply(to_image, pairs)
    scores = likeness(face, geometry.apply(geometry.invert(face.to_image), pairs)) + merit
    eyes = pairs[scores.argmax()]
    if settings.safeguards:
        down = np.array([-math.sin(roll), math.cos(roll)])
        point = point + down * ((eyes.mean(axis=0) - point) @ down)

    top, bottom = -0.5, len(strength) - 0.5
    corners = [[(a - 0.5, top), (b + 0.5, top), (b + 0.5, bottom), (a - 0.5, bottom)] for a, b in columns]
    regions = geometry.apply(to_image, np.array(corners))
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
        seconds=mirror_seconds,
    )
    seconds = time.perf_counter() - started - mirror_seconds
    radial = Radial(strength, to_image, regions, eyes, settings.gaussian_factor * eye_distance, seconds)
    return Guess(mirror, radial, float(scores.max()))


def _pairs(
    strength: np.ndarray, columns: tuple[tuple[int, int], ...], eye_distance: float, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest pairs of a left and a right peak, (n, 2, 2), and what their strength and place add to a score."""
    (left, left_heights), (right, right_heights) = (
        highest_peaks(strength[:, first : last + 1], count) for first, last in columns
    )
    left, right = (left @ (1, 1j) + columns[0][0])[:, None], right @ (1, 1j) + columns[1][0]
    line = (right - left) / eye_distance
    off_axis = np.abs((left + right).real - (strength.shape[1] - 1)) / (2 * eye_distance)
    roundness = np.sqrt(left_heights[:, None] * right_heights) / math.sqrt(left_heights[0] * right_heights[0])
    slant = np.abs(np.angle(line))
    merit = 0.27 * (roundness - 0.3) - 0.25 * np.abs(np.log(line.real)) - 0.5 * off_axis - 0.2 * slant
    # Pairs far off the level belong to no face on this axis.
    merit -= slant > math.radians(13)
    rows, others = np.unravel_index(np.argsort(-merit, axis=None)[:_MOST_PAIRS], merit.shape)
    return np.stack([left[rows, 0], right[others]], axis=1)[..., None].view(np.float64), merit[rows, others]
