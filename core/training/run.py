"""A training run that tests the new model against the old one on faces that it held out."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, no_progress, subrange
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.detection.model import Model
from faceloupe.core.evaluation.predictors import Predictor, predict
from faceloupe.core.parallel.mapping import map_images
from faceloupe.core.training.adapting.adapt import adapt
from faceloupe.core.training.adapting.error_analysis import analyse_errors
from faceloupe.core.training.comparison import Comparison, HeldOutImage, compare
from faceloupe.core.training.data.training_set import Counts, TrainingSet, count_examples, gather, gather_backgrounds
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

    @property
    def no_worse(self) -> bool:
        """Whether the new model may replace the old one unasked."""
        return self.unchanged or (self.comparison is not None and self.comparison.no_worse)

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
        if self.comparison is None:
            return "With only one confirmed face, none could be held out. Confirm another for a test."
        if not self.comparison.independent:
            return "The old model had learnt from every face, which favours it. Confirm new faces for a fair test."
        return ""


def adapt_and_compare(old: Model, labels: LabelSet, *, seed: int = 0, progress: Reporter = no_progress) -> Outcome:
    """Cross-validate adapting `old`, then adapt it to all of `labels`. `seed` chooses the held-out faces."""
    examples = gather(labels, subrange(progress, 0, _CHECKING_END))
    folds = make_folds(examples, old.trained_on, seed)
    analysis = analyse_errors(
        old,
        examples.labels,
        fingerprints=examples.fingerprints,
        progress=subrange(progress, _CHECKING_END, _ANALYSIS_END),
    )
    # Each fold is a run, and so is the final training.
    share_per_run = (1 - _ANALYSIS_END) / (len(folds) + 1)
    held_out = []
    for index, fold in enumerate(folds):
        start = _ANALYSIS_END + index * share_per_run
        trial = _prefixed(subrange(progress, start, start + share_per_run), f"Trial {index + 1} of {len(folds)}")
        new = adapt(old, fold.training, analysis=analysis, progress=subrange(trial, 0, 0.5))
        held_out += _predict_held_out(old, new, fold, progress=subrange(trial, 0.5, 1))
    final = _prefixed(subrange(progress, 1 - share_per_run, 1), "All faces")
    model = adapt(old, examples.labels, analysis=analysis, progress=final)
    comparison = None
    if folds:
        comparison = compare(held_out, labels.scheme, independent=folds[0].independent)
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
    new = train_from_scratch(
        fold.training,
        backgrounds=background_paths,
        settings=settings,
        progress=subrange(progress, 0.01, 0.95),
    )
    held_out = _predict_held_out(old, new, fold, progress=subrange(progress, 0.95, 0.96))
    comparison = compare(held_out, labels.scheme, independent=fold.independent)

    final = _prefixed(subrange(progress, 0.96, 1), "All faces")
    analysis = analyse_errors(
        new,
        examples.labels,
        fingerprints=examples.fingerprints,
        progress=subrange(final, 0, 0.6),
    )
    adapting = subrange(final, 0.6, 1)
    # Its further sub-classifiers would be taken for the first columns of the grid.
    model = adapt(new, examples.labels, analysis=analysis, progress=lambda step: adapting(replace(step, cell=None)))
    outcome = _outcome(old, model, comparison, examples=examples)
    return replace(outcome, problems=outcome.problems + background_problems)


def _outcome(old: Model, new: Model, comparison: Comparison | None, *, examples: TrainingSet) -> Outcome:
    return Outcome(
        model=new,
        unchanged=new.identity == old.identity,
        comparison=comparison,
        counts=count_examples(examples.labels),
        problems=examples.problems,
    )


def _predict_held_out(old: Model, new: Model, fold: Fold, *, progress: Reporter) -> list[HeldOutImage]:
    predict_both = partial(predict, [Predictor("Old", old), Predictor("New", new)])
    files = [image.file for image in fold.held_out]
    results, failures = map_images(predict_both, fold.training.root, files, "Comparing", progress)
    if failures:  # It was readable when the run began, and the final training would stumble on it too.
        raise FaceloupeError(next(iter(failures.values())))
    return [HeldOutImage(image, *results[image.file].faces) for image in fold.held_out]


def _prefixed(progress: Reporter, prefix: str) -> Reporter:
    return lambda step: progress(replace(step, text=f"{prefix} · {step.text}"))
