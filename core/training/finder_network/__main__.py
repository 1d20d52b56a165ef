"""`python -m faceloupe.core.training.finder_network`: train the finder's two networks."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.training.finder_network.recipe import Recipe, train_finder


def main(
    output: Annotated[Path, typer.Argument(help="A folder for the decoded photos, checkpoints and ONNX files.")],
    wider: Annotated[Path, typer.Option(exists=True, help="A CSV table of every face's box, with points if known.")],
    cuhk: Annotated[Path, typer.Option(exists=True, help="A CSV table of one face's five points per photo.")],
    ibug: Annotated[Path, typer.Option(exists=True, help="A folder of photos with 68 points in .pts files.")],
    fairface: Annotated[Path, typer.Option(exists=True, help="A folder of FairFace's numbered 224 px crops.")],
    backgrounds: Annotated[Path, typer.Option(exists=True, help="A folder of photos without faces.")],
    proposal_steps: Annotated[int, typer.Option(min=1)] = Recipe.proposal_steps,
    verifier_steps: Annotated[int, typer.Option(min=1)] = Recipe.verifier_steps,
    seed: int = Recipe.seed,
    threads: Annotated[int, typer.Option(min=1)] = Recipe.threads,
    compiled: Annotated[bool, typer.Option("--compile", help="Faster, but needs a C++ compiler.")] = False,
) -> None:
    """Train the finder's networks into OUTPUT. Run the same command again to go on after a stop."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    recipe = Recipe(
        wider=wider,
        cuhk=cuhk,
        ibug=ibug,
        fairface=fairface,
        backgrounds=backgrounds,
        output=output,
        proposal_steps=proposal_steps,
        verifier_steps=verifier_steps,
        seed=seed,
        threads=threads,
        compiled=compiled,
    )
    train_finder(recipe)


if __name__ == "__main__":
    typer.run(main)
