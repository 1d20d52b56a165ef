"""Scoring predictors on labelled images, with the faces that would flatter them kept apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, no_progress
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet, Prediction
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.dataset.splits import TEST
from faceloupe.core.evaluation.finding import FindingScores, is_ignored, judge_image
from faceloupe.core.evaluation.metrics import Match, Scores, nearest_match
from faceloupe.core.evaluation.predictors import Predicted, Predictor, predict
from faceloupe.core.parallel.mapping import map_images

# The groups of faces that are scored. The test set is a part of the unseen faces.
TEST_SET = "Test set"
UNSEEN = "Unseen"
ACCEPTED = "Model's own answers"
TRAINED_ON = "Trained on"
ALL = "All"

_ROUNDING = 0.002  # pixels; a point this near a prediction is that prediction, as a label file rounds it
_LEAST_CHANGE = 0.005  # of a face's mean error, for it to count as better or worse


class Change(NamedTuple):
    """One face under two predictors."""

    first: Match
    second: Match

    def verdict(self) -> str:
        """The face's mean error under the second predictor, and then under the first."""
        before, after = (f"{each.mean_error:.3f}" if each.found else "missed" for each in (self.second, self.first))
        return f"{before} → {after}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluation:
    """Predictors scored on the same faces. Each tuple follows the order of `predictors`."""

    labels: LabelSet
    predictors: tuple[Predictor, ...]
    scores: dict[str, tuple[Scores, ...]]  # of the points, by group
    finding: dict[str, tuple[FindingScores, ...]]  # by group
    seconds: tuple[float, ...]  # the median processor time for an image
    problems: tuple[str, ...]  # a line for each image that could not be read; its faces count as missed

    @property
    def root(self) -> Path:
        """The folder of the images."""
        return self.labels.root

    @property
    def names(self) -> tuple[str, ...]:
        """The predictors' names."""
        return tuple(predictor.name for predictor in self.predictors)

    @property
    def groups(self) -> list[str]:
        """The groups that have faces, the fairest first, and ALL if no one of them has every face."""
        groups = [group for group in (TEST_SET, UNSEEN, ACCEPTED, TRAINED_ON) if self.face_count(group)]
        if UNSEEN in groups and self.face_count(UNSEEN) == self.face_count(TEST_SET):
            groups.remove(UNSEEN)
        if any(self.face_count(group) == self.face_count(ALL) for group in groups):
            return groups
        return [*groups, ALL]

    def face_count(self, group: str) -> int:
        """How many labelled faces a group has, with points or with only a box."""
        return max(len(self.scores[group][0]), len(self.finding[group][0]))

    def changes(self, group: str, *, better: bool) -> list[Change]:
        """The faces that the first predictor places better, or worse, than the second; the largest change first."""
        first, second = self.scores[group][:2]
        gains = {}
        for change in map(Change, first.matches, second.matches):
            gain = min(change.second.mean_error, 1.0) - min(change.first.mean_error, 1.0)
            gains[change] = gain if better else -gain
        changed = [change for change, gain in gains.items() if gain >= _LEAST_CHANGE]
        return sorted(changed, key=gains.__getitem__, reverse=True)


def is_truth(face: Face) -> bool:
    """Whether predicted points are scored against a face."""
    return face.confirmed and bool(np.isfinite(face.points[~face.todo]).any())


def can_evaluate(labels: LabelSet) -> bool:
    """Whether the labels have any confirmed face."""
    return any(face.confirmed for image in labels.images for face in image.faces)


