"""The stages that follow a finder, for each face: landmark cascades → shape check → refinement → confidence."""

import math
from dataclasses import replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.shapes import fit_pose, to_complex, to_points
from faceloupe.core.detection.cascade.locate import Located, locate_landmarks
from faceloupe.core.detection.confidence import (
    UNREFINED_CONFIDENCE,
    refined_confidences,
    refined_predictions,
    voted_predictions,
)
from faceloupe.core.detection.finder.screening import FACE_LOGIT
from faceloupe.core.detection.finder.suppression import suppress_duplicates
from faceloupe.core.detection.logistic import probability
from faceloupe.core.detection.model import Model, default_networks
from faceloupe.core.detection.network_finder.finder import fit_boxes
from faceloupe.core.detection.network_finder.image_pyramid import ImagePyramid
from faceloupe.core.detection.network_finder.result import LEGIBLE_LOGIT, Verdicts
from faceloupe.core.detection.network_finder.verifier import box_sizes
from faceloupe.core.detection.own_detector import Detector, run_detector
from faceloupe.core.detection.refinement.refiner import Refined, check_shape, refine
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.detection.trace import Confirmation, FaceTrace
from faceloupe.core.media.pyramid import Pyramid

_LOGIT_PER_LANDMARK = 1.0  # what a candidate of the cascade finder loses for each landmark that is not found
_SMALLEST_WITH_POINTS = 5.5  # a face's size in pixels
_LARGEST_REFINEMENT = 0.3  # face sizes that refinement may move the visible points on average
_WIDTH_IN_SIZES = 2.2  # of a usual box


class BoxedFaces(NamedTuple):
    """Faces whose boxes the verifier has judged."""

    verdicts: Verdicts
    rows: np.ndarray  # (faces,) in `verdicts`
    boxes: np.ndarray  # (faces, 4)
    logits: np.ndarray  # (faces,): the log-odds of a face


def confirm_and_place(
    pyramid: Pyramid,
    model: Model,
    settings: Settings,
    *,
    rough: np.ndarray,
    logits: np.ndarray,
    keep_searches: bool,
) -> tuple[tuple[FaceTrace, ...], tuple[FaceTrace, ...]]:
    """Let the landmark cascades confirm the cascade finder's `rough` shapes, and place their points.

    Returns the faces, largest first, and the candidates that were not confirmed.
    """
    if not len(rough):
        return (), ()
    start = perf_counter()
    located, voted, support = _vote(pyramid, model, settings, rough=rough, keep_searches=keep_searches)
    logits = logits - _LOGIT_PER_LANDMARK * (support == 0).sum(axis=1)
    least_logit = FACE_LOGIT + settings.threshold_logit
    sizes = np.abs(fit_pose(rough)[1][:, 0])
    wide_enough = sizes * _WIDTH_IN_SIZES >= settings.min_face
    kept = suppress_duplicates(rough, logits, least_logit=least_logit)
    kept = kept[wide_enough[kept]]
    kept = kept[np.argsort(-sizes[kept], kind="stable")]
    seconds = {"cascades": (perf_counter() - start) / len(rough)}
    traces = [
        FaceTrace(
            prediction=prediction,
            rough=to_points(rough[index]),
            searches=located[index].searches,
            voted=to_points(voted[index]),
            seconds=seconds,
            confirmation=Confirmation(float(logits[index]), least_logit, bool(wide_enough[index])),
        )
        for index, prediction in enumerate(voted_predictions(voted, support, logits))
    ]
    vetoed = tuple(face for index, face in enumerate(traces) if index not in kept)
    if settings.method is Method.CASCADE or not len(kept):
        return tuple(traces[index] for index in kept), vetoed

    start = perf_counter()
    checked = check_shape(voted[kept], rough[kept])
    refined = refine(pyramid, model.refiner, checked)
    predictions = refined_predictions(refined, logits[kept])
    seconds = seconds | {"refinement": (perf_counter() - start) / len(kept)}
    faces = tuple(
        replace(
            traces[index],
            prediction=predictions[rank],
            checked=to_points(checked[rank]),
            steps=tuple(to_points(step[rank]) for step in refined.steps),
            seconds=seconds,
        )
        for rank, index in enumerate(kept.tolist())
    )
    return faces, vetoed


def place_in_boxes(
    pyramid: Pyramid,
    model: Model,
    settings: Settings,
    faces: BoxedFaces,
    *,
    always_points: bool = False,
    keep_searches: bool = False,
) -> tuple[FaceTrace, ...]:
    """Place the points of `faces`, largest first. None is refused, since the cascades know only clear frontal faces.

    A face that is too small or blurred keeps only its box, unless `always_points` is set.
    """
    if not len(faces.rows):
        return ()
    rough = to_complex(faces.verdicts.points[faces.rows])
    hidden = faces.verdicts.hidden[faces.rows] > 0
    sizes = np.abs(fit_pose(rough)[1][:, 0])
    sharp = faces.verdicts.legible[faces.rows] > LEGIBLE_LOGIT
    legible = (sharp & (sizes >= _SMALLEST_WITH_POINTS)) | always_points
    confidences = np.zeros(rough.shape)
    chances = probability(faces.logits).tolist()
    points = np.full_like(rough, complex(np.nan, np.nan))
    stages: dict[int, dict[str, Any]] = {}
    pointed = legible.nonzero()[0]
    if len(pointed):
        work, refined = _refine_rough(pyramid, model, settings, rough=rough[pointed], keep_searches=keep_searches)
        improved = _is_improved(refined, rough[pointed], hidden[pointed], sizes[pointed])
        stages = {index: work[rank] | {"improved": improved[rank]} for rank, index in enumerate(pointed.tolist())}
        points[pointed] = np.where(improved, refined.shapes, rough[pointed] + refined.corrections)
        confidences[pointed] = np.where(improved, refined_confidences(refined), UNREFINED_CONFIDENCE)
    placed = []
    for index in (-box_sizes(faces.boxes)).argsort(kind="stable").tolist():
        prediction = Prediction(
            points=to_points(points[index]),
            confidence=chances[index] * (math.prod(confidences[index].tolist()) if legible[index] else 1),
            point_confidence=confidences[index],
            box=Box(*faces.boxes[index].tolist()),
            occluded=hidden[index] & legible[index],
            face_confidence=chances[index],
        )
        row = int(faces.rows[index])
        placed.append(FaceTrace(prediction, rough=faces.verdicts.points[row], row=row, **stages.get(index, {})))
    return tuple(placed)


