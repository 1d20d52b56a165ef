"""`faceloupe render`: figures with no display. Qt is imported only when it runs, so that `--help` needs none."""

import os
import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.commands.detect import SchemeOption
from faceloupe.core.commands.inputs import choose_model
from faceloupe.core.commands.options import ModelFile, Overwrite, StrategyOption
from faceloupe.core.commands.render_video import render_video
from faceloupe.core.data.picture_names import is_video
from faceloupe.core.data.scheme import built_in
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.detection.symmetry.settings import PAPER
from faceloupe.core.outputs.files import OutputFile
from faceloupe.gui.widgets.system_libraries import qt_startup_error


class Theme(StrEnum):
    """The colours of captions and margins."""

    DARK = "dark"
    LIGHT = "light"


_LAYERS_HELP = (
    "Layers, with commas between, or `all`. NAME@0.5 sets an opacity, and NAME:VARIANT picks a level or band, "
    "as in magnitude:1 or wavelets:1-vertical. A wrong name lists the right ones."
)


def command(
    image: Annotated[Path, typer.Argument(help="The photograph, a video, or a frame such as clip.mp4/12.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="A figure (.png, .pdf, .svg, .jpg) or the walk-through (.gif, .mp4, .avi)."
        ),
    ],
    layers: Annotated[list[str] | None, typer.Option(help=_LAYERS_HELP)] = None,
    sheet: Annotated[bool, typer.Option("--sheet", help="A lettered panel for each stage.")] = False,
    close: Annotated[bool, typer.Option("--close", help="Show only the part that the layers cover.")] = False,
    legend: Annotated[bool, typer.Option("--legend", help="Add the legends under the picture.")] = False,
    width: Annotated[int | None, typer.Option(min=64, max=8000, help="In pixels.")] = None,
    theme: Theme = Theme.DARK,
    face: Annotated[int, typer.Option(min=1, help="Which face, counting from the largest.")] = 1,
    turn: Annotated[float, typer.Option(min=-180, max=180, help="Turn the input first, in degrees.")] = 0.0,
    method: Annotated[Method | None, typer.Option(help="auto unless given, or symmetry with --paper.")] = None,
    strategy: StrategyOption = Settings.strategy,
    paper: Annotated[bool, typer.Option("--paper", help="Run the symmetry method exactly as published.")] = False,
    model: ModelFile = None,
    scheme: SchemeOption = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw what each stage computed for an image, as a figure, a sheet of all stages or an animation.

    From a video to a video, draw the landmarks onto every frame.
    """
    if output.exists() and image.exists() and output.samefile(image):
        raise FaceloupeError(f"{output}: this is the image itself, which is never written to")
    destination = OutputFile(output, "figure", overwrite=overwrite, inputs=(model,), picture=True)
    default_method = Method.SYMMETRY if paper else Method.AUTO
    settings = Settings(method or default_method, strategy)
    if paper:
        settings = replace(settings, symmetry=PAPER)
    loaded = choose_model(image, model).for_scheme(built_in(scheme) if scheme else None).model
    if is_video(image.name) and is_video(output.name):
        if layers or sheet or close or legend or turn:
            raise FaceloupeError(f"{image}: a video gets only its landmarks; for layers name a frame, as {image}/0")
        render_video(image, destination, model=loaded, settings=settings, width=width)
        return
    _start_qt(theme)
    from faceloupe.gui.figures.rendering import RenderRequest, render

    request = RenderRequest(
        image=image,
        output=destination,
        layers=layers or [],
        sheet=sheet,
        close_up=close,
        legend=legend,
        width=width,
        face=face,
        turn=turn,
        settings=settings,
        model=loaded,
    )
    render(request)


def _start_qt(theme: Theme) -> None:
    if sys.platform == "linux":  # Elsewhere the usual platform needs no display, and it alone finds the fonts.
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    problem = qt_startup_error()
    if problem:
        raise FaceloupeError(problem)
    from PySide6.QtWidgets import QApplication

    from faceloupe.gui.widgets.theme import apply_theme

    if QApplication.instance() is None:
        QApplication(["faceloupe"])
    apply_theme(dark=theme is Theme.DARK)
