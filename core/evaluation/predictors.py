"""What is evaluated: a model with its settings, and what several of them find in one image."""

import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import Model, default_model
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.evaluation.settings_text import describe_settings
from faceloupe.core.media.images import fingerprint, read_image


@dataclass(frozen=True, eq=False)
class Predictor:
    """A model and a way to run it."""

    name: str  # heads its column
    model: Model | None  # The symmetry method needs none.
    settings: Settings = field(default_factory=Settings)
    model_name: str = ""  # if that is not `name`

    def for_scheme(self, scheme: Scheme) -> "Predictor":
        """The predictor with its model carried over to the labels' landmarks."""
        return replace(self, model=(self.model or default_model()).for_scheme(scheme))

    def has_seen(self, image_fingerprint: str) -> bool:
        """Whether the answers for an image draw on its own labels."""
        uses_model = self.settings.method != Method.SYMMETRY
        return uses_model and self.model is not None and image_fingerprint in self.model.trained_on

    def describe(self) -> str:
        """All that decides its answers, in a line."""
        settings = describe_settings(self.settings)
        if self.model is None or self.settings.method == Method.SYMMETRY:
            return f"no model; {settings}"
        return f"{self.model_name or self.name} ({self.model.origin}); {settings}"


class Predicted(NamedTuple):
    """What several predictors found in one image."""

    trained_on: bool  # by any of them
    predictions: list[list[Prediction]]  # for each predictor, with its suggestions
    seconds: list[float]  # for each predictor: processor time, without decoding

    @property
    def faces(self) -> list[list[np.ndarray]]:
        """For each predictor, the points of each face that it found."""
        return [[face.points for face in faces if not face.suggested] for faces in self.predictions]


def predict(predictors: Sequence[Predictor], path: Path) -> Predicted:
    """Run each predictor on one image."""
    image = read_image(path)
    image_fingerprint = fingerprint(path)
    predictions: list[list[Prediction]] = [[] for _ in predictors]
    seconds = [0.0] * len(predictors)
    # Whichever runs first finds the processor's caches cold, so that turn is spread over the images.
    first = zlib.crc32(image_fingerprint.encode()) % len(predictors)
    for index in (*range(first, len(predictors)), *range(first)):
        predictor = predictors[index]
        start = time.thread_time()
        predictions[index] = pipeline.detect(image, predictor.model, predictor.settings, suggestions=True)
        seconds[index] = time.thread_time() - start
    trained_on = any(predictor.has_seen(image_fingerprint) for predictor in predictors)
    return Predicted(trained_on, predictions, seconds)
