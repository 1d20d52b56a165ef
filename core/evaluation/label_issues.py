"""What may be wrong with one label, going by its shape and by the model's prediction for the face under it."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.shapes import fit_known_pose, to_complex
from faceloupe.core.data.sides import mirrored_names
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import Model

# Lengths are in face sizes.
_SLIP = 0.15  # A point this far from a confident model's is as likely wrong as right.
_IMPOSSIBLE = 0.35  # misfit to the mean shape; heads turned far to the side stay below it
_LEAST_CONFIDENCE = 0.7  # mean over the points; on real faces the model is well above it
_SMALLEST_FACE = 2.0  # pixels


@dataclass(frozen=True, eq=False)
class LabelResidual:
    """How a label differs from the model's prediction. If its sides are swapped, they are put right first."""

    offsets: np.ndarray  # complex (landmarks,): from the model's points to the label's, relative to the pose; or NaN
    confidence: np.ndarray  # (landmarks,): the model's, from 0 to 1
    swapped: np.ndarray  # bool (landmarks,): carries its mirror partner's name
    misfit: float  # to the mean shape
    outside: bool  # of the image, every point


@dataclass(frozen=True)
class LabelIssue:
    """The likeliest thing to be wrong with a label."""

    suspicion: float  # from 0 to 1; above a half, it is more likely wrong than right
    reason: str
    landmark: int | None = None


def measure_residual(grey: np.ndarray, model: Model, face: Face) -> LabelResidual | None:
    """Compare a label with the model's prediction. None for a single point, which gives nothing to start from."""
    known = np.isfinite(face.points[:, 0])
    if known.sum() < 2:
        return None
    inside = ((face.points > -1) & (face.points < grey.shape[::-1])).all(axis=1)
    outside = not inside.any()
    swapped = mirrored_names(face.points[None], model.scheme)[0] & (known | known[model.scheme.mirror])
    as_labelled = _residual(grey, model, face, swapped=np.zeros_like(swapped), outside=outside)
    if not swapped.any():
        return as_labelled
    # Two eyes alone cannot show whether they are swapped or the face is upside down, so the model is asked both ways.
    put_right = _residual(grey, model, face, swapped=swapped, outside=outside)
    return max(as_labelled, put_right, key=_agreement)


def diagnose(residual: LabelResidual | None, bias: np.ndarray, scheme: Scheme) -> LabelIssue:
    """The likeliest issue of a label with this residual.

    `bias`, complex (landmarks,), is where the labeller's points usually lie from the model's, which is no mistake.
    """
    if residual is None:
        return LabelIssue(0.5, "Impossible shape: only one point is placed")
    if residual.outside:
        return LabelIssue(1.0, "Impossible shape: the points are outside the image")
    if residual.swapped.any() and residual.misfit <= _IMPOSSIBLE:
        return _swapped_sides(residual.swapped, scheme)
    distances = np.nan_to_num(np.abs(residual.offsets - bias))
    # Where the model doubts itself, a disagreement says less about the label.
    weighted = distances * (0.5 + 0.5 * residual.confidence)
    worst = int(weighted.argmax())
    times_limit = max(weighted[worst] / _SLIP, residual.misfit / _IMPOSSIBLE)
    suspicion = float(1 - 1 / (1 + times_limit**4))
    others_are_close = np.delete(distances, worst).max() < max(_SLIP, distances[worst] / 2)
    others_are_sure = np.delete(residual.confidence, worst).mean() >= _LEAST_CONFIDENCE
    one_slipped = others_are_close and others_are_sure and distances[worst] > _SLIP
    if residual.misfit > _IMPOSSIBLE and not one_slipped:
        return LabelIssue(max(suspicion, 0.9), "Impossible shape: no face has its points arranged like this")
    if suspicion < 0.2:
        return LabelIssue(suspicion, "Looks right")
    if others_are_close:
        title = scheme.titles[worst].lower()
        return LabelIssue(suspicion, f"Slipped point: {title} is {distances[worst]:.2f} off", worst)
    if residual.confidence.mean() < _LEAST_CONFIDENCE:
        return LabelIssue(suspicion, "Misplaced: the model sees no face under these points")
    return LabelIssue(suspicion, f"Slipped points: several are off, by up to {distances.max():.2f}", worst)


def _swapped_sides(swapped: np.ndarray, scheme: Scheme) -> LabelIssue:
    first = int(swapped.argmax())
    which = "left and right"
    if swapped.sum() == 2:
        which = f"{scheme.titles[first]} and {scheme.titles[scheme.mirror[first]]}".lower()
    return LabelIssue(0.99, f"Swapped sides: {which}", first)


def _misfit(shape: np.ndarray, scheme: Scheme) -> float:
    """The root-mean-square distance of a complex shape's known points from the mean shape laid over them."""
    known = np.isfinite(shape)
    centre, axis = fit_known_pose(shape, scheme)
    if abs(axis) < _SMALLEST_FACE or (shape[known] == shape[known][0]).all():
        return np.inf
    distances = np.abs((shape - centre) / axis - to_complex(scheme.mean_shape))
    return float(np.sqrt(np.mean(distances[known] ** 2)))


def _residual(grey: np.ndarray, model: Model, face: Face, *, swapped: np.ndarray, outside: bool) -> LabelResidual:
    """The residual of a label whose `swapped` points have first changed places with their partners."""
    scheme = model.scheme
    order = np.where(swapped, scheme.mirror, np.arange(len(scheme)))
    points = face.points[order]
    misfit = _misfit(to_complex(points), scheme)
    if outside or not np.isfinite(misfit):
        offsets = np.full(len(scheme), np.nan, complex)
        confidence = np.zeros(len(scheme))
    else:
        prediction = pipeline.refit(grey, model, _without_outlier(points, misfit, scheme))
        predicted = to_complex(prediction.points)
        _, axis = fit_known_pose(predicted, scheme)
        offsets = (to_complex(face.visible_points[order]) - predicted) / axis
        confidence = prediction.point_confidence
    return LabelResidual(offsets, confidence, swapped=swapped, misfit=misfit, outside=outside)


def _without_outlier(points: np.ndarray, misfit: float, scheme: Scheme) -> np.ndarray:
    """`points` with NaN for one that causes most of their `misfit`: it would drag the model's start off the face."""
    shape = to_complex(points)
    if misfit <= _IMPOSSIBLE / 2 or np.isfinite(shape).sum() <= 3:
        return points
    each_left_out = np.where(np.eye(len(shape), dtype=bool), np.nan, shape)
    misfits = [_misfit(others, scheme) for others in each_left_out]
    kept = points.copy()
    if min(misfits) < misfit / 2:
        kept[np.argmin(misfits)] = np.nan
    return kept


def _agreement(residual: LabelResidual) -> float:
    closeness = np.exp(-np.nan_to_num(np.abs(residual.offsets)) / _SLIP)
    return float((residual.confidence * closeness).sum() - min(residual.misfit, 10))
