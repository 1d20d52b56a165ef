"""The part of `faceloupe render` that draws the landmarks onto a video."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from faceloupe.core.base.progress import subrange
from faceloupe.core.commands.terminal import print_error, progress_bar
from faceloupe.core.detection.settings import Settings
from faceloupe.core.outputs.files import OutputFile

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model


def render_video(
    path: Path, output: OutputFile, *, model: "Model | None", settings: Settings, width: int | None
) -> None:
    """Track a video and write it with its faces drawn on: the folder's labels and corrections, else predictions."""
    from faceloupe.core.media.video_writing import check_video_name
    from faceloupe.core.tracking.rendering import render_clip
    from faceloupe.core.tracking.videos import track_labelled_video

    check_video_name(output.path)
    with progress_bar() as progress, output.writing() as draft:
        clip = track_labelled_video(path.parent, path.name, model, settings, progress=subrange(progress, 0, 0.5))
        render_clip(path, clip, draft, width=width, progress=subrange(progress, 0.5, 1))
    if clip.source.problem:
        print_error(f"{path}: {clip.source.problem}")
        raise typer.Exit(1)
