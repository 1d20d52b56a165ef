"""Merging another's labels for one image into the folder's own."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum

import numpy as np

from faceloupe.core.data.faces import Face
from faceloupe.core.data.matching import FaceLike, is_same_face, match_faces
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.exchange.conflicts import Choice, Conflict, completed, same_positions
from faceloupe.core.labels.entry import Entry, Mark, Status


class Outcome(Enum):
    """What a merge does with a face or an image, short of adding it or calling it a conflict."""

    REPLACED = "Predictions replaced by the file's", "face", "prediction replaced"
    REMOVED = "Predictions removed, since the file's labels do not have them", "face", "prediction removed"
    RELABELLED = "Changed since you labelled them, and now with the file's labels", "image", "labelled anew"
    CONFIRMED = "Confirmed by the file", "face", "confirmed"
    COMPLETED = "Given points, a box, attributes or a comment", "face", "details added"
    DESCRIBED = "Given tags, a split, a mark or ignored regions", "image", "image described"
    ALREADY_THERE = "Already there", "face", ""
    OUTRANKED = "Predictions left out, since you have labelled or deleted the face, or finished its image", "face", ""
    OTHER_TAGS = "With other tags or another split in the file, where yours stay", "image", ""
    NOT_IN_FILE = "Yours that the file lacks on its images, which stay", "face", ""

    def __init__(self, heading: str, noun: str, change: str) -> None:
        self.heading = heading
        self.noun = noun
        self.change = change  # empty if the folder stays as it is


def is_prediction(face: Face) -> bool:
    """Whether a stored face is still only a model's: nobody has confirmed, changed or described it."""
    return not (face.confirmed or face.edited or face.moved.any() or face.comment or face.attributes)


class EntryMerge:
    """The merge of one image. `entry` has all of it but the `differences`, in which it keeps our side.

    `from_folder` says that `theirs` is a colleague's whole entry, so that a face which it lacks is their verdict.
    `changed` says that our faces are unconfirmed only because the image has changed, so that none is a prediction.
    """

    def __init__(
        self, file: str, ours: Entry, theirs: Entry, scheme: Scheme, *, from_folder: bool, changed: bool
    ) -> None:
        self.entry = ours
        self._changed = changed
        self.added: tuple[Face, ...] | None = None  # none at all if the image is newly marked as holding no face
        self.differences: list[Conflict] = []
        self.outcomes: list[Outcome] = []
        self._file = file
        self._ours = ours
        self._theirs = theirs
        self._scheme = scheme
        self._from_folder = from_folder
        self._own_faces = () if ours.mark is Mark.NO_FACE else ours.faces or ()
        if theirs.mark is Mark.NO_FACE:
            self._merge_no_face()
        elif ours.mark is Mark.NO_FACE:
            self._merge_into_no_face()
        elif theirs.faces is not None:
            self._merge_faces(theirs.faces)
        self._merge_description()

    def _merge_no_face(self) -> None:
        if not all(map(self._is_our_prediction, self._own_faces)):
            self._differ(ours=self._own_faces, whole_image=True)
        elif self._ours.mark is not Mark.NO_FACE:
            self.entry = replace(self.entry, mark=Mark.NO_FACE)
            self.added = ()

    def _merge_into_no_face(self) -> None:
        faces = self._theirs.faces or ()
        if all(map(is_prediction, faces)):
            self.outcomes += [Outcome.OUTRANKED] * len(faces)
        else:
            self._differ(theirs=faces, whole_image=True)

    def _merge_faces(self, their_faces: Sequence[Face]) -> None:
        matches = _pair_up(self._own_faces, their_faces, self._scheme)
        faces = []
        for index, face in enumerate(self._own_faces):
            if index in matches:
                faces.append(self._merge_pair(face, their_faces[matches[index]]))
            elif self._stays(face):
                faces.append(face)
        paired = set(matches.values())
        added = [face for index, face in enumerate(their_faces) if index not in paired and self._is_new(face)]
        self.added = tuple(added) or None
        if faces or added or self._own_faces:
            self.entry = replace(self.entry, faces=(*faces, *added))
        elif self._ours.faces is None and _deletions(self._theirs):  # They deleted all that the model found.
            self.entry = replace(
                self.entry, faces=(), false_faces=self._theirs.false_faces, deleted=self._theirs.deleted
            )
            self.outcomes += [Outcome.REMOVED] * len(self._theirs.deleted or self._theirs.false_faces)

    def _merge_pair(self, ours: Face, theirs: Face) -> Face:
        """The face that stands in the folder, unless the person takes the other side of a difference."""
        if is_prediction(theirs) and (not self._is_our_prediction(ours) or same_positions(ours, theirs)):
            self.outcomes.append(Outcome.ALREADY_THERE if same_positions(ours, theirs) else Outcome.OUTRANKED)
            return ours
        if self._is_our_prediction(ours):
            confirms = theirs.confirmed and same_positions(ours, theirs)
            self.outcomes.append(Outcome.CONFIRMED if confirms else Outcome.REPLACED)
            return theirs

        merged = completed(ours, theirs) if theirs.confirmed or not ours.confirmed else _with_notes(ours, theirs)
        theirs = completed(theirs, merged)
        if merged is not ours:
            self.outcomes.append(Outcome.COMPLETED)
        if not same_positions(merged, theirs) or merged.attributes != theirs.attributes:
            self._differ(ours=(merged,), theirs=(theirs,))
        elif theirs.confirmed and not ours.confirmed:
            self.outcomes.append(Outcome.CONFIRMED)
            return replace(merged, confirmed=True, author=theirs.author)
        elif merged is ours:
            self.outcomes.append(Outcome.ALREADY_THERE)
        return merged

    def _stays(self, face: Face) -> bool:
        """Whether to keep a face of ours that they do not have."""
        theirs = self._theirs
        finished = theirs.status is Status.CONFIRMED
        deleted = self._is_among(face, _deletions(theirs)) or (finished and self._from_folder)
        if self._is_our_prediction(face):
            # Beside a person's own face, an unconfirmed one may be one that the person added or has yet to check.
            if deleted or (finished and all(map(self._is_our_prediction, self._own_faces))):
                # A label file may just not have labelled it, and that is no deletion to remember.
                if deleted:
                    self.entry = replace(self.entry, deleted=(*self.entry.deleted, face))
                self.outcomes.append(Outcome.REMOVED)
                return False
        elif deleted:
            self._differ(ours=(face,))
        else:
            self.outcomes.append(Outcome.NOT_IN_FILE)
        return True

    def _is_new(self, face: Face) -> bool:
        """Whether to add a face of theirs that we do not have."""
        is_deleted = self._is_among(face, _deletions(self._ours))
        # An unconfirmed face would reopen a finished image, and so take it out of exports.
        if is_prediction(face) and (is_deleted or self._ours.status is Status.CONFIRMED):
            self.outcomes.append(Outcome.OUTRANKED)
            return False
        if is_deleted:
            self._differ(theirs=(face,))
        return not is_deleted

    def _merge_description(self) -> None:
        ours = self.entry
        theirs = self._theirs
        if not (theirs.tags or theirs.split or theirs.ignored or theirs.mark):
            return
        tags = {**theirs.tags, **ours.tags}
        split = ours.split or theirs.split
        ignored = (*ours.ignored, *(box for box in theirs.ignored if not _has_box(ours.ignored, box)))
        # Their mark would unconfirm our faces, so it counts only where we have confirmed none.
        takes_mark = not (ours.mark or theirs.mark is Mark.NO_FACE or any(face.confirmed for face in self._own_faces))
        mark = theirs.mark if takes_mark else ours.mark
        if (tags, split, ignored, mark) != (ours.tags, ours.split, ours.ignored, ours.mark):
            self.entry = replace(ours, tags=tags, split=split, ignored=ignored, mark=mark)
            self.outcomes.append(Outcome.DESCRIBED)
        if is_described_otherwise(ours, theirs):
            self.outcomes.append(Outcome.OTHER_TAGS)

    def _is_our_prediction(self, face: Face) -> bool:
        return is_prediction(face) and not self._changed

    def _is_among(self, face: Face, others: Sequence[FaceLike]) -> bool:
        return any(is_same_face(other, face, self._scheme) for other in others)

    def _differ(self, *, ours: tuple[Face, ...] = (), theirs: tuple[Face, ...] = (), whole_image: bool = False) -> None:
        conflict = Conflict(self._file, ours=ours, theirs=theirs, scheme=self._scheme, whole_image=whole_image)
        self.differences.append(conflict)


