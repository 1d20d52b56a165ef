"""Spreading a person's corrections along a track.

A correction is how far a label lies from the model's point, relative to the face's pose, so it turns and scales with
the face. Where the model was as sure as usual, the two disagree on what the landmark is, and the correction lasts: it
is interpolated to the next one, and holds beyond the last. Where the model was unsure, it only made a mistake, and the
correction fades within a few frames.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.shapes import to_complex

_FADING_FRAMES = 10
_USUAL_SHARE = 0.7  # of a landmark's usual confidence, above which a correction lasts
_MOST_CONSULTED = 20  # labelled frames in each direction, which bounds the time for a frame


@dataclass(frozen=True, eq=False)
class Correction:
    """How a labelled face differs from its prediction."""

    frame: int
    offsets: np.ndarray  # complex (landmarks,), in face sizes; NaN where the person has said nothing
    lasts: np.ndarray  # (landmarks,) bool


def correction_of(
    face: Face, prediction: Prediction, *, frame: int, axis: complex, usual_confidence: np.ndarray
) -> Correction:
    """The correction that a face makes: in all its points if it is confirmed, and else in those that were moved."""
    vouched_for = (face.moved | face.confirmed) & ~face.todo
    offsets = (to_complex(face.points) - to_complex(prediction.points)) / axis
    offsets = np.where(vouched_for, offsets, np.nan)
    lasts = np.isfinite(offsets) & (prediction.point_confidence >= _USUAL_SHARE * usual_confidence)
    return Correction(frame, offsets, lasts)


def spread(frame: int, earlier: Iterable[Correction], later: Iterable[Correction], landmarks: int) -> np.ndarray:
    """The complex offsets, in face sizes, for a frame. Both series of corrections start with the nearest."""
    before = _Nearest(frame, earlier, landmarks)
    after = _Nearest(frame, later, landmarks)
    weights = np.array([before.lasting_weight, after.lasting_weight])
    total = weights.sum(axis=0)
    lasting = (weights * [before.lasting, after.lasting]).sum(axis=0) / np.where(total > 0, total, 1)

    # A fading correction counts for less the further off it is, and the nearer a label on the other side is.
    share_before = np.where(after.weight > 0, before.weight / np.maximum(before.weight + after.weight, 1e-12), 1)
    share_after = np.where(before.weight > 0, 1 - share_before, 1)
    fading = np.minimum(before.fade, share_before) * (before.offsets - lasting)
    fading += np.minimum(after.fade, share_after) * (after.offsets - lasting)
    return lasting + fading


class _Nearest:
    """For each landmark, its nearest correction in one direction, and its nearest lasting one.

    A weight is one over the distance in frames, or zero if there is none.
    """

    def __init__(self, frame: int, corrections: Iterable[Correction], landmarks: int) -> None:
        self.offsets = np.zeros(landmarks, complex)
        self.weight = np.zeros(landmarks)
        self.fade = np.zeros(landmarks)  # how much of `offsets` is left here; zero if it is a lasting one
        self.lasting = np.zeros(landmarks, complex)
        self.lasting_weight = np.zeros(landmarks)
        for correction in islice(corrections, _MOST_CONSULTED):
            distance = abs(correction.frame - frame)
            is_first = np.isfinite(correction.offsets) & (self.weight == 0)
            self.offsets[is_first] = correction.offsets[is_first]
            self.weight[is_first] = 1 / distance
            self.fade[is_first & ~correction.lasts] = max(0, 1 - distance / _FADING_FRAMES)
            is_first_lasting = correction.lasts & (self.lasting_weight == 0)
            self.lasting[is_first_lasting] = correction.offsets[is_first_lasting]
            self.lasting_weight[is_first_lasting] = 1 / distance
            if self.lasting_weight.all():
                return
