"""A training run that tests the new model against the old one on faces that it held out."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, no_progress, subrange
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.detection.model import Model
from faceloupe.core.evaluation.evaluation import Predictor, predict
from faceloupe.core.parallel.mapping import map_images
from faceloupe.core.training.adapting.adapt import adapt
from faceloupe.core.training.adapting.error_analysis import ErrorCache
from faceloupe.core.training.comparison import Comparison, Tested, compare
from faceloupe.core.training.data.training_set import Counts, count_examples, gather, gather_backgrounds
from faceloupe.core.training.folds import Fold, make_folds
from faceloupe.core.training.scratch import FEWEST_FACES, TrainingSettings, train_from_scratch

FEWEST_TO_RETRAIN = FEWEST_FACES * 5 // 4  # A fifth of the faces is held out.

_CHECKING, _STUDYING = 0.05, 0.5  # where they end on the progress bar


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
        """Whether the model has earned its place."""
        return self.unchanged or (self.comparison is not None and self.comparison.no_worse)

    def finding(self) -> str:
        """How it fared, in a few words."""
        return self.comparison.finding() if self.comparison else "untested"

    def verdict(self) -> str:
        """One sentence."""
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
    examples = gather(labels, subrange(progress, 0, _CHECKING))
    folds = make_folds(examples, old.trained_on, seed)
    notebook = ErrorCache(old, labels.root)
    notebook.lessons(examples.labels.images, subrange(progress, _CHECKING, _STUDYING))
    edges = np.linspace(_STUDYING, 1, len(folds) + 2).tolist()
    tested: list[Tested] = []
    for index, fold in enumerate(folds):
        trial = _named(subrange(progress, *edges[index : index + 2]), f"Trial {index + 1} of {len(folds)}")
        new = adapt(old, fold.training, progress=subrange(trial, 0, 0.75), notebook=notebook)
        tested += _test(old, new, fold, subrange(trial, 0.75, 1))
    model = adapt(
        old, examples.labels, progress=_named(subrange(progress, edges[-2], 1), "All faces"), notebook=notebook
    )
    comparison = compare(tested, independent=folds[0].independent) if folds else None
    return Outcome(
        model, model.identity == old.identity, comparison, count_examples(examples.labels), examples.problems
    )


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
    scenes, problems = gather_backgrounds(backgrounds, subrange(progress, 0, 0.002))
    examples = gather(labels, subrange(progress, 0.002, 0.01))
    fold = next(iter(make_folds(examples, old.trained_on, settings.seed)), None)
    if fold is None or count_examples(fold.training).faces < FEWEST_FACES:
        raise FaceloupeError(f"training from scratch needs {FEWEST_FACES} confirmed faces, and more to test on")
    new = train_from_scratch(
        fold.training, backgrounds=scenes, settings=settings, progress=subrange(progress, 0.01, 0.95)
    )
    comparison = compare(_test(old, new, fold, subrange(progress, 0.95, 0.96)), independent=fold.independent)
    finishing = _named(subrange(progress, 0.96, 1), "All faces")
    # Its further sub-classifiers would be taken for the first columns of the grid.
    model = adapt(new, examples.labels, progress=lambda step: finishing(replace(step, cell=None)))
    return Outcome(
        model, model.identity == old.identity, comparison, count_examples(examples.labels), examples.problems + problems
    )


def _test(old: Model, new: Model, fold: Fold, progress: Reporter) -> list[Tested]:
    both = partial(predict, [Predictor("Old", old), Predictor("New", new)])
    results, failures = map_images(
        both, fold.training.root, [image.file for image in fold.held_out], "Comparing", progress
    )
    if failures:  # It was readable when the run began, and the final training would stumble on it too.
        raise FaceloupeError(next(iter(failures.values())))
    return [(image, results[image.file][1]) for image in fold.held_out]


def _named(progress: Reporter, name: str) -> Reporter:
    return lambda step: progress(replace(step, text=f"{name} · {step.text}"))
