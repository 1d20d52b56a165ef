"""`faceloupe detect`: the landmarks of every face in a folder, as a table."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.commands.batches import Batch, Images, Jobs, Scheduler
from core.commands.options import MethodOption, ModelFile, StrategyOption, load_model
from core.formats.spreadsheet import POINT_COLUMNS, PREDICTED, point_cells, safe_name, writing_table
from core.images import read_grey
from core.settings import Settings
from core.wording import counted

if TYPE_CHECKING:
    from core.model import Model


def command(
    path: Images,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="TABLE.csv", help="The table to write.")],
    method: MethodOption = Settings.method,
    strategy: StrategyOption = Settings.strategy,
    model: ModelFile = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write the landmarks of the faces in images, a row per face."""
    batch = Batch(path, jobs, scheduler)
    find = partial(_rows, settings=Settings(method, strategy), model=load_model(model) if model else None)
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


def _rows(path: Path, *, settings: Settings, model: "Model | None") -> list[list[str]]:
    from core.pipeline import detect  # Late: a process that only directs workers needs no Numba.

    return [[*point_cells(face.points), f"{face.confidence:.4f}"] for face in detect(read_grey(path), model, settings)]
