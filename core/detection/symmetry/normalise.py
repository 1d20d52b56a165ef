"""Step 7: the similarity of eq. 17, from the two eyes."""

import time

import numpy as np

from faceloupe.core.alignment.templates import Template, alignment
from faceloupe.core.data import geometry
from faceloupe.core.detection.symmetry.result import Normalisation


def normalise(points: np.ndarray) -> Normalisation:
    """The turn, scale and shift that level the eyes of `points`, (landmarks, 2), and put them 38 px apart."""
    started = time.perf_counter()
    to_image, size = alignment(points, Template.PAPER)
    to_crop = geometry.invert(to_image)
    shift = float(to_crop[0, 2]), float(to_crop[1, 2])
    alpha, k = geometry.angle_of(to_image), geometry.scale_of(to_crop)
    return Normalisation(alpha, k, shift, to_image, size, time.perf_counter() - started)
