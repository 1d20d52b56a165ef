"""The labels and the model that a command is given."""

from pathlib import Path

import typer

from faceloupe.core.base.garbage import collection_paused
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.project.model_choice import ModelChoice, model_for


def read_labels_quickly(path: Path) -> LabelSet:
    """Read labels with the garbage collector paused, as a command may and the library may not."""
    with collection_paused():
        return read_labels(path)


def choose_model(path: Path, named: Path | None) -> ModelChoice:
    """The model for the images at `path`. A folder's own is named on standard error."""
    choice = model_for(path, named)
    if choice.notice:
        typer.echo(typer.format_filename(choice.notice), err=True)
    return choice
