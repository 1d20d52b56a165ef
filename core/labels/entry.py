"""What a person has said about one image, and what the image therefore shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.faces import Face, LabelledImage, Prediction
from faceloupe.core.data.scheme import FIVE_POINTS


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
        return "Image changed" if self is Status.CHANGED else self.name.replace("_", " ").capitalize()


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

    @classmethod
    def of(cls, image: LabelledImage) -> "Entry":
        """The entry that says what a label file says."""
        no_face = image.no_face and not image.faces
        return cls(image.faces or None, image.false_faces, Mark.NO_FACE if no_face else Mark.NONE)

    @property
    def status(self) -> Status:
        if self.faces is None and not self.false_faces and not self.mark:
            return Status.UNLABELLED
        if self.changed:
            return Status.CHANGED
        if self.mark:
            return Status[self.mark.name]
        return Status.CONFIRMED if self.faces and all(face.confirmed for face in self.faces) else Status.EDITED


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


def labelled_image(file: str, entry: Entry, *, unconfirmed: bool = False) -> LabelledImage | None:
    """What can be relied on in an entry, if anything. `unconfirmed` adds the person's unfinished faces."""
    faces = tuple(face for face in shown(entry, None) if unconfirmed or face.confirmed)
    status = entry.status
    no_face = status is Status.NO_FACE
    false_faces: tuple[np.ndarray, ...] = ()
    if status in (Status.EDITED, Status.CONFIRMED, Status.NO_FACE):
        # Deleting a badly placed face and adding it afresh does not say that there is no face there.
        real = () if no_face else entry.faces or ()
        false_faces = tuple(false for false in entry.false_faces if not any(_covers(false, face) for face in real))
    return LabelledImage(file, faces, false_faces, no_face) if faces or false_faces or no_face else None


def _covers(points: np.ndarray, face: Face) -> bool:
    """Whether any landmark of `face` is within an eye distance of the same landmark in `points`."""
    return bool((np.linalg.norm(points - face.points, axis=1) < FIVE_POINTS.eye_distance(points)).any())
