"""A run of the pipeline for looking at: with any settings and model, on an input that may be turned and scaled."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.media.warp import warp
from faceloupe.gui.layers.drawing_cache import DrawingCache
from faceloupe.gui.layers.painting.scene import to_rgb
from faceloupe.gui.layers.traced_face import TracedFace
from faceloupe.gui.widgets.canvas.picture import Picture

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_SHOWN_SIDE = 1400  # A larger input is turned in full only in grey, which is all that the pipeline reads.
_warm: set[Method] = set()


@dataclass(frozen=True, eq=False)
class Experiment:
    """Running one changes no label and no folder's settings. A `model` of None is the default one."""

    picture: Picture
    model: "Model | None" = None
    settings: Settings = field(default_factory=Settings)
    points: np.ndarray | None = None  # which face is meant, in `picture`
    confirmed: bool = False
    turn: float = 0.0  # degrees, clockwise
    scale: float = 1.0

    @property
    def to_input(self) -> np.ndarray:
        """From `picture` to what the pipeline is given: turned and scaled about the face, which stays in its place."""
        known = self.points is not None and np.isfinite(self.points).any()
        pivot = (
            np.nanmean(self.points, axis=0)
            if known and self.points is not None
            else (np.array(self.picture.size) - 1) / 2
        )
        transform = geometry.similarity(scale=self.scale, angle=math.radians(self.turn))
        transform[:, 2] = pivot - geometry.apply(transform, pivot)
        return transform

    def run(self, previous: "tuple[Experiment, DrawingCache] | None" = None) -> DrawingCache:
        """Trace the input. Given an earlier run, only the stages downstream of what has changed run again."""
        from faceloupe.core.detection import pipeline

        to_input = self.to_input
        if previous and previous[0].picture is self.picture and np.array_equal(previous[0].to_input, to_input):
            picture, earlier = previous[1].traced.picture, previous[1].traced.trace
        else:
            picture, earlier = _moved(self.picture, to_input), None
        if self.settings.method not in _warm:  # A first run's times would be those of loading its code.
            pipeline.trace(picture.grey, self.model, self.settings)
            _warm.add(self.settings.method)
        trace = pipeline.trace(picture.grey, self.model, self.settings, previous=earlier)
        points = None if self.points is None else geometry.apply(to_input, self.points)
        return DrawingCache(TracedFace(picture, trace, points, self.confirmed))


def _moved(picture: Picture, to_input: np.ndarray) -> Picture:
    if np.array_equal(to_input, geometry.IDENTITY):
        return picture
    back, (width, height) = geometry.invert(to_input), picture.size
    if max(picture.size) <= _SHOWN_SIDE:
        return Picture(warp(picture.pixels, back, picture.size))
    size = max(1, width * _SHOWN_SIDE // max(picture.size)), max(1, height * _SHOWN_SIDE // max(picture.size))
    shown = picture.render(geometry.compose(back, geometry.magnify(width / size[0], height / size[1])), size)
    moved = Picture(to_rgb(shown), picture.size)
    moved.grey = warp(picture.grey, back, picture.size)
    return moved
