"""The search over every angle and scale that the first paper argues against, on the same symmetry code."""

import math

import cv2
import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.detection.symmetry.gradients import decompose
from faceloupe.core.detection.symmetry.guess import MIRROR_EYE_DISTANCE, guess_eyes
from faceloupe.core.detection.symmetry.mirror import reflect
from faceloupe.core.detection.symmetry.settings import SymmetrySettings
from faceloupe.core.detection.symmetry.track import track_eyes
from faceloupe.core.detection.symmetry.upright import sample_upright

# No wider than what the default covers.
LARGEST_ROLL = 60  # degrees
EYE_DISTANCES = (0.08, 0.4)  # of the image's side


def search(grey, degrees, ratio):
    """The eyes, (2, 2), from a grid of rolls `degrees` apart and of scales `ratio` apart, with no edge set or PCA."""
    settings = SymmetrySettings()
    gradients = decompose(grey, settings, None)
    rolls = np.radians(np.arange(-LARGEST_ROLL, LARGEST_ROLL + 1, degrees))
    scales = math.sqrt(grey.size) * np.exp(np.arange(*np.log(EYE_DISTANCES), math.log(ratio)))
    guesses = (
        guess_eyes(
            gradients,
            _most_symmetric(gradients, grey.shape, roll, scale),
            roll=roll,
            eye_distance=scale,
            settings=settings,
        )
        for roll in rolls
        for scale in scales
    )
    return track_eyes(grey, max(guesses, key=lambda guess: guess.score).radial, settings).eyes[-1]


def _most_symmetric(gradients, shape, roll, eye_distance):
    """The centre of the face-sized window that mirrors itself best at this roll."""
    half = (np.array(shape[::-1]) - 1) / 2
    extent = half[[0, 1, 1]]
    turned = sample_upright(
        gradients,
        half,
        roll=roll,
        pixel_size=eye_distance / MIRROR_EYE_DISTANCE,
        extent=extent,
        eye_distance=eye_distance,
    )
    strength = cv2.blur(reflect(turned, 0).strength, (1, 2 * MIRROR_EYE_DISTANCE + 1))
    # The window's centre is about half an eye distance below the eyes.
    return geometry.apply(turned.to_image, np.array(cv2.minMaxLoc(strength)[3]) - (0, MIRROR_EYE_DISTANCE / 2))
