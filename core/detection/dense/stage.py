"""The pipeline's last stage, which takes a face from its five points to the landmarks of the model's scheme."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.data.shapes import MEAN_SHAPE, fit_known_pose, to_complex, to_points
from faceloupe.core.detection.dense.reference import Reference, find_reference
from faceloupe.core.detection.dense.refit import Refit
from faceloupe.core.detection.dense.scheme_model import SchemeModel, untrained_model
from faceloupe.core.media.pyramid import Pyramid

_OCCLUSION_REACH = 0.35  # face sizes; a landmark this close to one of the five is hidden when that is


@dataclass(frozen=True, eq=False)
class DenseStage:
    """A scheme, and the model that places it. Field names are saved in model files."""

    scheme_json: str
    placer: SchemeModel
    faces: int = 0  # how many it learnt from
    derived_from: str = ""  # the identity of the model for another scheme that this one was carried over from

    def __post_init__(self) -> None:
        if len(self.scheme) != len(self.placer.offsets):
            raise ValueError("a model does not fit its scheme")

    @classmethod
    def of(cls, scheme: Scheme, placer: SchemeModel | None = None, *, faces: int = 0) -> "DenseStage":
        """The stage for `scheme`. Without a `placer`, it goes by the 68 points and the scheme's mean shape."""
        return cls(json.dumps(asdict(scheme)), placer or untrained_model(scheme), faces)

    @cached_property
    def scheme(self) -> Scheme:
        """The landmarks that it places."""
        return Scheme.from_json(json.loads(self.scheme_json))

    def for_scheme(self, scheme: Scheme) -> "DenseStage":
        """The stage for another scheme, which keeps what was learnt of the landmarks that the two share."""
        rows = np.array([self.scheme.index_of.get(landmark_id, -1) for landmark_id in scheme.ids])
        if not self.faces or (rows < 0).all():
            return DenseStage.of(scheme)
        return DenseStage.of(scheme, self.placer.carried_into(untrained_model(scheme), rows), faces=self.faces)

    def predict(self, pyramid: Pyramid, face: Prediction) -> Prediction:
        """The five-point `face` in this stage's scheme. One without all five keeps only those that the scheme has."""
        if np.isnan(face.points).any():
            return by_id(face, self.scheme)
        placed = self.prediction(find_reference(pyramid, to_complex(face.points)))
        near = np.abs(self.placer.mean_shape[:, None] - MEAN_SHAPE) < _OCCLUSION_REACH
        return replace(
            face,
            points=placed.points,
            confidence=face.confidence * placed.confidence,
            point_confidence=placed.point_confidence,
            occluded=(near & face.occluded).any(axis=1),
        )

    def prediction(self, reference: Reference) -> Prediction:
        """The face that has `reference`. Its confidence is the mean of its points', and near zero off a face."""
        confidences = self.placer.confidences(reference)
        return Prediction(to_points(self.placer.place(reference)), float(confidences.mean()), confidences)

    def rough_five(self, points: np.ndarray) -> np.ndarray:
        """Roughly the five points, (5, 2), of a face that has at least one of the scheme's `points`."""
        centre, axis = fit_known_pose(to_complex(points), self.scheme)
        anchored = self.scheme.to_five(points)
        return np.where(np.isnan(anchored), to_points(centre + axis * MEAN_SHAPE), anchored)

    def reference_near(self, pyramid: Pyramid, points: np.ndarray) -> Reference:
        """The reference points of the face that has at least one of the scheme's `points`."""
        first = find_reference(pyramid, to_complex(self.rough_five(points)), rough=True, quick=True)
        return find_reference(pyramid, first.five, rough=True)

    def start_drag(self, pyramid: Pyramid, points: np.ndarray, held: np.ndarray) -> Refit:
        """The refit for a drag that starts at `points`. `held` marks the dragged ones and those placed earlier."""
        return Refit(self.placer, self.reference_near(pyramid, points), points, held)


def by_id(face: Prediction, scheme: Scheme) -> Prediction:
    """The five-point `face` with a row for each landmark of `scheme`, absent unless it is one of the five."""
    rows = np.array([FIVE_POINTS.index_of.get(landmark_id, -1) for landmark_id in scheme.ids])
    return replace(
        face,
        points=np.where(rows[:, None] >= 0, face.points[rows], np.nan),
        point_confidence=np.where(rows >= 0, face.point_confidence[rows], 0.0),
        occluded=(rows >= 0) & face.occluded[rows],
    )
