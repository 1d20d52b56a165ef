"""The options that choose how faces are found, which most commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceloupe.core.detection.settings import Method, Strategy

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_METHOD = "auto is the best; symmetry is the first paper alone; cascade is the finder and the second paper alone."

MethodOption = Annotated[Method, typer.Option(help=_METHOD)]
StrategyOption = Annotated[Strategy, typer.Option(help="How a cascade's answers become one.")]
ModelFile = Annotated[
    Path | None, typer.Option("--model", metavar="MODEL", help="A trained model, in place of the default.")
]


def load_model(path: Path | None) -> "Model":
    """The model that `--model` names."""
    from faceloupe.core.detection.model import (  # Late: a process that only directs workers needs no Numba.
        Model,
        default_model,
    )

    return Model.load(path) if path else default_model()
