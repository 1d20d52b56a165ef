"""The records that pass between detection, the store, the formats and training.

Points are float64 (landmarks, 2) in image coordinates, in the scheme's order; an absent point is NaN.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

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

    points: np.ndarray  # all NaN for a face that has only a box
    confidence: float
    point_confidence: np.ndarray  # (landmarks,)
    box: Box | None = None
    occluded: np.ndarray = field(default_factory=lambda: _NOT_GIVEN)  # (landmarks,) bool; by default none
    track: int | None = None  # in a video, the person whom it follows
    suggested: bool = False  # under the threshold: offered to the person, but not counted as found
    face_confidence: float | None = None  # that it is a face at all, however good its points; None if not known apart
    frame: int | None = None  # in a video, counted from 0

    def __post_init__(self) -> None:
        if self.occluded is _NOT_GIVEN:
            object.__setattr__(self, "occluded", no_flags(len(self.points)))


class PointLabel(NamedTuple):
    """The label of one landmark, apart from any scheme."""

    id: str
    x: float  # NaN if the point is absent
    y: float
    occluded: bool = False
    moved: bool = False


@dataclass(frozen=True, eq=False, slots=True)
class Face:
    """A face as a person or a label file has it. Change one with `dataclasses.replace`, so that no field is lost."""

    points: np.ndarray  # all NaN for a face that has only a box
    occluded: np.ndarray = field(default_factory=lambda: _NOT_GIVEN)  # (landmarks,) bool; by default none
    moved: np.ndarray = field(default_factory=lambda: _NOT_GIVEN)  # (landmarks,) bool: placed by the person
    confirmed: bool = True
    box: Box | None = None
    # (landmarks,) bool: joined the scheme after the face was labelled, so nobody has vouched for it
    todo: np.ndarray = field(default_factory=lambda: _NOT_GIVEN)
    other_points: tuple[PointLabel, ...] = ()  # of landmarks that are not in the scheme now
    track: int | None = None  # in a video, the person whom it follows
    attributes: Mapping[str, str] = field(default_factory=dict)
    comment: str = ""
    author: str = ""  # who last changed it
    edited: bool = False  # a person has drawn or changed it, so that even unconfirmed it is no mere prediction

    def __post_init__(self) -> None:
        none = no_flags(len(self.points))
        if self.occluded is _NOT_GIVEN:
            object.__setattr__(self, "occluded", none)
        if self.moved is _NOT_GIVEN:
            object.__setattr__(self, "moved", none)
        if self.todo is _NOT_GIVEN:
            object.__setattr__(self, "todo", none)

    @property
    def visible_points(self) -> np.ndarray:
        """The points, with NaN for the occluded ones too."""
        return np.where(self.occluded[:, None], np.nan, self.points)


@dataclass(frozen=True, eq=False, slots=True)
class LabelledImage:
    """The labels of one image."""

    file: str  # the picture's name: see `picture_names`
    faces: tuple[Face, ...] = ()
    false_faces: tuple[Face, ...] = ()  # predictions that a person deleted
    no_face: bool = False  # a person said that the image holds none
    ignored: tuple[Box, ...] = ()  # regions, such as crowds, that count neither as faces nor as background
    tags: Mapping[str, str] = field(default_factory=dict)
    split: str = ""  # "train", "validation" or "test", if it has been fixed
    complete: bool = True  # False if it shows faces that nobody has confirmed, so the rest may not be background


@dataclass(frozen=True, eq=False)
class LabelSet:
    """The labels of a file or a folder."""

    root: Path
    images: tuple[LabelledImage, ...]
    scheme: Scheme = FIVE_POINTS
    # A folder's photos in the test split that are not among `images`. Training must leave out their copies too.
    unlabelled_test: tuple[LabelledImage, ...] = ()
