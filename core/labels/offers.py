"""What the model offers on an image beside the faces shown: further faces, and places for points that are to do.

Nothing here is a label until a person accepts it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from faceloupe.core.data.expected import expected_points
from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.matching import face_distances
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.labels.entry import Entry, Mark, any_set
from faceloupe.core.labels.gestures import is_inside

_MOST_REMEMBERED = 2000  # faces


def suggestions(
    entry: Entry, faces: Sequence[Face], candidates: Sequence[Prediction], scheme: Scheme
) -> list[Prediction]:
    """The `candidates` that are none of the `faces` shown, and that the person has neither refused nor ignored."""
    if entry.mark is Mark.NO_FACE and not entry.changed:
        return []
    # In a crowd, most are shown with the very box that was predicted, which is much quicker to see.
    boxes = {face.box for face in faces if face.box}
    others = [candidate for candidate in candidates if candidate.box not in boxes]
    known = np.isfinite(face_distances(others, [*faces, *entry.false_faces], scheme)).any(axis=1)
    return [
        candidate
        for candidate, is_known in zip(others, known, strict=True)
        if not is_known and not any(is_inside(candidate, region, scheme) for region in entry.ignored)
    ]


class Guesses:
    """The places at which points that are to do are shown. The store keeps none, since nobody has vouched for them.

    A place that a drag has refitted is remembered here, for as long as the face's other points stay as they are.
    """

    def __init__(self) -> None:
        self._places: dict[tuple[str, bytes], np.ndarray] = {}

    def remember(self, file: str, faces: Sequence[Face]) -> None:
        """Keep the places that these faces have for their points to do."""
        for face in faces:
            if any_set(face.todo):
                self._places[file, _vouched_for(face)] = face.points
        for key in list(self._places)[:-_MOST_REMEMBERED]:
            del self._places[key]

    def fill(self, file: str, faces: tuple[Face, ...], scheme: Scheme) -> tuple[Face, ...]:
        """`faces` with each point to do at its remembered place, else the model's, else the mean shape's."""
        if not any(any_set(face.todo) for face in faces):
            return faces
        return tuple(self._filled(file, face, scheme) if any_set(face.todo) else face for face in faces)

    def _filled(self, file: str, face: Face, scheme: Scheme) -> Face:
        places = self._places.get((file, _vouched_for(face)))
        if places is None or np.isnan(places[face.todo]).any():
            places = expected_points(face, scheme)
        return replace(face, points=np.where(face.todo[:, None], places, face.points))


def _vouched_for(face: Face) -> bytes:
    """What tells a face from the others of its image, and from itself before an edit."""
    # In hundredths of a pixel, which storing does not change.
    points = np.nan_to_num(face.points[~face.todo]).round(2)
    return face.todo.tobytes() + points.tobytes() + repr((face.box, face.other_points)).encode()
