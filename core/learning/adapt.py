"""Adapting a model to a user's labels, in seconds and without the data that it was first trained on."""

from dataclasses import replace

import numpy as np

from core.cascade.bootstrap import Recipe, train_cascade
from core.cascade.classifier import Cascade
from core.cascade.locate import CASCADE_OF, OWNERS
from core.errors import FaceloupeError
from core.faces import LabelSet
from core.finder.screening import Finder
from core.learning.correction import fit_correction
from core.learning.examples import landmark_regions, negatives_in, positives_in
from core.learning.finder import JUDGE, SCREEN, face_windows, scenery_windows
from core.learning.lessons import FaceLesson, Notebook
from core.learning.portraits import Portrait
from core.learning.scenery import Scenery
from core.model import Model
from core.progress import Reporter, Step, portion, silent
from core.pyramid import build_pyramid
from core.refinement.memory import remember
from core.scheme import SCHEME

_RECIPE = Recipe((0.85,), false_alarm_rate=5e-4, positives=1000, negatives=1500, most_stages=12, most_learners=20)
_MOST_FINDER_COLUMNS = 4  # Each one slows every scan, so beyond these the newest is replaced.
_MOST_LANDMARK_COLUMNS = 10
_SURE = 8.0  # the log-odds, for or against, that a remembered face is brought to


def adapt(model: Model, labels: LabelSet, *, progress: Reporter = silent, notebook: Notebook | None = None) -> Model:
    """`model`, taught by the confirmed faces, the deleted false faces and the "no face" images of `labels`.

    Runs that start from the same model may share its `notebook`.
    """
    notebook = notebook or Notebook(model, labels.root)
    lessons = notebook.lessons(labels.images, portion(progress, 0, 0.6))
    faces, fingerprints = [face for each in lessons for face in each.faces], {each.fingerprint for each in lessons}
    if not faces:
        raise FaceloupeError(f"{labels.root}: there is no confirmed face to learn from")
    random = np.random.default_rng(0)
    finder = _unlearn(model.finder, [face for each in lessons for face in each.false_faces], faces)
    if missed := [face.portrait for face in faces if not face.found]:
        finder = _learn(finder, missed, notebook.scenery(labels.images), random, portion(progress, 0.6, 0.8))
    cascades = tuple(
        _adapt_cascade(model.cascade_for(owner), owner, faces, random, portion(progress, 0.8, 0.95)) for owner in OWNERS
    )
    progress(Step("Learning where the points belong", 0.95))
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


def _unlearn(finder: Finder, false_faces: list[np.ndarray], faces: list[FaceLesson]) -> Finder:
    """`finder`, refusing what looks like the false faces and unlike the true ones."""
    if not false_faces:
        return finder
    false, true, judge = np.concatenate(false_faces), np.concatenate([face.judged for face in faces]), finder.judge
    changes = np.minimum(0, -2 * _SURE - judge.logits(false))
    return replace(finder, judge=replace(judge, memory=remember(judge.memory, false, changes, spare=true)))


def _learn(
    finder: Finder, missed: list[Portrait], scenery: Scenery, random: np.random.Generator, progress: Reporter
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
        taught.append(replace(regressor, memory=remember(regressor.memory, seen, changes)))
    return Finder(_extended(finder.cascade, further, _MOST_FINDER_COLUMNS), *taught)


def _adapt_cascade(
    cascade: Cascade, landmark: int, faces: list[FaceLesson], random: np.random.Generator, progress: Reporter
) -> Cascade:
    """`cascade` with a further sub-classifier for the landmarks that it missed, as in the paper."""
    members = np.array(CASCADE_OF) == CASCADE_OF[landmark]
    missed = [replace(face.portrait, known=face.unanswered) for face in faces if face.unanswered[members].any()]
    if not missed:
        return cascade
    positives = positives_in(landmark_regions(missed, landmark, _RECIPE.positives, random))
    regions = landmark_regions([face.portrait for face in faces], landmark, 2 * _RECIPE.positives, random)
    further = train_cascade(SCHEME.names[landmark], positives, negatives_in(regions), _RECIPE, random, progress)
    return _extended(cascade, further, _MOST_LANDMARK_COLUMNS)


def _extended(cascade: Cascade, further: Cascade, most: int) -> Cascade:
    kept = cascade.columns if len(cascade.columns) < most else cascade.columns[:-1]
    return Cascade(cascade.side, kept + further.columns)
