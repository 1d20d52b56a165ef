"""The tracker, which takes a video's frames in order and says which face is which.

Most frames only follow the faces of the frame before. The whole frame is searched when a face is lost, when something
else moves, and now and then regardless. A face that is found is then followed backwards through the last few frames.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from faceloupe.core.data.faces import Prediction
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.dense.stage import DenseStage
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.tracking import appearance
from faceloupe.core.tracking.association import SURE, Track, cost, match, overlap
from faceloupe.core.tracking.following import Sighting, find_near, follow, sight, with_box_of

# In frames.
LONGEST_GAP = 60  # that a track outlasts
_SEARCH_SPACING = 15  # while something moves beside the faces; a new face is followed back this far
_SEARCH_SPACING_WHILE_LOST = 3
_LONGEST_SEARCH_SPACING = 120

_TINY_FACE = 20  # pixels wide
_LEAST_CONFIDENCE = 0.45  # at which a face is followed without asking the finder
_LARGEST_STEP = 0.6  # face sizes from where a face was expected
_LARGEST_STEP_ACROSS_JUMP = 0.4
# Differences in a face's appearance.
_SUDDEN_DIFFERENCE = 0.075  # from one frame to the next, which no movement explains
_SUDDEN_DIFFERENCE_IF_HARD = 0.15
_SAME_ACROSS_JUMP = 0.04  # from the frame before, when the scene has just jumped


@dataclass(eq=False)
class _Frame:
    """A recent frame, whose faces may yet be added to."""

    number: int
    image: np.ndarray | None
    sightings: dict[Track, Sighting] = field(default_factory=dict)


class Tracker:
    """Tracks the faces of one video or camera. Tracks are numbered from `first_track` in the order they appear."""

    def __init__(self, model: Model, settings: Settings, *, first_track: int = 1) -> None:
        self.searches = 0
        self._model = model
        self._settings = settings
        self._stage = model.dense or DenseStage.of(model.scheme)
        self._follows = settings.method is Method.AUTO  # A paper's method must place every frame's points itself.
        self._next_track = first_track
        self._tracks: list[Track] = []
        self._interrupted: list[Track] = []  # by the last cut
        self._recent: deque[_Frame] = deque(maxlen=_SEARCH_SPACING + 1)  # since the last cut
        self._scene = appearance.Scene()
        self._searched_at = 0
        self._searched_fully_at = 0
        self._searched_thumbnail: np.ndarray | None = None

    def resume(self, number: int, image: np.ndarray, faces: Iterable[Prediction]) -> None:
        """Carry on after a frame whose tracked faces are known."""
        self._scene.advance(image)
        for face in faces:
            sighting = sight(image, face, self._stage)
            self._tracks.append(Track(sighting, number, is_believed=True, number=face.track))

    def step(self, number: int, image: np.ndarray) -> list[Prediction]:
        """The faces of the next frame, at once, as a live source needs them."""
        return self._report(self._step(number, image))

    def run(self, frames: Iterable[tuple[int, np.ndarray | None]]) -> Iterator[tuple[int, list[Prediction]]]:
        """The faces of each numbered frame, a few frames late, so that each face is there from its first frame."""
        waiting: deque[_Frame] = deque()
        for number, image in frames:
            waiting.append(_Frame(number, None) if image is None else self._step(number, image))
            if len(waiting) > _SEARCH_SPACING:
                done = waiting.popleft()
                yield done.number, self._report(done)
        if self._recent and self._has_changed(self._recent[-1]):
            self._search(self._recent[-1])
        for done in waiting:
            yield done.number, self._report(done)

    def _step(self, number: int, image: np.ndarray) -> _Frame:
        self._follow_scene(image)
        self._tracks = [track for track in self._tracks if number - track.seen <= LONGEST_GAP]
        frame = _Frame(number, image)
        self._recent.append(frame)
        in_view = [track for track in self._tracks if track.seen == number - 1]
        if self._follows:
            self._follow_all(in_view, frame)
        if self._scene.has_jumped:
            self._end_tracks_at_jump(frame)
        has_lost_one = any(track not in frame.sightings and track.is_believed for track in in_view)
        if has_lost_one or self._scene.has_jumped or self._is_search_due(frame):
            self._search(frame)
        self._merge_young_tracks(frame)
        for track in self._tracks:
            if track in frame.sightings:
                track.update(frame.sightings[track], number)
        return frame

    def _follow_scene(self, image: np.ndarray) -> None:
        """End all tracks at a cut. They go on if the scene comes back with no face between, as after a flash."""
        if self._recent and self._recent[-1].sightings:
            self._scene.remember()
            self._interrupted = []
        self._scene.advance(image)
        for track in self._tracks:
            track.scene_has_jumped |= self._scene.has_jumped
        if self._scene.is_cut:
            self._interrupted += self._tracks
            self._tracks = []
            self._recent.clear()
            self._searched_thumbnail = None
        if self._interrupted and self._scene.is_remembered():
            self._tracks += self._interrupted
            self._interrupted = []

    def _merge_young_tracks(self, frame: _Frame) -> None:
        """Give a new track to a lost one that it has come to look like, as when a face emerges bit by bit."""
        for young, sighting in list(frame.sightings.items()):
            if frame.number - young.started >= _SEARCH_SPACING:
                continue
            lost = [track for track in self._tracks if track.seen < young.started and track not in frame.sightings]
            older = match([sighting], lost, frame.number)[sighting]
            if older:
                self._tracks.remove(young)
                for recent in self._recent:
                    if young in recent.sightings:
                        recent.sightings.setdefault(older, recent.sightings.pop(young))

    def _report(self, frame: _Frame) -> list[Prediction]:
        """A frame's faces, in the order of their tracks."""
        faces = {}
        for track, sighting in frame.sightings.items():
            if self._follows and not track.is_believed:
                continue
            if track.number is None:
                track.number = self._next_track
                self._next_track += 1
            faces[track.number] = replace(sighting.prediction, track=track.number)
        return [faces[number] for number in sorted(faces)]

    def _follow_all(self, tracks: list[Track], frame: _Frame) -> None:
        assert frame.image is not None
        for track in tracks:
            sighting = self._follow(frame.image, track.last, track.velocity)
            if sighting:
                frame.sightings[track] = sighting
        followed = [track for track in tracks if track in frame.sightings]
        for pair in combinations(followed, 2):
            sightings = [frame.sightings.get(track) for track in pair]
            if sightings[0] and sightings[1] and overlap(sightings[0], sightings[1]):
                # One has passed behind the other, and has taken up its face.
                hidden = max(pair, key=lambda track: cost(track, frame.sightings[track], frame.number))
                del frame.sightings[hidden]

    def _end_tracks_at_jump(self, frame: _Frame) -> None:
        """Tell a cut in front of an unchanged background from something that has suddenly covered a face.

        After a cut there is a clear face near where the old one was, but it has moved or looks different.
        """
        assert frame.image is not None
        for track in [track for track in self._tracks if track.seen == frame.number - 1]:
            last = track.last
            now = follow(frame.image, follow(frame.image, last, self._stage, shift=track.velocity), self._stage)
            has_moved = abs(now.centre - last.centre - track.velocity) > _LARGEST_STEP_ACROSS_JUMP * last.size
            has_changed = appearance.face_difference(now.patch, last.patch) > _SAME_ACROSS_JUMP
            if min(now.prediction.confidence, last.prediction.confidence) >= SURE and (has_moved or has_changed):
                self._tracks.remove(track)
                frame.sightings.pop(track, None)
                self._recent = deque([frame], self._recent.maxlen)

    def _follow(self, image: np.ndarray, last: Sighting, shift: complex) -> Sighting | None:
        """The face in an adjacent frame, if it is clearly still there and still the same."""
        sighting = self._place(image, last, shift)
        if sighting is None and last.prediction.box:
            sighting = find_near(image, last, self._model, settings=self._settings, stage=self._stage, shift=shift)
        if sighting is None or abs(sighting.centre - last.centre - shift) > _LARGEST_STEP * last.size:
            return None
        if sighting.patch is last.patch:  # Flow has found it unchanged.
            return sighting
        # The pipeline's poses of hard faces shake, and their patches with them.
        limit = _SUDDEN_DIFFERENCE if sighting.flow and last.flow else _SUDDEN_DIFFERENCE_IF_HARD
        return sighting if appearance.face_difference(sighting.patch, last.patch) <= limit else None

    def _place(self, image: np.ndarray, last: Sighting, shift: complex) -> Sighting | None:
        """The face as the landmark network alone follows it, if that is sure enough."""
        if not (self._follows and last.has_points):
            return None
        sighting = follow(image, last, self._stage, shift=shift)
        return sighting if sighting.prediction.confidence >= _LEAST_CONFIDENCE else None

    def _is_search_due(self, frame: _Frame) -> bool:
        waited = frame.number - self._searched_at
        is_overdue = frame.number - self._searched_fully_at >= _LONGEST_SEARCH_SPACING
        if self._searched_thumbnail is None or not self._follows or is_overdue:
            return True
        any_lost = not self._tracks or any(track.was_clear and track not in frame.sightings for track in self._tracks)
        spacing = _SEARCH_SPACING_WHILE_LOST if any_lost else _SEARCH_SPACING
        return waited >= spacing and self._has_changed(frame)

    def _has_changed(self, frame: _Frame) -> bool:
        """Whether anything but the followed faces has moved since the last search."""
        assert frame.image is not None and self._scene.thumbnail is not None and self._searched_thumbnail is not None
        height, width = frame.image.shape[:2]
        faces = [(sighting.centre, sighting.size) for sighting in frame.sightings.values()]
        return appearance.has_changed_outside(
            self._searched_thumbnail, self._scene.thumbnail, faces=faces, width=width, height=height
        )

    def _search_settings(self, number: int) -> Settings:
        """Tiny faces take most of a search's time, so in a scene that has none they are looked for less often."""
        has_tiny = any(track.last.size < _TINY_FACE / 2 for track in self._tracks)
        is_due = self._searched_thumbnail is None or number - self._searched_fully_at >= _LONGEST_SEARCH_SPACING
        if has_tiny or is_due or not self._follows:
            self._searched_fully_at = number
            return self._settings
        return replace(self._settings, min_face=max(self._settings.min_face, _TINY_FACE))

    def _search(self, frame: _Frame) -> None:
        """Add the faces that the pipeline finds, and drop the doubtful ones that it does not."""
        assert frame.image is not None
        self.searches += 1
        settings = self._search_settings(frame.number)
        self._searched_at = frame.number
        self._searched_thumbnail = self._scene.thumbnail
        detected = pipeline.detect(frame.image, self._model, settings)
        unclaimed = [sight(frame.image, face, self._stage) for face in detected]
        for claimant, followed in list(frame.sightings.items()):
            same = [found for found in unclaimed if overlap(found, followed)]
            unclaimed = [found for found in unclaimed if found not in same]
            if same and followed.flow:
                frame.sightings[claimant] = with_box_of(followed, same[0])
            elif not same and followed.prediction.confidence < SURE:
                del frame.sightings[claimant]

        lost = [track for track in self._tracks if track not in frame.sightings]
        for found, track in match(unclaimed, lost, frame.number).items():
            sighting = self._place(frame.image, found, 0) or found
            if track is None:
                track = Track(sighting, frame.number)
                self._tracks.append(track)
            frame.sightings[track] = sighting
            if self._follows:
                self._follow_back(track, sighting)

    def _follow_back(self, track: Track, sighting: Sighting) -> None:
        """Add a face to the frames before the one in which it was found, for as long as it can be followed."""
        shift = 0j
        for frame in list(self._recent)[-2::-1]:
            if track in frame.sightings or frame.image is None:
                return
            earlier = self._follow(frame.image, sighting, shift)
            if earlier is None or any(overlap(earlier, other) for other in frame.sightings.values()):
                return
            frame.sightings[track] = earlier
            shift = earlier.centre - sighting.centre
            sighting = earlier
