"""A model of any scheme: its landmarks as weighted sums of the reference points, then rounds of local regression."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68, Scheme
from faceloupe.core.data.shapes import to_complex
from faceloupe.core.detection.dense.patches import Round
from faceloupe.core.detection.dense.reference import MEAN, NETWORK, PIPELINE_FIVE, Reference, load_polish

_SMOOTHING = 0.05  # face sizes; an interpolation that passes through every reference point would pass on its error
_GUESS_ERROR = 0.1  # face sizes: of a landmark that is known only by its place on the mean face
_UNSEEN = 1.2  # The network learnt what errors to expect on faces that it was trained on.
_NEARBY = 0.25  # face sizes
# A logistic fit on 300-W validation.
_EVEN_ODDS_ERROR = 0.085  # the expected error, in face sizes, that gives a confidence of one half
_STEEPNESS = 3.6


@dataclass(frozen=True, eq=False)
class SchemeModel:
    """What places one scheme's landmarks. Lengths are in face sizes."""

    weights: np.ndarray  # (landmarks, references); each row sums to one
    offsets: np.ndarray  # complex (landmarks,)
    rounds: tuple[Round, ...]
    errors: np.ndarray  # (landmarks,): expected on a typical face
    modes: np.ndarray  # complex (modes, landmarks): the principal components of the errors

    def __post_init__(self) -> None:
        count = len(self.offsets)
        shapes = [
            self.offsets.shape,
            self.errors.shape,
            self.modes.shape[1:],
            *(each.sides.shape for each in self.rounds),
        ]
        if self.weights.shape != (count, len(MEAN)) or set(shapes) != {(count,)}:
            raise ValueError("a scheme's model does not fit its landmarks")
        if not (np.isfinite(self.mean_shape).all() and (self.errors > 0).all()):
            raise ValueError("a scheme's model holds impossible numbers")

    @cached_property
    def mean_shape(self) -> np.ndarray:
        """The complex shape that it gives the mean face."""
        return self.weights @ MEAN + self.offsets

    @cached_property
    def _nearby(self) -> np.ndarray:
        """For each landmark, shares of the reference points that fall with distance."""
        distances = np.abs(self.mean_shape[:, None] - MEAN)
        shares = np.exp(-4 * (distances - distances.min(axis=1, keepdims=True)) / _NEARBY)
        return shares / shares.sum(axis=1, keepdims=True)

    def carried_into(self, other: "SchemeModel", rows: np.ndarray) -> "SchemeModel":
        """`other`, with each landmark placed as this model places its one in `rows`, unless that is -1."""
        kept = rows >= 0
        return SchemeModel(
            weights=np.where(kept[:, None], self.weights[rows], other.weights),
            offsets=np.where(kept, self.offsets[rows], other.offsets),
            rounds=tuple(each.for_rows(rows) for each in self.rounds),
            errors=np.where(kept, self.errors[rows], other.errors),
            modes=self.modes[:, rows] * kept,
        )

    def place(self, reference: Reference) -> np.ndarray:
        """The landmarks of a face, as a complex shape in the image."""
        local = self.weights @ reference.local + self.offsets
        for each in self.rounds:
            local = each.apply(reference.face, local)
        return reference.face.to_image(local)

    def expected_errors(self, reference: Reference) -> np.ndarray:
        """Each landmark's usual error, scaled by how hard the network finds that part of this face."""
        return self.errors * (self._nearby @ (reference.errors / load_polish().errors))

    def confidences(self, reference: Reference) -> np.ndarray:
        """The chance that each landmark is within 0.1 face sizes of where it would be labelled."""
        return 1 / (1 + (self.expected_errors(reference) / _EVEN_ODDS_ERROR) ** _STEEPNESS)


def built_in_rows(scheme: Scheme) -> np.ndarray:
    """For each landmark, the reference point that has its id, or -1."""
    rows = {landmark_id: PIPELINE_FIVE.start + row for landmark_id, row in FIVE_POINTS.index_of.items()}
    # The two built-in schemes share the nose tip and the mouth corners, which then follow the points around them.
    if (IBUG68.index_of.keys() - rows.keys()) & set(scheme.ids):
        rows |= IBUG68.index_of
    return np.array([rows.get(landmark_id, -1) for landmark_id in scheme.ids])


def interpolation_weights(references: np.ndarray, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Weights, (places, references), that carry complex `places` along as `references` move: a smoothing spline.

    A place with a built-in row follows that reference point alone.
    """

    def kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return 100 + 0.3 * (first[:, None] * second.conj()).real - np.abs(first[:, None] - second)

    knots = references[NETWORK]
    spline = np.linalg.solve(kernel(knots, knots) + _SMOOTHING * np.eye(len(knots)), kernel(knots, places)).T
    weights = np.zeros((len(places), len(references)))
    weights[:, NETWORK] = spline + (1 - spline.sum(axis=1, keepdims=True)) / len(knots)
    weights[rows >= 0] = np.eye(len(references))[rows[rows >= 0]]
    return weights


@lru_cache(maxsize=8)
def untrained_model(scheme: Scheme) -> SchemeModel:
    """The model of a scheme before any face is labelled. For `IBUG68` this is the shipped 68-point model."""
    rows, mean, polish = built_in_rows(scheme), np.nan_to_num(to_complex(scheme.mean_shape)), load_polish()
    weights = interpolation_weights(MEAN, mean, rows)
    offsets = np.where(rows >= 0, 0, mean - weights @ MEAN)
    errors = np.where(rows >= 0, _UNSEEN * polish.errors[rows], _GUESS_ERROR)
    return SchemeModel(weights, offsets, (), errors, polish.modes @ weights.T)
