"""A training run that tests the new model against the old one on faces that it held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, no_progress, subrange
from faceloupe.core.data.faces import Face, LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.dense.scheme_model import built_in_rows
from faceloupe.core.detection.model import Model
from faceloupe.core.evaluation.predictors import Predictor, predict
from faceloupe.core.parallel.mapping import map_images
from faceloupe.core.training.adapting.adapt import Analysis, adapt, analyse
from faceloupe.core.training.comparison import Comparison, HeldOutImage, compare
from faceloupe.core.training.data.training_set import (
    Counts,
    TrainingSet,
    count_examples,
    gather,
    gather_backgrounds,
    known_points,
)
from faceloupe.core.training.dense.observations import Observer
from faceloupe.core.training.dense.scheme_learner import SchemeLearner
from faceloupe.core.training.folds import Fold, make_folds
from faceloupe.core.training.scratch import FEWEST_FACES, TrainingSettings, train_from_scratch

FEWEST_TO_RETRAIN = FEWEST_FACES * 5 // 4  # A fifth of the faces is held out.

# The shares of the progress bar at which these end, when adapting.
_CHECKING_END = 0.05
_ANALYSIS_END = 0.5


@dataclass(frozen=True, eq=False)
class Outcome:
    """A new model, which has learnt from every confirmed face, and the evidence on it."""

    model: Model
    unchanged: bool  # it is the old model over again
    comparison: Comparison | None  # None if there was only one face, so that none could be held out
    counts: Counts
    problems: tuple[str, ...]  # a line for each image that was left out because it could not be read
    left_out: tuple[str, ...] = ()  # lines that count the images that were left out for other causes
    first: bool = False  # the old model had only guessed at the landmarks, from the scheme's mean shape

    @property
    def no_worse(self) -> bool:
        """Whether the new model may replace the old one unasked."""
        return self.unchanged or self.first or (self.comparison is not None and self.comparison.no_worse)

    def finding(self) -> str:
        """The result of the comparison, in a few words."""
        return self.comparison.finding() if self.comparison else "untested"

    def verdict(self) -> str:
        """The result as one sentence."""
        return "There was nothing new to learn." if self.unchanged else f"The new model is {self.finding()}."

    def caveat(self) -> str:
        """Why the test is weak, if it is."""
        if self.unchanged:
            return ""
        if self.first:
            return "It is the first to learn these landmarks, so it takes over from a guess."
        if self.comparison is None:
            return "With only one confirmed face, clip or person, none could be held out. Confirm another for a test."
        if not self.comparison.independent:
            return "The old model had learnt from every face, which favours it. Confirm new faces for a fair test."
        return ""


def adapt_and_compare(old: Model, labels: LabelSet, *, seed: int = 0, progress: Reporter = no_progress) -> Outcome:
    """Cross-validate adapting `old`, then adapt it to all of `labels`. `seed` chooses the held-out faces."""
    old = old.for_scheme(labels.scheme)
    examples = gather(labels, subrange(progress, 0, _CHECKING_END))
    analysis = analyse(old, examples, subrange(progress, _CHECKING_END, _ANALYSIS_END))
    return _cross_validate(old, examples, analysis, seed=seed, progress=subrange(progress, _ANALYSIS_END, 1))


def learn_and_compare(observer: Observer, labels: LabelSet, *, progress: Reporter = no_progress) -> Outcome:
    """`adapt_and_compare` for the observer's model, learning only where the points belong, which is much quicker."""
    examples = gather(labels, subrange(progress, 0, _CHECKING_END))
    learner = SchemeLearner(observer, examples, subrange(progress, _CHECKING_END, _ANALYSIS_END))
    validating = subrange(progress, _ANALYSIS_END, 1)
    return _cross_validate(observer.model, examples, Analysis(learner, None), seed=0, progress=validating)


def _cross_validate(old: Model, examples: TrainingSet, analysis: Analysis, *, seed: int, progress: Reporter) -> Outcome:
    folds = make_folds(examples, old.trained_on, seed)
    share = 1 / (len(folds) + 1)  # Each fold is a run, and so is the final training.
    held_out = []
    for index, fold in enumerate(folds):
        trial = _prefixed(subrange(progress, index * share, (index + 1) * share), f"Trial {index + 1} of {len(folds)}")
        new = adapt(old, fold.training, analysis=analysis, progress=subrange(trial, 0, 0.5))
        if analysis.errors:
            held_out += _predict_held_out(old, new, fold, progress=subrange(trial, 0.5, 1))
        else:
            held_out += [each for image in fold.held_out if (each := analysis.learner.held_out(image, new)).sizes]
    final = _prefixed(subrange(progress, 1 - share, 1), "All faces")
    model = adapt(old, examples.labels, analysis=analysis, progress=final)
    comparison = compare(held_out, old.scheme, independent=folds[0].independent) if held_out else None
    return _outcome(old, model, comparison, examples=examples)


