"""What a person has said about one image, and what the image therefore shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, LabelledImage, Prediction
from faceloupe.core.data.matching import is_same_face
from faceloupe.core.data.scheme import Scheme


class Mark(IntEnum):
    """A verdict on a whole image. The numbers are stored."""

    NONE = 0
    NO_FACE = 1
    SKIP = 2
    LOOK_AGAIN = 3


class Status(IntEnum):
    """How far an image has come. The numbers are stored."""

    UNLABELLED = 0
    EDITED = 1  # touched, but not every face is confirmed
    CONFIRMED = 2
    NO_FACE = 3
    SKIP = 4
    LOOK_AGAIN = 5
    CHANGED = 6  # the image is no longer the one that was labelled
    MISSING = 7  # the image is gone, and its labels wait for it

    @property
    def title(self) -> str:
        """The status as the window shows it."""
        if self is Status.CHANGED:
            return "Image changed"
        return self.name.replace("_", " ").capitalize()


class Stamp(NamedTuple):
    """Which content an image had when it was labelled."""

    size: int  # bytes
    modified: int  # nanoseconds
    fingerprint: str = ""  # empty until there has been time to read the file


@dataclass(frozen=True, eq=False, slots=True)
class Entry:
    """A person's work on one image. `Entry()` is none at all."""

    faces: tuple[Face, ...] | None = None  # None leaves the faces to the model
    false_faces: tuple[np.ndarray, ...] = ()
    mark: Mark = Mark.NONE
    # The store sets these two.
    stamp: Stamp | None = None
    changed: bool = False
    # As in `LabelledImage`.
    ignored: tuple[Box, ...] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    split: str = ""

    @classmethod
    def of(cls, image: LabelledImage) -> "Entry":
        """The entry that says what a label file says."""
        no_face = image.no_face and not image.faces
        mark = Mark.NO_FACE if no_face else Mark.NONE
        return cls(image.faces or None, image.false_faces, mark)

    @property
    def status(self) -> Status:
        """The status that follows from the entry. Only the store knows whether the image is missing."""
        if self.faces is None and not self.false_faces and not self.mark:
            return Status.UNLABELLED
        if self.changed:
            return Status.CHANGED
        if self.mark:
            return Status[self.mark.name]
        if self.faces and all(face.confirmed for face in self.faces):
            return Status.CONFIRMED
        return Status.EDITED


def shown(entry: Entry, predictions: Sequence[Prediction] | None) -> tuple[Face, ...]:
    """The faces of an image: a person's if there are any, else the predictions, as unconfirmed faces.

    A face counts as confirmed only while its image is the one that was labelled and has not been set aside.
    """
    if entry.mark is Mark.NO_FACE and not entry.changed:
        return ()
    if entry.faces is None:
        return tuple(Face(prediction.points, confirmed=False) for prediction in predictions or ())
    if entry.changed or entry.mark:
        return tuple(replace(face, confirmed=False) for face in entry.faces)
    return entry.faces


def labelled_image(file: str, entry: Entry, scheme: Scheme, *, unconfirmed: bool = False) -> LabelledImage | None:
    """What can be relied on in an entry, if anything. `unconfirmed` adds the person's unfinished faces."""
    faces = tuple(face for face in shown(entry, None) if unconfirmed or face.confirmed)
    false_faces = _reliable_false_faces(entry, scheme)
    no_face = entry.status is Status.NO_FACE
    if faces or false_faces or no_face:
        return LabelledImage(file, faces, false_faces, no_face=no_face)
    return None


def _reliable_false_faces(entry: Entry, scheme: Scheme) -> tuple[np.ndarray, ...]:
    if not entry.false_faces:
        return ()
    if entry.status is Status.NO_FACE:
        return entry.false_faces
    if entry.status not in (Status.EDITED, Status.CONFIRMED):
        return ()
    # Deleting a badly placed face and adding it afresh does not say that there is no face there.
    real_faces = entry.faces or ()
    return tuple(
        points for points in entry.false_faces if not any(is_same_face(points, face, scheme) for face in real_faces)
    )
