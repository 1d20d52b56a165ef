"""`python -m faceloupe.core.commands.train_ibug68`: train the shipped 68-point network anew."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.data.scheme import IBUG68
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.media.folders import images_at
from faceloupe.core.training.ibug68.recipe import Data, train_network

_PORTRAIT_STRIDE = 10


def main(
    output: Annotated[Path, typer.Argument(help="A folder for ibug68.onnx and ibug68.npz.")],
    ibug: Annotated[Path, typer.Option(exists=True, help="Labels of the 68 points.")],
    cuhk: Annotated[Path, typer.Option(exists=True, help="Labels of the five points.")],
    wider: Annotated[Path, typer.Option(exists=True, help="Labels of the five points on hard faces.")],
    fairface: Annotated[Path, typer.Option(exists=True, help="A folder of tight, upright crops; a tenth is used.")],
    backgrounds: Annotated[Path, typer.Option(exists=True, help="A folder of photos without faces.")],
    effort: Annotated[float, typer.Option(min=0, help="Scales the numbers of steps.")] = 1.0,
    seed: int = 0,
) -> None:
    """Train the 68-point network into OUTPUT."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    data = Data(
        ibug=read_labels(ibug, scheme=IBUG68),
        cuhk=read_labels(cuhk),
        wider=read_labels(wider),
        portraits=_images(fairface)[::_PORTRAIT_STRIDE],
        backgrounds=_images(backgrounds),
    )
    train_network(data, output, effort=effort, seed=seed)


def _images(folder: Path) -> list[Path]:
    root, files = images_at(folder)
    return [root / file for file in sorted(files)]


if __name__ == "__main__":
    typer.run(main)
