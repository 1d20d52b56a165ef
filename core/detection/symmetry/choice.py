"""The choice among candidate heads and axes. The paper's preset has only one of each."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.detection.symmetry.axes import find_axes
from faceloupe.core.detection.symmetry.guess import Guess, guess_eyes
from faceloupe.core.detection.symmetry.head import disc_given_head, head_centre, outline_given_head
from faceloupe.core.detection.symmetry.pca import estimate_pose
from faceloupe.core.detection.symmetry.result import EdgeSet, Gradients, Pose
from faceloupe.core.detection.symmetry.settings import ACCEPTED, SymmetrySettings

# Scores of `Guess`.
_PROMISING = 0.42  # worth cutting the head out again
_CERTAIN = 0.7  # no other candidate need be tried
_CERTAIN_DECAY = 0.04  # `_CERTAIN` falls by this with each candidate, as the next is ever less likely to do better

_LARGEST_STRETCH = 1.2  # between the eyes found and the PCA's scale


class _Candidate(NamedTuple):
    """A head and a supposed axis of it."""

    pose: Pose
    point: np.ndarray  # on the axis
    roll: float


class _Attempt(NamedTuple):
    """What steps 4 and 5 made of a candidate."""

    pose: Pose
    guess: Guess


def best_guess(
    gradients: Gradients,
    edges: EdgeSet,
    poses: tuple[Pose, ...],
    *,
    settings: SymmetrySettings,
    head: np.ndarray | None,
) -> tuple[Pose, Guess]:
    """Run steps 4 and 5 on each candidate in turn. The winner carries the list of them, and the time of them all."""
    started = time.perf_counter()
    attempts: list[_Attempt] = []
    for failed, candidate in enumerate(_candidates(gradients, poses, settings=settings, head=head)):
        attempts.append(_attempt(gradients, candidate, settings))
        good_enough = max(ACCEPTED + _CERTAIN_DECAY, _CERTAIN - _CERTAIN_DECAY * failed)
        if _best(attempts).guess.score >= good_enough:
            break

    if settings.safeguards:
        corrected = _with_corrected_outline(_best(attempts), edges, settings, head_is_given=head is not None)
        if corrected:
            attempts.append(_attempt(gradients, corrected, settings))

    pose, guess = _best(attempts)
    radial_seconds = sum(attempt.guess.radial.seconds for attempt in attempts)
    mirror = replace(
        guess.mirror,
        candidates=np.vstack([attempt.guess.mirror.candidates for attempt in attempts]),
        seconds=time.perf_counter() - started - radial_seconds,
    )
    radial = replace(guess.radial, seconds=radial_seconds)
    return pose, Guess(mirror, radial)


def _candidates(
    gradients: Gradients, poses: tuple[Pose, ...], *, settings: SymmetrySettings, head: np.ndarray | None
) -> Iterator[_Candidate]:
    """The candidates, likeliest first."""
    upright = 0.0 if head is None else geometry.angle_of(head)
    for pose in poses:
        if settings.safeguards:
            for point, roll in find_axes(gradients, pose, upright):
                yield _Candidate(pose, point, roll)
        else:
            # Of the two ends of the PCA's axis, the top is the one nearer to upright.
            roll = upright + math.remainder(pose.beta - upright, math.pi)
            yield _Candidate(pose, pose.centre, roll)
    if settings.safeguards and head is not None:
        # A head that looks aside is not symmetric about any axis.
        yield _Candidate(poses[0], head_centre(head), upright)


def _attempt(gradients: Gradients, candidate: _Candidate, settings: SymmetrySettings) -> _Attempt:
    pose, point, roll = candidate
    guess = guess_eyes(gradients, point, roll=roll, eye_distance=pose.eye_distance, settings=settings)
    return _Attempt(pose, guess)


def _best(attempts: list[_Attempt]) -> _Attempt:
    return max(attempts, key=lambda attempt: attempt.guess.score)


def _with_corrected_outline(
    attempt: _Attempt, edges: EdgeSet, settings: SymmetrySettings, *, head_is_given: bool
) -> _Candidate | None:
    """The head cut out again around promising eyes that disagree with the PCA's scale; else None.

    Then the first outline missed part of the head, or took in some of the background.
    """
    pose, guess = attempt
    stretch = math.dist(*guess.radial.eyes) / pose.eye_distance
    agrees = 1 / _LARGEST_STRETCH < stretch < _LARGEST_STRETCH
    if agrees or not guess.score > _PROMISING:
        return None
    head = geometry.fit_similarity(FIVE_POINTS.mean_shape[EYES], guess.radial.eyes)
    if head_is_given:
        new_pose = estimate_pose(edges, settings.standard.in_a_disc(), disc_given_head(head))
    else:
        new_pose = estimate_pose(edges, settings.standard, outline_given_head(head))
    if new_pose is None:
        return None
    new_pose = replace(new_pose, seconds=pose.seconds)
    along, _ = guess.mirror.offset_of(guess.radial.eyes.mean(axis=0))
    return _Candidate(new_pose, guess.mirror.point + along * guess.mirror.down, guess.mirror.roll)
