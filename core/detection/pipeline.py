"""The pipeline: face finder → landmark cascades → shape check → refinement → confidence."""

from collections.abc import Iterable
from dataclasses import replace
from time import perf_counter

import numpy as np

from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.data import geometry
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fill_missing, to_complex, to_points
from faceloupe.core.detection.confidence import refined_predictions
from faceloupe.core.detection.dense.stage import by_id
from faceloupe.core.detection.finder.screening import find_faces
from faceloupe.core.detection.finders import (
    boxed,
    find_with_networks,
    finder_inputs,
    judged_shape,
    own_detector,
    trace_box,
    uses_networks,
)
from faceloupe.core.detection.model import Model, default_model
from faceloupe.core.detection.own_detector import Detector
from faceloupe.core.detection.placement import (
    confirm_and_place,
    place_detections,
    place_in_boxes,
    trace_rough,
)
from faceloupe.core.detection.refinement.refiner import Refined, refine
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.detection.symmetry.locate import locate
from faceloupe.core.detection.trace import Candidates, FaceTrace, Trace
from faceloupe.core.media.images import read_grey, to_grey
from faceloupe.core.media.pyramid import Pyramid, build_pyramid

_DEFAULTS = Settings()


def detect(
    image: np.ndarray,
    model: Model | None,
    settings: Settings = _DEFAULTS,
    *,
    suggestions: bool = False,
    detector: Detector | None = None,
) -> list[Prediction]:
    """Every face in `image`, uint8 RGB or grey, largest first. A `model` of None is the default one.

    With `suggestions`, the candidates that fell just short of the threshold follow, marked as `suggested`. A
    `detector` runs in place of the model's finder.
    """
    grey = to_grey(image)
    if settings.method is Method.SYMMETRY:
        return [face.prediction for face in trace(grey, model, settings).faces]
    model = model or default_model()
    pyramid = build_pyramid(grey)
    detector = detector or own_detector(model, settings)
    if detector:
        faces = place_detections(image, pyramid, model, settings, detector=detector, keep_searches=False)
        return [face.prediction for face in _in_scheme(pyramid, model, settings, faces)]
    if not uses_networks(model, settings):
        found = find_faces(pyramid, model.finder)
        rough, logits = found.shapes[found.kept], found.logits[found.kept]
        faces, _ = confirm_and_place(pyramid, model, settings, rough=rough, logits=logits, keep_searches=False)
        return [face.prediction for face in _in_scheme(pyramid, model, settings, faces)]
    finding = find_with_networks(image, pyramid, model, settings)
    faces = place_in_boxes(pyramid, model, settings, boxed(finding, finding.faces))
    predictions = [face.prediction for face in _in_scheme(pyramid, model, settings, faces)]
    if suggestions:
        faces = place_in_boxes(pyramid, model, settings, boxed(finding, finding.suggestions))
        predictions += [
            replace(face.prediction, suggested=True) for face in _in_scheme(pyramid, model, settings, faces)
        ]
    return predictions


def trace(
    image: np.ndarray,
    model: Model | None,
    settings: Settings = _DEFAULTS,
    *,
    previous: Trace | None = None,
) -> Trace:
    """Run `detect` and keep what each stage computed.

    The default method also runs the symmetry stages in the largest head; `with_symmetry` runs them in any other.
    `previous` is a trace of the very same image. Stages whose inputs and settings are unchanged are taken from it.
    """
    grey = to_grey(image)
    if settings.method is Method.SYMMETRY:
        eyes = _trace_symmetry(grey, settings, previous=previous)
        if model is None or model.scheme == FIVE_POINTS:
            return eyes
        faces = (
            replace(face, prediction=by_id(face.prediction, model.scheme), five=face.prediction) for face in eyes.faces
        )
        return replace(eyes, faces=tuple(faces))
    traced = _trace_model(image, grey, model or default_model(), settings, previous=previous)
    if settings.method is Method.CASCADE:
        return traced
    if not traced.faces:
        return replace(traced, symmetry=_trace_symmetry(grey, settings, previous=previous).symmetry)
    earlier = previous.faces if previous else ()
    largest, *others = traced.faces
    return replace(traced, faces=(with_symmetry(grey, largest, settings, earlier=earlier), *others), symmetry=None)


def trace_from(image: np.ndarray, model: Model | None, settings: Settings, start: Box | np.ndarray) -> FaceTrace:
    """Run the stages after the finder from a box, or from two or more of five points, as if a face were found there."""
    model = model or default_model()
    grey = to_grey(image)
    pyramid = build_pyramid(grey)
    if isinstance(start, Box):
        face = trace_box(image, pyramid, model, settings, start)
    else:
        face = trace_rough(pyramid, model, settings, fill_missing(to_complex(start)))
    (face,) = _in_scheme(pyramid, model, settings, [face], keep_searches=True)
    return with_symmetry(grey, face, settings, earlier=())


def place_in_box(image: np.ndarray, model: Model, box: Box) -> Prediction:
    """The face in a box that a person drew, at any turn or roll. It keeps the box, and always has points."""
    pyramid = build_pyramid(to_grey(image))
    return _in_scheme(pyramid, model, _DEFAULTS, [trace_box(image, pyramid, model, _DEFAULTS, box)])[0].prediction


def place_scheme(grey: np.ndarray, model: Model, five: Prediction) -> Prediction:
    """A five-point face with the landmarks of the model's scheme."""
    return _in_scheme(build_pyramid(grey), model, _DEFAULTS, [FaceTrace(five)])[0].prediction


