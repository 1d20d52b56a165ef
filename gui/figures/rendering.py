"""What `faceloupe render` does, once Qt has started."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.wording import counted
from faceloupe.core.commands.terminal import print_error, progress_bar
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.settings import Settings
from faceloupe.core.media.images import read_image
from faceloupe.gui.figures.animation import MOVING_SUFFIXES, save_animation
from faceloupe.gui.figures.stills import SHEET_WIDTH, STILL_SUFFIXES, layered, sheet
from faceloupe.gui.figures.walkthrough import Walkthrough
from faceloupe.gui.layers.drawing_cache import DrawingCache, LayerStyle
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.widgets.canvas.picture import Picture

_USUAL_LAYERS = ("pca", "radial", "candidates", "windows", "landmarks")
_LONGEST_SIDE = 2400  # pixels, unless a width is given


@dataclass(frozen=True)
class Request:
    """The command's options."""

    image: Path
    output: Path
    layers: Sequence[str]
    sheet: bool
    close: bool
    legend: bool
    width: int | None
    face: int
    turn: float
    settings: Settings
    model: Path | None


def render(request: Request) -> None:
    """Write the figure or animation. One of an image with no face is written too, as it shows why."""
    output, width, suffixes = request.output, request.width, (*STILL_SUFFIXES, *MOVING_SUFFIXES)
    if output.suffix.lower() not in suffixes:
        raise FaceloupeError(f"{output}: the name must end in one of {', '.join(suffixes)}")
    moving = output.suffix.lower() in MOVING_SUFFIXES
    if moving and request.sheet:
        raise FaceloupeError(f"{output}: a sheet is a still figure, so its name must end in .png, .svg or .jpg")
    study = _study(request)
    looks = _looks(study, request.layers) or None
    if study.traced.face is None:
        print_error(f"{request.image}: {study.diagnosis()[0]}")
    if moving:
        with progress_bar() as progress:
            save_animation(Walkthrough(study, looks), output, width, progress=progress)
    elif request.sheet:
        sheet(study, width or SHEET_WIDTH, looks).save(output)
    else:
        size = study.traced.picture.size
        width = width or (1000 if request.close else max(1, min(size[0], size[0] * _LONGEST_SIDE // max(size))))
        looks = looks or dict.fromkeys(_USUAL_LAYERS, LayerStyle())
        layered(study, looks, width, close=request.close, legend=request.legend).save(output)


def _study(request: Request) -> DrawingCache:
    model = Model.load(request.model) if request.model else None
    experiment = Experiment(Picture(read_image(request.image)), model, request.settings)
    study = experiment.run()
    faces = study.traced.trace.faces
    if request.face > max(1, len(faces)):
        raise FaceloupeError(f"{request.image}: there is no face {request.face}; {counted(len(faces), 'face')} found")
    points = faces[request.face - 1].prediction.points if faces else None
    return replace(experiment, points=points, turn=request.turn).run((experiment, study))


def _looks(study: DrawingCache, options: Sequence[str]) -> dict[str, LayerStyle]:
    looks: dict[str, LayerStyle] = {}
    for word in filter(None, re.split(r"[,\s]+", " ".join(options).lower())):
        named, _, opacity = word.partition("@")
        name, _, variant = named.partition(":")
        if name != "all" and name not in LAYERS:
            raise FaceloupeError(f"there is no layer called {name}; choose from {', '.join(LAYERS)} or all")
        if not re.fullmatch(r"|0|1(\.0*)?|0?\.\d+", opacity):
            raise FaceloupeError(f"{word}: an opacity must be from 0 to 1")
        if name == "all":
            looks |= dict.fromkeys(LAYERS, LayerStyle(float(opacity or 1)))
            continue
        looks[name] = LayerStyle(float(opacity or 1), _variant(study, name, variant))
        if study.traced.face and not study.drawing(name):
            print_error(f"{name}: {study.why_absent(name)}")
    return looks


def _variant(study: DrawingCache, name: str, wanted: str) -> str:
    if not (wanted and (drawing := study.drawing(name))):
        return ""
    # "Level 1, vertical" is typed as 1-vertical, and "Sub-classifier C2" as c2.
    typed = {re.sub(r"\W+", "-", v.partition(" ")[2].lower()): v for v in drawing.variants}
    if wanted not in typed:
        raise FaceloupeError(f"{name} has no variant {wanted}; it has {', '.join(typed) or 'none'}")
    return typed[wanted]
