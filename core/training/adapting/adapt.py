"""Adapting a model to a user's labels, in seconds and without the data that it was first trained on."""

from dataclasses import replace

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Progress, Reporter, no_progress, subrange
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.cascade.bootstrap import CascadeConfig, train_cascade
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.cascade.locate import CASCADE_OF, UNMIRRORED
from faceloupe.core.detection.finder.screening import Finder
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.refinement.exemplars import add_exemplars
from faceloupe.core.media.pyramid import build_pyramid
from faceloupe.core.training.adapting.correction import fit_correction
from faceloupe.core.training.adapting.error_analysis import ErrorCache, FaceErrors
from faceloupe.core.training.data.face_crops import FaceCrop
from faceloupe.core.training.data.negatives import NegativeImages
from faceloupe.core.training.learners.cascade_finder import JUDGE, SCREEN, face_windows, scenery_windows
from faceloupe.core.training.learners.landmark_cascades import landmark_regions, negatives_in, positives_in

_RECIPE = CascadeConfig(
    (0.85,), false_alarm_rate=5e-4, positives=1000, negatives=1500, most_stages=12, most_learners=20
)
_MOST_FINDER_COLUMNS = 4  # Each one slows every scan, so beyond these the newest is replaced.
_MOST_LANDMARK_COLUMNS = 10
_SURE = 8.0  # the log-odds, for or against, that a remembered face is brought to


def adapt(
    model: Model, labels: LabelSet, *, progress: Reporter = no_progress, notebook: ErrorCache | None = None
) -> Model:
    """`model`, taught by the confirmed faces, the deleted false faces and the "no face" images of `labels`.

    Runs that start from the same model may share its `notebook`.
    """
    notebook = notebook or ErrorCache(model, labels.root)
    lessons = notebook.lessons(labels.images, subrange(progress, 0, 0.6))
    faces, fingerprints = [face for each in lessons for face in each.faces], {each.fingerprint for each in lessons}
    if not faces:
        raise FaceloupeError(f"{labels.root}: there is no confirmed face to learn from")
    random = np.random.default_rng(0)
    finder = _unlearn(model.finder, [face for each in lessons for face in each.false_faces], faces)
    if missed := [face.portrait for face in faces if not face.found]:
        finder = _learn(finder, missed, notebook.scenery(labels.images), random, subrange(progress, 0.6, 0.8))
    cascades = tuple(
        _adapt_cascade(model.cascade_for(owner), owner, faces, random, subrange(progress, 0.8, 0.95))
        for owner in UNMIRRORED
    )
    progress(Progress("Learning where the points belong", 0.95))
    descriptors, misses = np.array([face.descriptor for face in faces]), np.array([face.miss for face in faces])
    # An earlier correction is built on, unless it came from these same images: fitting them twice would overfit.
    earlier = set(model.adapted_on.tolist())
    if model.refiner.correction is None or 2 * len(earlier & fingerprints) > len(earlier):
        correction, earlier = fit_correction(descriptors, misses), set()
    else:
        kept = model.refiner.correction
        correction = kept + fit_correction(descriptors, misses - descriptors @ kept[:-1] - kept[-1])
    return Model(
        model.landmarks,
        finder,
        cascades,
        replace(model.refiner, correction=correction),
        np.array(sorted(model.trained_on | fingerprints)),
        np.array(sorted(earlier | fingerprints)),
    )


def _unlearn(finder: Finder, false_faces: list[np.ndarray], faces: list[FaceErrors]) -> Finder:
    """`finder`, refusing what looks like the false faces and unlike the true ones."""
    if not false_faces:
        return finder
    false, true, judge = np.concatenate(false_faces), np.concatenate([face.judged for face in faces]), finder.judge
    changes = np.minimum(0, -2 * _SURE - judge.logits(false))
    return replace(finder, judge=replace(judge, memory=add_exemplars(judge.memory, false, changes, spare=true)))


def _learn(
    finder: Finder, missed: list[FaceCrop], scenery: NegativeImages, random: np.random.Generator, progress: Reporter
) -> Finder:
    """`finder` with a further sub-classifier for the faces that it missed, and regressors that let them through."""
    positives = face_windows(missed, _RECIPE.positives, random)
    further = train_cascade("face", positives, scenery_windows(scenery), _RECIPE, random, progress)
    taught = []
    for regressor, plan in ((finder.screen, SCREEN), (finder.judge, JUDGE)):
        looks = [
            regressor.estimate(build_pyramid(each.pixels), plan.starts(np.tile(each.shape, (16, 1)), random), slice(8))
            for each in missed
        ]
        seen = np.concatenate([look.descriptors for look in looks])
        changes = np.maximum(0, _SURE - regressor.logits(seen))
        taught.append(replace(regressor, memory=add_exemplars(regressor.memory, seen, changes)))
    return Finder(_extended(finder.cascade, further, _MOST_FINDER_COLUMNS), *taught)


def _adapt_cascade(
    cascade: Cascade, landmark: int, faces: list[FaceErrors], random: np.random.Generator, progress: Reporter
) -> Cascade:
    """`cascade` with a further sub-classifier for the landmarks that it missed, as in the paper."""
    members = np.array(CASCADE_OF) == CASCADE_OF[landmark]
    missed = [replace(face.portrait, known=face.unanswered) for face in faces if face.unanswered[members].any()]
    if not missed:
        return cascade
    positives = positives_in(landmark_regions(missed, landmark, _RECIPE.positives, random))
    regions = landmark_regions([face.portrait for face in faces], landmark, 2 * _RECIPE.positives, random)
    further = train_cascade(FIVE_POINTS.names[landmark], positives, negatives_in(regions), _RECIPE, random, progress)
    return _extended(cascade, further, _MOST_LANDMARK_COLUMNS)


def _extended(cascade: Cascade, further: Cascade, most: int) -> Cascade:
    kept = cascade.columns if len(cascade.columns) < most else cascade.columns[:-1]
    return Cascade(cascade.side, kept + further.columns)
