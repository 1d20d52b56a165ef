"""The records that pass between detection, the store, the formats and learning.

Points are float64 (landmarks, 2) in image coordinates, in the scheme's order; an absent point is NaN.
"""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from core.scheme import SCHEME

_NO_POINT = np.zeros(len(SCHEME), bool)
_NO_POINT.flags.writeable = False


@dataclass(frozen=True, eq=False, slots=True)
class Prediction:
    """A face as a method found it. Confidences run from 0 to 1."""

    points: np.ndarray
    confidence: float
    point_confidence: np.ndarray  # (landmarks,)


@dataclass(frozen=True, eq=False, slots=True)
class Face:
    """A face as a person or a label file has it."""

    points: np.ndarray
    occluded: np.ndarray = field(default_factory=lambda: _NO_POINT)  # (landmarks,) bool
    moved: np.ndarray = field(default_factory=lambda: _NO_POINT)  # (landmarks,) bool: placed by the person
    confirmed: bool = True

    @property
    def visible_points(self) -> np.ndarray:
        """The points, with NaN for the occluded ones too."""
        return np.where(self.occluded[:, None], np.nan, self.points)


@dataclass(frozen=True, eq=False, slots=True)
class LabelledImage:
    """All that is known about one image."""

    file: str  # relative to the set's root, with forward slashes
    faces: tuple[Face, ...] = ()
    false_faces: tuple[np.ndarray, ...] = ()  # points of predictions that a person deleted
    no_face: bool = False  # a person said that the image holds none


@dataclass(frozen=True, eq=False)
class LabelSet:
    """The labels of a file or a folder."""

    root: Path
    images: tuple[LabelledImage, ...]
