"""Moving a face's untouched landmarks along with those that a person drags."""

from functools import lru_cache

import numpy as np

from faceloupe.core.data.scheme import IBUG68
from faceloupe.core.data.shapes import to_complex, to_points
from faceloupe.core.detection.dense.patches import interleaved
from faceloupe.core.detection.dense.reference import POLISHED, Reference, load_polish
from faceloupe.core.detection.dense.scheme_model import SchemeModel, untrained_model

_REACH = 0.7  # face sizes: beyond this, errors that seemed to go together are taken for chance
_NEIGHBOURHOOD = 0.2  # face sizes
_NEIGHBOUR_SHARE = 0.2  # of a landmark's variance, taken to be shared with its neighbours whatever the examples showed
_OWN_SHARE = 0.3  # of a landmark's variance, taken to be shared with no other
_IMAGE_SHARE = 0.7  # how much of the image's objection to a landmark's new place is heeded


class Refit:
    """One drag of some of a face's landmarks. The free ones follow as their errors usually do, and as the image allows.

    Parameters
    ----------
    model : SchemeModel
        The model of the face's scheme.
    reference : Reference
        The face's reference points.
    points : ndarray
        (landmarks, 2), as the drag starts. Absent ones are NaN, and stay so.
    held : ndarray
        (landmarks,) bool: those being dragged, and those that the person placed before.
    """

    def __init__(self, model: SchemeModel, reference: Reference, points: np.ndarray, held: np.ndarray) -> None:
        self._model, self._face = model, reference.face
        self._start = to_complex(points).copy()
        present = np.isfinite(self._start)
        self._held, self._free = held & present, ~held & present
        self._local = self._face.to_local(np.where(present, self._start, model.place(reference)))
        self._first_pull = self._pull(self._local)
        spreads = np.repeat(np.sqrt(model.expected_errors(reference) / model.errors), 2)
        given = np.repeat(self._held, 2)
        covariance = _error_covariance(model)[given] * np.outer(spreads[given], spreads)
        self._gains = np.linalg.solve(covariance[:, given], covariance)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """`points`, (landmarks, 2), with the free ones refitted to where it has the held ones."""
        shape = to_complex(points)
        dragged = (shape - self._start)[self._held] / self._face.axis
        shifts = to_complex((to_points(dragged).ravel() @ self._gains).reshape(-1, 2))
        # Only the change in the image's pull counts, so that nothing jumps as the drag starts.
        shifts += _IMAGE_SHARE * (self._pull(self._local + shifts) - self._first_pull)
        return to_points(np.where(self._free, self._start + self._face.axis * shifts, shape))

    def _pull(self, local: np.ndarray) -> np.ndarray:
        """The shifts that the image asks of this shape; none for a model that has not learnt how its points look."""
        pulled = local.copy()
        if self._model.rounds:
            pulled = self._model.rounds[-1].apply(self._face, local)
        elif self._model is untrained_model(IBUG68):
            pulled[POLISHED] = load_polish().round.apply(self._face, local[POLISHED])
        return pulled - local


@lru_cache(maxsize=2)
def _error_covariance(model: SchemeModel) -> np.ndarray:
    """How the errors of a model's landmarks go together: a covariance of x0, y0, x1, y1 and so on."""
    distances = np.abs(model.mean_shape[:, None] - model.mean_shape)
    modes = interleaved(model.modes)
    learnt = (modes.T @ modes) * np.kron(np.exp(-0.5 * (distances / _REACH) ** 2), np.ones((2, 2)))
    explained = (np.abs(model.modes) ** 2).sum(axis=0)
    spreads = np.sqrt(np.maximum(model.errors**2 - explained, 0) / 2 + _NEIGHBOUR_SHARE * model.errors**2)
    assumed = np.outer(spreads, spreads) * np.exp(-distances / _NEIGHBOURHOOD) + np.diag(_OWN_SHARE * model.errors**2)
    return learnt + np.kron(assumed, np.eye(2))
