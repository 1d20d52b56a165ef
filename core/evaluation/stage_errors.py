"""Judging each stage of one trace against a confirmed label: which went wrong first, and by how much."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from faceloupe.core.base.wording import degrees
from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Face
from faceloupe.core.data.matching import face_size
from faceloupe.core.data.scheme import EYES, FIVE_POINTS, Scheme
from faceloupe.core.detection.settings import Method
from faceloupe.core.detection.symmetry.result import Mirror, Pose, SymmetryResult
from faceloupe.core.detection.trace import FaceTrace, LandmarkSearch, Trace

# The stages that a label can judge, in the order in which they run.
SYMMETRY_STAGES = ("pca", "mirror", "radial", "pairs", "track")
MODEL_STAGES = ("proposals", "verifier", "candidates", "regions", "windows", "votes", "refinement", "scheme")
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


@dataclass(frozen=True, eq=False)
class Truth:
    """A label's points, and the length that errors are measured in."""

    points: np.ndarray
    scheme: Scheme
    unit: float  # the eye distance or, where the label lacks an eye, the one that its size implies

    @classmethod
    def of(cls, label: Face, scheme: Scheme) -> "Truth | None":
        """The truth of a label; None if it has no points, or nothing that gives its size."""
        points = np.where(label.todo[:, None], np.nan, label.points)
        unit = float(scheme.eye_distance(points))
        if not unit > 0:
            unit = face_size(label, scheme)
        return cls(points, scheme, unit) if unit > 0 and np.isfinite(points).any() else None

    @property
    def five(self) -> "Truth":
        """The same for the five points, as far as the scheme implies them."""
        return Truth(self.scheme.to_five(self.points), FIVE_POINTS, self.unit)

    def only(self, rows: Sequence[int] | np.ndarray) -> "Truth":
        """The same with every other point absent."""
        points = np.full_like(self.points, np.nan)
        points[rows] = self.points[rows]
        return Truth(points, self.scheme, self.unit)

    def errors(self, estimate: np.ndarray) -> np.ndarray:
        """The error of each point: NaN where there is no label, and inf where there is no estimate."""
        errors = np.nan_to_num(np.linalg.norm(estimate - self.points, axis=1) / self.unit, nan=np.inf)
        return np.where(np.isfinite(self.points[:, 0]), errors, np.nan)


def judge_stages(
    trace: Trace, face: FaceTrace | None, truth: Truth, *, symmetry: SymmetryResult | None
) -> dict[str, Verdict]:
    """A verdict on each stage that placed points for `face`, if the label has any of those points."""
    five = truth.five
    verdicts: dict[str, Verdict | None] = {}
    if face and face.rough is not None:
        verdicts[_rough_stage(trace)] = _judge_points(face.rough, five, limit=_ROUGH_LIMIT)
    if face and face.searches and np.isfinite(five.points).any():
        verdicts["regions"] = _judge_regions(face.searches, five.points)
        verdicts["windows"] = _judge_windows(face.searches, five)
        verdicts["votes"] = _judge_points(np.array([search.point for search in face.searches]), five)
    if face and face.steps:
        verdicts["refinement"] = _judge_points(face.steps[-1], five)
    if face and face not in trace.vetoed:
        answer = face.prediction.points
        verdicts[FINAL_STAGE] = _judge_points(answer, truth.only(np.isfinite(answer[:, 0])))
    if symmetry and np.isfinite(five.points[EYES]).all():
        verdicts |= _judge_symmetry(symmetry, five)
    return {stage: verdict for stage, verdict in verdicts.items() if verdict}


def first_wrong_stage(verdicts: Mapping[str, Verdict], method: Method) -> str | None:
    """The first stage that is wrong, among those that lead to the method's answer."""
    deciding = SYMMETRY_STAGES if method is Method.SYMMETRY else MODEL_STAGES
    return next((stage for stage in (*deciding, FINAL_STAGE) if stage in verdicts and verdicts[stage].wrong), None)


def blame_worst_point(trace: Trace, face: FaceTrace, truth: Truth) -> tuple[str, str] | None:
    """Under `auto`, the stage that put the answer's worst point where it is, and a sentence that says how.

    None if no point is wrong. A stage whose error was put right, or was on another point, is no cause.
    """
    answer = face.prediction.points
    verdict = _judge_points(answer, truth.only(np.isfinite(answer[:, 0])))
    if not (verdict and verdict.wrong) or trace.settings.method is not Method.AUTO or not face.steps:
        return None
    five = truth.five
    errors = np.nan_to_num(five.errors((face.five or face.prediction).points))
    if face.reference is not None and errors.max() <= _POINT_LIMIT:
        return "scheme", f"{verdict.text}, as the scheme's network placed it"
    point = int(errors.argmax())
    stage, cause = _cause(trace, face, point, truth=five)
    return stage, f"{_off_by(FIVE_POINTS.titles[point], errors[point], _POINT_LIMIT).text}: {cause}"


