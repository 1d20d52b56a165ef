"""Judging each stage of one trace against a confirmed label: which went wrong first, and by how much."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from faceloupe.core.base.wording import counted, degrees
from faceloupe.core.data import geometry
from faceloupe.core.data.matching import face_distances
from faceloupe.core.data.scheme import EYES, FIVE_POINTS, Scheme
from faceloupe.core.detection.settings import Method
from faceloupe.core.detection.symmetry.result import Mirror, Pose, SymmetryResult
from faceloupe.core.detection.trace import Candidates, FaceTrace, LandmarkSearch, Trace
from faceloupe.core.evaluation.metrics import point_errors

# The stages that a label can judge, in the order in which they run.
SYMMETRY_STAGES = ("pca", "mirror", "radial", "track")
CASCADE_STAGES = ("candidates", "regions", "windows", "votes", "refinement")
FINAL_STAGE = "landmarks"

_POINT_LIMIT = 0.10  # eye distances: both papers' limit for a located point
_ROUGH_LIMIT = 0.25  # eye distances: for a rough stage, whose successor searches about this far
_AXIS_LIMIT = math.radians(15)
_SCALE_LIMIT = 1.33


@dataclass(frozen=True)
class Verdict:
    """How one stage did against a confirmed label."""

    brief: str  # the error in a few characters
    text: str  # the same as a sentence, without its full stop
    wrong: bool


def find_face(trace: Trace, points: np.ndarray | None, scheme: Scheme) -> FaceTrace | None:
    """The traced face at `points`, or the first one if none are given. None if the pipeline found no such face."""
    if not trace.faces:
        return None
    # The symmetry method gives one answer, which is the one to examine however wrong it is.
    if points is None or np.isnan(points).all() or trace.settings.method is Method.SYMMETRY:
        return trace.faces[0]
    predictions = [face.prediction for face in trace.faces]
    (distances,) = face_distances([points], predictions, scheme)
    if np.isinf(distances.min()):
        return None
    return trace.faces[distances.argmin()]


def symmetry_of(trace: Trace, face: FaceTrace | None) -> SymmetryResult | None:
    """The symmetry method's run on `face`, or else on the whole image."""
    if face and face.symmetry:
        return face.symmetry
    return trace.symmetry


def judge_stages(trace: Trace, face: FaceTrace | None, label: np.ndarray, scheme: Scheme) -> dict[str, Verdict]:
    """A verdict on each stage that ran on the way to `face`. The points of `label` must have an eye distance."""
    five = scheme.to_five(label)
    verdicts: dict[str, Verdict] = {}
    symmetry = symmetry_of(trace, face)
    if symmetry:
        verdicts |= _judge_symmetry(symmetry, five)
    if trace.candidates:
        verdicts["candidates"] = _judge_candidates(trace.candidates, face, five)
    if face and face.searches:
        verdicts |= _judge_cascades(face, five)
    if face:
        answer = face.prediction.points
        placed = np.flatnonzero(np.isfinite(answer[:, 0])).tolist()
        verdicts[FINAL_STAGE] = _judge_points(answer[placed], label, scheme=scheme, landmarks=placed)
    return verdicts


def first_wrong_stage(verdicts: Mapping[str, Verdict], method: Method) -> str | None:
    """The first stage that is wrong, looking first at those that decide the method's answer."""
    deciding = SYMMETRY_STAGES if method is Method.SYMMETRY else CASCADE_STAGES
    for stage in (*deciding, FINAL_STAGE, *SYMMETRY_STAGES):
        if stage in verdicts and verdicts[stage].wrong:
            return stage
    return None


def why_not_found(trace: Trace) -> str:
    """A sentence that says why a face is not among the trace's."""
    if trace.faces or not trace.candidates:
        return "This face was not found."
    scores = trace.candidates.scores
    if not len(scores):
        return "No face was found: the finder accepted no window."
    return f"No face was found: the best of {counted(len(scores), 'candidate')} scored {scores.max():.2f}."


def _judge_points(
    estimate: np.ndarray,
    label: np.ndarray,
    *,
    limit: float = _POINT_LIMIT,
    scheme: Scheme = FIVE_POINTS,
    landmarks: list[int] | None = None,
) -> Verdict:
    """The worst error of `estimate`, which has a row for each of `landmarks`: by default, for all."""
    landmarks = landmarks or list(range(len(scheme)))
    errors = point_errors(label[landmarks], estimate, float(scheme.eye_distance(label)))
    worst = int(np.nanargmax(errors))
    title = scheme.titles[landmarks[worst]]
    error = float(errors[worst])
    if math.isinf(error):
        return Verdict("none", f"{title} has no answer", wrong=True)
    return _off_by(title, error, limit)