def evaluate(
    labels: LabelSet,
    predictors: Sequence[Predictor],
    *,
    progress: Reporter = no_progress,
    jobs: int | None = 1,
) -> Evaluation:
    """Score each predictor against the confirmed faces, and on the images that are marked as holding none."""
    if not can_evaluate(labels):
        raise FaceloupeError(f"{labels.root}: there is no confirmed face to evaluate on")
    predictors = [predictor.for_scheme(labels.scheme) for predictor in predictors]
    images = [_as_scored(image) for image in labels.images if image.no_face or any(f.confirmed for f in image.faces)]
    files = [image.file for image in images]
    results, failures = map_images(partial(predict, predictors), labels.root, files, "Evaluating", progress, jobs)
    if not results:
        raise FaceloupeError(f"no labelled image can be read; the first is {failures[files[0]]}")
    seconds = np.median([result.seconds for result in results.values()], axis=0)
    results |= dict.fromkeys(failures, Predicted(False, [[] for _ in predictors], []))

    members = _group_images(images, results)
    scores: dict[str, tuple[Scores, ...]] = dict.fromkeys(members, ())
    finding: dict[str, tuple[FindingScores, ...]] = dict.fromkeys(members, ())
    for position in range(len(predictors)):
        matches = {}
        judged = {}
        for image in images:
            predictions = results[image.file].predictions[position]
            matches[image.file] = _match_image(image, predictions, labels.scheme)
            judged[image.file] = judge_image(image, predictions, labels.scheme)
        for group, group_files in members.items():
            scores[group] += (Scores((match for file in group_files for match in matches[file]), labels.scheme),)
            finding[group] += (FindingScores(judged[file] for file in group_files),)
    return Evaluation(
        labels=labels,
        predictors=tuple(predictors),
        scores=scores,
        finding=finding,
        seconds=tuple(seconds.tolist()),
        problems=tuple(failures.values()),
    )


def _as_scored(image: LabelledImage) -> LabelledImage:
    """An image without the points that nobody has vouched for, and incomplete if any face is unconfirmed."""
    faces = tuple(
        replace(face, points=np.where(face.todo[:, None], np.nan, face.points)) if face.todo.any() else face
        for face in image.faces
    )
    return replace(image, faces=faces, complete=image.complete and all(face.confirmed for face in faces))


def _group_images(images: Sequence[LabelledImage], results: Mapping[str, Predicted]) -> dict[str, list[str]]:
    """The files of each group. What holds for one predictor holds for all, so that they share their faces."""
    members: dict[str, list[str]] = {TEST_SET: [], UNSEEN: [], ACCEPTED: [], TRAINED_ON: [], ALL: []}
    for image in images:
        result = results[image.file]
        members[ALL].append(image.file)
        if result.trained_on:
            members[TRAINED_ON].append(image.file)
        elif any(_holds_predictions(image, predictions) for predictions in result.predictions):
            members[ACCEPTED].append(image.file)
        else:
            members[UNSEEN].append(image.file)
            if image.split == TEST:
                members[TEST_SET].append(image.file)
    return members


def _holds_predictions(image: LabelledImage, predictions: Sequence[Prediction]) -> bool:
    """Whether any confirmed point or box of an image is exactly where a prediction has it."""
    labels = [face for face in image.faces if face.confirmed]
    if not labels or not predictions:
        return False
    predicted_points = np.array([prediction.points for prediction in predictions])
    predicted_boxes = np.array([prediction.box or (np.nan,) * 4 for prediction in predictions])
    for face in labels:
        if (np.abs(predicted_points - face.points) <= _ROUNDING).all(axis=2).any():
            return True
        if face.box and not is_truth(face) and (np.abs(predicted_boxes - face.box) <= _ROUNDING).all(axis=1).any():
            return True
    return False


def _match_image(image: LabelledImage, predictions: Sequence[Prediction], scheme: Scheme) -> list[Match]:
    found = [each.points for each in predictions if not each.suggested and np.isfinite(each.points).any()]
    # A prediction on a face that has only a box, or in a crowd, is not an extra one.
    all_scored = all(map(is_truth, image.faces)) and not any(is_ignored(each, image.ignored) for each in predictions)
    return [
        nearest_match(face, found, scheme, file=image.file, face=index, complete=image.complete and all_scored)
        for index, face in enumerate(image.faces)
        if is_truth(face)
    ]