def _cause(trace: Trace, face: FaceTrace, point: int, *, truth: Truth) -> tuple[str, str]:
    """The stage that is to blame for one of the five points, and why."""
    assert face.rough is not None and face.checked is not None
    rough = truth.errors(face.rough)[point]
    checked = truth.errors(face.checked)[point]
    refined = truth.errors(face.steps[-1])[point]
    if face.improved is not None and not face.improved[point]:
        hidden = (face.five or face.prediction).occluded[point]
        reason = "the point seems hidden" if hidden else "it moved the face too far to be trusted"
        return "verifier", f"the verifier placed it; refinement, {refined:.2f} off, was not used since {reason}"
    if rough > _ROUGH_LIMIT:
        return _rough_stage(trace), f"the finder's rough point was {rough:.2f} off, too far for the later stages"
    if rough <= _POINT_LIMIT < checked:
        return "votes", f"the cascade's vote pulled it from {rough:.2f} to {checked:.2f} off"
    return "refinement", f"refinement started {checked:.2f} off and ended {refined:.2f} off"


def _rough_stage(trace: Trace) -> str:
    return "verifier" if trace.finding else "candidates"


def _judge_points(estimate: np.ndarray, truth: Truth, *, limit: float = _POINT_LIMIT) -> Verdict | None:
    """The worst error of `estimate`; None if the truth has no point."""
    errors = truth.errors(estimate)
    if np.isnan(errors).all():
        return None
    worst = int(np.nanargmax(errors))
    title = truth.scheme.titles[worst]
    if math.isinf(errors[worst]):
        return Verdict("none", f"{title} has no answer", wrong=True)
    return _off_by(title, float(errors[worst]), limit)


def _off_by(what: str, error: float, limit: float) -> Verdict:
    return Verdict(f"{error:.2f}", f"{what} is off by {error:.2f} eye distances", wrong=error > limit)


def _judge_symmetry(symmetry: SymmetryResult, truth: Truth) -> dict[str, Verdict | None]:
    label = truth.points

    def judge_eyes(eyes: np.ndarray, limit: float) -> Verdict | None:
        estimate = label.copy()
        estimate[EYES] = eyes
        return _judge_points(estimate, truth.only(EYES), limit=limit)

    verdicts: dict[str, Verdict | None] = {}
    if symmetry.pose:
        verdicts["pca"] = _judge_pose(symmetry.pose, label)
    if symmetry.mirror:
        verdicts["mirror"] = _judge_mirror(symmetry.mirror, label, axis_only=symmetry.settings.safeguards)
    if symmetry.radial:
        nearest = [_nearest(peaks, eye) for peaks, eye in zip(symmetry.radial.peaks, label[EYES], strict=True)]
        verdicts["radial"] = judge_eyes(np.array(nearest), _ROUGH_LIMIT)
        verdicts["pairs"] = judge_eyes(symmetry.radial.eyes, _ROUGH_LIMIT)
    if symmetry.track:
        verdicts["track"] = judge_eyes(symmetry.track.eyes[-1], _POINT_LIMIT)
    return verdicts


def _nearest(points: np.ndarray, target: np.ndarray) -> np.ndarray:
    return points[np.linalg.norm(points - target, axis=1).argmin()]


def _judge_pose(pose: Pose, label: np.ndarray) -> Verdict:
    left, right = label[EYES]
    x, y = right - left
    axis_error = abs(math.remainder(pose.beta - math.atan2(y, x), math.pi))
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


def _judge_regions(searches: Sequence[LandmarkSearch], label: np.ndarray) -> Verdict:
    for title, point, search in zip(FIVE_POINTS.titles, label, searches, strict=True):
        labelled = np.isfinite(point).all()
        if labelled and geometry.cell_at(search.to_image, search.depth.shape, point) is None:
            return Verdict("outside", f"{title} lies outside its search region", wrong=True)
    return Verdict("inside", "Every labelled point lies in its search region", wrong=False)


def _judge_windows(searches: Sequence[LandmarkSearch], truth: Truth) -> Verdict | None:
    """Judge each landmark by the accepted window that is nearest to it: the best that a vote could do."""
    nearest = np.full_like(truth.points, np.nan)
    for landmark, search in enumerate(searches):
        cells = np.argwhere(search.accepted.any(axis=0))[:, ::-1]
        if len(cells):
            nearest[landmark] = _nearest(geometry.apply(search.to_image, cells), truth.points[landmark])
    return _judge_points(nearest, truth)