def _off_by(what: str, error: float, limit: float) -> Verdict:
    return Verdict(f"{error:.2f}", f"{what} is off by {error:.2f} eye distances", wrong=error > limit)


def _judge_symmetry(symmetry: SymmetryResult, label: np.ndarray) -> dict[str, Verdict]:
    verdicts = {}
    if symmetry.pose:
        verdicts["pca"] = _judge_pose(symmetry.pose, label)
    if symmetry.mirror:
        verdicts["mirror"] = _judge_mirror(symmetry.mirror, label, axis_only=symmetry.settings.safeguards)
    if symmetry.radial:
        verdicts["radial"] = _judge_points(symmetry.radial.eyes, label, limit=_ROUGH_LIMIT, landmarks=EYES)
    if symmetry.track:
        verdicts["track"] = _judge_points(symmetry.track.eyes[-1], label, landmarks=EYES)
    return verdicts


def _judge_pose(pose: Pose, label: np.ndarray) -> Verdict:
    left, right = label[EYES]
    x, y = right - left
    axis_error = abs(math.remainder(pose.beta - math.atan2(y, x), math.tau))
    ratio = pose.eye_distance / math.hypot(x, y)
    wrong_axis = axis_error > _AXIS_LIMIT
    wrong_scale = not 1 / _SCALE_LIMIT < ratio < _SCALE_LIMIT
    brief = f"×{ratio:.2f}" if wrong_scale and not wrong_axis else degrees(axis_error)
    text = f"The axis is off by {degrees(axis_error)} and the scale by {abs(ratio - 1):.0%}"
    return Verdict(brief, text, wrong=wrong_axis or wrong_scale)


def _judge_mirror(mirror: Mirror, label: np.ndarray, *, axis_only: bool) -> Verdict:
    along, across = mirror.offset_of(label[EYES].mean(axis=0)) / FIVE_POINTS.eye_distance(label)
    if axis_only:
        return _off_by("The mirror axis", abs(across), _ROUGH_LIMIT)
    return _off_by("The point between the eyes", math.hypot(along, across), _ROUGH_LIMIT)


def _judge_candidates(candidates: Candidates, face: FaceTrace | None, label: np.ndarray) -> Verdict:
    if face and face.rough is not None:
        return _judge_points(face.rough, label, limit=_ROUGH_LIMIT)
    (distances,) = face_distances([label], list(candidates.shapes), FIVE_POINTS)
    on_face = np.isfinite(distances)
    if not on_face.any():
        return Verdict("missed", "No candidate lies on this face", wrong=True)
    score = candidates.scores[on_face].max()
    outcome = "kept, but the landmarks did not confirm it" if candidates.kept[on_face].any() else "refused"
    return Verdict("missed", f"This face's candidate scored {score:.2f} and was {outcome}", wrong=True)


def _judge_cascades(face: FaceTrace, label: np.ndarray) -> dict[str, Verdict]:
    answers = np.array([search.point for search in face.searches])
    verdicts = {
        "regions": _judge_regions(face.searches, label),
        "windows": _judge_windows(face.searches, label),
        "votes": _judge_points(answers, label),
    }
    if face.steps:
        verdicts["refinement"] = _judge_points(face.steps[-1], label)
    return verdicts


def _judge_regions(searches: Sequence[LandmarkSearch], label: np.ndarray) -> Verdict:
    for title, point, search in zip(FIVE_POINTS.titles, label, searches, strict=True):
        labelled = np.isfinite(point).all()
        if labelled and geometry.cell_at(search.to_image, search.depth.shape, point) is None:
            return Verdict("outside", f"{title} lies outside its search region", wrong=True)
    return Verdict("inside", "Every labelled point lies in its search region", wrong=False)


def _judge_windows(searches: Sequence[LandmarkSearch], label: np.ndarray) -> Verdict:
    """Judge each landmark by the accepted window that is nearest to it: the best that a vote could do."""
    nearest = np.full_like(label, np.nan)
    for landmark, search in enumerate(searches):
        cells = np.argwhere(search.accepted.any(axis=0))[:, ::-1]
        if len(cells):
            centres = geometry.apply(search.to_image, cells)
            distances = np.linalg.norm(centres - label[landmark], axis=1)
            nearest[landmark] = centres[distances.argmin()]
    return _judge_points(nearest, label)
