"""What may be wrong with one label, by its shape and by the model's opinion of the face under it."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import MEAN_SHAPE, fill_missing, fit_pose, to_complex
from faceloupe.core.data.sides import mirrored_names
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import Model

# Lengths are in face sizes.
_SLIP = 0.15  # A point this far from a sure model's is as likely wrong as right.
_IMPOSSIBLE = 0.35  # misfit to the mean shape; heads turned far to the side stay below it
_LOST = 0.7  # mean sureness; on real faces the model is well above it
_SMALLEST = 2.0  # pixels across a face


@dataclass(frozen=True, eq=False)
class LabelResidual:
    """The model's view of a labelled face. If the sides are swapped, it is of the label put right."""

    offsets: np.ndarray  # complex (landmarks,): from the model's points to the label's, in the face's frame; or NaN
    sureness: np.ndarray  # (landmarks,) from 0 to 1
    swapped: np.ndarray  # bool (landmarks,): carries its mirror partner's name
    misfit: float
    outside: bool  # of the image, every point


@dataclass(frozen=True)
class LabelIssue:
    """The likeliest thing to be wrong with a label."""

    suspicion: float  # from 0 to 1; above a half, it is more likely wrong than right
    reason: str
    landmark: int | None = None


def form_opinion(grey: np.ndarray, model: Model, face: Face) -> LabelResidual | None:
    """None for a label of a single point, which gives the model nothing to start from."""
    if np.isfinite(face.points[:, 0]).sum() < 2:
        return None
    inside = ((face.points > -1) & (face.points < grey.shape[::-1])).all(axis=1)
    known = np.isfinite(face.points[:, 0])
    swapped = mirrored_names(face.points[None], FIVE_POINTS)[0] & (known | known[FIVE_POINTS.mirror])
    readings = [np.zeros_like(swapped), swapped] if swapped.any() else [swapped]
    # Two eyes alone cannot show whether they are swapped or the face is upside down, so the model is asked both ways.
    return max((_read(grey, model, face, reading, not inside.any()) for reading in readings), key=_agreement)


def judge_label(opinion: LabelResidual | None, habit: np.ndarray) -> LabelIssue:
    """`habit`, complex (landmarks,), is where these labels usually lie from the model's points. It is no fault."""
    if opinion is None:
        return LabelIssue(0.5, "Impossible shape: only one point is placed")
    if opinion.outside:
        return LabelIssue(1.0, "Impossible shape: the points are outside the image")
    if opinion.swapped.any() and opinion.misfit <= _IMPOSSIBLE:
        pair = int(opinion.swapped.argmax())
        titles = f"{FIVE_POINTS.titles[pair]} and {FIVE_POINTS.titles[FIVE_POINTS.mirror[pair]]}".lower()
        return LabelIssue(0.99, f"Swapped sides: {titles if opinion.swapped.sum() == 2 else 'left and right'}", pair)
    distances = np.nan_to_num(np.abs(opinion.offsets - habit))
    # Where the model doubts itself, a disagreement says less about the label.
    weighted = distances * (0.5 + 0.5 * opinion.sureness)
    worst = int(weighted.argmax())
    suspicion = _chance(max(weighted[worst] / _SLIP, opinion.misfit / _IMPOSSIBLE))
    alone = np.delete(distances, worst).max() < max(_SLIP, distances[worst] / 2)
    slipped = alone and distances[worst] > _SLIP and np.delete(opinion.sureness, worst).mean() >= _LOST
    if opinion.misfit > _IMPOSSIBLE and not slipped:
        return LabelIssue(max(suspicion, 0.9), "Impossible shape: no face has its points arranged like this")
    if suspicion < 0.2:
        return LabelIssue(suspicion, "Looks right")
    if alone:
        return LabelIssue(
            suspicion, f"Slipped point: {FIVE_POINTS.titles[worst].lower()} is {distances[worst]:.2f} off", worst
        )
    if opinion.sureness.mean() < _LOST:
        return LabelIssue(suspicion, "Misplaced: the model sees no face under these points")
    return LabelIssue(suspicion, f"Slipped points: several are off, by up to {distances.max():.2f}", worst)


def misfit_of(shape: np.ndarray) -> float:
    """The root-mean-square distance of a complex shape's known points from the mean shape laid over them."""
    known = np.isfinite(shape)
    centre, axis = fit_pose(fill_missing(shape))
    if abs(axis.item()) < _SMALLEST:
        return np.inf
    return float(np.sqrt(np.mean(np.abs((shape - centre) / axis - MEAN_SHAPE)[known] ** 2)))


def _read(grey: np.ndarray, model: Model, face: Face, swapped: np.ndarray, outside: bool) -> LabelResidual:
    order = np.where(swapped, FIVE_POINTS.mirror, np.arange(len(FIVE_POINTS)))
    shape, start = to_complex(face.points[order]), face.points[order]
    misfit = misfit_of(shape)
    if misfit > _IMPOSSIBLE / 2 and np.isfinite(shape).sum() > 3:
        # One point far astray would drag the model's start off the face.
        without = [misfit_of(np.where(np.arange(len(shape)) == index, np.nan, shape)) for index in range(len(shape))]
        if min(without) < misfit / 2:
            start[np.argmin(without)] = np.nan
    if outside or not np.isfinite(misfit):
        return LabelResidual(np.full_like(shape, np.nan), np.zeros(len(shape)), swapped, misfit, outside)
    answer = pipeline.refit(grey, model, start)
    theirs = to_complex(answer.points)
    offsets = (to_complex(face.visible_points[order]) - theirs) / fit_pose(theirs)[1]
    return LabelResidual(offsets, answer.point_confidence, swapped, misfit, outside)


def _agreement(opinion: LabelResidual) -> float:
    closeness = np.exp(-np.nan_to_num(np.abs(opinion.offsets)) / _SLIP)
    return float((opinion.sureness * closeness).sum() - min(opinion.misfit, 10))


def _chance(ratio: float) -> float:
    return float(1 - 1 / (1 + ratio**4))
