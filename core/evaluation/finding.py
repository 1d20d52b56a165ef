"""Metrics of finding faces, whatever their points: precision, recall and average precision, by face size."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, LabelledImage, Prediction
from faceloupe.core.data.matching import face_distances, face_size
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.evaluation.metrics import Metrics, percentage

LEAST_OVERLAP = 0.4  # intersection over union of two boxes of one face
FINDING_METRICS = {"faces": "Faces", "precision": "Precision", "recall": "Recall", "ap": "AP"}
# Each range of a face's width, in pixels, includes its start.
SIZES = {
    "All sizes": (0, np.inf),
    "Under 20 px": (0, 20),
    "20 to 40 px": (20, 40),
    "40 to 100 px": (40, 100),
    "100 px or more": (100, np.inf),
}

_WIDTH_IN_FACE_SIZES = 2.2


class Detection(NamedTuple):
    """A prediction, judged against its image's labels."""

    suggested: bool
    confidence: float
    correct: bool
    width: float  # of the labelled face if it is correct, else its own


class JudgedImage(NamedTuple):
    """What a predictor found in one image."""

    widths: list[float]  # of the labelled faces
    detections: list[Detection]


def judge_image(image: LabelledImage, predictions: Sequence[Prediction], scheme: Scheme) -> JudgedImage:
    """Judge each prediction by the label that `assign_labels` gives it.

    One that takes none is false, unless it lies in an ignored region or the image may hold unlabelled faces.
    """
    labels = [face for face in image.faces if face.confirmed]
    widths = [_width(face, scheme) for face in labels]
    detections = []
    for prediction, label in zip(predictions, assign_labels(predictions, labels, scheme), strict=True):
        correct = label is not None
        if label is not None:
            width = widths[label]
        elif image.complete and not is_ignored(prediction, image.ignored):
            width = _width(prediction, scheme)
        else:
            continue
        detections.append(Detection(prediction.suggested, _chance(prediction), correct=correct, width=width))
    return JudgedImage(widths, detections)


def assign_labels(predictions: Sequence[Prediction], labels: Sequence[Face], scheme: Scheme) -> list[int | None]:
    """Let each prediction, the surest first, take the free label that fits it best. Gives that label's index."""
    costs = _costs(predictions, labels, scheme)
    ranks = [(prediction.suggested, -_chance(prediction)) for prediction in predictions]
    assigned: list[int | None] = [None] * len(predictions)
    for index in sorted(range(len(predictions)), key=ranks.__getitem__):
        if np.isfinite(costs[index]).any():
            assigned[index] = int(costs[index].argmin())
            costs[:, assigned[index]] = np.inf
    return assigned


def is_ignored(prediction: Prediction, regions: Sequence[Box]) -> bool:
    """Whether a prediction's middle lies in one of the regions."""
    if not regions:
        return False
    x, y = prediction.box.centre if prediction.box else np.nanmean(prediction.points, axis=0)
    return any(box.left <= x <= box.right and box.top <= y <= box.bottom for box in regions)


class FindingScores:
    """The finding metrics of one predictor over some images."""

    def __init__(self, images: Iterable[JudgedImage]) -> None:
        images = list(images)
        detections = [detection for image in images for detection in image.detections]
        detections.sort(key=lambda detection: (detection.suggested, -detection.confidence))
        self._label_widths = np.array([width for image in images for width in image.widths])
        self._widths = np.array([detection.width for detection in detections])
        self._correct = np.array([detection.correct for detection in detections], bool)
        self._reported = np.array([not detection.suggested for detection in detections], bool)

    def __len__(self) -> int:
        return len(self._label_widths)

    def metrics(self, size: str = "All sizes") -> Metrics:
        """Each of `FINDING_METRICS`. Precision and recall are at the threshold; AP counts the suggestions too."""
        faces = int(_within(self._label_widths, size).sum())
        correct = self._correct[_within(self._widths, size) & self._reported]
        result: Metrics = {"faces": faces, "precision": percentage(correct), "recall": None, "ap": None}
        if faces:
            recall, precision = self.curve(size)
            best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
            result["recall"] = round(100 * int(correct.sum()) / faces, 2)
            result["ap"] = round(100 * float(np.diff(recall, prepend=0) @ best_from_here), 2)
        return result

    def curve(self, size: str = "All sizes") -> tuple[np.ndarray, np.ndarray]:
        """Recall and precision, from 0 to 1, after each detection from the surest down."""
        hits = self._correct[_within(self._widths, size)].cumsum()
        faces = max(1, int(_within(self._label_widths, size).sum()))
        return hits / faces, hits / np.arange(1, len(hits) + 1)


def _chance(prediction: Prediction) -> float:
    """How sure the detector is that there is a face, whatever its points."""
    return prediction.confidence if prediction.face_confidence is None else prediction.face_confidence


def _costs(predictions: Sequence[Prediction], labels: Sequence[Face], scheme: Scheme) -> np.ndarray:
    """How badly each prediction fits each label, inf for another face: by their boxes where both have one."""
    overlaps = box_overlaps(_boxes(predictions), _boxes(labels))
    costs = np.where(overlaps >= LEAST_OVERLAP, 1 - overlaps, np.inf)
    if np.isnan(overlaps).any():
        costs = np.where(np.isnan(overlaps), face_distances(predictions, labels, scheme), costs)
    return costs


def _boxes(faces: Sequence[Face | Prediction]) -> np.ndarray:
    return np.array([face.box or (np.nan,) * 4 for face in faces], float).reshape(-1, 4)


def box_overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union, (n, m), of boxes (n, 4) and (m, 4)."""
    starts = np.maximum(first[:, None, :2], second[:, :2])
    ends = np.minimum(first[:, None, 2:], second[:, 2:])
    shared = (ends - starts).clip(0).prod(axis=2)
    first_areas = (first[:, 2:] - first[:, :2]).prod(axis=1)
    second_areas = (second[:, 2:] - second[:, :2]).prod(axis=1)
    return shared / np.maximum(first_areas[:, None] + second_areas - shared, 1e-9)


def _width(face: Face | Prediction, scheme: Scheme) -> float:
    if face.box:
        return face.box.width
    return float(np.nan_to_num(_WIDTH_IN_FACE_SIZES * face_size(face, scheme)))


def _within(widths: np.ndarray, size: str) -> np.ndarray:
    least, most = SIZES[size]
    return (widths >= least) & (widths < most)
