"""Adapting a model to a user's labels, in seconds and without the data that it was first trained on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.progress import Reporter, no_progress, subrange
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.cascade.bootstrap import CascadeConfig, train_cascade
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.finder.screening import Finder
from faceloupe.core.detection.mirror_pairs import UNMIRRORED, pair_mask
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.refinement.exemplars import add_exemplars
from faceloupe.core.detection.refinement.regressor import Mirroring, Regressor
from faceloupe.core.media.pyramid import build_pyramid
from faceloupe.core.training.adapting.error_analysis import ErrorAnalysis, FaceErrors, analyse_errors
from faceloupe.core.training.adapting.finding_errors import learn_finding
from faceloupe.core.training.data.face_crops import FaceCrop
from faceloupe.core.training.data.negatives import NegativeImages
from faceloupe.core.training.data.training_set import TrainingSet, gather, is_box_only
from faceloupe.core.training.dense.observations import Observer
from faceloupe.core.training.dense.scheme_learner import SchemeLearner
from faceloupe.core.training.learners.cascade_finder import JUDGE, SCREEN, negative_windows, positive_windows
from faceloupe.core.training.learners.landmark_cascades import landmark_regions, negatives_in, positives_in
from faceloupe.core.training.learners.regressors import Starts

_FURTHER_COLUMN = CascadeConfig(
    detection_rates=(0.85,),
    false_alarm_rate=5e-4,
    positives=1000,
    negatives=1500,
    most_stages=12,
    most_learners=20,
)
_MOST_FINDER_COLUMNS = 4  # Each one slows every scan, so beyond these the newest is replaced.
_MOST_LANDMARK_COLUMNS = 10
_SURE_LOGIT = 8.0  # the log-odds that an exemplar gives a missed face; a false face gets twice as much against it
_EXEMPLARS_PER_FACE = 16


class Analysis(NamedTuple):
    """What a model makes of some labels, from which each cross-validation fold takes its own part."""

    learner: SchemeLearner
    errors: ErrorAnalysis | None  # None if only the places of the points are to be learnt


def analyse(model: Model, examples: TrainingSet, progress: Reporter = no_progress) -> Analysis:
    """Run `model`, which has the scheme of `examples`, on their images."""
    labels = examples.labels
    five_points = labels.scheme == FIVE_POINTS
    learner = SchemeLearner(Observer(model), examples, subrange(progress, 0, 0.4 if five_points else 0.8))
    for_finder = any(
        image.no_face or image.false_faces or any(map(is_box_only, image.faces)) for image in labels.images
    )
    # Labels of another scheme say nothing of the five points' cascades, and leave only the finder to mend.
    if not (five_points or for_finder or learner.missed_faces):
        return Analysis(learner, None)
    errors = analyse_errors(
        replace(model, dense=None),
        learner.as_five_points(labels),
        fingerprints=examples.fingerprints,
        progress=subrange(progress, 0.4 if five_points else 0.8, 1),
    )
    return Analysis(learner, errors)


def adapt(
    model: Model,
    labels: LabelSet,
    *,
    analysis: Analysis | None = None,
    progress: Reporter = no_progress,
) -> Model:
    """Adapt `model` to the confirmed faces, the deleted false faces and the "no face" images of `labels`.

    `analysis` is of this model on these labels, or on more that include them. Without one, it is made here.
    """
    model = model.for_scheme(labels.scheme)
    if analysis is None:
        examples = gather(labels, subrange(progress, 0, 0.05))
        labels = examples.labels
        analysis = analyse(model, examples, subrange(progress, 0.05, 0.6))
        progress = subrange(progress, 0.6, 1)
    if analysis.errors:
        five_labels = analysis.learner.as_five_points(labels)
        model = _adapt_search(model, five_labels, analysis.errors, subrange(progress, 0, 0.8))
        progress = subrange(progress, 0.8, 1)
    return analysis.learner.fit(model, labels, progress)


def _adapt_search(model: Model, labels: LabelSet, analysis: ErrorAnalysis, progress: Reporter) -> Model:
    """`model` with its face finders and the five points' cascades adapted to five-point `labels`."""
    errors = analysis.errors_in(labels)
    if not errors.faces:
        return replace(model, finder_memory=learn_finding(model, errors.examples))
    random = np.random.default_rng(0)
    finder = _refuse_false_faces(model.finder, errors.false_faces, errors.faces)
    missed = [face.crop for face in errors.faces if not face.found]
    if missed:
        negatives = analysis.negative_images(labels)
        finder = _accept_missed_faces(finder, missed, negatives, random=random, progress=subrange(progress, 0, 0.5))
    cascades = tuple(
        _adapt_cascade(model, landmark, errors.faces, random=random, progress=subrange(progress, 0.5, 1))
        for landmark in UNMIRRORED
    )
    return replace(model, finder=finder, finder_memory=learn_finding(model, errors.examples), cascades=cascades)