def is_described_otherwise(ours: Entry, theirs: Entry) -> bool:
    """Whether both have a tag, or a split, with different values."""
    other_split = bool(ours.split) and theirs.split not in ("", ours.split)
    return other_split or any(ours.tags.get(name, value) != value for name, value in theirs.tags.items())


def with_choice(entry: Entry, conflict: Conflict, choice: Choice) -> Entry:
    """`entry` with a conflict settled otherwise than for our side."""
    settled = conflict.settled(choice)
    if conflict.whole_image:
        return replace(entry, faces=settled, mark=Mark.NONE) if settled else replace(entry, mark=Mark.NO_FACE)
    faces = list(entry.faces or ())
    if not conflict.ours:
        return replace(entry, faces=(*faces, *settled))
    index = faces.index(conflict.ours[0])
    faces[index : index + 1] = settled
    deleted = entry.deleted if settled else (*entry.deleted, *conflict.ours)
    return replace(entry, faces=tuple(faces), deleted=deleted)


def _pair_up(ours: Sequence[Face], theirs: Sequence[Face], scheme: Scheme) -> dict[int, int]:
    """An index into `theirs` by index into `ours`. Equal labels pair up even where too little shows a face's size."""
    if len(ours) == len(theirs) == 1 and same_positions(ours[0], theirs[0]):
        return {0: 0}
    return match_faces(ours, theirs, scheme)


def _with_notes(face: Face, other: Face) -> Face:
    """`face` with the attributes and the comment of `other`, whose positions nobody has confirmed."""
    return completed(face, replace(face, attributes=other.attributes, comment=other.comment))


def _deletions(entry: Entry) -> list[FaceLike]:
    return [*entry.deleted, *entry.false_faces]


def _has_box(boxes: Sequence[Sequence[float]], box: Sequence[float]) -> bool:
    return any(np.allclose(other, box, rtol=0, atol=1) for other in boxes)
