"""Training the paper's bidirectional cascade for a landmark of any scheme."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, no_progress, subrange
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.data.shapes import fit_pose
from faceloupe.core.detection.cascade.bootstrap import train_cascade
from faceloupe.core.detection.dense.reference import PIPELINE_FIVE
from faceloupe.core.detection.dense.stage import DenseStage, LandmarkCascade
from faceloupe.core.detection.model import Model
from faceloupe.core.training.data.training_set import gather, known_points, usable_faces
from faceloupe.core.training.dense.learner import Example
from faceloupe.core.training.dense.observations import Observer
from faceloupe.core.training.learners.landmark_cascades import (
    REGION_SIDE,
    jittered_regions,
    negatives_in,
    positives_in,
    windows_of,
)
from faceloupe.core.training.scratch import TrainingSettings

FEWEST_FACES = 5


def rows_named(scheme: Scheme, names: Sequence[str]) -> list[int]:
    """The rows of the landmarks that have these names, for which cascades can be trained."""
    for name in names:
        if name not in scheme.names:
            raise FaceloupeError(f"“{name}” is no landmark of “{scheme.name}”, whose first is {scheme.names[0]}")
        if scheme.ids[scheme.names.index(name)] in FIVE_POINTS.ids:
            raise FaceloupeError(f"{name} is one of the five points, which have their cascades already")
    return sorted({scheme.names.index(name) for name in names})


def with_cascades(
    model: Model,
    labels: LabelSet,
    rows: Sequence[int],
    *,
    settings: TrainingSettings,
    progress: Reporter = no_progress,
) -> Model:
    """`model`, which has the scheme of `labels`, with a cascade for each of `rows`, for the cascade method to use."""
    scheme = labels.scheme
    training_set = gather(labels, subrange(progress, 0, 0.05))
    observed = Observer(model).observe(training_set, subrange(progress, 0.05, 0.2))
    examples = [each.example for by_index in observed.values() for each in by_index.values()]
    stage = model.dense or DenseStage.of(scheme)
    cascades = {each.landmark: each for each in stage.cascades}
    for done, row in enumerate(rows):
        faces = sum(bool(np.isfinite(example.local[row])) for example in examples)
        if faces < FEWEST_FACES:
            raise FaceloupeError(
                f"{scheme.names[row]} is labelled and visible on {faces or 'none'} of the faces, and a cascade needs it"
                f" on at least {FEWEST_FACES}"
            )
        effort = settings.effort_for(faces)
        random = np.random.default_rng(settings.seed)
        regions = scheme_regions(examples, scheme, row, count=round(settings.positives * effort), random=random)
        cascade = train_cascade(
            scheme.names[row],
            positives_in(regions),
            negatives_in(regions),
            config=settings.cascade_config().scaled(effort),
            random=random,
            progress=subrange(progress, 0.2 + 0.8 * done / len(rows), 0.2 + 0.8 * (done + 1) / len(rows)),
        )
        cascades[scheme.ids[row]] = LandmarkCascade(scheme.ids[row], cascade)
    fingerprints = np.array(sorted(model.trained_on | set(training_set.fingerprints.values())))
    stage = replace(stage, cascades=tuple(cascades.values()), derived_from="")
    return replace(model, dense=stage, fingerprints=fingerprints)


def scheme_windows(model: Model, labels: LabelSet, row: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`count` positives and as many negatives of a landmark, to show; none if no face has it."""
    showing = [
        image for image in labels.images if any(np.isfinite(known_points(face)[row, 0]) for face in usable_faces(image))
    ]
    examples = []
    if showing:
        observed = Observer(model).observe(
            gather(replace(labels, images=tuple(showing[:count])), no_progress), no_progress
        )
        examples = [each.example for by_index in observed.values() for each in by_index.values()]
    random = np.random.default_rng(0)
    return windows_of(scheme_regions(examples, labels.scheme, row, count=count, random=random), random)


def scheme_regions(
    examples: Sequence[Example], scheme: Scheme, row: int, *, count: int, random: np.random.Generator
) -> np.ndarray:
    """Up to `count` patches around a landmark, and in a mirror around its partner, in varied light."""
    views = [(row, False), (scheme.mirror[row], True)] if scheme.landmarks[row].mirror else [(row, False)]
    shown = [(each, at, mirrored) for each in examples for at, mirrored in views if np.isfinite(each.local[at])]
    if not shown:
        return np.empty((0, REGION_SIDE, REGION_SIDE), np.uint8)
    each_count = -(-count // len(shown))
    by_view = []
    for example, at, mirrored in shown:
        face = example.reference.face
        _, axis = fit_pose(face.to_image(example.reference.local[PIPELINE_FIVE]))
        centres = np.full(each_count, face.to_image(example.local[at]))
        regions = jittered_regions(face.pyramid, centres, axis, mirrored=np.full(each_count, mirrored), random=random)
        gammas = np.exp(random.normal(0, 0.3, (each_count, 1, 1)))
        noise = random.normal(0, random.uniform(0, 5, (each_count, 1, 1)), regions.shape)
        by_view.append(np.clip(255 * (regions / 255) ** gammas + noise, 0, 255).astype(np.uint8))
    return random.permutation(np.concatenate(by_view))[:count]
