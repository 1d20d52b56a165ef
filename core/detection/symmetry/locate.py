"""The symmetry method's seven steps, in order."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.detection.symmetry.choice import best_guess
from faceloupe.core.detection.symmetry.edges import edge_set
from faceloupe.core.detection.symmetry.gradients import decompose
from faceloupe.core.detection.symmetry.head import disc_given_head, find_heads
from faceloupe.core.detection.symmetry.normalise import normalise
from faceloupe.core.detection.symmetry.pca import estimate_pose
from faceloupe.core.detection.symmetry.result import EdgeSet, Gradients, Pose, SymmetryResult
from faceloupe.core.detection.symmetry.settings import ACCEPTED, SymmetrySettings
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

    `head`, a similarity from the five points' mean shape to the image, confines the steps to that head. The PCA gets
    only its place and size; its roll later says which end of an axis is the top, and which axes to try first.
    `previous`, a result for the same pixels, lends the steps that the change of settings leaves as they were.
    """
    if min(grey.shape) < SMALLEST_IMAGE:
        return SymmetryResult(settings, head, problem=f"No face: the image is under {SMALLEST_IMAGE} pixels on a side.")
    if previous and not np.all(previous.head == head):
        previous = None
    if previous and previous.settings == settings:
        return previous

    # Steps 1 to 3: the gradients, the edge set, and the head's axis and scale.
    gradients, edges, poses = _first_steps(grey, settings, head=head, previous=previous)
    result = SymmetryResult(settings, head, gradients=gradients, edges=edges, poses=poses)
    if not poses:
        return replace(result, problem="No face: the image has hardly any edges that stand out from its noise.")

    # Steps 4 and 5: the point between the eyes, then the eyes.
    pose, guess = best_guess(gradients, edges, poses, settings=settings, head=head)
    result = replace(result, pose=pose, mirror=guess.mirror, radial=guess.radial)

    # Step 6: the eyes at full resolution.
    track = track_eyes(grey, guess.radial, settings)
    result = replace(result, track=track)
    eyes = track.eyes[-1]
    points = np.full((len(FIVE_POINTS), 2), np.nan)
    points[EYES] = eyes
    if FIVE_POINTS.eye_distance(points) < _SMALLEST_EYE_DISTANCE:
        return replace(result, problem=f"No face whose eyes are {_SMALLEST_EYE_DISTANCE} or more pixels apart.")

    # Step 7: the normalised face.
    result = replace(result, normalisation=normalise(points))

    if guess.score < ACCEPTED or _outside(eyes, grey):
        return replace(result, problem=_explain_refusal(edges, pose, head))
    return replace(result, prediction=_prediction(points, guess.score))


def _first_steps(
    grey: np.ndarray, settings: SymmetrySettings, *, head: np.ndarray | None, previous: SymmetryResult | None
) -> tuple[Gradients, EdgeSet, tuple[Pose, ...]]:
    """Steps 1 to 3, each taken from `previous` while nothing that it depends on has changed."""
    if previous and previous.gradients and _same_gradients(previous.settings, settings):
        gradients = previous.gradients
    else:
        gradients = decompose(grey, settings, head)
        previous = None
    coarse_level = gradients.levels[-1]

    if previous and previous.edges and previous.settings.edge_share == settings.edge_share:
        edges = previous.edges
    else:
        edges = edge_set(coarse_level, settings, image_shape=None if head is None else grey.shape)
        previous = None

    if previous and previous.settings.standard == settings.standard:
        return gradients, edges, previous.poses
    started = time.perf_counter()
    outlines: Sequence[np.ndarray | None] = [None]
    standard = settings.standard
    if head is not None:
        outlines = [disc_given_head(head)]
        standard = standard.in_a_disc()
    elif settings.safeguards:
        outlines = find_heads(coarse_level, edges)
    found = [estimate_pose(edges, standard, outline) for outline in outlines]
    seconds = time.perf_counter() - started
    poses = tuple(replace(pose, seconds=seconds) for pose in found if pose)
    return gradients, edges, poses


def _same_gradients(old: SymmetrySettings, new: SymmetrySettings) -> bool:
    return old.wavelet == new.wavelet and old.level == new.level and old.safeguards == new.safeguards


def _outside(points: np.ndarray, grey: np.ndarray) -> bool:
    height, width = grey.shape
    return bool((points < 0).any() or (points > (width - 1, height - 1)).any())


def _prediction(points: np.ndarray, score: float) -> Prediction:
    confidence = 1 / (1 + math.exp((ACCEPTED - score) / _SCORE_SOFTNESS))
    is_placed = np.isfinite(points[:, 0])
    return Prediction(points, confidence, confidence * is_placed)


def _explain_refusal(edges: EdgeSet, pose: Pose, head: np.ndarray | None) -> str:
    if head is not None:
        return "No eyes by symmetry: no pair of dark discs in this head makes a face seen from the front."
    if pose.outline is None:
        return "No face on the edge points' axis: shoulders or a cluttered background may have led it astray."
    if (edges.mask & ~pose.members).mean() > _CLUTTERED:
        return "No face found: the background is too cluttered for the symmetry method."
    return "No face: nothing in the image has the symmetry of a face seen from the front."
