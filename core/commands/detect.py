"""`faceloupe detect`: the landmarks of every face in a folder, as a table."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from faceloupe.core.base.wording import counted
from faceloupe.core.commands.batches import Batch
from faceloupe.core.commands.inputs import choose_model
from faceloupe.core.commands.options import (
    Images,
    Jobs,
    MethodOption,
    ModelFile,
    Overwrite,
    Scheduler,
    StrategyOption,
    TableOutput,
)
from faceloupe.core.data.scheme import FIVE_POINTS, built_in
from faceloupe.core.detection.settings import LARGEST_MIN_FACE, Settings
from faceloupe.core.formats.csv_writer import (
    IMAGE_FOLDER,
    PREDICTED,
    path_from,
    point_cells,
    point_columns,
    safe_name,
    writing_table,
)
from faceloupe.core.media.images import read_image
from faceloupe.core.outputs.files import OutputFile
from faceloupe.core.project.prelabels import predicted_box

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_BOX_COLUMNS = ("box_left", "box_top", "box_right", "box_bottom")

SchemeOption = Annotated[
    Literal["five", "ibug68"] | None,
    typer.Option(help="The landmarks to place.  [default: the model's own]"),
]
MinFace = Annotated[
    int,
    typer.Option(
        min=0, max=LARGEST_MIN_FACE, metavar="PIXELS", help="The narrowest face to look for. From 20 up is faster."
    ),
]


def command(
    path: Images,
    output: TableOutput,
    method: MethodOption = Settings.method,
    strategy: StrategyOption = Settings.strategy,
    model: ModelFile = None,
    scheme: SchemeOption = None,
    min_face: MinFace = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Write the boxes and landmarks of the faces in images, a row per face."""
    destination = OutputFile(output, "table of predictions", overwrite=overwrite, inputs=(path, model))
    batch = Batch(path, jobs=jobs, scheduler=scheduler)
    loaded = choose_model(path, model).for_scheme(built_in(scheme) if scheme else None).model
    find_rows = partial(_rows, settings=Settings(method, strategy, min_face=min_face), model=loaded)
    columns = [
        "file",
        *point_columns(loaded.scheme if loaded else FIVE_POINTS),
        "confidence",
        "status",
        *_BOX_COLUMNS,
        IMAGE_FOLDER,
    ]
    folder = safe_name(path_from(output.resolve().parent, batch.root))
    faces = 0
    images_without_faces = 0
    with (
        destination.writing() as draft,
        writing_table(draft, columns) as table,
        batch.running(find_rows, "Detecting") as results,
    ):
        for file, rows in results:
            table.writerows([safe_name(file), *row, folder] for row in rows)
            faces += len(rows)
            if not rows:
                images_without_faces += 1
    batch.finish(f"Found {counted(faces, 'face')}", images_without_faces=images_without_faces)


def _rows(path: Path, *, settings: Settings, model: "Model | None") -> list[list[str]]:
    from faceloupe.core.detection.pipeline import detect  # Late, since it imports Numba.

    faces = detect(read_image(path), model, settings)
    scheme = model.scheme if model else FIVE_POINTS
    rows = []
    for face in faces:
        box = [f"{edge:.3f}" for edge in predicted_box(face, scheme)]
        rows.append([*point_cells(face.points), f"{face.confidence:.4f}", PREDICTED, *box])
    return rows
