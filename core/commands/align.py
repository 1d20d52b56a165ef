"""`faceloupe align`: a crop of every face, turned and scaled to a template."""

from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.alignment.templates import Template
from faceloupe.core.base.wording import counted
from faceloupe.core.commands.batches import Batch, Images, Jobs, Scheduler
from faceloupe.core.commands.options import MethodOption, ModelFile, load_model
from faceloupe.core.detection.settings import Settings
from faceloupe.core.exchange.crops import Cropper

_TEMPLATE = "paper is 95 × 114 with the eyes 38 px apart; arcface is 112 × 112; ffhq is 1024 × 1024."


def command(
    path: Images,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write the crops.")],
    template: Annotated[Template, typer.Option(help=_TEMPLATE)] = Template.PAPER,
    method: MethodOption = Settings.method,
    model: ModelFile = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write an aligned crop of every face, from your labels where there are any and else from predictions."""
    batch = Batch(path, jobs, scheduler)
    loaded = load_model(model) if model else None
    cropper = Cropper.prepare(batch.root, batch.files, output, template, Settings(method=method), loaded)
    images = faces = labelled = empty = 0
    with batch.running(cropper, "Aligning") as results:
        for _, cropped in results:
            for problem in cropped.problems:
                batch.fail(problem)
            images, faces = images + 1, faces + cropped.faces
            labelled += cropped.faces * cropped.labelled
            empty += not (cropped.faces or cropped.problems)
    without = f"; {empty:,} had none" if empty else ""
    typer.echo(
        f"Aligned {counted(faces, 'face')} ({labelled:,} from labels) in {counted(images, 'image')}{without}.", err=True
    )
    batch.finish()
