"""`faceloupe detect`: the landmarks of every face in a folder, as a table."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

from faceloupe.core.base.progress import Reporter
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
from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.picture_names import is_video
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme, built_in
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
from faceloupe.core.media.images import ImageError, read_image
from faceloupe.core.outputs.files import OutputFile
from faceloupe.core.parallel.batch import stop_if_asked
from faceloupe.core.project.prelabels import predicted_box

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_BOX_COLUMNS = ("box_left", "box_top", "box_right", "box_bottom")
_VIDEO_COLUMNS = ("frame", "track")
_SHORT_VIDEO = 1000  # frames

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


class _Found(NamedTuple):
    """A file's rows, and a line for the user if part of it could not be read."""

    rows: Iterable[list[str]]
    problem: str = ""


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
    """Write the boxes and landmarks of the faces in images and videos, a row per face."""
    destination = OutputFile(output, "table of predictions", overwrite=overwrite, inputs=(path, model))
    batch = Batch(path, jobs=jobs, scheduler=scheduler)
    loaded = choose_model(path, model).for_scheme(built_in(scheme) if scheme else None).model
    settings = Settings(method, strategy, min_face=min_face)
    has_videos = any(map(is_video, batch.files))
    columns = [
        "file",
        *point_columns(loaded.scheme if loaded else FIVE_POINTS),
        "confidence",
        "status",
        *_BOX_COLUMNS,
        *(_VIDEO_COLUMNS if has_videos else ()),
        IMAGE_FOLDER,
    ]
    folder = safe_name(path_from(output.resolve().parent, batch.root))
    faces = 0
    images_without_faces = 0
    with (
        destination.writing() as draft,
        writing_table(draft, columns) as table,
        batch.running(partial(_find, settings=settings, model=loaded), "Detecting") as results,
    ):
        for file, found in results:
            found = found or _track_long_video(batch, file, settings=settings, model=loaded)
            if found.problem:
                batch.fail(found.problem)
            no_frame = ["", ""] if has_videos and not is_video(file) else []
            faces_before = faces
            for row in found.rows:
                table.writerow([safe_name(file), *row, *no_frame, folder])
                faces += 1
            if faces == faces_before:
                images_without_faces += 1
    batch.finish(f"Found {counted(faces, 'face')}", images_without_faces=images_without_faces)


def _find(path: Path, *, settings: Settings, model: "Model | None") -> _Found | None:
    """The rows of an image or a short video. A long video gives None, since its rows would fill the memory."""
    from faceloupe.core.detection.pipeline import detect  # Late, since it imports Numba.

    if not is_video(path.name):
        scheme = model.scheme if model else FIVE_POINTS
        return _Found([_cells(face, scheme) for face in detect(read_image(path), model, settings)])
    from faceloupe.core.media.video import frame_count

    if frame_count(path) > _SHORT_VIDEO:
        return None
    rows, problem = _track(path, settings=settings, model=model, progress=stop_if_asked)
    return _Found(list(rows), problem)


def _track_long_video(batch: Batch, file: str, *, settings: Settings, model: "Model | None") -> _Found:
    try:
        return _track(batch.root / file, settings=settings, model=model, progress=batch.progress)
    except ImageError as error:
        return _Found((), str(error))


def _track(path: Path, *, settings: Settings, model: "Model | None", progress: Reporter) -> _Found:
    from faceloupe.core.tracking.videos import predicted_faces, track_video

    clip = track_video(path, model, settings, progress)
    rows = ([*_cells(face, clip.source.scheme), str(face.frame), str(face.track)] for face in predicted_faces(clip))
    return _Found(rows, clip.source.problem and f"{path}: {clip.source.problem}")


def _cells(face: Prediction, scheme: Scheme) -> list[str]:
    box = [f"{edge:.3f}" for edge in predicted_box(face, scheme)]
    return [*point_cells(face.points), f"{face.confidence:.4f}", PREDICTED, *box]
