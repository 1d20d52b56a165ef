"""The records that pass between detection, the store, the formats and training.

Points are float64 (landmarks, 2) in image coordinates, in the scheme's order; an absent point is NaN.
"""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme

_NOT_GIVEN = np.zeros(0, bool)


@cache
def no_flags(landmarks: int) -> np.ndarray:
    """A read-only False for each of so many landmarks, which all faces share."""
    flags = np.zeros(landmarks, bool)
    flags.flags.writeable = False
    return flags


@dataclass(frozen=True, eq=False, slots=True)
class Prediction:
    """A face as a detector found it. Confidences run from 0 to 1."""

    points: np.ndarray
    confidence: float
    point_confidence: np.ndarray  # (landmarks,)
    box: Box | None = None


@dataclass(frozen=True, eq=False, slots=True)
class Face:
    """A face as a person or a label file has it."""

    points: np.ndarray
    occluded: np.ndarray = field(default_factory=lambda: _NOT_GIVEN)  # (landmarks,) bool; by default none
    moved: np.ndarray = field(default_factory=lambda: _NOT_GIVEN)  # (landmarks,) bool: placed by the person
    confirmed: bool = True
    box: Box | None = None

    def __post_init__(self) -> None:
        if self.occluded is _NOT_GIVEN:
            object.__setattr__(self, "occluded", no_flags(len(self.points)))
        if self.moved is _NOT_GIVEN:
            object.__setattr__(self, "moved", no_flags(len(self.points)))

    @property
    def visible_points(self) -> np.ndarray:
        """The points, with NaN for the occluded ones too."""
        return np.where(self.occluded[:, None], np.nan, self.points)


@dataclass(frozen=True, eq=False, slots=True)
class LabelledImage:
    """The labels of one image."""

    file: str  # relative to the set's root, with forward slashes
    faces: tuple[Face, ...] = ()
    false_faces: tuple[np.ndarray, ...] = ()  # points of predictions that a person deleted
    no_face: bool = False  # a person said that the image holds none


@dataclass(frozen=True, eq=False)
class LabelSet:
    """The labels of a file or a folder."""

    root: Path
    images: tuple[LabelledImage, ...]
    scheme: Scheme = FIVE_POINTS