def complete(grey: np.ndarray, model: Model, points: np.ndarray, *, near: np.ndarray | None = None) -> Prediction:
    """The face that has `points`, (landmarks, 2), where they are not NaN. At least two must be given.

    A scheme other than the five points is looked for at `near`, if that is given.
    """
    pyramid = build_pyramid(grey)
    face = _near(pyramid, model, points if near is None or model.scheme == FIVE_POINTS else near, pin=True)
    if model.dense is None:
        return face
    given = np.isfinite(points)
    drag = model.dense.start_drag(pyramid, face.points, held=given[:, 0])
    return replace(face, points=drag(np.where(given, points, face.points)))


def refit(grey: np.ndarray, model: Model, points: np.ndarray) -> Prediction:
    """The model's prediction for the face near `points`, without the finder's scan. At least two must be given."""
    return _near(build_pyramid(grey), model, points, pin=False)


def refine_from(pyramid: Pyramid, model: Model, points: np.ndarray, *, pin: bool) -> tuple[Refined, np.ndarray]:
    """Refine one face from five `points`, and give its log-odds too. With `pin`, the given points stay put."""
    shapes, logits = judged_shape(pyramid, model, points, pin=pin)
    refined = refine(pyramid, model.refiner, shapes, pinned=to_complex(points)[None] if pin else None)
    return refined, logits


def warm_up() -> None:
    """Load the default model and compile, or fetch from the cache, the kernels of every method."""
    grey = read_grey(SAMPLES / "grace-hopper.jpg")
    trace(grey, None)
    detect(grey, None, Settings(Method.CASCADE))
    locate(grey, _DEFAULTS.symmetry)


def _trace_symmetry(grey: np.ndarray, settings: Settings, *, previous: Trace | None) -> Trace:
    """The symmetry method on the whole image."""
    result = locate(grey, settings.symmetry, previous=previous.symmetry if previous else None)
    faces: tuple[FaceTrace, ...] = ()
    if result.prediction is not None:
        faces = (FaceTrace(result.prediction, symmetry=result),)
    return Trace(settings, model_identity=None, candidates=None, faces=faces, symmetry=result, seconds={})


def with_symmetry(
    grey: np.ndarray,
    face: FaceTrace,
    settings: Settings,
    *,
    earlier: tuple[FaceTrace, ...],
) -> FaceTrace:
    """`face` with the symmetry stages run inside its head. They reuse the work on an `earlier` face in that place."""
    if face.rough is None or not face.steps:  # A face too small to refine has no edges to speak of.
        return face
    in_same_place = (each for each in earlier if each.rough is not None and np.array_equal(each.rough, face.rough))
    previous = next((each.symmetry for each in in_same_place), None)
    head = geometry.fit_similarity(FIVE_POINTS.mean_shape, face.rough)
    return replace(face, symmetry=locate(grey, settings.symmetry, head=head, previous=previous))


def _trace_model(
    image: np.ndarray, grey: np.ndarray, model: Model, settings: Settings, *, previous: Trace | None
) -> Trace:
    """The stages that use the model."""
    if previous and previous.model_identity != model.identity:
        previous = None
    if previous and replace(previous.settings, symmetry=settings.symmetry) == settings:
        return replace(previous, settings=settings)
    start = perf_counter()
    pyramid = build_pyramid(grey)
    detector = own_detector(model, settings)
    if detector:
        faces = place_detections(image, pyramid, model, settings, detector=detector, keep_searches=True)
        faces = _in_scheme(pyramid, model, settings, faces, keep_searches=True)
        return Trace(settings, model.identity, candidates=None, faces=faces, symmetry=None, seconds={})
    if previous and previous.candidates and finder_inputs(model, previous.settings) == finder_inputs(model, settings):
        finding, candidates, seconds = previous.finding, previous.candidates, previous.seconds
    elif uses_networks(model, settings):
        finding = find_with_networks(image, pyramid, model, settings, keep_maps=True)
        seconds = {"finder": perf_counter() - start}
        candidates = Candidates.of(finding)
    else:
        finding, candidates = None, find_faces(pyramid, model.finder).traced()
        seconds = {"finder": perf_counter() - start}
    vetoed: tuple[FaceTrace, ...] = ()
    if finding:
        faces = place_in_boxes(pyramid, model, settings, boxed(finding, finding.faces), keep_searches=True)
    else:
        rough, logits = to_complex(candidates.shapes[candidates.kept]), candidates.logits[candidates.kept]
        faces, vetoed = confirm_and_place(pyramid, model, settings, rough=rough, logits=logits, keep_searches=True)
    faces = _in_scheme(pyramid, model, settings, faces, keep_searches=True)
    return Trace(settings, model.identity, candidates, faces, None, seconds=seconds, finding=finding, vetoed=vetoed)


def _in_scheme(
    pyramid: Pyramid, model: Model, settings: Settings, faces: Iterable[FaceTrace], *, keep_searches: bool = False
) -> tuple[FaceTrace, ...]:
    """Five-point `faces` with the landmarks of the model's scheme."""
    if model.dense is None:
        return tuple(faces)
    return tuple(model.dense.apply(pyramid, face, settings, keep_searches=keep_searches) for face in faces)


def _near(pyramid: Pyramid, model: Model, points: np.ndarray, *, pin: bool) -> Prediction:
    """The face near `points` of the model's scheme. With `pin`, those that are one of the five stay put."""
    if model.dense and model.scheme != FIVE_POINTS:
        points, pin = to_points(model.dense.reference_near(pyramid, points).five), False
    (five,) = refined_predictions(*refine_from(pyramid, model, points, pin=pin))
    return _in_scheme(pyramid, model, _DEFAULTS, [FaceTrace(five)])[0].prediction
