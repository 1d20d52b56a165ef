"""`faceloupe train`: a model that has learnt from some labels."""

from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import subrange
from faceloupe.core.base.wording import counted
from faceloupe.core.commands.labelled import Labels, check_destination, finish
from faceloupe.core.commands.options import ModelFile, load_model
from faceloupe.core.commands.terminal import progress_bar
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.detection.model import Model
from faceloupe.core.evaluation.summary import table_text
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.training.comparison import EXCESS_ERROR
from faceloupe.core.training.data.training_set import count_examples, gather, gather_backgrounds
from faceloupe.core.training.run import adapt_and_compare
from faceloupe.core.training.scratch import TrainingSettings, train_from_scratch


def command(
    labels: Labels,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    model: ModelFile = None,
    scratch: Annotated[
        bool, typer.Option("--scratch", help="Train anew, on all of the labels. Takes minutes.")
    ] = False,
    backgrounds: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Photos without faces, for --scratch.")
    ] = None,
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
        _train_anew(read_labels(labels), backgrounds, seed, output)
    else:
        _adapt(load_model(model), read_labels(labels), seed, output, force=force)


def _train_anew(labels: LabelSet, backgrounds: Path | None, seed: int, output: Path) -> None:
    with progress_bar() as progress:
        scenes, problems = gather_backgrounds(backgrounds, subrange(progress, 0, 0.002))
        examples = gather(labels, subrange(progress, 0.002, 0.01))
        settings, rest = TrainingSettings(seed=seed), subrange(progress, 0.01, 1)
        train_from_scratch(examples.labels, backgrounds=scenes, settings=settings, progress=rest).save(output)
    typer.echo(
        f"Wrote {typer.format_filename(output)}, trained on {counted(count_examples(examples.labels).faces, 'face')}."
    )
    finish(examples.problems + problems)


def _adapt(old: Model, labels: LabelSet, seed: int, output: Path, *, force: bool) -> None:
    with progress_bar() as progress:
        outcome = adapt_and_compare(old, labels, seed=seed, progress=progress)
    if outcome.comparison and not outcome.unchanged:
        typer.echo(f"{table_text([('', 'Old', 'New'), *outcome.comparison.rows()])}\n\n{EXCESS_ERROR}\n")
    typer.echo(f"{outcome.verdict()} {outcome.caveat()}".strip())
    name = typer.format_filename(output)
    if outcome.no_worse or force:
        outcome.model.save(output)
        typer.echo(f"Wrote {name}, adapted to {counted(outcome.counts.faces, 'face')}.")
    elif output.exists():
        typer.echo(f"Left {name} as it was. --force writes the new model.")
    else:
        # Whatever runs next finds a model there, and never a worse one.
        old.save(output)
        typer.echo(f"Wrote the old model, unchanged, to {name}. --force writes the new one.")
    finish(outcome.problems)
