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
    m, n = to_crop[:, 2].tolist()
    return Normalisation(
        alpha=geometry.angle_of(to_image),
        k=geometry.scale_of(to_crop),
        shift=(m, n),
        to_image=to_image,
        size=size,
        seconds=time.perf_counter() - started,
    )
