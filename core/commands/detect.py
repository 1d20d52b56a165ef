"""`faceloupe detect`: the landmarks of every face in a folder, as a table."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceloupe.core.base.wording import counted
from faceloupe.core.commands.batches import Batch, Images, Jobs, Scheduler
from faceloupe.core.commands.options import MethodOption, ModelFile, StrategyOption, load_model
from faceloupe.core.detection.settings import Settings
from faceloupe.core.formats.csv_writer import POINT_COLUMNS, PREDICTED, point_cells, safe_name, writing_table
from faceloupe.core.media.images import read_grey

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model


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
    from faceloupe.core.detection.pipeline import detect  # Late: a process that only directs workers needs no Numba.

    return [[*point_cells(face.points), f"{face.confidence:.4f}"] for face in detect(read_grey(path), model, settings)]
