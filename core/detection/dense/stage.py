"""The pipeline's last stage, which takes a face from its five points to the landmarks of the model's scheme."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from time import perf_counter

import numpy as np

from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68, Scheme
from faceloupe.core.data.scheme_files import parse_scheme
from faceloupe.core.data.shapes import MEAN_SHAPE, fit_known_pose, fit_pose, to_complex, to_points
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.cascade.locate import SIDE, locate_points
from faceloupe.core.detection.dense.reference import Reference, find_reference
from faceloupe.core.detection.dense.refit import Refit
from faceloupe.core.detection.dense.scheme_model import SchemeModel, untrained_model
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.detection.trace import FaceTrace, LandmarkSearch
from faceloupe.core.media.pyramid import Pyramid

_OCCLUSION_REACH = 0.35  # face sizes; a landmark this close to one of the five is hidden when that is


@dataclass(frozen=True, eq=False)
class LandmarkCascade:
    """A bidirectional cascade that was trained for one landmark of a scheme."""

    landmark: str  # its id
    cascade: Cascade


@dataclass(frozen=True, eq=False)
class DenseStage:
    """A scheme, and the model that places it. Field names are saved in model files."""

    scheme_json: str
    placer: SchemeModel
    learnt_from: np.ndarray  # the fingerprints of the images, sorted
    inherited_rounds: int = (
        -1
    )  # if it builds on a model from other images, how many of the placer's rounds are that one's
    derived_from: str = ""  # the identity of the model for another scheme that this one was carried over from
    cascades: tuple[LandmarkCascade, ...] = ()  # for the cascade method

    def __post_init__(self) -> None:
        fit = (each.landmark in self.scheme.index_of and each.cascade.side == SIDE for each in self.cascades)
        if len(self.scheme) != len(self.placer.offsets) or not all(fit):
            raise ValueError("a model does not fit its scheme")

    @classmethod
    def of(
        cls,
        scheme: Scheme,
    ) -> "DenseStage":
        """The untrained stage for `scheme`, which goes by the 68 points and the scheme's mean shape."""
        return cls(json.dumps(scheme.to_json()), untrained_model(scheme), np.array([], str))

    @cached_property
    def scheme(self) -> Scheme:
        """The landmarks that it places."""
        return parse_scheme(json.loads(self.scheme_json))

    @property
    def is_trained(self) -> bool:
        """Whether it has learnt anything from a person's labels."""
        return bool(len(self.learnt_from) or self.cascades)

    @cached_property
    def _scheme_as_placed(self) -> Scheme:
        """The scheme with the mean shape that was learnt, since an imported scheme's own may be a guess."""
        places = zip(self.scheme.landmarks, self.placer.mean_shape.tolist(), strict=True)
        return replace(self.scheme, landmarks=tuple(replace(each, mean=(at.real, at.imag)) for each, at in places))

    def for_scheme(self, scheme: Scheme) -> "DenseStage":
        """The stage for another scheme, which keeps what was learnt of the landmarks that the two share."""
        rows = np.array([self.scheme.index_of.get(landmark_id, -1) for landmark_id in scheme.ids])
        untrained = DenseStage.of(scheme)
        if not self.is_trained or (rows < 0).all():
            return untrained
        return replace(
            self,
            scheme_json=untrained.scheme_json,
            placer=self.placer.carried_into(untrained.placer, rows),
            cascades=tuple(each for each in self.cascades if each.landmark in scheme.index_of),
        )

    def apply(self, pyramid: Pyramid, face: FaceTrace, settings: Settings, *, keep_searches: bool) -> FaceTrace:
        """The five-point `face` in this stage's scheme. One without all five keeps only those that the scheme has."""
        five = face.prediction
        by_cascades = settings.method is Method.CASCADE
        if by_cascades and self.scheme == FIVE_POINTS:
            return face
        if np.isnan(five.points).any():
            return replace(face, prediction=by_id(five, self.scheme), five=five)
        start = perf_counter()
        reference = find_reference(pyramid, to_complex(five.points))
        placed = self.prediction(reference)
        searches: dict[int, LandmarkSearch] = {}
        if by_cascades:
            placed, searches = self._voted(pyramid, placed, five, settings, keep_searches=keep_searches)
        prediction = replace(
            five,
            points=placed.points,
            confidence=five.confidence * placed.confidence,
            point_confidence=placed.point_confidence,
            occluded=self._near_five @ five.occluded,
        )
        return replace(
            face,
            prediction=prediction,
            five=five,
            reference=to_points(reference.face.to_image(reference.local[: len(IBUG68)])),
            scheme_searches=searches,
            seconds=face.seconds | {"scheme": perf_counter() - start},
        )

    def cascade_for(self, row: int) -> Cascade | None:
        """The cascade that was trained for a landmark of the scheme, if any."""
        return next((each.cascade for each in self.cascades if each.landmark == self.scheme.ids[row]), None)

    def prediction(self, reference: Reference) -> Prediction:
        """The face that has `reference`. Its confidence is the mean of its points', and near zero off a face."""
        confidences = self.placer.confidences(reference)
        return Prediction(to_points(self.placer.place(reference)), float(confidences.mean()), confidences)

    def rough_five(self, points: np.ndarray) -> np.ndarray:
        """Roughly the five points, (5, 2), of a face that has at least one of the scheme's `points`."""
        centre, axis = fit_known_pose(to_complex(points), self._scheme_as_placed)
        anchored = self.scheme.to_five(points)
        return np.where(np.isnan(anchored), to_points(centre + axis * MEAN_SHAPE), anchored)

    def reference_near(self, pyramid: Pyramid, points: np.ndarray) -> Reference:
        """The reference points of the face that has at least one of the scheme's `points`."""
        first = find_reference(pyramid, to_complex(self.rough_five(points)), rough=True, quick=True)
        return find_reference(pyramid, first.five, rough=True)

    def start_drag(self, pyramid: Pyramid, points: np.ndarray, held: np.ndarray) -> Refit:
        """The refit for a drag that starts at `points`. `held` marks the dragged ones and those placed earlier."""
        return Refit(self.placer, self.reference_near(pyramid, points), points, held)

    @cached_property
    def _near_five(self) -> np.ndarray:
        return np.abs(self.placer.mean_shape[:, None] - MEAN_SHAPE) < _OCCLUSION_REACH

    def _voted(
        self, pyramid: Pyramid, placed: Prediction, five: Prediction, settings: Settings, *, keep_searches: bool
    ) -> tuple[Prediction, dict[int, LandmarkSearch]]:
        """`placed` with the cascades' answers for the landmarks that have one, and the searches by row."""
        voted = by_id(five, self.scheme)
        is_five = np.isfinite(voted.points[:, 0])
        points = np.where(is_five[:, None], voted.points, placed.points)
        confidences = np.where(is_five, voted.point_confidence, placed.point_confidence)
        rows = np.array([self.scheme.index_of[each.landmark] for each in self.cascades], int)
        searches = {}
        if len(rows):
            located = locate_points(
                pyramid,
                [each.cascade for each in self.cascades],
                to_complex(placed.points)[rows],
                axis=fit_pose(to_complex(five.points))[1].item(),
                mirrored=np.zeros(len(rows), bool),
                strategy=settings.strategy,
                vote_radius=settings.vote_radius,
                keep_searches=keep_searches,
            )
            points[rows] = np.where(located.support[:, None] > 0, to_points(located.shape), placed.points[rows])
            confidences[rows] = located.support / (located.support + 1)
            searches = dict(zip(rows.tolist(), located.searches, strict=keep_searches))
        return Prediction(points, float(confidences.mean()), confidences), searches


def by_id(face: Prediction, scheme: Scheme) -> Prediction:
    """The five-point `face` with a row for each landmark of `scheme`, absent unless it is one of the five."""
    rows = np.array([FIVE_POINTS.index_of.get(landmark_id, -1) for landmark_id in scheme.ids])
    return replace(
        face,
        points=np.where(rows[:, None] >= 0, face.points[rows], np.nan),
        point_confidence=np.where(rows >= 0, face.point_confidence[rows], 0.0),
        occluded=(rows >= 0) & face.occluded[rows],
    )
