"""Deciding which of the people seen so far a face belongs to, by where it is and what it looks like."""

import numpy as np

from faceloupe.core.data.matching import SAME_FACE
from faceloupe.core.tracking import appearance
from faceloupe.core.tracking.following import Sighting

# Differences in appearance.
_OTHER_PERSON = 0.13
_OTHER_PERSON_IN_PLACE = 0.3  # for a face that is where it was expected, and has been hidden or is hard to see
_IN_PLACE = 1.5  # face sizes
SURE = 0.75  # the confidence of a face in clear view

_DIFFERENCE_PER_FACE_SIZE = 0.03  # what distance counts for beside appearance
# A face is believed, and so reported, once it has been this certain or has been seen so often.
_CERTAIN = 0.85
_LEAST_SIGHTINGS = 4


class Track:
    """One person, as seen so far."""

    def __init__(self, first: Sighting, frame: int, *, is_believed: bool = False, number: int | None = None) -> None:
        self.number = number  # given when it is first reported
        self.is_believed = is_believed or first.prediction.confidence >= _CERTAIN
        self.scene_has_jumped = False  # since it was last seen
        self.was_clear = False  # whether the landmark network has ever followed it
        self.started = frame
        self.last = first
        self.seen = frame  # the frame of `last`
        self.velocity = 0j  # pixels a frame, over the last few
        self.usual_patch = first.patch
        self._steady_velocity = 0j  # over longer, and only while the face was clear
        self._sightings = 0

    def expected_centre(self, frame: int) -> complex:
        """Where the face would be in a later frame if it kept its speed."""
        return self.last.centre + self._steady_velocity * (frame - self.seen)

    def update(self, sighting: Sighting, frame: int) -> None:
        """Take up a later sighting."""
        velocity = (sighting.centre - self.last.centre) / max(1, frame - self.seen)
        self.velocity += 0.5 * (velocity - self.velocity)
        self._sightings += 1
        # A face that is going behind something would spoil what is known of it.
        share = max(0.2, 1 / self._sightings) if sighting.prediction.confidence >= SURE else 0.03
        self._steady_velocity += share * (velocity - self._steady_velocity)
        if sighting.patch is not self.last.patch:
            self.usual_patch = self.usual_patch + share * (sighting.patch - self.usual_patch)
        self.is_believed |= self._sightings >= _LEAST_SIGHTINGS or sighting.prediction.confidence >= _CERTAIN
        self.was_clear |= sighting.flow is not None
        self.scene_has_jumped = False
        self.last = sighting
        self.seen = frame


def match(found: list[Sighting], lost: list[Track], frame: int) -> dict[Sighting, Track | None]:
    """The lost track that each face continues, best pairs first, or None for a new person."""
    pairs = [(cost(track, face, frame), face, track) for face in found for track in lost]
    matches: dict[Sighting, Track | None] = dict.fromkeys(found)
    for pair_cost, face, track in sorted(pairs, key=lambda pair: pair[0]):
        if pair_cost < np.inf and matches[face] is None and track not in matches.values():
            matches[face] = track
    return matches


def overlap(first: Sighting, second: Sighting) -> bool:
    """Whether two sightings in one frame are of the same face."""
    is_near = abs(first.centre - second.centre) <= SAME_FACE * max(first.size, second.size)
    return is_near and _alike_in_size(first, second, 3)


def _alike_in_size(first: Sighting, second: Sighting, ratio: float) -> bool:
    return 1 / ratio <= first.size / second.size <= ratio


def cost(track: Track, face: Sighting, frame: int) -> float:
    """How badly a face fits a track, in appearance and in place; inf if it cannot be that person's."""
    distance = min(abs(face.centre - track.expected_centre(frame)), abs(face.centre - track.last.centre))
    distance /= track.last.size
    reach = 2.5 + 0.2 * (frame - track.seen)
    if distance > reach or not _alike_in_size(face, track.last, 2):
        return np.inf
    difference = min(appearance.face_difference(face.patch, each) for each in (track.usual_patch, track.last.patch))
    is_clear = frame == track.seen + 1 and min(face.prediction.confidence, track.last.prediction.confidence) >= SURE
    is_in_place = distance <= _IN_PLACE and not (is_clear or track.scene_has_jumped)
    if difference > (_OTHER_PERSON_IN_PLACE if is_in_place else _OTHER_PERSON):
        return np.inf
    return difference + _DIFFERENCE_PER_FACE_SIZE * distance
