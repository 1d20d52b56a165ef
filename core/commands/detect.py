"""`faceloupe detect`: the landmarks of every face in a folder, as a table."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.commands.batches import Batch, Images, Jobs, Scheduler
from core.formats.spreadsheet import POINT_COLUMNS, PREDICTED, point_cells, safe_name, writing_table
from core.images import read_grey
from core.settings import Method, Settings, Strategy
from core.wording import counted

if TYPE_CHECKING:
    from core.model import Model

_METHOD = "auto is the best; symmetry is the first paper alone; cascade is the finder and the second paper alone."


def command(
    path: Images,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="TABLE.csv", help="The table to write.")],
    method: Annotated[Method, typer.Option(help=_METHOD)] = Settings.method,
    strategy: Annotated[Strategy, typer.Option(help="How a cascade's answers become one.")] = Settings.strategy,
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="A trained model, in place of the default.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write the landmarks of the faces in images, a row per face."""
    batch = Batch(path, jobs, scheduler)
    find = partial(_rows, settings=Settings(method=method, strategy=strategy), model=_load(model) if model else None)
    images = faces = empty = 0
    with (
        writing_table(output, ["file", *POINT_COLUMNS, "confidence", "status"]) as table,
        batch.running(find, "Detecting") as results,
    ):
        for file, rows in results:
            table.writerows([safe_name(file), *row, PREDICTED] for row in rows)
            images, faces, empty = images + 1, faces + len(rows), empty + (not rows)
    without = f"; {empty:,} had none" if empty else ""
    typer.echo(f"Found {counted(faces, 'face')} in {counted(images, 'image')}{without}.", err=True)
    batch.finish()


# The model and the pipeline are imported late: with workers, this process needs neither, nor Numba.
def _load(path: Path) -> "Model":
    from core.model import Model

    return Model.load(path)


def _rows(path: Path, *, settings: Settings, model: "Model | None") -> list[list[str]]:
    from core.pipeline import detect

    return [[*point_cells(face.points), f"{face.confidence:.4f}"] for face in detect(read_grey(path), model, settings)]
