"""`faceloupe train`: a model that has learnt from some labels."""

from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.wording import counted
from faceloupe.core.commands.inputs import choose_model, read_labels_quickly
from faceloupe.core.commands.options import Labels, ModelFile, Overwrite
from faceloupe.core.commands.terminal import exit_on_problems, progress_bar
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.detection.model import Model
from faceloupe.core.evaluation.summary import table_text
from faceloupe.core.outputs.files import OutputFile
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
    overwrite: Overwrite = False,
) -> None:
    """Adapt a model to confirmed labels, keeping the result only if it is no worse on held-out faces."""
    if scratch and model:
        raise FaceloupeError("--scratch starts from nothing, so it takes no --model")
    if backgrounds and not scratch:
        raise FaceloupeError("--backgrounds is for --scratch; adapting learns from images that are marked “no face”")
    destination = OutputFile(output, "model", overwrite=overwrite, inputs=(labels,))
    label_set = read_labels_quickly(labels)
    if scratch:
        options = FromScratch(TrainingSettings(seed=seed), backgrounds)
        _train_from_scratch(label_set, options, destination)
    else:
        old = choose_model(label_set.root, model).load()
        _adapt(old, label_set, destination, seed=seed, force=force)


def _train_from_scratch(labels: LabelSet, options: FromScratch, output: OutputFile) -> None:
    with progress_bar() as progress:
        outcome = train_untested(labels, options, progress)
    _save(outcome.model, output)
    name = typer.format_filename(output.path)
    typer.echo(f"Wrote {name}, trained on {counted(outcome.counts.faces, 'face')}.")
    exit_on_problems(outcome.problems)


def _save(model: Model, output: OutputFile) -> None:
    with output.writing() as draft:
        model.write(draft)


def _adapt(old: Model, labels: LabelSet, output: OutputFile, *, seed: int, force: bool) -> None:
    with progress_bar() as progress:
        outcome = adapt_and_compare(old, labels, seed=seed, progress=progress)
    if outcome.comparison and not outcome.unchanged:
        table = table_text([("", "Old", "New"), *outcome.comparison.rows()])
        typer.echo(f"{table}\n\n{EXCESS_ERROR}\n")
    typer.echo(f"{outcome.verdict()} {outcome.caveat()}".strip())

    name = typer.format_filename(output.path)
    if takes_over(outcome) or outcome.unchanged or force:
        _save(outcome.model, output)
        typer.echo(f"Wrote {name}, adapted to {counted(outcome.counts.faces, 'face')}.")
    elif output.path.exists():
        typer.echo(f"Left {name} as it was. --force writes the new model.")
    else:
        # Whatever runs next finds a model there, and never a worse one.
        _save(old, output)
        typer.echo(f"Wrote the old model, unchanged, to {name}. --force writes the new one.")
    exit_on_problems(outcome.problems)
