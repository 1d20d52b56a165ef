"""What `faceloupe render` does, once Qt has started."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.commands.terminal import complain, progress_bar
from core.errors import FaceloupeError
from core.images import read_image
from core.model import Model
from core.settings import Settings
from core.wording import counted
from gui.canvas.picture import Picture
from gui.figures.animation import MOVING_SUFFIXES, save_animation
from gui.figures.stills import SHEET_WIDTH, STILL_SUFFIXES, layered, sheet
from gui.figures.walkthrough import Walkthrough
from gui.layers.experiment import Experiment
from gui.layers.stages import LAYERS
from gui.layers.study import Look, Study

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
    if study.subject.face is None:
        complain(f"{request.image}: {study.diagnosis()[0]}")
    if moving:
        with progress_bar() as progress:
            save_animation(Walkthrough(study, looks), output, width, progress=progress)
    elif request.sheet:
        sheet(study, width or SHEET_WIDTH, looks).save(output)
    else:
        size = study.subject.picture.size
        width = width or (1000 if request.close else max(1, min(size[0], size[0] * _LONGEST_SIDE // max(size))))
        looks = looks or dict.fromkeys(_USUAL_LAYERS, Look())
        layered(study, looks, width, close=request.close, legend=request.legend).save(output)


def _study(request: Request) -> Study:
    model = Model.load(request.model) if request.model else None
    experiment = Experiment(Picture(read_image(request.image)), model, request.settings)
    study = experiment.run()
    faces = study.subject.trace.faces
    if request.face > max(1, len(faces)):
        raise FaceloupeError(f"{request.image}: there is no face {request.face}; {counted(len(faces), 'face')} found")
    points = faces[request.face - 1].prediction.points if faces else None
    return replace(experiment, points=points, turn=request.turn).run((experiment, study))


def _looks(study: Study, options: Sequence[str]) -> dict[str, Look]:
    looks: dict[str, Look] = {}
    for word in filter(None, re.split(r"[,\s]+", " ".join(options).lower())):
        named, _, opacity = word.partition("@")
        name, _, variant = named.partition(":")
        if name != "all" and name not in LAYERS:
            raise FaceloupeError(f"there is no layer called {name}; choose from {', '.join(LAYERS)} or all")
        if not re.fullmatch(r"|0|1(\.0*)?|0?\.\d+", opacity):
            raise FaceloupeError(f"{word}: an opacity must be from 0 to 1")
        if name == "all":
            looks |= dict.fromkeys(LAYERS, Look(float(opacity or 1)))
            continue
        looks[name] = Look(float(opacity or 1), _variant(study, name, variant))
        if study.subject.face and not study.drawing(name):
            complain(f"{name}: {study.absence(name)}")
    return looks


def _variant(study: Study, name: str, wanted: str) -> str:
    if not (wanted and (drawing := study.drawing(name))):
        return ""
    # "Level 1, vertical" is typed as 1-vertical, and "Sub-classifier C2" as c2.
    typed = {re.sub(r"\W+", "-", v.partition(" ")[2].lower()): v for v in drawing.variants}
    if wanted not in typed:
        raise FaceloupeError(f"{name} has no variant {wanted}; it has {', '.join(typed) or 'none'}")
    return typed[wanted]
