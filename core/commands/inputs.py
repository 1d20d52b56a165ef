"""The labels and the model that a command is given."""

from pathlib import Path

import typer

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.garbage import collection_paused
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.project.importing import named_scheme
from faceloupe.core.project.model_choice import ModelChoice, model_for


def read_labels_quickly(path: Path, *, scheme: Scheme | None, check: bool = True) -> LabelSet:
    """Read labels with the garbage collector paused, as a command may and the library may not.

    What is left out of them is named on standard error.
    """
    with collection_paused():
        return read_labels(path, scheme=scheme, check=check, notify=_notify)


def read_in_scheme(path: Path, name: str | None, model: Path | None, *, check: bool = True) -> LabelSet:
    """Labels as landmarks of the scheme that `--scheme` names, or else the model's. A labelled folder has its own."""
    scheme = named_scheme(name) if name else model_for(path, model).load().scheme
    labels = read_labels_quickly(path, scheme=scheme, check=check)
    if name and scheme and labels.scheme.ids != scheme.ids:
        own = labels.scheme.name
        raise FaceloupeError(f"{path}: this folder is labelled in the scheme “{own}”; leave out --scheme")
    return labels


def choose_model(path: Path, named: Path | None, *, to_train: bool = False) -> ModelChoice:
    """The model for the images at `path`. A folder's own is named on standard error."""
    choice = model_for(path, named, to_train=to_train)
    if choice.notice:
        _notify(choice.notice)
    return choice


def _notify(line: str) -> None:
    typer.echo(typer.format_filename(line), err=True)
