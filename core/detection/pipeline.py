"""The pipeline: face finder → landmark cascades → shape check → refinement → confidence."""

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
from faceloupe.core.detection.finder.screening import FACE_LOGIT, find_faces
from faceloupe.core.detection.finder.suppression import suppress_duplicates
from faceloupe.core.detection.model import Model, default_model
from faceloupe.core.detection.refinement.refiner import Refined, check_shape, refine
from faceloupe.core.detection.refinement.regressor import Mirroring
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.detection.symmetry.locate import locate
from faceloupe.core.detection.trace import FaceTrace, Trace
from faceloupe.core.media.images import read_grey
from faceloupe.core.media.pyramid import Pyramid, build_pyramid

_DEFAULTS = Settings()
_LOGIT_PER_LANDMARK = 1.0  # what a candidate loses for each landmark that its cascade does not find


def detect(grey: np.ndarray, model: Model | None, settings: Settings = _DEFAULTS) -> list[Prediction]:
    """Every face in `grey`, uint8 (height, width), largest first. A `model` of None is the default one."""
    if settings.method is Method.SYMMETRY:
        faces = _trace_symmetry(grey, settings, previous=None).faces
    else:
        model = model or default_model()
        pyramid = build_pyramid(grey)
        found = find_faces(pyramid, model.finder)
        faces = _place_landmarks(
            pyramid,
            model,
            settings,
            rough=found.shapes[found.kept],
            logits=found.logits[found.kept],
            keep_searches=False,
        )
    return [face.prediction for face in faces]


def trace(
    grey: np.ndarray,
    model: Model | None,
    settings: Settings = _DEFAULTS,
    *,
    previous: Trace | None = None,
) -> Trace:
    """Run `detect` and keep what each stage computed. The default method also runs the symmetry stages in each head.

    `previous` is a trace of the very same image. Stages whose inputs and settings are unchanged are taken from it.
    """
    if settings.method is Method.SYMMETRY:
        return _trace_symmetry(grey, settings, previous=previous)
    traced = _trace_model(grey, model or default_model(), settings, previous=previous)
    if settings.method is Method.CASCADE:
        return traced
    if not traced.faces:
        return replace(traced, symmetry=_trace_symmetry(grey, settings, previous=previous).symmetry)
    earlier = previous.faces if previous else ()
    faces = tuple(_with_symmetry(grey, face, settings, earlier=earlier) for face in traced.faces)
    return replace(traced, faces=faces, symmetry=None)


def complete(grey: np.ndarray, model: Model, points: np.ndarray) -> Prediction:
    """The face that has `points`, (landmarks, 2), where they are not NaN. At least two must be given."""
    refined, logits = refine_from(build_pyramid(grey), model, points, pin=True)
    return refined_predictions(refined, logits)[0]


def refit(grey: np.ndarray, model: Model, points: np.ndarray) -> Prediction:
    """The model's prediction for the face near `points`, without the finder's scan. At least two must be given."""
    refined, logits = refine_from(build_pyramid(grey), model, points, pin=False)
    return refined_predictions(refined, logits)[0]


def refine_from(pyramid: Pyramid, model: Model, points: np.ndarray, *, pin: bool) -> tuple[Refined, np.ndarray]:
    """Refine one face, starting from `points`, and give its log-odds too. With `pin`, the given points stay put."""
    given = to_complex(points)
    pinned = np.isfinite(given) & pin
    shapes = fill_missing(given)[None]
    for mirroring in (Mirroring.NONE, Mirroring.ALL, Mirroring.NONE):
        judged = model.finder.judge.estimate(pyramid, shapes, mirroring)
        shapes = np.where(pinned, given, judged.shapes)
    refined = refine(pyramid, model.refiner, shapes, pinned=given[None] if pin else None)
    return refined, judged.logits


def warm_up() -> None:
    """Load the default model and compile, or fetch from the cache, the kernels of every method."""
    grey = read_grey(SAMPLES / "grace-hopper.jpg")
    trace(grey, None)
    locate(grey, _DEFAULTS.symmetry)


