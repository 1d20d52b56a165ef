"""What a person has said about one image, and what the image therefore shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from faceloupe.core.data.boxes import Box, square_around
from faceloupe.core.data.faces import Face, LabelledImage, Prediction
from faceloupe.core.data.matching import is_same_face, match_faces
from faceloupe.core.data.scheme import Scheme

_BOX_SCALE = 1.6  # a face's box against the extent of its points, between that of five and that of an outline

PINS_TAG = "track pins"  # of a video's own entry, so that its tracks' pins are undone, saved and renamed as labels are


class Mark(IntEnum):
    """A verdict on a whole image. The names are stored, and format 1 has the numbers."""

    NONE = 0
    NO_FACE = 1
    SKIP = 2
    LOOK_AGAIN = 3


class Status(IntEnum):
    """How far an image has come. The names are stored, and format 1 has the numbers."""

    UNLABELLED = 0
    EDITED = 1  # touched, but not every face is confirmed, or a landmark is to do
    CONFIRMED = 2
    NO_FACE = 3
    SKIP = 4
    LOOK_AGAIN = 5
    CHANGED = 6  # the image is no longer the one that was labelled
    MISSING = 7  # the image is gone, and its labels wait for it
    CONFLICT = 8  # two people labelled it, neither seeing the other's work

    @property
    def title(self) -> str:
        """The status as the window shows it."""
        if self is Status.CHANGED:
            return "Image changed"
        if self is Status.CONFLICT:
            return "Labelled twice"
        return self.name.replace("_", " ").capitalize()


@dataclass(frozen=True, eq=False, slots=True)
class Entry:
    """A person's work on one image. `Entry()` is none at all. Change one with `dataclasses.replace`."""

    faces: tuple[Face, ...] | None = None  # None leaves the faces to the model
    false_faces: tuple[Face, ...] = ()  # predictions that the person deleted, to learn from
    mark: Mark = Mark.NONE
    # Set by the store if the labels must be confirmed again: the image has changed, or two versions are in conflict.
    # An edit in which the person has checked them clears it; any other leaves them flagged.
    changed: bool = False
    # As in `LabelledImage`.
    ignored: tuple[Box, ...] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    split: str = ""
    deleted: tuple[Face, ...] = ()  # every face that the person removed, so that no import offers it again

    @classmethod
    def of(cls, image: LabelledImage) -> "Entry":
        """The entry that says what a label file says."""
        no_face = image.no_face and not image.faces
        return cls(
            image.faces or None,
            image.false_faces,
            Mark.NO_FACE if no_face else Mark.NONE,
            ignored=image.ignored,
            tags=image.tags,
            split=image.split,
        )

    @property
    def status(self) -> Status:
        """The status that follows from the entry. Only the store knows of a missing image or a conflict."""
        if self.faces is None and not (self.false_faces or self.mark or self.ignored):
            return Status.UNLABELLED
        if self.changed:
            return Status.CHANGED
        if self.mark:
            return Status[self.mark.name]
        if self.faces and all(face.confirmed and not any_set(face.todo) for face in self.faces):
            return Status.CONFIRMED
        return Status.EDITED


def any_set(flags: np.ndarray) -> bool:
    """Whether any of a face's flags is set, in a tenth of the time of `flags.any()`."""
    return b"\1" in flags.tobytes()


def predicted_face(prediction: Prediction) -> Face:
    """A prediction as a face that nobody has confirmed."""
    return Face(prediction.points, prediction.occluded, confirmed=False, box=prediction.box, track=prediction.track)


def shown(entry: Entry, predictions: Sequence[Prediction] | None, scheme: Scheme | None = None) -> tuple[Face, ...]:
    """The faces of an image: a person's if there are any, else the predictions but for suggestions, unconfirmed.

    A face counts as confirmed only while its image is the one that was labelled and has not been set aside. Given the
    `scheme`, its points that are to do are shown where the prediction of the same face has them.
    """
    if entry.mark is Mark.NO_FACE and not entry.changed:
        return ()
    if entry.faces is None:
        return tuple(predicted_face(prediction) for prediction in predictions or () if not prediction.suggested)
    faces = entry.faces
    if predictions and scheme and any(any_set(face.todo) for face in faces):
        matches = match_faces([_with_extent(face) for face in faces], predictions, scheme)
        faces = tuple(
            _filled(face, predictions[matches[index]]) if index in matches else face for index, face in enumerate(faces)
        )
    if entry.changed or entry.mark:
        return tuple(replace(face, confirmed=False) for face in faces)
    return faces


def labelled_image(file: str, entry: Entry, scheme: Scheme, *, unconfirmed: bool = False) -> LabelledImage | None:
    """What can be relied on in an entry, if anything. `unconfirmed` adds the person's unfinished faces."""
    status = entry.status
    if status not in (Status.CONFIRMED, Status.EDITED, Status.NO_FACE):
        return None
    no_face = status is Status.NO_FACE
    all_faces = () if no_face else entry.faces or ()
    faces = all_faces
    if status is Status.EDITED and not unconfirmed:
        faces = tuple(face for face in all_faces if face.confirmed)
    false_faces = entry.false_faces
    if false_faces:
        # Deleting a badly placed face and adding it afresh does not say that there is no face there.
        false_faces = tuple(
            false for false in false_faces if not any(is_same_face(false, face, scheme) for face in all_faces)
        )
    if not (faces or false_faces or no_face or entry.ignored):
        return None
    return LabelledImage(
        file,
        faces,
        false_faces,
        no_face=no_face,
        ignored=entry.ignored,
        tags=entry.tags,
        split=entry.split,
        complete=no_face or (entry.faces is not None and len(faces) == len(all_faces)),
    )


def _with_extent(face: Face) -> Face:
    """`face`, with a box round its other points if nothing else shows where it is."""
    others = np.array([(point.x, point.y) for point in face.other_points])
    if face.box or not face.todo.all() or not np.isfinite(others).any():
        return face
    return replace(face, box=square_around(others, scale=_BOX_SCALE))


def _filled(face: Face, prediction: Prediction) -> Face:
    return replace(
        face,
        points=np.where(face.todo[:, None], prediction.points, face.points),
        occluded=np.where(face.todo, prediction.occluded, face.occluded),
    )
