"""Face finder → landmark cascades → shape check → refinement → confidence. `trace` also keeps every stage's work."""

from dataclasses import replace
from time import perf_counter

import numpy as np

from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fill_missing, fit_pose, to_complex, to_points
from faceloupe.core.detection.cascade.locate import locate_landmarks
from faceloupe.core.detection.confidence import refined_predictions, voted_predictions
from faceloupe.core.detection.finder.screening import FACE_LOGIT, find_faces, suppress_duplicates
from faceloupe.core.detection.model import Model, default_model
from faceloupe.core.detection.refinement.refiner import Refined, check_shape, refine
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.detection.symmetry.locate import locate
from faceloupe.core.detection.trace import Candidates, FaceTrace, LandmarkSearch, Trace
from faceloupe.core.media.images import read_grey
from faceloupe.core.media.pyramid import Pyramid, build_pyramid

_DEFAULTS = Settings()
_LOGIT_PER_LANDMARK = 1.0  # what a candidate loses for each landmark that its cascade does not find


def detect(grey: np.ndarray, model: Model | None, settings: Settings = _DEFAULTS) -> list[Prediction]:
    """Every face in `grey`, uint8 (height, width), largest first. A `model` of None is the default one."""
    if settings.method is Method.SYMMETRY:
        prediction = locate(grey, settings.symmetry).prediction
        return [] if prediction is None else [prediction]
    model = model or default_model()
    pyramid = build_pyramid(grey)
    faces = _place(pyramid, model, settings, *find_faces(pyramid, model.finder), keep_searches=False)
    return [face.prediction for face in faces]


def trace(
    grey: np.ndarray, model: Model | None, settings: Settings = _DEFAULTS, *, previous: Trace | None = None
) -> Trace:
    """`detect`, with what each stage computed, and with the symmetry stages run inside each head.

    `previous` is a trace of the very same image. Stages whose inputs and settings are unchanged are taken from it.
    """
    whole = previous.symmetry if previous else None
    if settings.method is Method.SYMMETRY:
        result = locate(grey, settings.symmetry, previous=whole)
        found = [] if result.prediction is None else [result.prediction]
        faces = tuple(FaceTrace(prediction, None, (), None, None, (), result, {}) for prediction in found)
        return Trace(settings, None, None, faces, result, {})
    model = model or default_model()
    run = _trace_cascades(
        grey, model, settings, previous if previous and previous.model_identity == model.identity else None
    )
    if settings.method is Method.CASCADE:
        return run
    earlier = {
        face.rough.tobytes(): face.symmetry for face in (previous.faces if previous else ()) if face.rough is not None
    }
    heads = []
    for face in run.faces:
        assert face.rough is not None
        head = geometry.fit_similarity(FIVE_POINTS.mean_shape, face.rough)
        result = locate(grey, settings.symmetry, head=head, previous=earlier.get(face.rough.tobytes()))
        heads.append(replace(face, symmetry=result))
    return replace(run, faces=tuple(heads), symmetry=None if heads else locate(grey, settings.symmetry, previous=whole))


def complete(grey: np.ndarray, model: Model, points: np.ndarray) -> Prediction:
    """The face that has `points`, (landmarks, 2), where they are not NaN. At least two must be given."""
    return refined_predictions(*refine_from(build_pyramid(grey), model, points, pin=True))[0]


def refit(grey: np.ndarray, model: Model, points: np.ndarray) -> Prediction:
    """The model's own opinion of the face near `points`, without the finder's scan. At least two must be given."""
    return refined_predictions(*refine_from(build_pyramid(grey), model, points, pin=False))[0]


def refine_from(pyramid: Pyramid, model: Model, points: np.ndarray, *, pin: bool) -> tuple[Refined, np.ndarray]:
    """Judge and refine one face, starting from `points`: the refinement, and the face's log-odds."""
    given = to_complex(points)[None]
    shapes = fill_missing(given[0])[None]
    for mirrored in (None, slice(None), None):
        judged = model.finder.judge.estimate(pyramid, shapes, mirrored)
        shapes = np.where(np.isfinite(given) & pin, given, judged.shapes)
    return refine(pyramid, model.refiner, shapes, given if pin else None), judged.logits


def warm_up() -> None:
    """Load the default model and compile, or fetch from the cache, the loops of every method."""
    grey = read_grey(SAMPLES / "grace-hopper.jpg")
    trace(grey, None)
    locate(grey, _DEFAULTS.symmetry)


def _trace_cascades(grey: np.ndarray, model: Model, settings: Settings, previous: Trace | None) -> Trace:
    if previous and replace(previous.settings, symmetry=settings.symmetry) == settings:
        return replace(previous, settings=settings)
    start = perf_counter()
    pyramid = build_pyramid(grey)
    if previous and previous.candidates:
        candidates, seconds = previous.candidates, previous.seconds
    else:
        kept: list[Candidates] = []
        find_faces(pyramid, model.finder, kept)
        candidates, seconds = kept[0], {"finder": perf_counter() - start}
    rough, logits = to_complex(candidates.shapes[candidates.kept]), candidates.logits[candidates.kept]
    faces = _place(pyramid, model, settings, rough, logits, keep_searches=True)
    return Trace(settings, model.identity, candidates, tuple(faces), None, seconds)


def _place(
    pyramid: Pyramid, model: Model, settings: Settings, rough: np.ndarray, logits: np.ndarray, *, keep_searches: bool
) -> list[FaceTrace]:
    """Let the landmark cascades confirm the finder's faces, and place their points."""
    start = perf_counter()
    searches: list[list[LandmarkSearch]] = [[] for _ in rough]
    voted, support = np.empty_like(rough), np.empty(rough.shape)
    for index, shape in enumerate(rough):
        voted[index], support[index] = locate_landmarks(
            pyramid,
            model.cascades,
            shape,
            strategy=settings.strategy,
            vote_radius=settings.vote_radius,
            searches=searches[index] if keep_searches else None,
        )
    logits = logits - _LOGIT_PER_LANDMARK * (support == 0).sum(axis=1)
    kept = suppress_duplicates(rough, logits, FACE_LOGIT)
    if not len(kept):
        return []
    kept = kept[np.argsort(-np.abs(fit_pose(rough[kept])[1][:, 0]), kind="stable")]
    rough, logits, support = rough[kept], logits[kept], support[kept]
    voted = np.where(support > 0, voted[kept], rough)
    seconds = {"cascades": (perf_counter() - start) / len(kept)}
    checked, steps = None, []
    if settings.method is Method.CASCADE:
        predictions = voted_predictions(voted, support, logits)
    else:
        start = perf_counter()
        checked = check_shape(voted, rough)
        refined = refine(pyramid, model.refiner, checked)
        predictions, steps = refined_predictions(refined, logits), refined.steps
        seconds["refinement"] = (perf_counter() - start) / len(kept)
    return [
        FaceTrace(
            prediction=prediction,
            rough=to_points(rough[index]),
            searches=tuple(searches[kept[index]]),
            voted=to_points(voted[index]),
            checked=None if checked is None else to_points(checked[index]),
            steps=tuple(to_points(step[index]) for step in steps),
            symmetry=None,
            seconds=seconds,
        )
        for index, prediction in enumerate(predictions)
    ]
