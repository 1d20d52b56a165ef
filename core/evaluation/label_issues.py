"""What may be wrong with one label, going by its shape and by the model's prediction for the face under it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.matching import face_size
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.shapes import fill_missing_points, fit_known_pose, to_complex
from faceloupe.core.data.sides import mirrored_names
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import Model
from faceloupe.core.formats.boxes import face_box
from faceloupe.core.media.images import to_grey

# Lengths are in face sizes.
SLIP = 0.15  # A point this far from a confident model's is as likely wrong as right.
_IMPOSSIBLE = 0.35  # misfit to the mean shape; heads turned far to the side stay below it
_LEAST_CONFIDENCE = 0.7  # mean over the points; on real faces the model is well above it
_SMALLEST_FACE = 2.0  # pixels
_LEAST_SLIP = 3.5  # pixels; on a tiny face, neither a person nor the model places a point better
_LEAST_FACE_CONFIDENCE = 0.2


@dataclass(frozen=True, eq=False)
class LabelResidual:
    """How a label differs from the model's prediction. If its sides are swapped, they are put right first."""

    offsets: np.ndarray  # complex (landmarks,): from the model's points to the label's, relative to the pose; or NaN
    confidence: np.ndarray  # (landmarks,): the model's, from 0 to 1
    swapped: np.ndarray  # bool (landmarks,): carries its mirror partner's name
    misfit: float  # to the mean shape
    outside: bool  # of the image, every point
    size: float = np.inf  # of the face, in pixels
    sees_face: bool = True


class UsualResidual(NamedTuple):
    """How a set's labels usually differ from the model's points, which is no mistake. Each is (landmarks,)."""

    bias: np.ndarray  # complex: the labeller's own idea of where each landmark belongs
    slip: np.ndarray  # the distance from there at which a point is as likely wrong as right


@dataclass(frozen=True)
class LabelIssue:
    """The likeliest thing to be wrong with a label."""

    suspicion: float  # from 0 to 1; above a half, it is more likely wrong than right
    reason: str
    landmark: int | None = None


def measure_residual(image: np.ndarray, model: Model, face: Face) -> LabelResidual | None:
    """Compare a label with the model's prediction. None for a single point, which gives nothing to start from."""
    known = np.isfinite(face.points[:, 0])
    if known.sum() < 2:
        return None
    inside = ((face.points > -1) & (face.points < image.shape[1::-1])).all(axis=1)
    outside = not inside.any()
    swapped = mirrored_names(face.points[None], model.scheme)[0] & (known | known[model.scheme.mirror])
    as_labelled = _residual(image, model, face, swapped=np.zeros_like(swapped), outside=outside)
    if not swapped.any():
        return as_labelled
    # Two eyes alone cannot show whether they are swapped or the face is upside down, so the model is asked both ways.
    put_right = _residual(image, model, face, swapped=swapped, outside=outside)
    return max(as_labelled, put_right, key=_agreement)


def diagnose(residual: LabelResidual | None, usual: UsualResidual, scheme: Scheme) -> LabelIssue:
    """The likeliest issue of a label with this residual."""
    if residual is None and len(scheme) == 1:
        return LabelIssue(0.0, "Not checked: a single point gives nothing to go by")
    if residual is None:
        return LabelIssue(0.5, "Impossible shape: only one point is placed")
    if residual.outside:
        return LabelIssue(1.0, "Impossible shape: the points are outside the image")
    if residual.swapped.any() and residual.misfit <= _IMPOSSIBLE:
        return _swapped_sides(residual.swapped, scheme)
    distances = np.nan_to_num(np.abs(residual.offsets - usual.bias))
    slips = distances / np.maximum(usual.slip, _LEAST_SLIP / residual.size)
    # Where the model doubts itself, a disagreement says less about the label.
    weighted = slips * (0.5 + 0.5 * residual.confidence)
    worst = int(weighted.argmax())
    times_limit = max(weighted[worst], residual.misfit / _IMPOSSIBLE)
    suspicion = float(1 - 1 / (1 + times_limit**4))
    others_are_close = np.delete(slips, worst).max() < max(1, slips[worst] / 2)
    others_are_sure = np.delete(residual.confidence, worst).mean() >= _LEAST_CONFIDENCE
    one_slipped = others_are_close and others_are_sure and slips[worst] > 1
    if residual.misfit > _IMPOSSIBLE and not one_slipped:
        return LabelIssue(max(suspicion, 0.9), "Impossible shape: no face has its points arranged like this")
    if suspicion < 0.2:
        return LabelIssue(suspicion, "Looks right")
    if others_are_close:
        title = scheme.titles[worst].lower()
        return LabelIssue(suspicion, f"Slipped point: {title} is {distances[worst]:.2f} off", worst)
    if not residual.sees_face:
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


def _residual(image: np.ndarray, model: Model, face: Face, *, swapped: np.ndarray, outside: bool) -> LabelResidual:
    """The residual of a label whose `swapped` points have first changed places with their partners."""
    scheme = model.scheme
    order = np.where(swapped, scheme.mirror, np.arange(len(scheme)))
    points = face.points[order]
    misfit = _misfit(to_complex(points), scheme)
    if outside or not np.isfinite(misfit):
        offsets = np.full(len(scheme), np.nan, complex)
        return LabelResidual(offsets, np.zeros(len(scheme)), swapped=swapped, misfit=misfit, outside=outside)
    start = _without_outlier(points, misfit, scheme)
    predictions = [pipeline.refit(to_grey(image), model, start)]
    if predictions[0].point_confidence.mean() < _LEAST_CONFIDENCE:
        # Refinement knows large faces that show both eyes. The finder also knows profiles and tiny faces.
        box = face.box or face_box(fill_missing_points(start, scheme), scheme)
        predictions.append(pipeline.place_in_box(image, model, box))
    visible = to_complex(face.visible_points[order])
    prediction = min(predictions, key=lambda each: np.nansum(np.abs(visible - to_complex(each.points))))
    predicted = to_complex(prediction.points)
    _, axis = fit_known_pose(predicted, scheme)
    # In profile the points crowd together, and understate the face.
    size = max(abs(axis), 0.8 * np.nan_to_num(face_size(Face(np.full_like(points, np.nan), box=face.box), scheme)))
    offsets = (visible - predicted) / axis * (abs(axis) / size)
    # A shape that is far from the mean is possible after all if the model sees the same.
    misfit = min(misfit, float(np.sqrt(np.nanmean(np.abs(to_complex(points) - predicted) ** 2))) / size)
    return LabelResidual(
        offsets,
        prediction.point_confidence,
        swapped=swapped,
        misfit=misfit,
        outside=outside,
        size=size,
        sees_face=any(map(_is_a_face, predictions)),
    )


def _is_a_face(prediction: Prediction) -> bool:
    if prediction.face_confidence is None:
        return bool(prediction.point_confidence.mean() >= _LEAST_CONFIDENCE)
    return prediction.face_confidence >= _LEAST_FACE_CONFIDENCE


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
    closeness = np.exp(-np.nan_to_num(np.abs(residual.offsets)) / SLIP)
    return float((residual.confidence * closeness).sum() - min(residual.misfit, 10))
