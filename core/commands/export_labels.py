"""`faceloupe export`: write a folder's labels for another tool."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.progress import subrange
from faceloupe.core.commands.terminal import print_error, progress_bar
from faceloupe.core.exchange.exporting import export, left_out
from faceloupe.core.formats.registry import EXPORTED
from faceloupe.core.labels.store import Store
from faceloupe.core.media.folders import find_images

FormatName = StrEnum("FormatName", sorted(EXPORTED))  # type: ignore[misc]

_OUTPUT = "A label file, or a folder, which also gets copies of the images. yolo, labelme and pts always make a folder."


def command(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A labelled folder.")],
    format: Annotated[FormatName, typer.Option(case_sensitive=False, help="The format to write.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PATH", help=_OUTPUT)],
    unconfirmed: Annotated[
        bool, typer.Option("--unconfirmed", help="Also export faces that were edited but not confirmed.")
    ] = False,
    validation: Annotated[
        float, typer.Option(min=0, max=1, metavar="SHARE", help="Split off this share of the images, such as 0.2.")
    ] = 0.0,
    seed: Annotated[int, typer.Option(metavar="N", help="Chooses which images the split takes.")] = 0,
) -> None:
    """Write a folder's confirmed labels for another tool."""
    with progress_bar() as progress:
        files = find_images(folder)
        store = Store(folder, writing=False)
        store.reconcile(files, subrange(progress, 0, 0.1))
        labels = store.label_set(unconfirmed=unconfirmed)
        report = export(
            labels, EXPORTED[format], output, validation=validation, seed=seed, progress=subrange(progress, 0.1, 1)
        )
    for line in (report.written, *left_out(store, len(files), unconfirmed=unconfirmed), *report.notes):
        typer.echo(typer.format_filename(line))
    for failure in report.failures:
        print_error(failure)
    if report.failures:
        raise typer.Exit(1)
