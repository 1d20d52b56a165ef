"""Where the parts of a face lie on the mean face, and so which part a landmark belongs to.

Places are complex numbers in eye distances, in the frame of the five points' mean shape.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from faceloupe.core.data.scheme import EYES, FIVE_POINTS, MOUTH, NOSE
from faceloupe.core.data.shapes import to_complex

# Lines through each part, on the image's right. Those on the left are their mirror images.
_SIDED_PARTS = {
    "eye": [
        [0.3 - 0.52j, 0.43 - 0.62j, 0.58 - 0.62j, 0.7 - 0.54j, 0.59 - 0.49j, 0.44 - 0.49j, 0.3 - 0.52j],
        [0.5 - 0.56j, 0.5 - 0.56j],
    ],
    "brow": [[0.19 - 0.84j, 0.39 - 0.91j, 0.6 - 0.94j, 0.79 - 0.9j, 0.94 - 0.77j]],
    "ear": [[1.3 - 0.6j, 1.4 - 0.4j, 1.35 - 0.1j, 1.22 + 0.2j]],
}
_CENTRAL_PARTS = {
    "Nose": [[-0.58j, 0.02j], [0.23j, 0.12 + 0.2j, 0.28 + 0.13j, 0.17 - 0.15j]],
    "Mouth": [[0.46j, 0.12 + 0.43j, 0.44 + 0.535j, 0.29 + 0.69j, 0.77j], [0.58j, 0.38 + 0.54j]],
    "Jaw": [[1.16 - 0.52j, 1.15 - 0.21j, 1.05 + 0.39j, 0.75 + 0.91j, 0.28 + 1.27j, 1.31j]],
    "Forehead": [[1.15 - 0.9j, 0.95 - 1.4j, 0.5 - 1.7j, -1.75j]],
    "Neck": [[0.9 + 1.2j, 0.95 + 1.9j]],
}
_SPACING = 0.04  # between the samples of a line
_FIVE = to_complex(FIVE_POINTS.mean_shape)
# How far a landmark may be from one of the five points, and still stand for it.
_NEAR_PUPIL = 0.05
_NEAR_EYE = 0.08
_NEAR_MIDLINE = 0.06
_NEAR_NOSE_OR_MOUTH = 0.13
_EYE_HALF_WIDTH = 0.2


@cache
def part_samples() -> tuple[np.ndarray, tuple[str, ...]]:
    """Places along every part of the mean face, and the name of the part for each."""
    places: list[complex] = []
    names: list[str] = []
    for part, lines in (_SIDED_PARTS | _CENTRAL_PARTS).items():
        for start, end in (pair for line in lines for pair in pairwise(line)):
            right = np.linspace(start, end, 2 + int(abs(end - start) / _SPACING))
            for side, samples in (("Right", right), ("Left", -right.conj())):
                places.extend(samples)
                names.extend([f"{side} {part}" if part in _SIDED_PARTS else part] * len(samples))
    return np.array(places), tuple(names)


def nearest_parts(mean_shape: np.ndarray) -> list[str]:
    """The name of the nearest part for each point of a mean shape, (landmarks, 2)."""
    places, names = part_samples()
    distances = np.abs(to_complex(mean_shape)[:, None] - places)
    return [names[index] for index in distances.argmin(axis=1)]


def find_anchors(mean_shape: np.ndarray, curves: Sequence[Sequence[int]]) -> list[list[int]]:
    """For each of the five points, the rows of a mean shape whose mean stands for it; none if there are no such."""
    shape = to_complex(mean_shape)
    anchors: list[list[int]] = [[] for _ in _FIVE]
    for eye in EYES:
        anchors[eye] = _eye_rows(shape, _FIVE[eye], curves)
    nose_distances = np.where(np.abs(shape.real) <= _NEAR_MIDLINE, np.abs(shape - _FIVE[NOSE]), np.inf)
    if nose_distances.min() <= _NEAR_NOSE_OR_MOUTH:
        anchors[NOSE] = [int(nose_distances.argmin())]
    for corner in MOUTH:
        near = np.flatnonzero(np.abs(shape - _FIVE[corner]) <= _NEAR_NOSE_OR_MOUTH)
        if len(near):  # The lips' inner outline has corners too.
            anchors[corner] = [int(near[np.abs(shape[near].real).argmax()])]
    return anchors


def _eye_rows(shape: np.ndarray, centre: complex, curves: Sequence[Sequence[int]]) -> list[int]:
    """The pupil, else the eye's outline, else its two corners."""
    offsets = shape - centre
    pupil = int(np.abs(offsets).argmin())
    if abs(offsets[pupil]) <= _NEAR_PUPIL:
        return [pupil]
    outlines = [list(curve[:-1]) for curve in curves if curve[0] == curve[-1]]
    corners = {int(np.abs(offsets - side * _EYE_HALF_WIDTH).argmin()) for side in (-1, 1)}
    for rows in [*outlines, sorted(corners)]:
        within_eye = np.abs(offsets[rows]).max() <= 1.6 * _EYE_HALF_WIDTH
        if within_eye and abs(offsets[rows].mean()) <= _NEAR_EYE:
            return rows
    return []
