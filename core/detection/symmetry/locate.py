"""The seven steps in order."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.detection.symmetry.choice import ACCEPTED, best_guess
from faceloupe.core.detection.symmetry.edges import edge_set
from faceloupe.core.detection.symmetry.gradients import decompose
from faceloupe.core.detection.symmetry.head import find_heads, outline_given_head
from faceloupe.core.detection.symmetry.normalise import normalise
from faceloupe.core.detection.symmetry.pca import estimate_pose
from faceloupe.core.detection.symmetry.result import EdgeSet, Gradients, Pose, SymmetryResult
from faceloupe.core.detection.symmetry.settings import SymmetrySettings
from faceloupe.core.detection.symmetry.track import track_eyes

SMALLEST_IMAGE = 24  # pixels on the shorter side
_SMALLEST_EYE_DISTANCE = 8  # pixels
_SCORE_SOFTNESS = 0.05  # of the logistic curve from a score to a confidence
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

    pose, guess = best_guess(gradients, edges, poses, settings, head)
    track = track_eyes(grey, guess.radial, settings)
    points = np.full((len(FIVE_POINTS), 2), np.nan)
    points[EYES] = eyes = track.eyes[-1]
    result = replace(result, pose=pose, mirror=guess.mirror, radial=guess.radial, track=track)
    if FIVE_POINTS.eye_distance(points) < _SMALLEST_EYE_DISTANCE:
        return replace(result, problem=f"No face whose eyes are {_SMALLEST_EYE_DISTANCE} or more pixels apart.")
    result = replace(result, normalisation=normalise(points))
    if guess.score < ACCEPTED or (eyes < 0).any() or (eyes > np.array(grey.shape[::-1]) - 1).any():
        return replace(result, problem=_explain_refusal(edges, pose, head))
    confidence = 1 / (1 + math.exp((ACCEPTED - guess.score) / _SCORE_SOFTNESS))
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
        outlines = [outline_given_head(head)]
    elif settings.safeguards:
        outlines = find_heads(gradients.levels[-1], edges)
    found = [estimate_pose(edges, settings.standard, outline) for outline in outlines]
    seconds = time.perf_counter() - started
    return gradients, edges, tuple(replace(pose, seconds=seconds) for pose in found if pose)


def _explain_refusal(edges: EdgeSet, pose: Pose, head: np.ndarray | None) -> str:
    if head is not None:
        return "No eyes by symmetry: this face is turned aside, covered or blurred."
    if pose.outline is None:
        return "No face on the edge points' axis: shoulders or a cluttered background may have led it astray."
    if (edges.mask & ~pose.members).mean() > _CLUTTERED:
        return "No face found: the background is too cluttered for the symmetry method. The auto method can handle it."
    return "No face: nothing in the image has the symmetry of a face seen from the front."
