"""`faceloupe align`: a crop of every face, turned and scaled to a template."""

from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.alignment.templates import Template
from faceloupe.core.base.wording import counted
from faceloupe.core.commands.batches import Batch
from faceloupe.core.commands.inputs import choose_model
from faceloupe.core.commands.options import Images, Jobs, MethodOption, ModelFile, Overwrite, Scheduler
from faceloupe.core.detection.settings import Settings
from faceloupe.core.exchange.crops import Cropper

_TEMPLATE_HELP = "paper is 95 × 114 with the eyes 38 px apart; arcface is 112 × 112; ffhq is 1024 × 1024."


def command(
    path: Images,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write the crops.")],
    template: Annotated[Template, typer.Option(help=_TEMPLATE_HELP)] = Template.PAPER,
    method: MethodOption = Settings.method,
    model: ModelFile = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Write an aligned crop of every face, from your labels where there are any and else from predictions."""
    batch = Batch(path, jobs=jobs, scheduler=scheduler)
    cropper = Cropper.prepare(
        batch.root,
        batch.files,
        output,
        template=template,
        settings=Settings(method=method),
        model=choose_model(path, model).model,
        overwrite=overwrite,
    )
    faces = 0
    labelled_faces = 0
    images_without_faces = 0
    with cropper.recording() as manifest, batch.running(cropper, "Aligning") as results:
        for _, cropped in results:
            manifest.update(cropped.written)
            for problem in cropped.problems:
                batch.fail(problem)
            faces += cropped.faces
            labelled_faces += cropped.labelled
            if not (cropped.faces or cropped.problems):
                images_without_faces += 1
    summary = f"Aligned {counted(faces, 'face')} ({labelled_faces:,} from labels)"
    batch.finish(summary, images_without_faces=images_without_faces)
