"""Tracing a live source's frames, with the tracker to steady the landmarks and to stay with one person."""

from dataclasses import replace
from typing import TYPE_CHECKING

from faceloupe.core.data.matching import match_faces
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.evaluation.passage import Subject
from faceloupe.core.labels.entry import predicted_face
from faceloupe.gui.layers.drawing_cache import DrawingCache
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.widgets.canvas.picture import Picture

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model
    from faceloupe.core.tracking.tracker import Tracker


class LiveTracing:
    """Takes a source's frames in order, on a worker thread."""

    def __init__(self, model: "Model | None", settings: Settings) -> None:
        self._model = model
        self._settings = settings
        self._tracker: Tracker | None = None
        self._frames = 0

    def trace(self, picture: Picture) -> DrawingCache:
        """The next frame's stages for whoever has been in view longest, with the tracked points as the result."""
        from faceloupe.core.detection.model import default_model
        from faceloupe.core.tracking.tracker import Tracker

        experiment = Experiment(picture, self._model, self._settings)
        if self._settings.method is not Method.AUTO:  # A paper's method is shown as it is.
            return experiment.run()
        self._tracker = self._tracker or Tracker(self._model or default_model(), self._settings)
        tracked = self._tracker.step(self._frames, picture.pixels)
        self._frames += 1
        if not tracked:
            return experiment.run()
        traced = replace(experiment, subject=Subject(face=predicted_face(tracked[0]))).run().traced
        faces = list(traced.trace.faces)
        for index, match in match_faces([face.prediction for face in faces], tracked, traced.scheme).items():
            steadied = replace(faces[index].prediction, points=tracked[match].points)
            faces[index] = replace(faces[index], prediction=steadied)
        return DrawingCache(replace(traced, trace=replace(traced.trace, faces=tuple(faces))))
