"""Which face finder a model runs, and how each one starts the stages that follow it."""

from dataclasses import replace
from functools import partial

import numpy as np

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.matching import mean_shape_in
from faceloupe.core.data.shapes import fill_missing, to_complex, to_points
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.network_finder.finder import PROPOSAL_THRESHOLD, find, fit_boxes
from faceloupe.core.detection.network_finder.image_pyramid import ImagePyramid
from faceloupe.core.detection.network_finder.result import Finding
from faceloupe.core.detection.own_detector import Detector
from faceloupe.core.detection.placement import BoxedFaces, place_in_boxes, trace_rough
from faceloupe.core.detection.refinement.regressor import Mirroring
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.detection.trace import FaceTrace
from faceloupe.core.media.pyramid import Pyramid


def uses_networks(model: Model, settings: Settings) -> bool:
    """Whether the convolutional finder runs, and not the cascade finder or a person's own detector."""
    return model.networks is not None and model.detector is None and settings.method is Method.AUTO


def find_with_networks(
    image: np.ndarray, pyramid: Pyramid, model: Model, settings: Settings, *, keep_maps: bool = False
) -> Finding:
    """Run the convolutional finder, with what adapting has taught it. `pyramid` is that of `image` in grey."""
    assert model.networks is not None
    memory = model.finder_memory
    return find(
        ImagePyramid(image),
        model.networks,
        settings,
        proposal_threshold=settings.proposal_logit(memory.proposal_threshold if memory else PROPOSAL_THRESHOLD),
        learnt_changes=partial(memory.logit_changes, pyramid, model.finder.judge.layout) if memory else None,
        keep_maps=keep_maps,
    )


def finder_inputs(model: Model, settings: Settings) -> tuple[float, ...]:
    """The settings that the finder's work depends on."""
    return (
        (settings.threshold, settings.min_face, settings.proposal_threshold) if uses_networks(model, settings) else ()
    )


def boxed(finding: Finding, rows: np.ndarray) -> BoxedFaces:
    """Some rows of `finding`, as the later stages take them."""
    return BoxedFaces(finding.verdicts, rows, finding.boxes[rows], finding.logits[rows])


def trace_box(image: np.ndarray, pyramid: Pyramid, model: Model, settings: Settings, box: Box) -> FaceTrace:
    """The stages after the finder, for a face that is known to be in `box`."""
    if model.networks is None or settings.method is Method.CASCADE:
        rough = judged_shape(pyramid, model, to_points(mean_shape_in(box)), pin=False)[0][0]
        face = trace_rough(pyramid, model, settings, rough)
        return replace(face, prediction=replace(face.prediction, box=box))
    boxes = np.array([box], float)
    verdicts = fit_boxes(ImagePyramid(image), model.networks, boxes)
    known = BoxedFaces(verdicts, np.zeros(1, int), boxes, np.full(1, np.inf))
    (face,) = place_in_boxes(pyramid, model, settings, known, always_points=True, keep_searches=True)
    return replace(face, row=None)


def judged_shape(pyramid: Pyramid, model: Model, points: np.ndarray, *, pin: bool) -> tuple[np.ndarray, np.ndarray]:
    """The cascade finder's shape, (1, landmarks), and log-odds for the face near `points`."""
    given = to_complex(points)
    pinned = np.isfinite(given) & pin
    shapes = fill_missing(given)[None]
    for mirroring in (Mirroring.NONE, Mirroring.ALL, Mirroring.NONE):
        judged = model.finder.judge.estimate(pyramid, shapes, mirroring)
        shapes = np.where(pinned, given, judged.shapes)
    return shapes, judged.logits


def own_detector(model: Model, settings: Settings) -> Detector | None:
    """The YuNet or SCRFD that runs in place of the model's finder, if any."""
    if model.detector is None or settings.method is not Method.AUTO:
        return None
    return partial(model.detector, threshold_shift=settings.threshold_logit)
