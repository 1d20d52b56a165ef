"""`faceloupe train`: a model that has learnt from some labels."""

from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.wording import counted
from faceloupe.core.commands.inputs import choose_model, read_in_scheme
from faceloupe.core.commands.options import Labels, LabelScheme, ModelFile, Overwrite, Where
from faceloupe.core.commands.terminal import exit_on_problems, progress_bar
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.detection.model import Model
from faceloupe.core.evaluation.summary import table_text
from faceloupe.core.outputs.files import OutputFile
from faceloupe.core.project.narrowing import narrowed
from faceloupe.core.project.retraining import FromScratch, is_kept, train_untested
from faceloupe.core.training.comparison import EXCESS_ERROR
from faceloupe.core.training.run import Outcome, adapt_and_compare
from faceloupe.core.training.scheme_cascades import rows_named, with_cascades
from faceloupe.core.training.scratch import TrainingSettings

_CASCADE_HELP = "Also train the paper's cascade for this landmark, for --method cascade. May be repeated."
_SCRATCH_HELP = "Train anew, on all of the labels. Takes minutes."
_BACKGROUNDS_HELP = "Photos without faces, for --scratch."


def command(
    labels: Labels,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    model: ModelFile = None,
    where: Where = "",
    scheme: LabelScheme = None,
    cascade: Annotated[list[str] | None, typer.Option(metavar="LANDMARK", help=_CASCADE_HELP)] = None,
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
    label_set = narrowed(read_in_scheme(labels, scheme, model), where, to_train=True)
    cascade_rows = rows_named(label_set.scheme, cascade or [])
    settings = TrainingSettings(seed=seed)
    if scratch:
        with progress_bar() as progress:
            outcome = train_untested(label_set, FromScratch(settings, backgrounds), progress)
        chosen, done = outcome.model, f"trained on {counted(outcome.counts.faces, 'face')}"
    else:
        old = choose_model(label_set.root, model, to_train=True).for_scheme(label_set.scheme).load()
        outcome = _adapt(old, label_set, seed=seed)
        kept = is_kept(outcome, force=force)
        chosen = outcome.model if kept else old
        done = f"adapted to {counted(outcome.counts.faces, 'face')}" if kept else ""
    for line in outcome.left_out:
        typer.echo(line)
    if cascade_rows:
        with progress_bar() as progress:
            chosen = with_cascades(chosen, label_set, cascade_rows, settings=settings, progress=progress)
        done = f"{done or 'which is the old model'}, with {counted(len(cascade_rows), 'new cascade')}"
    _write(chosen, destination, done)
    exit_on_problems(outcome.problems)


def _adapt(old: Model, labels: LabelSet, *, seed: int) -> Outcome:
    with progress_bar() as progress:
        outcome = adapt_and_compare(old, labels, seed=seed, progress=progress)
    if outcome.comparison and not outcome.unchanged:
        table = table_text([("", "Old", "New"), *outcome.comparison.rows()])
        typer.echo(f"{table}\n\n{EXCESS_ERROR}\n")
    typer.echo(f"{outcome.verdict()} {outcome.caveat()}".strip())
    return outcome


def _write(model: Model, output: OutputFile, done: str) -> None:
    """Write a model of which `done` says how it was made. If that is empty, it is the old model."""
    name = typer.format_filename(output.path)
    if not done and output.path.exists():
        typer.echo(f"Left {name} as it was. --force writes the new model.")
        return
    # The old model is written too, so that whatever runs next finds a model there, and never a worse one.
    with output.writing() as draft:
        model.write(draft)
    if done:
        typer.echo(f"Wrote {name}, {done}.")
    else:
        typer.echo(f"Wrote the old model, unchanged, to {name}. --force writes the new one.")
