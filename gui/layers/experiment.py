"""A run of the pipeline for looking at: with any settings and model, on an input that may be turned and scaled."""

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.data.boxes import Box
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.evaluation.passage import Subject
from faceloupe.core.labels.entry import Entry, Mark
from faceloupe.core.media.warp import warp
from faceloupe.gui.layers.drawing_cache import DrawingCache
from faceloupe.gui.layers.layer import TracedFace
from faceloupe.gui.session import Session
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
    subject: Subject = field(default_factory=Subject)  # which face is meant, in `picture`
    from_label: bool = False  # whether the stages after the finder start from the subject itself
    turn: float = 0.0  # degrees, clockwise
    scale: float = 1.0

    @property
    def to_input(self) -> np.ndarray:
        """From `picture` to what the pipeline is given: turned and scaled about the face, which does not move."""
        face = self.subject.face
        pivot = (np.array(self.picture.size) - 1) / 2 if self.subject.spot is None else self.subject.spot
        if face and np.isfinite(face.points).any():
            pivot = np.nanmean(face.points, axis=0)
        elif face and face.box:
            pivot = np.array(face.box.centre)
        transform = geometry.similarity(scale=self.scale, angle=math.radians(self.turn))
        transform[:, 2] = pivot - geometry.apply(transform, pivot)
        return transform

    def run(self, previous: "tuple[Experiment, DrawingCache] | None" = None) -> DrawingCache:
        """Trace the input. Given an earlier run, only the stages downstream of what has changed run again."""
        from faceloupe.core.detection import pipeline
        from faceloupe.core.detection.model import default_model

        model = self.model or default_model()
        to_input = self.to_input
        earlier = None
        if previous and self._has_input_of(previous[0]):
            earlier = previous[1].traced
            picture = earlier.picture
        else:
            picture = _transformed(self.picture, to_input)
        if self.settings.method not in _warm_methods:  # A first run's times would be those of loading its code.
            pipeline.trace(picture.pixels, model, self.settings)
            _warm_methods.add(self.settings.method)
        trace = pipeline.trace(picture.pixels, model, self.settings, previous=earlier.trace if earlier else None)
        traced = TracedFace(picture, trace, model.scheme, subject=self.subject.moved(to_input), model=model)
        return DrawingCache(_run_from_label(traced) if self.from_label else with_own_symmetry(traced, earlier))

    def _has_input_of(self, other: "Experiment") -> bool:
        return other.picture is self.picture and np.array_equal(other.to_input, self.to_input)


def selected_subject(session: Session, *, spot: np.ndarray | None = None) -> Subject:
    """The session's selected face, or a `spot` in its place, with the labels of its image."""
    faces = session.selection.faces
    meant = session.selection.face if spot is None else None
    file = session.navigation.file
    entry = session.store.entry(file) if session.store and file else Entry()
    return Subject(
        face=meant,
        spot=spot,
        others=tuple(face for face in faces if face.confirmed and face is not meant),
        ignored=entry.ignored,
        complete=entry.mark is Mark.NO_FACE or (entry.faces is not None and all(face.confirmed for face in faces)),
    )


def with_own_symmetry(traced: TracedFace, earlier: TracedFace | None) -> TracedFace:
    """`traced` with the symmetry stages run in its face's head, since `auto` runs them only in the largest.

    `earlier`, of the same picture, lends the steps that need not run again.
    """
    from faceloupe.core.detection import pipeline

    trace = traced.trace
    found = traced.passage.found
    if found is None or trace.settings.method is not Method.AUTO:
        return traced
    lenders = [face for face in (found, *(earlier.trace.faces if earlier else ())) if face.symmetry]
    examined = pipeline.with_symmetry(traced.picture.grey, found, trace.settings, earlier=tuple(lenders))
    faces = tuple(examined if face is found else face for face in trace.faces)
    return replace(traced, trace=replace(trace, faces=faces))


def _run_from_label(traced: TracedFace) -> TracedFace:
    """`traced` with the later stages run from its subject's points, or else from its box."""
    from faceloupe.core.detection import pipeline

    start: Box | np.ndarray | None = traced.passage.box
    if traced.truth:
        five = traced.truth.five.points
        if len(np.unique(five[np.isfinite(five[:, 0])], axis=0)) >= 2:
            start = five
    if start is None or traced.trace.settings.method is Method.SYMMETRY:
        return traced
    return replace(
        traced, forced=pipeline.trace_from(traced.picture.pixels, traced.model, traced.trace.settings, start)
    )


def _transformed(picture: Picture, to_input: np.ndarray) -> Picture:
    if np.array_equal(to_input, geometry.IDENTITY):
        return picture
    return Picture(warp(picture.pixels, geometry.invert(to_input), picture.size))
