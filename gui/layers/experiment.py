"""A run of the pipeline for looking at: with any settings and model, on an input that may be turned and scaled."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.media.warp import warp
from faceloupe.gui.layers.drawing_cache import DrawingCache
from faceloupe.gui.layers.layer import TracedFace
from faceloupe.gui.widgets.canvas.picture import Picture

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_warm_methods: set[Method] = set()


@dataclass(frozen=True, eq=False)
class Experiment:
    """The inputs of one run of the pipeline. Running it changes no label and no folder's settings."""

    picture: Picture
    model: "Model | None" = None  # None is the default model
    settings: Settings = field(default_factory=Settings)
    points: np.ndarray | None = None  # which face is meant, in `picture`
    confirmed: bool = False  # whether `points` are a person's label
    turn: float = 0.0  # degrees, clockwise
    scale: float = 1.0

    @property
    def to_input(self) -> np.ndarray:
        """From `picture` to what the pipeline is given: turned and scaled about the face, which does not move."""
        if self.points is not None and np.isfinite(self.points).any():
            pivot = np.nanmean(self.points, axis=0)
        else:
            pivot = (np.array(self.picture.size) - 1) / 2
        transform = geometry.similarity(scale=self.scale, angle=math.radians(self.turn))
        transform[:, 2] = pivot - geometry.apply(transform, pivot)
        return transform

    def run(self, previous: "tuple[Experiment, DrawingCache] | None" = None) -> DrawingCache:
        """Trace the input. Given an earlier run, only the stages downstream of what has changed run again."""
        from faceloupe.core.detection import pipeline

        to_input = self.to_input
        if previous and self._has_input_of(previous[0]):
            earlier = previous[1].traced
            picture = earlier.picture
            earlier_trace = earlier.trace
        else:
            picture = _transformed(self.picture, to_input)
            earlier_trace = None
        if self.settings.method not in _warm_methods:  # A first run's times would be those of loading its code.
            pipeline.trace(picture.pixels, self.model, self.settings)
            _warm_methods.add(self.settings.method)
        traced = TracedFace(
            picture=picture,
            trace=pipeline.trace(picture.pixels, self.model, self.settings, previous=earlier_trace),
            scheme=self.model.scheme if self.model else FIVE_POINTS,
            points=None if self.points is None else geometry.apply(to_input, self.points),
            confirmed=self.confirmed,
        )
        return DrawingCache(traced)

    def _has_input_of(self, other: "Experiment") -> bool:
        return other.picture is self.picture and np.array_equal(other.to_input, self.to_input)


def _transformed(picture: Picture, to_input: np.ndarray) -> Picture:
    if np.array_equal(to_input, geometry.IDENTITY):
        return picture
    return Picture(warp(picture.pixels, geometry.invert(to_input), picture.size))