def _trace_symmetry(grey: np.ndarray, settings: Settings, *, previous: Trace | None) -> Trace:
    """The symmetry method on the whole image."""
    result = locate(grey, settings.symmetry, previous=previous.symmetry if previous else None)
    faces: tuple[FaceTrace, ...] = ()
    if result.prediction is not None:
        face = FaceTrace(
            prediction=result.prediction,
            rough=None,
            searches=(),
            voted=None,
            checked=None,
            steps=(),
            symmetry=result,
            seconds={},
        )
        faces = (face,)
    return Trace(settings, model_identity=None, candidates=None, faces=faces, symmetry=result, seconds={})


def _with_symmetry(
    grey: np.ndarray,
    face: FaceTrace,
    settings: Settings,
    *,
    earlier: tuple[FaceTrace, ...],
) -> FaceTrace:
    """`face` with the symmetry stages run inside its head. They reuse the work on an `earlier` face in that place."""
    assert face.rough is not None
    in_same_place = (each for each in earlier if each.rough is not None and np.array_equal(each.rough, face.rough))
    previous = next((each.symmetry for each in in_same_place), None)
    head = geometry.fit_similarity(FIVE_POINTS.mean_shape, face.rough)
    return replace(face, symmetry=locate(grey, settings.symmetry, head=head, previous=previous))


def _trace_model(grey: np.ndarray, model: Model, settings: Settings, *, previous: Trace | None) -> Trace:
    """The stages that use the model."""
    if previous and previous.model_identity != model.identity:
        previous = None
    if previous and replace(previous.settings, symmetry=settings.symmetry) == settings:
        return replace(previous, settings=settings)
    start = perf_counter()
    pyramid = build_pyramid(grey)
    if previous and previous.candidates:
        candidates = previous.candidates
        seconds = previous.seconds
    else:
        candidates = find_faces(pyramid, model.finder).traced()
        seconds = {"finder": perf_counter() - start}
    faces = _place_landmarks(
        pyramid,
        model,
        settings,
        rough=to_complex(candidates.shapes[candidates.kept]),
        logits=candidates.logits[candidates.kept],
        keep_searches=True,
    )
    return Trace(settings, model.identity, candidates, faces=faces, symmetry=None, seconds=seconds)


def _place_landmarks(
    pyramid: Pyramid,
    model: Model,
    settings: Settings,
    *,
    rough: np.ndarray,
    logits: np.ndarray,
    keep_searches: bool,
) -> tuple[FaceTrace, ...]:
    """Let the landmark cascades confirm the finder's `rough` shapes, and place their points, largest face first."""
    if not len(rough):
        return ()
    start = perf_counter()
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
    voted = np.where(support > 0, [face.shape for face in located], rough)
    logits = logits - _LOGIT_PER_LANDMARK * (support == 0).sum(axis=1)
    kept = suppress_duplicates(rough, logits, least_logit=FACE_LOGIT)
    if not len(kept):
        return ()
    if len(kept) > 1:
        _, axes = fit_pose(rough[kept])
        kept = kept[np.argsort(-np.abs(axes[:, 0]), kind="stable")]
    seconds = {"cascades": (perf_counter() - start) / len(kept)}

    checked = None
    steps = []
    if settings.method is Method.CASCADE:
        predictions = voted_predictions(voted[kept], support[kept], logits[kept])
    else:
        start = perf_counter()
        checked = check_shape(voted[kept], rough[kept])
        refined = refine(pyramid, model.refiner, checked)
        predictions = refined_predictions(refined, logits[kept])
        steps = refined.steps
        seconds["refinement"] = (perf_counter() - start) / len(kept)
    return tuple(
        FaceTrace(
            prediction=predictions[rank],
            rough=to_points(rough[index]),
            searches=located[index].searches,
            voted=to_points(voted[index]),
            checked=None if checked is None else to_points(checked[rank]),
            steps=tuple(to_points(step[rank]) for step in steps),
            symmetry=None,
            seconds=seconds,
        )
        for rank, index in enumerate(kept.tolist())
    )
