"""The seven steps in order, and the choice among the safeguards' candidates."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from core import geometry
from core.faces import Prediction
from core.scheme import SCHEME
from core.symmetry.axes import find_axes
from core.symmetry.edges import edge_set
from core.symmetry.gradients import decompose
from core.symmetry.guess import Guess, guess_eyes
from core.symmetry.head import find_heads, head_centre, outline_given_head
from core.symmetry.normalise import normalise
from core.symmetry.pca import estimate_pose
from core.symmetry.result import EdgeSet, Gradients, Pose, SymmetryResult
from core.symmetry.settings import SymmetrySettings
from core.symmetry.track import track_eyes

SMALLEST_IMAGE = 24  # pixels on the shorter side
_SMALLEST_EYE_DISTANCE = 8  # pixels
# Scores of `Guess`. Pictures with no face stay below the first; past the second, no other candidate is tried.
_ACCEPTED = 0.52
_CERTAIN = 0.67
_SCORE_SOFTNESS = 0.05  # of the logistic curve from a score to a confidence
_PATIENCE = 0.04  # by which `_CERTAIN` falls with each candidate
_LARGEST_STRETCH = 1.3  # between the eyes found and the PCA's scale
_CLUTTERED = 0.15  # the share of the background that is edges

_DEFAULT = SymmetrySettings()


def locate(
    grey: np.ndarray,
    settings: SymmetrySettings = _DEFAULT,
    *,
    head: np.ndarray | None = None,
    previous: SymmetryResult | None = None,
) -> SymmetryResult:
    """Find the eyes of the one face in `grey`, uint8 (height, width).

    `head`, a similarity from the scheme's mean shape to the image, confines the steps to that head.
    `previous`, a result for the same pixels, lends the steps that the change of settings leaves as they were.
    """
    if min(grey.shape) < SMALLEST_IMAGE:
        return SymmetryResult(settings, head, problem=f"No face: the image is under {SMALLEST_IMAGE} pixels on a side.")
    if previous and not np.all(previous.head == head):
        previous = None
    if previous and previous.settings == settings:
        return previous
    gradients, edges, poses = _first_steps(grey, settings, head, previous)
    result = SymmetryResult(settings, head, gradients, edges, poses)
    if not poses:
        return replace(result, problem="No face: the image has hardly any edges that stand out from its noise.")

    pose, guess = _best_guess(gradients, poses, settings, head)
    track = track_eyes(grey, guess.radial, settings)
    points = np.full((len(SCHEME), 2), np.nan)
    points[SCHEME.eyes] = eyes = track.eyes[-1]
    result = replace(result, pose=pose, mirror=guess.mirror, radial=guess.radial, track=track)
    if SCHEME.eye_distance(points) < _SMALLEST_EYE_DISTANCE:
        return replace(result, problem=f"No face whose eyes are {_SMALLEST_EYE_DISTANCE} or more pixels apart.")
    result = replace(result, normalisation=normalise(points))
    if guess.score < _ACCEPTED or (eyes < 0).any() or (eyes > np.array(grey.shape[::-1]) - 1).any():
        return replace(result, problem=_explain_refusal(edges, pose, head))
    confidence = 1 / (1 + math.exp((_ACCEPTED - guess.score) / _SCORE_SOFTNESS))
    return replace(result, prediction=Prediction(points, confidence, confidence * np.isfinite(points[:, 0])))


def _first_steps(
    grey: np.ndarray, settings: SymmetrySettings, head: np.ndarray | None, previous: SymmetryResult | None
) -> tuple[Gradients, EdgeSet, tuple[Pose, ...]]:
    """Steps 1 to 3, each taken from `previous` while nothing that it depends on has changed."""

    def unchanged(*names: str) -> bool:
        return previous is not None and all(getattr(previous.settings, n) == getattr(settings, n) for n in names)

    if not (previous and previous.gradients and unchanged("wavelet", "level", "safeguards")):
        gradients, previous = decompose(grey, settings, head), None
    else:
        gradients = previous.gradients
    if not (previous and previous.edges and unchanged("edge_share")):
        edges, previous = edge_set(gradients.levels[-1], settings), None
    else:
        edges = previous.edges
    if previous and unchanged("standard"):
        return gradients, edges, previous.poses

    started = time.perf_counter()
    outlines: Sequence[np.ndarray | None] = [None]
    if head is not None:
        outlines = [outline_given_head(gradients.levels[-1], edges, head)]
    elif settings.safeguards:
        outlines = find_heads(gradients.levels[-1], edges)
    found = [estimate_pose(edges, settings.standard, outline) for outline in outlines]
    seconds = time.perf_counter() - started
    return gradients, edges, tuple(replace(pose, seconds=seconds) for pose in found if pose)


def _best_guess(
    gradients: Gradients, poses: tuple[Pose, ...], settings: SymmetrySettings, head: np.ndarray | None
) -> tuple[Pose, Guess]:
    """Steps 4 and 5 on each candidate in turn. The winner carries the list of them, and the time of them all."""
    started = time.perf_counter()
    tried: list[tuple[Pose, Guess]] = []
    for pose, centre, roll in _candidates(gradients, poses, settings, head):
        tried.append((pose, guess_eyes(gradients, centre, roll, pose.eye_distance, settings)))
        pose, best = max(tried, key=lambda entry: entry[1].score)
        # Each candidate is less likely than the last to beat the best. But eyes far from the PCA's scale mean that
        # only part of the head was cut out.
        enough = max(_ACCEPTED + _PATIENCE, _CERTAIN - _PATIENCE * (len(tried) - 1))
        stretch = math.dist(*best.radial.eyes) / pose.eye_distance
        if best.score >= enough and 1 / _LARGEST_STRETCH < stretch < _LARGEST_STRETCH:
            break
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


def _explain_refusal(edges: EdgeSet, pose: Pose, head: np.ndarray | None) -> str:
    if head is not None:
        return "No eyes by symmetry: this face is turned aside, covered or blurred."
    if pose.outline is None:
        return "No face on the edge points' axis: shoulders or a cluttered background may have led it astray."
    if (edges.mask & ~pose.members).mean() > _CLUTTERED:
        return "No face found: the background is too cluttered for the symmetry method. The auto method can handle it."
    return "No face: nothing in the image has the symmetry of a face seen from the front."
