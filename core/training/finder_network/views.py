"""Views of a training photo under a similarity transform, and which faces to view how often."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from faceloupe.core.detection.network_finder.image_pyramid import level_for
from faceloupe.core.detection.network_finder.verifier import turned_extents
from faceloupe.core.training.finder_network.photos import Photo
from faceloupe.core.training.finder_network.sources import Source

_MIRRORED_ORDER = [1, 0, 2, 4, 3]


class View(NamedTuple):
    """The transform that mirrors a photo about `origin` or not, multiplies by `gain`, and puts `origin` at `target`."""

    origin: complex
    target: complex
    gain: complex
    mirrored: bool

    def move(self, points: np.ndarray) -> np.ndarray:
        """Return where points of the photo lie in the view."""
        offsets = points - self.origin
        return (-offsets.conjugate() if self.mirrored else offsets) * self.gain + self.target

    def landmarks(self, points: np.ndarray) -> np.ndarray:
        """Return one face's five points in the view, with left and right swapped if it is mirrored."""
        return self.move(points[_MIRRORED_ORDER] if self.mirrored else points)

    def rolls(self, rolls: np.ndarray) -> np.ndarray:
        """Return the faces' rolls in the view."""
        return (rolls.conjugate() if self.mirrored else rolls) * (self.gain / abs(self.gain))

    def extents(self, extents: np.ndarray) -> np.ndarray:
        """Return the faces' widths and heights in the view."""
        return turned_extents(extents, self.gain)

    def render(self, photo: Photo, width: int, height: int) -> np.ndarray:
        """Return the view's pixels, black outside the photo, from the pyramid level that avoids aliasing."""
        level = min(level_for(abs(self.gain)), len(photo.levels) - 1)
        step = 2**level
        gain = self.gain * step
        x_axis = -gain if self.mirrored else gain
        origin = (self.origin + 0.5 + 0.5j) / step - 0.5 - 0.5j
        shift = self.target - x_axis * origin.real - 1j * gain * origin.imag
        matrix = np.array([[x_axis.real, -gain.imag, shift.real], [x_axis.imag, gain.real, shift.imag]])
        return cv2.warpAffine(photo.levels[level], matrix, (width, height))


class FaceSampler:
    """Draws faces so that each source has its share, and crowds do not drown out large, turned and covered faces."""

    def __init__(
        self, photos: Sequence[Photo], shares: Mapping[Source, float], *, smallest: float, hard_weight: float
    ) -> None:
        """Draw faces from the size `smallest`, turned and covered ones `hard_weight` times as often as others."""
        self._faces = [(photo, face) for photo in photos for face in range(len(photo.centres))]
        weights = np.concatenate([_face_weights(photo, hard_weight) * (photo.sizes >= smallest) for photo in photos])
        sources = np.array([photo.source for photo, _ in self._faces])
        for source in np.unique(sources):
            weights[sources == source] *= shares[source] / weights[sources == source].sum()
        self._cumulative = (weights.cumsum() / weights.sum()).tolist()[:-1]

    def draw(self, random: Random) -> tuple[Photo, int]:
        """Return a photo and the index of one of its faces."""
        return self._faces[bisect(self._cumulative, random.random())]


def log_uniform(random: Random, low: float, high: float) -> float:
    """Return a number between `low` and `high` whose logarithm is uniform."""
    return low * (high / low) ** random.random()


def _face_weights(photo: Photo, hard_weight: float) -> np.ndarray:
    sizes = photo.sizes
    eye_distances = np.abs(photo.points[:, 1] - photo.points[:, 0])
    turned = (eye_distances < 0.22 * sizes) | (np.abs(np.angle(photo.rolls)) > 0.5)
    # WIDER's annotators gave a large face no points only when it was covered, blurred or turned away.
    covered = np.isnan(eye_distances) & (sizes >= 28)
    return np.where(turned | covered, hard_weight, 1) * np.sqrt(sizes.clip(8, 40)) / max(len(sizes), 1) ** 0.3