def place_detections(
    image: np.ndarray, pyramid: Pyramid, model: Model, settings: Settings, *, detector: Detector, keep_searches: bool
) -> tuple[FaceTrace, ...]:
    """Place points on the faces that a person's own detector finds. Its boxes, scores and any points are kept."""
    colour = ImagePyramid(image)
    found = run_detector(detector, colour.level(0))
    rows = (found.boxes[:, 2] - found.boxes[:, 0] >= settings.min_face).nonzero()[0]
    if not len(rows):
        return ()
    verdicts = fit_boxes(colour, model.networks or default_networks(), found.boxes)
    certain = BoxedFaces(verdicts, rows, found.boxes[rows], np.full(len(rows), np.inf))
    faces = []
    for face in place_in_boxes(pyramid, model, settings, certain, keep_searches=keep_searches):
        score = float(found.scores[face.row])
        points = found.points[face.row]
        if np.isfinite(points).any():
            sure = score * np.isfinite(points[:, 0])
            faces.append(FaceTrace(Prediction(points, score, sure, face.prediction.box, face_confidence=score)))
        else:
            scored = replace(face.prediction, confidence=score * face.prediction.confidence, face_confidence=score)
            faces.append(replace(face, prediction=scored, row=None))
    return tuple(faces)


def trace_rough(pyramid: Pyramid, model: Model, settings: Settings, rough: np.ndarray) -> FaceTrace:
    """Run the cascades, and under `auto` the refinement, from one complex shape that is taken to be a face."""
    certain = np.full(1, np.inf)
    if settings.method is not Method.CASCADE:
        (work,), refined = _refine_rough(pyramid, model, settings, rough=rough[None], keep_searches=True)
        return FaceTrace(refined_predictions(refined, certain)[0], rough=to_points(rough), **work)
    (located,), voted, support = _vote(pyramid, model, settings, rough=rough[None], keep_searches=True)
    (prediction,) = voted_predictions(voted, support, certain)
    return FaceTrace(prediction, rough=to_points(rough), searches=located.searches, voted=prediction.points)


def _vote(
    pyramid: Pyramid, model: Model, settings: Settings, *, rough: np.ndarray, keep_searches: bool
) -> tuple[list[Located], np.ndarray, np.ndarray]:
    """Run the landmark cascades: their work, their answers with the rough point for none, and each one's support."""
    located = [
        locate_landmarks(
            pyramid,
            model.cascades,
            shape,
            strategy=settings.strategy,
            vote_radius=settings.vote_radius,
            keep_searches=keep_searches,
        )
        for shape in rough
    ]
    support = np.array([face.support for face in located])
    return located, np.where(support > 0, [face.shape for face in located], rough), support


def _refine_rough(
    pyramid: Pyramid, model: Model, settings: Settings, *, rough: np.ndarray, keep_searches: bool
) -> tuple[list[dict[str, Any]], Refined]:
    """Run the cascades, the shape check and the refinement on complex shapes that are taken to be faces.

    Returns each face's work, as fields of `FaceTrace`, and the refinement's result.
    """
    start = perf_counter()
    located, voted, _ = _vote(pyramid, model, settings, rough=rough, keep_searches=keep_searches)
    voted_at = perf_counter()
    checked = check_shape(voted, rough)
    refined = refine(pyramid, model.refiner, checked)
    seconds = {"cascades": (voted_at - start) / len(rough), "refinement": (perf_counter() - voted_at) / len(rough)}
    work = [
        {
            "searches": located[index].searches,
            "voted": to_points(voted[index]),
            "checked": to_points(checked[index]),
            "steps": tuple(to_points(step[index]) for step in refined.steps),
            "seconds": seconds,
        }
        for index in range(len(rough))
    ]
    return work, refined


def _is_improved(refined: Refined, rough: np.ndarray, hidden: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Which points, (faces, landmarks), refinement places better than the verifier.

    It was trained on faces with both eyes in view. It guesses at a hidden point, and a long move means it is lost.
    """
    moves = np.abs(refined.shapes - refined.corrections - rough) / sizes[:, None]
    visible = ~hidden
    mean_moves = (moves * visible).sum(axis=1) / np.maximum(visible.sum(axis=1), 1)
    return visible & (mean_moves <= _LARGEST_REFINEMENT)[:, None]