def retrain_and_compare(
    old: Model,
    labels: LabelSet,
    settings: TrainingSettings,
    backgrounds: Path | None,
    *,
    progress: Reporter = no_progress,
) -> Outcome:
    """Train from scratch on all but one fold, and test on that.

    A second such run would take minutes, so the model then learns the held-out faces by adapting.
    """
    background_paths, background_problems = gather_backgrounds(backgrounds, subrange(progress, 0, 0.002))
    examples = gather(labels, subrange(progress, 0.002, 0.01))
    folds = make_folds(examples, old.trained_on, settings.seed)
    if not folds or count_examples(folds[0].training).faces < FEWEST_FACES:
        raise FaceloupeError(f"training from scratch needs {FEWEST_FACES} confirmed faces, and more to test on")
    fold = folds[0]
    new = train_any_scheme(
        replace(examples, labels=fold.training),
        backgrounds=background_paths,
        settings=settings,
        progress=subrange(progress, 0.01, 0.95),
    )
    held_out = _predict_held_out(old, new, fold, progress=subrange(progress, 0.95, 0.96))
    comparison = compare(held_out, labels.scheme, independent=fold.independent)

    final = _prefixed(subrange(progress, 0.96, 1), "All faces")
    analysis = analyse(new, examples, subrange(final, 0, 0.6))
    adapting = subrange(final, 0.6, 1)
    # Its further sub-classifiers would be taken for the first columns of the grid.
    model = adapt(new, examples.labels, analysis=analysis, progress=lambda step: adapting(replace(step, cell=None)))
    outcome = _outcome(old, model, comparison, examples=examples)
    return replace(outcome, problems=outcome.problems + background_problems)


def train_any_scheme(
    examples: TrainingSet, *, backgrounds: Sequence[Path], settings: TrainingSettings, progress: Reporter
) -> Model:
    """Train the five-point stages from scratch. Any other scheme is then learnt on top of them, as in adapting."""
    labels = examples.labels
    if labels.scheme == FIVE_POINTS:
        return train_from_scratch(labels, backgrounds=backgrounds, settings=settings, progress=progress)
    if not all(labels.scheme.anchors):
        raise FaceloupeError(
            f"training from scratch needs the eyes, the nose tip and the mouth corners, and “{labels.scheme.name}” "
            "does not say where they all are; adapting works with any landmarks"
        )

    def anchored(face: Face) -> Face:
        return Face(labels.scheme.to_five(known_points(face)), confirmed=face.confirmed, box=face.box)

    images = tuple(replace(image, faces=tuple(map(anchored, image.faces)), false_faces=()) for image in labels.images)
    five_labels = replace(labels, images=images, scheme=FIVE_POINTS)
    model = train_from_scratch(
        five_labels, backgrounds=backgrounds, settings=settings, progress=subrange(progress, 0, 0.95)
    )
    model = model.for_scheme(labels.scheme)
    return SchemeLearner(Observer(model), examples, subrange(progress, 0.95, 1)).fit(model, labels)


def _outcome(old: Model, new: Model, comparison: Comparison | None, *, examples: TrainingSet) -> Outcome:
    return Outcome(
        model=new,
        unchanged=new.identity == old.identity,
        comparison=comparison,
        counts=count_examples(examples.labels),
        problems=examples.problems,
        left_out=examples.left_out,
        first=_is_guess(old, untested=comparison is None),
    )


def _is_guess(model: Model, *, untested: bool) -> bool:
    """Whether `model` has no claim to keep its place.

    An imported scheme's mean shape comes from the very labels that a test would hold out. A model that has learnt
    nothing more than that is a guess if it knows none of the landmarks, or lacks some and there can be no test.
    """
    if model.dense is None or len(model.dense.learnt_from):
        return False
    unknown = built_in_rows(model.scheme) < 0
    return bool(unknown.all() or (untested and unknown.any()))


def _predict_held_out(old: Model, new: Model, fold: Fold, *, progress: Reporter) -> list[HeldOutImage]:
    predict_both = partial(predict, [Predictor("Old", old), Predictor("New", new)])
    files = [image.file for image in fold.held_out]
    results, failures = map_images(predict_both, fold.training.root, files, "Comparing", progress)
    if failures:  # It was readable when the run began, and the final training would stumble on it too.
        raise FaceloupeError(next(iter(failures.values())))
    held_out = []
    for image in fold.held_out:
        before, after = (
            [face.points for face in faces if not face.suggested] for faces in results[image.file].predictions
        )
        held_out.append(HeldOutImage(image, before, after))
    return held_out


def _prefixed(progress: Reporter, prefix: str) -> Reporter:
    return lambda step: progress(replace(step, text=f"{prefix} · {step.text}"))
