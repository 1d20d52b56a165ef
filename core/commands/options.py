"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from faceloupe.core.detection.settings import Method, Strategy

_METHOD_HELP = (
    "auto is the best; symmetry is the symmetry paper alone; cascade is the face finder and the cascade paper alone."
)
_MODEL_HELP = "A model file, a YuNet or SCRFD .onnx file, or `default`.  [default: the folder's own model]"
_SCHEME_HELP = "The landmarks to read from a label file; labels keeps its own.  [default: the model's]"

Images = Annotated[Path, typer.Argument(metavar="PATH", help="An image, or a folder to read recursively.")]
Labels = Annotated[Path, typer.Argument(metavar="LABELS", help="A label file in any format, or a labelled folder.")]
TableOutput = Annotated[Path, typer.Option("--output", "-o", metavar="TABLE.csv", help="The table to write.")]
MethodOption = Annotated[Method, typer.Option(help=_METHOD_HELP)]
StrategyOption = Annotated[Strategy, typer.Option(help="How a cascade's answers become one.")]
ModelFile = Annotated[
    Path | None,
    typer.Option("--model", metavar="MODEL", help=_MODEL_HELP),
]
LabelScheme = Annotated[Literal["five", "ibug68", "labels"] | None, typer.Option(help=_SCHEME_HELP)]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace an output even if it was edited or is not this command's own.")
]
Where = Annotated[
    str, typer.Option(metavar="FILTER", help='Only the faces that pass a filter, such as "glasses size>=40".')
]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes to use.  [default: one per core]")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler instead.")
]
