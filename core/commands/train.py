"""`faceloupe train`: a model that has learnt from some labels."""

from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.wording import counted
from faceloupe.core.commands.inputs import check_destination, read_labels_quickly
from faceloupe.core.commands.options import Labels, ModelFile
from faceloupe.core.commands.terminal import exit_on_problems, progress_bar
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.detection.model import Model
from faceloupe.core.evaluation.summary import table_text
from faceloupe.core.project.model_history import load_model
from faceloupe.core.project.retraining import FromScratch, takes_over, train_untested
from faceloupe.core.training.comparison import EXCESS_ERROR
from faceloupe.core.training.run import adapt_and_compare
from faceloupe.core.training.scratch import TrainingSettings

_SCRATCH_HELP = "Train anew, on all of the labels. Takes minutes."
_BACKGROUNDS_HELP = "Photos without faces, for --scratch."


def command(
    labels: Labels,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    model: ModelFile = None,
    scratch: Annotated[bool, typer.Option("--scratch", help=_SCRATCH_HELP)] = False,
    backgrounds: Annotated[Path | None, typer.Option(metavar="FOLDER", help=_BACKGROUNDS_HELP)] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same result.")] = 0,
    force: Annotated[bool, typer.Option("--force", help="Keep the adapted model even if it tests worse.")] = False,
) -> None:
    """Adapt a model to confirmed labels, keeping the result only if it is no worse on held-out faces."""
    if scratch and model:
        raise FaceloupeError("--scratch starts from nothing, so it takes no --model")
    if backgrounds and not scratch:
        raise FaceloupeError("--backgrounds is for --scratch; adapting learns from images that are marked “no face”")
    check_destination(output, labels)
    if scratch:
        options = FromScratch(TrainingSettings(seed=seed), backgrounds)
        _train_from_scratch(read_labels_quickly(labels), options, output)
    else:
        _adapt(load_model(model), read_labels_quickly(labels), output, seed=seed, force=force)


def _train_from_scratch(labels: LabelSet, options: FromScratch, output: Path) -> None:
    with progress_bar() as progress:
        outcome = train_untested(labels, options, progress)
    outcome.model.save(output)
    name = typer.format_filename(output)
    typer.echo(f"Wrote {name}, trained on {counted(outcome.counts.faces, 'face')}.")
    exit_on_problems(outcome.problems)


def _adapt(old: Model, labels: LabelSet, output: Path, *, seed: int, force: bool) -> None:
    with progress_bar() as progress:
        outcome = adapt_and_compare(old, labels, seed=seed, progress=progress)
    if outcome.comparison and not outcome.unchanged:
        table = table_text([("", "Old", "New"), *outcome.comparison.rows()])
        typer.echo(f"{table}\n\n{EXCESS_ERROR}\n")
    typer.echo(f"{outcome.verdict()} {outcome.caveat()}".strip())

    name = typer.format_filename(output)
    if takes_over(outcome) or outcome.unchanged or force:
        outcome.model.save(output)
        typer.echo(f"Wrote {name}, adapted to {counted(outcome.counts.faces, 'face')}.")
    elif output.exists():
        typer.echo(f"Left {name} as it was. --force writes the new model.")
    else:
        # Whatever runs next finds a model there, and never a worse one.
        old.save(output)
        typer.echo(f"Wrote the old model, unchanged, to {name}. --force writes the new one.")
    exit_on_problems(outcome.problems)
