"""Running models over labelled images, with the faces that they trained on kept apart."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, no_progress
from faceloupe.core.data.faces import Face, LabelSet
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.evaluation.metrics import Scores, nearest_match
from faceloupe.core.media.images import fingerprint, read_grey
from faceloupe.core.parallel.mapping import map_images

# The groups of faces that are scored.
UNSEEN = "Unseen"
TRAINED_ON = "Trained on"
ALL = "All"


@dataclass(frozen=True, eq=False)
class Predictor:
    """A model and a way to run it."""

    name: str
    model: Model | None  # The symmetry method needs none.
    settings: Settings = field(default_factory=Settings)

    def has_seen(self, image_fingerprint: str) -> bool:
        """Whether the answers for an image draw on its own labels."""
        uses_model = self.settings.method != Method.SYMMETRY
        return uses_model and self.model is not None and image_fingerprint in self.model.trained_on


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Predictors scored on the same faces. A face counts as trained on if any of them trained on its image."""

    root: Path
    names: tuple[str, ...]
    scores: dict[str, tuple[Scores, ...]]  # by group, then in the order of `names`
    problems: tuple[str, ...]  # a line for each image that could not be read; its faces count as missed

    @property
    def groups(self) -> list[str]:
        """The groups worth showing: UNSEEN or TRAINED_ON if it has every face, else both and then ALL."""
        groups = [group for group in (UNSEEN, TRAINED_ON) if len(self.scores[group][0])]
        if len(groups) == 1:
            return groups
        return [*groups, ALL]


class Predicted(NamedTuple):
    """What several predictors found in one image."""

    trained_on: bool  # by any of them
    faces: list[list[np.ndarray]]  # for each predictor, the points of each face


def is_truth(face: Face) -> bool:
    """Whether predictions are scored against a face."""
    return face.confirmed and bool(np.isfinite(face.points).any())


def predict(predictors: Sequence[Predictor], path: Path) -> Predicted:
    """Run each predictor on one image."""
    grey = read_grey(path)
    image_fingerprint = fingerprint(path)
    faces = []
    for predictor in predictors:
        predictions = pipeline.detect(grey, predictor.model, predictor.settings)
        faces.append([prediction.points for prediction in predictions])
    trained_on = any(predictor.has_seen(image_fingerprint) for predictor in predictors)
    return Predicted(trained_on, faces)


def evaluate(
    labels: LabelSet,
    predictors: Sequence[Predictor],
    *,
    progress: Reporter = no_progress,
    jobs: int | None = 1,
) -> Evaluation:
    """Score each predictor against the confirmed faces."""
    images = [image for image in labels.images if any(map(is_truth, image.faces))]
    if not images:
        raise FaceloupeError(f"{labels.root}: there is no confirmed face to evaluate on")
    files = [image.file for image in images]
    results, failures = map_images(partial(predict, predictors), labels.root, files, "Evaluating", progress, jobs)
    if not results:
        raise FaceloupeError(f"no labelled image can be read; the first is {failures[files[0]]}")
    seen = {file for file, result in results.items() if result.trained_on}
    scores: dict[str, tuple[Scores, ...]] = {UNSEEN: (), TRAINED_ON: (), ALL: ()}
    for position in range(len(predictors)):
        predicted = {file: result.faces[position] for file, result in results.items()}
        matches = [
            nearest_match(face.points, predicted.get(image.file, []), labels.scheme, file=image.file, face=index)
            for image in images
            for index, face in enumerate(image.faces)
            if is_truth(face)
        ]
        scores[UNSEEN] += (Scores((match for match in matches if match.file not in seen), labels.scheme),)
        scores[TRAINED_ON] += (Scores((match for match in matches if match.file in seen), labels.scheme),)
        scores[ALL] += (Scores(matches, labels.scheme),)
    return Evaluation(
        root=labels.root,
        names=tuple(predictor.name for predictor in predictors),
        scores=scores,
        problems=tuple(failures.values()),
    )
