"""The choice among candidate heads and axes. The paper's recipe has only one of each."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.detection.symmetry.axes import find_axes
from faceloupe.core.detection.symmetry.guess import Guess, guess_eyes
from faceloupe.core.detection.symmetry.head import head_centre, outline_given_head
from faceloupe.core.detection.symmetry.pca import estimate_pose
from faceloupe.core.detection.symmetry.result import EdgeSet, Gradients, Pose
from faceloupe.core.detection.symmetry.settings import SymmetrySettings

# Scores of `Guess`.
ACCEPTED = 0.56  # pictures with no face stay below this
_PROMISING = 0.42  # worth a second cut
_CERTAIN = 0.7  # no other candidate need be tried
_PATIENCE = 0.04  # `_CERTAIN` falls by this with each candidate, as the next is ever less likely to do better

_LARGEST_STRETCH = 1.2  # between the eyes found and the PCA's scale


def best_guess(
    gradients: Gradients, edges: EdgeSet, poses: tuple[Pose, ...], settings: SymmetrySettings, head: np.ndarray | None
) -> tuple[Pose, Guess]:
    """Steps 4 and 5 on each candidate in turn. The winner carries the list of them, and the time of them all."""
    started = time.perf_counter()
    tried: list[tuple[Pose, Guess]] = []

    def attempt(pose: Pose, centre: np.ndarray, roll: float) -> tuple[Pose, Guess]:
        tried.append((pose, guess_eyes(gradients, centre, roll, pose.eye_distance, settings)))
        return max(tried, key=lambda entry: entry[1].score)

    for candidate in _candidates(gradients, poses, settings, head):
        pose, best = attempt(*candidate)
        if best.score >= max(ACCEPTED + _PATIENCE, _CERTAIN - _PATIENCE * (len(tried) - 1)):
            break

    stretch = math.dist(*best.radial.eyes) / pose.eye_distance
    if settings.safeguards and best.score > _PROMISING and not 1 / _LARGEST_STRETCH < stretch < _LARGEST_STRETCH:
        # The cut missed part of the head, or took in some of the background. Cut again, around these eyes.
        face = geometry.fit_similarity(FIVE_POINTS.mean_shape[EYES], best.radial.eyes)
        if again := estimate_pose(edges, settings.standard, outline_given_head(face)):
            pose, best = attempt(replace(again, seconds=pose.seconds), best.mirror.point, best.mirror.roll)

    radial = replace(best.radial, seconds=sum(guess.radial.seconds for _, guess in tried))
    candidates = np.vstack([guess.mirror.candidates for _, guess in tried])
    mirror = replace(best.mirror, candidates=candidates, seconds=time.perf_counter() - started - radial.seconds)
    return pose, Guess(mirror, radial, best.score)


def _candidates(
    gradients: Gradients, poses: tuple[Pose, ...], settings: SymmetrySettings, head: np.ndarray | None
) -> Iterator[tuple[Pose, np.ndarray, float]]:
    """Each pose with a point on a supposed axis and its roll, likeliest first."""
    upright = 0.0 if head is None else geometry.angle_of(head)
    for pose in poses:
        if settings.safeguards:
            yield from ((pose, centre, roll) for centre, roll in find_axes(gradients, pose, upright))
        else:
            yield pose, pose.centre, upright + math.remainder(pose.beta - upright, math.pi)
    if settings.safeguards and head is not None:
        # A head that looks aside is not symmetric about any axis.
        yield poses[0], head_centre(head), upright
