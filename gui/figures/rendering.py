"""What `faceloupe render` does, once Qt has started."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.wording import counted
from faceloupe.core.commands.terminal import print_error, progress_bar
from faceloupe.core.data.faces import Face
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.settings import Settings
from faceloupe.core.evaluation.passage import Subject
from faceloupe.core.media.images import read_image
from faceloupe.core.outputs.files import OutputFile
from faceloupe.gui.figures.animation import ANIMATION_SUFFIXES, save_animation
from faceloupe.gui.figures.stills import SHEET_WIDTH, STILL_SUFFIXES, layered, sheet
from faceloupe.gui.figures.walkthrough import Walkthrough
from faceloupe.gui.layers.drawing_cache import MAIN_OVERLAYS, DrawingCache, LayerStyle
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.widgets.canvas.picture import Picture

_USUAL_LAYERS = MAIN_OVERLAYS | {"landmarks": LayerStyle()}
_LONGEST_SIDE = 2400  # pixels, unless a width is given
_CLOSE_UP_WIDTH = 1000


@dataclass(frozen=True, kw_only=True)
class RenderRequest:
    """The command's options."""

    image: Path
    output: OutputFile
    layers: Sequence[str]
    sheet: bool
    close_up: bool
    legend: bool
    width: int | None
    face: int
    turn: float
    settings: Settings
    model: Model | None


def render(request: RenderRequest) -> None:
    """Write the figure or animation. One of an image with no face is written too, as it shows why."""
    output = request.output.path
    suffixes = (*STILL_SUFFIXES, *ANIMATION_SUFFIXES)
    if output.suffix.lower() not in suffixes:
        raise FaceloupeError(f"{output}: the name must end in one of {', '.join(suffixes)}")
    is_animation = output.suffix.lower() in ANIMATION_SUFFIXES
    if is_animation and request.sheet:
        raise FaceloupeError(f"{output}: a sheet is a still figure, so its name must end in .png, .pdf, .svg or .jpg")
    drawings = _trace(request)
    styles = _parse_layers(request.layers, drawings) or None
    if drawings.traced.answer is None:
        print_error(f"{request.image}: {drawings.diagnosis.text}")
    with request.output.writing() as draft:
        _save(request, drawings, styles, draft)


def _save(request: RenderRequest, drawings: DrawingCache, styles: dict[str, LayerStyle] | None, output: Path) -> None:
    if output.suffix.lower() in ANIMATION_SUFFIXES:
        with progress_bar() as progress:
            save_animation(Walkthrough(drawings, styles), output, request.width, progress=progress)
    elif request.sheet:
        sheet(drawings, request.width or SHEET_WIDTH, styles).save(output)
    elif styles is None:
        usual = _USUAL_LAYERS
        if drawings.drawing("candidates") and not drawings.drawing("votes"):  # No face, or one too small for the rest.
            usual = dict.fromkeys(("candidates", "landmarks"), LayerStyle())
        layered(drawings, usual, request.width or _CLOSE_UP_WIDTH, close_up=True, legend=True).save(output)
    else:
        width = request.width or _default_width(drawings.traced.picture, close_up=request.close_up)
        layered(drawings, styles, width, close_up=request.close_up, legend=request.legend).save(output)


def _default_width(picture: Picture, *, close_up: bool) -> int:
    if close_up:
        return _CLOSE_UP_WIDTH
    width, _ = picture.size
    limit = width * _LONGEST_SIDE // max(picture.size)
    return max(1, min(width, limit))


def _trace(request: RenderRequest) -> DrawingCache:
    """Run the pipeline for the face and the turn that were asked for."""
    unturned = Experiment(Picture(read_image(request.image)), request.model, request.settings)
    drawings = unturned.run()
    faces = drawings.traced.trace.faces
    if request.face > max(1, len(faces)):
        raise FaceloupeError(f"{request.image}: there is no face {request.face}; {counted(len(faces), 'face')} found")
    prediction = faces[request.face - 1].prediction if faces else None
    subject = Subject(face=Face(prediction.points, confirmed=False, box=prediction.box) if prediction else None)
    turned = replace(unturned, subject=subject, turn=request.turn)
    return turned.run((unturned, drawings))


def _parse_layers(options: Sequence[str], drawings: DrawingCache) -> dict[str, LayerStyle]:
    """The style of each layer that `--layers` names, as NAME:VARIANT@OPACITY."""
    styles: dict[str, LayerStyle] = {}
    for word in " ".join(options).lower().replace(",", " ").split():
        layer, _, opacity_text = word.partition("@")
        name, _, variant = layer.partition(":")
        if name != "all" and name not in LAYERS:
            raise FaceloupeError(f"there is no layer called {name}; choose from {', '.join(LAYERS)} or all")
        if not re.fullmatch(r"|0|1(\.0*)?|0?\.\d+", opacity_text):
            raise FaceloupeError(f"{word}: an opacity must be from 0 to 1")
        opacity = float(opacity_text or 1)
        if name == "all":
            styles |= dict.fromkeys(LAYERS, LayerStyle(opacity))
            continue
        styles[name] = LayerStyle(opacity, _parse_variant(variant, name, drawings))
        if drawings.traced.face and not drawings.drawing(name):
            print_error(f"{name}: {drawings.remark(name)}")
    return styles


def _parse_variant(typed: str, name: str, drawings: DrawingCache) -> str:
    drawing = drawings.drawing(name) if typed else None
    if not drawing:
        return ""
    variants = {}
    for variant in drawing.variants:
        # "Level 1, vertical" is typed as 1-vertical, and "Sub-classifier C2" as c2.
        _, _, after_first_word = variant.lower().partition(" ")
        variants[re.sub(r"\W+", "-", after_first_word)] = variant
    if typed not in variants:
        raise FaceloupeError(f"{name} has no variant {typed}; it has {', '.join(variants) or 'none'}")
    return variants[typed]
