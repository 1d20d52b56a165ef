"""What the commands that work on labels share."""

import errno
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.commands.terminal import print_error
from faceloupe.core.formats.csv_writer import check_output

Labels = Annotated[Path, typer.Argument(metavar="LABELS", help="A label file in any format, or a labelled folder.")]


def check_destination(output: Path, *inputs: Path | None) -> None:
    """Refuse, before any work is done, an output that cannot be written or would replace one of the `inputs`."""
    check_output(output)
    if output.exists() and any(path and path.exists() and path.samefile(output) for path in inputs):
        raise FaceloupeError(f"{output}: this is one of the command's inputs; choose another name for the output")
    parent = next(filter(Path.exists, output.absolute().parents))
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        number = errno.EACCES if parent.is_dir() else errno.ENOTDIR
        raise OSError(number, os.strerror(number), str(output))


def finish(problems: Sequence[str]) -> None:
    """Name each image that could not be read, and exit with status 1 if there is any."""
    for problem in problems:
        print_error(problem)
    if problems:
        raise typer.Exit(1)
