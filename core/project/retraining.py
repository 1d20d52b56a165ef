"""Training a successor to a folder's model, and deciding whether it takes over."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from faceloupe.core.base.progress import Progress, Reporter, subrange
from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.project.model_history import ModelHistory, ModelIndex, ModelRecord
from faceloupe.core.training.data.training_set import count_examples, gather, gather_backgrounds
from faceloupe.core.training.run import Outcome, adapt_and_compare, retrain_and_compare, train_any_scheme
from faceloupe.core.training.scheme_cascades import with_cascades
from faceloupe.core.training.scratch import TrainingSettings


@dataclass(frozen=True)
class FromScratch:
    """The options of training from scratch."""

    settings: TrainingSettings
    backgrounds: Path | None  # a folder of photos without faces


@dataclass(frozen=True, eq=False)
class TrainingRun:
    """A finished run, and the records of the two models that it compared."""

    outcome: Outcome
    old: ModelRecord
    new: ModelRecord

    def takes_over_from(self, index: ModelIndex) -> bool:
        """Whether the new model replaces the current one of `index`."""
        # If the person chose another model meanwhile, the comparison says nothing about that one.
        return index.base_record.identity == self.old.identity and takes_over(self.outcome)


def is_kept(outcome: Outcome, *, force: bool) -> bool:
    """Whether `train` gives the trained model, rather than the old one."""
    return takes_over(outcome) or outcome.unchanged or force


def takes_over(outcome: Outcome) -> bool:
    """Whether a trained model replaces the old one unasked: it differs, and is no worse on held-out faces."""
    return outcome.no_worse and not outcome.unchanged


def train_untested(labels: LabelSet, options: FromScratch, progress: Reporter) -> Outcome:
    """Train from scratch on all of `labels`, holding nothing out for a comparison."""
    backgrounds, background_problems = gather_backgrounds(options.backgrounds, subrange(progress, 0, 0.002))
    examples = gather(labels, subrange(progress, 0.002, 0.01))
    model = train_any_scheme(
        examples,
        backgrounds=backgrounds,
        settings=options.settings,
        progress=subrange(progress, 0.01, 1),
    )
    return Outcome(
        model=model,
        unchanged=False,
        comparison=None,
        counts=count_examples(examples.labels),
        problems=examples.problems + background_problems,
        left_out=examples.left_out,
    )


def train_cascades(
    history: ModelHistory, labels: LabelSet, rows: Sequence[int], *, settings: TrainingSettings, progress: Reporter
) -> ModelRecord:
    """Give the model in use a cascade for each landmark in `rows`, and add it to the history without choosing it."""
    old = history.read_or_rebuild().current_record
    model = history.load(old.identity).for_scheme(labels.scheme)
    model = with_cascades(model, labels, rows, settings=settings, progress=progress)
    titles = ", ".join(labels.scheme.titles[row] for row in rows)
    return history.add(model, f"{old.title} with a cascade for: {titles}.")


def train_successor(
    history: ModelHistory,
    old: ModelRecord,
    labels: LabelSet,
    *,
    scratch: FromScratch | None,
    seed: int = 0,
    progress: Reporter,
) -> TrainingRun:
    """Adapt the model `old`, or train from scratch, and add the result to the history without choosing it."""
    history.read_or_rebuild()  # A history that cannot take the result should say so before the work.
    old_model = history.load(old.identity).for_scheme(labels.scheme)
    if scratch:
        outcome = retrain_and_compare(old_model, labels, scratch.settings, scratch.backgrounds, progress=progress)
        origin = "Trained from scratch on"
    else:
        outcome = adapt_and_compare(old_model, labels, seed=seed, progress=progress)
        origin = f"{old.title} adapted to"

    progress(Progress("Saving", 1.0))
    faces = counted(outcome.counts.faces, "face")
    summary = f"{origin} {faces}. {outcome.finding().capitalize()}."
    return TrainingRun(outcome, old, old if outcome.unchanged else history.add(outcome.model, summary))
