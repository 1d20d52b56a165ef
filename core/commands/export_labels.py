"""`faceloupe export`: write a folder's labels for another tool."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.garbage import collection_paused
from faceloupe.core.commands.options import Overwrite, Where
from faceloupe.core.commands.terminal import exit_on_problems, progress_bar
from faceloupe.core.formats.registry import EXPORTED
from faceloupe.core.project.project import Project

FormatName = StrEnum("FormatName", sorted(EXPORTED))  # type: ignore[misc]

_OUTPUT_HELP = (
    "A label file, or a folder, which also gets copies of the images. yolo, labelme and pts always make a folder."
)
_UNCONFIRMED_HELP = "Also export faces that were edited but not confirmed."
_PREDICTIONS_HELP = "Also export the model's faces on images that nobody has labelled, marked as such."
_VALIDATION_HELP = "Split off this share of the images, such as 0.2."


def command(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A labelled folder.")],
    format: Annotated[FormatName, typer.Option(case_sensitive=False, help="The format to write.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PATH", help=_OUTPUT_HELP)],
    where: Where = "",
    unconfirmed: Annotated[bool, typer.Option("--unconfirmed", help=_UNCONFIRMED_HELP)] = False,
    predictions: Annotated[bool, typer.Option("--predictions", help=_PREDICTIONS_HELP)] = False,
    authors: Annotated[bool, typer.Option("--authors", help="Keep the names of those who labelled.")] = False,
    validation: Annotated[float, typer.Option(min=0, max=1, metavar="SHARE", help=_VALIDATION_HELP)] = 0.0,
    seed: Annotated[int, typer.Option(metavar="N", help="Chooses which images the split takes.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Write a folder's confirmed labels for another tool."""
    project = Project(folder)
    with collection_paused(), progress_bar() as progress:
        report = project.export(
            output,
            format,
            where=where,
            unconfirmed=unconfirmed,
            predictions=predictions,
            authors=authors,
            validation=validation,
            seed=seed,
            overwrite=overwrite,
            progress=progress,
        )
    left_out = project.left_out(unconfirmed=unconfirmed, predictions=predictions)
    for line in (report.written, *left_out, *report.notes):
        typer.echo(typer.format_filename(line))
    exit_on_problems(report.failures)
