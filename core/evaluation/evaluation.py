"""Running models over labelled images, with the faces that they trained on kept apart."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, no_progress
from faceloupe.core.data.faces import Face, LabelSet
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.evaluation.metrics import Scores, match_face
from faceloupe.core.media.images import fingerprint, read_grey
from faceloupe.core.parallel.mapping import map_images

UNSEEN, TRAINED_ON, ALL = "Unseen", "Trained on", "All"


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
    """Contenders scored on the same faces. A face counts as trained on if any of them trained on its image."""

    root: Path
    names: tuple[str, ...]
    scores: dict[str, tuple[Scores, ...]]  # by group, then in the order of `names`
    problems: tuple[str, ...]  # a line for each image that could not be read; its faces count as missed

    @property
    def groups(self) -> list[str]:
        """The groups worth showing: UNSEEN or TRAINED_ON if it has every face, else both and then ALL."""
        groups = [group for group in (UNSEEN, TRAINED_ON) if len(self.scores[group][0])]
        return groups if len(groups) == 1 else [*groups, ALL]


def is_truth(face: Face) -> bool:
    """Whether predictions are scored against a face."""
    return face.confirmed and bool(np.isfinite(face.points).any())


def predict(contenders: Sequence[Predictor], path: Path) -> tuple[bool, list[list[np.ndarray]]]:
    """Whether any contender trained on an image, and the points of the faces that each finds in it."""
    grey, content = read_grey(path), fingerprint(path)
    found = [[face.points for face in pipeline.detect(grey, each.model, each.settings)] for each in contenders]
    return any(each.has_seen(content) for each in contenders), found


def evaluate(
    labels: LabelSet, contenders: Sequence[Predictor], *, progress: Reporter = no_progress, jobs: int | None = 1
) -> Evaluation:
    """Score each contender against the confirmed faces."""
    images = [image for image in labels.images if any(map(is_truth, image.faces))]
    if not images:
        raise FaceloupeError(f"{labels.root}: there is no confirmed face to evaluate on")
    files = [image.file for image in images]
    results, failures = map_images(partial(predict, contenders), labels.root, files, "Evaluating", progress, jobs)
    if not results:
        raise FaceloupeError(f"no labelled image can be read; the first is {failures[files[0]]}")
    seen = {file for file, (trained_on, _) in results.items() if trained_on}
    matches = [
        [
            match_face(image.file, index, face.points, results[image.file][1][side] if image.file in results else [])
            for image in images
            for index, face in enumerate(image.faces)
            if is_truth(face)
        ]
        for side in range(len(contenders))
    ]
    scores = {
        UNSEEN: tuple(Scores(match for match in side if match.file not in seen) for side in matches),
        TRAINED_ON: tuple(Scores(match for match in side if match.file in seen) for side in matches),
        ALL: tuple(map(Scores, matches)),
    }
    return Evaluation(labels.root, tuple(each.name for each in contenders), scores, tuple(failures.values()))