def _refuse_false_faces(finder: Finder, false_faces: list[np.ndarray], faces: list[FaceErrors]) -> Finder:
    """`finder`, refusing what looks like the false faces and unlike the true ones."""
    if not false_faces:
        return finder
    false = np.concatenate(false_faces)
    true = np.concatenate([face.judge_descriptors for face in faces])
    changes = np.minimum(0, -2 * _SURE_LOGIT - finder.judge.logits(false))
    exemplars = add_exemplars(finder.judge.memory, false, changes, protected=true)
    return replace(finder, judge=replace(finder.judge, memory=exemplars))


def _accept_missed_faces(
    finder: Finder,
    missed: list[FaceCrop],
    negatives: NegativeImages,
    *,
    random: np.random.Generator,
    progress: Reporter,
) -> Finder:
    """`finder` with a further sub-classifier for the faces that it missed, and regressors that let them through."""
    further = train_cascade(
        "face",
        positive_windows(missed, _FURTHER_COLUMN.positives, random=random),
        negative_windows(negatives),
        config=_FURTHER_COLUMN,
        random=random,
        progress=progress,
    )
    return Finder(
        cascade=_extended(finder.cascade, further, most_columns=_MOST_FINDER_COLUMNS),
        screen=_with_exemplars(finder.screen, missed, starts=SCREEN.starts, random=random),
        judge=_with_exemplars(finder.judge, missed, starts=JUDGE.starts, random=random),
    )


def _with_exemplars(
    regressor: Regressor,
    crops: list[FaceCrop],
    *,
    starts: Starts,
    random: np.random.Generator,
) -> Regressor:
    """`regressor` with exemplars that make it sure of the faces in `crops`."""
    by_crop = []
    for crop in crops:
        shapes = starts(np.tile(crop.shape, (_EXEMPLARS_PER_FACE, 1)), random)
        estimate = regressor.estimate(build_pyramid(crop.pixels), shapes, Mirroring.FIRST_HALF)
        by_crop.append(estimate.descriptors)
    descriptors = np.concatenate(by_crop)
    changes = np.maximum(0, _SURE_LOGIT - regressor.logits(descriptors))
    return replace(regressor, memory=add_exemplars(regressor.memory, descriptors, changes))


def _adapt_cascade(
    model: Model,
    landmark: int,
    faces: list[FaceErrors],
    *,
    random: np.random.Generator,
    progress: Reporter,
) -> Cascade:
    """The cascade of `landmark`, with a further sub-classifier for the points that it missed, as in the paper."""
    cascade = model.cascade_for(landmark)
    pair = pair_mask(landmark)
    missed = [replace(face.crop, known=face.unanswered) for face in faces if face.unanswered[pair].any()]
    if not missed:
        return cascade
    count = _FURTHER_COLUMN.positives
    missed_regions = landmark_regions(missed, landmark, count, random=random)
    all_regions = landmark_regions([face.crop for face in faces], landmark, 2 * count, random=random)
    further = train_cascade(
        FIVE_POINTS.names[landmark],
        positives_in(missed_regions),
        negatives_in(all_regions),
        config=_FURTHER_COLUMN,
        random=random,
        progress=progress,
    )
    return _extended(cascade, further, most_columns=_MOST_LANDMARK_COLUMNS)


def _extended(cascade: Cascade, further: Cascade, *, most_columns: int) -> Cascade:
    kept = cascade.columns
    if len(kept) >= most_columns:
        kept = kept[:-1]
    return Cascade(cascade.side, kept + further.columns)
