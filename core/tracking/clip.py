"""A video's tracks as the person sees them: the tracker's rows, fitted to the labels that there are."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.matching import match_faces
from faceloupe.core.data.picture_names import frame_name, split_name
from faceloupe.core.data.shapes import to_points
from faceloupe.core.labels.entry import Entry, Mark, shown
from faceloupe.core.labels.store import Store
from faceloupe.core.tracking import identities
from faceloupe.core.tracking.corrections import Correction, correction_of, spread
from faceloupe.core.tracking.identities import DELETED, Pin
from faceloupe.core.tracking.poses import pose_of
from faceloupe.core.tracking.track_file import SUMMARY, TrackFile

_CONFIDENCE_SAMPLES = 15  # rows from which a track's usual confidence is taken
_SIZE_FRAMES = 8  # on each side; a mouth that opens makes a face seem larger
# How far from a track a face that a person has added may be, and still join it.
_GAP_FRAMES = 60
_GAP_REACH = 2.0  # face sizes
_COLOURS = ("#6aa5ff", "#f2a65a", "#c58af9", "#4fd1d9", "#f78fb3", "#b5cc4e", "#d9b38c", "#9aa7ff")


def track_colour(track: int) -> str:
    """The colour by which a track is known."""
    return _COLOURS[(track - 1) % len(_COLOURS)]


class Label(NamedTuple):
    """A person's face in a frame, and the row that predicts it, if any does."""

    frame: int
    face: Face
    row: int | None
    is_corrected: bool  # whether the person has moved any of its points

    @property
    def is_vouched_for(self) -> bool:
        """Whether the person has confirmed the face or moved any of it."""
        return self.face.confirmed or self.is_corrected


@dataclass(frozen=True, eq=False)
class Clip:
    """A snapshot of a video's tracks, which any thread may read. `updated` gives a later one."""

    file: str
    source: TrackFile
    rows: np.ndarray = field(default_factory=lambda: np.zeros(0, SUMMARY))
    frames_done: int = 0  # The frames from this one on are yet to be tracked.
    entries: Mapping[int, Entry] = field(default_factory=dict)  # of the frames that a person has worked on
    labels: Mapping[int, tuple[Label, ...]] = field(default_factory=dict)  # by frame
    own_entry: Entry = field(default_factory=Entry)  # that of the video as a whole

    @classmethod
    def load(cls, file: str, source: TrackFile, store: Store | None) -> "Clip":
        """The tracks in `source`, fitted to the labels that a store has for the video."""
        clip = cls(file, source)
        return clip.updated(store, [file, *store.statuses()]) if store else clip.updated()

    def updated(self, store: Store | None = None, changed: Iterable[str] = ()) -> "Clip":
        """The snapshot with the frames that have been tracked since, and with the `changed` pictures' labels."""
        frames_done = self.source.frames_done  # First, because the rows are added before it grows.
        clip = replace(self, rows=self.source.rows, frames_done=frames_done)
        entries = dict(self.entries)
        labels = dict(self.labels)
        outdated = {frame for frame in entries if self.frames_done <= frame < frames_done}
        is_edited = False
        for name in changed:
            file, frame = split_name(name)
            if store is None or file != self.file:
                continue
            if frame is None:
                clip = replace(clip, own_entry=store.entry(name))
            else:
                entries[frame] = store.entry(name)
                outdated.add(frame)
                is_edited = True
        for frame in outdated:
            labels[frame] = clip._bind(frame, entries[frame])
        return replace(clip, entries=entries if is_edited else self.entries, labels=labels)

    def has_labels_of(self, other: "Clip") -> bool:
        """Whether no label has changed between two snapshots."""
        return self.entries is other.entries and self.own_entry is other.own_entry

    def name_of(self, frame: int) -> str:
        """The name of a frame, as the store has it."""
        return frame_name(self.file, frame)

    @cached_property
    def pins(self) -> dict[Pin, int | None]:
        """The row of each pin, if it has one."""
        return {pin: identities.row_of_pin(self.rows, pin) for pin in identities.read_pins(self.own_entry.tags)}

    @cached_property
    def tracks(self) -> np.ndarray:
        """The track of each row, or `DELETED`."""
        stated = {row: pin.track for pin, row in self.pins.items() if row is not None}
        taken = {pin.track for pin in self.pins}
        for label in self._all_labels():
            if label.face.track is not None:
                taken.add(label.face.track)
                if label.row is not None:
                    stated[label.row] = label.face.track
        return identities.assign_tracks(self.rows["run"], stated, taken)

    @cached_property
    def labels_by_track(self) -> dict[int, list[Label]]:
        """Each track's labels, in the order of their frames."""
        by_track = defaultdict(list)
        for label in self._all_labels():
            track = self.track_of(label)
            if track is not None:
                by_track[track].append(label)
        return dict(by_track)

    @cached_property
    def numbers(self) -> list[int]:
        """The tracks that have a face in some frame, in order."""
        return sorted({*np.unique(self.tracks).tolist(), *self.labels_by_track} - {DELETED})

    def track_of(self, label: Label) -> int | None:
        """The track that a label names, or else that of its row, or else the one whose gap it fills."""
        if label.face.track is not None:
            return label.face.track
        track = self._track_near(label) if label.row is None else int(self.tracks[label.row])
        return None if track == DELETED else track

    def rows_of(self, track: int) -> np.ndarray:
        """The indices of a track's rows."""
        return np.flatnonzero(self.tracks == track)

    def frames_of(self, track: int) -> np.ndarray:
        """The frames in which a track has a face, predicted or labelled, in order."""
        labelled = np.array([label.frame for label in self.labels_by_track.get(track, ())], np.int32)
        return np.union1d(self.rows["frame"][self.rows_of(track)], labelled)

    def pose(self, frame: int, track: int) -> tuple[complex, float] | None:
        """The centre of a track's predicted face in a frame, and its size, averaged over the frames round it."""
        span = identities.rows_between(self.rows, frame - _SIZE_FRAMES, frame + _SIZE_FRAMES)
        near = self.rows[span.start : span.stop][self.tracks[span.start : span.stop] == track]
        here = near[near["frame"] == frame]
        return (complex(here["centre"][0]), float(np.abs(near["axis"]).mean())) if len(here) else None

    def predictions(self, frame: int) -> list[Prediction] | None:
        """A frame's faces with the corrections from other frames, by track; None if it is yet to be tracked."""
        if frame >= self.frames_done:
            return None
        rows = [row for row in identities.rows_between(self.rows, frame, frame) if self.tracks[row] != DELETED]
        return [self._corrected(row) for row in sorted(rows, key=self.tracks.__getitem__)]

    def faces(self, frame: int, predictions: list[Prediction] | None) -> tuple[Face, ...]:
        """The faces that a frame with these `predictions` shows, each with its track."""
        entry = self.entries.get(frame, Entry())
        faces = shown(entry, predictions, self.source.scheme)
        labels = self.labels.get(frame)
        if not labels or len(labels) != len(faces):
            return faces
        # Touching one face stores the others of its frame too. Those go on following their own tracks.
        predicted = {face.track: face for face in predictions or ()}
        any_touched = any(label.is_vouched_for for label in labels)
        tracked = []
        for face, label in zip(faces, labels, strict=True):
            face = replace(face, track=self.track_of(label))
            if any_touched and not label.is_vouched_for and label.row is not None and face.track in predicted:
                points = np.where(np.isnan(face.points), np.nan, predicted[face.track].points)
                face = replace(face, points=points)
            tracked.append(face)
        return tuple(tracked)

    def _track_near(self, label: Label) -> int | None:
        """Of the tracks that lack a face in a label's frame, the one that is at its place soonest before or after."""
        span = identities.rows_between(self.rows, label.frame - _GAP_FRAMES, label.frame + _GAP_FRAMES)
        rows = self.rows[span.start : span.stop]
        tracks = self.tracks[span.start : span.stop]
        centre, axis = pose_of(label.face, self.source.scheme)
        distances = np.abs(rows["centre"] - centre) / abs(axis)
        named = [other.face.track for other in self.labels[label.frame] if other.face.track is not None]
        is_free = ~np.isin(tracks, [DELETED, *named, *tracks[rows["frame"] == label.frame]])
        costs = np.where(is_free & (distances < _GAP_REACH), np.abs(rows["frame"] - label.frame) + distances, np.inf)
        return int(tracks[costs.argmin()]) if np.isfinite(costs).any() else None

    def _all_labels(self) -> Iterator[Label]:
        for frame in sorted(self.labels):
            yield from self.labels[frame]

    def _bind(self, frame: int, entry: Entry) -> tuple[Label, ...]:
        """A frame's labels. Those of a video that has changed since, or of a frame set aside, say nothing."""
        if not entry.faces or entry.changed or entry.mark in (Mark.NO_FACE, Mark.SKIP):
            return ()
        rows = identities.rows_between(self.rows, frame, frame)
        matches = match_faces(entry.faces, [self.source.prediction(row) for row in rows], self.source.scheme)
        return tuple(
            Label(frame, face, rows[matches[index]] if index in matches else None, bool(face.moved.any()))
            for index, face in enumerate(entry.faces)
        )

    @cached_property
    def _correcting(self) -> "dict[int, _Corrections]":
        """Filled as tracks are asked about."""
        return {}

    def _corrected(self, row: int) -> Prediction:
        track = int(self.tracks[row])
        face = replace(self.source.prediction(row), track=track, frame=int(self.rows["frame"][row]))
        if track not in self.labels_by_track:
            return face
        if track not in self._correcting:
            self._correcting[track] = _Corrections(self.source, self.rows_of(track), self.labels_by_track[track])
        offsets = self._correcting[track].offsets(int(self.rows["frame"][row]))
        return replace(face, points=face.points + to_points(offsets * complex(self.rows["axis"][row])))


class _Corrections:
    """One track's corrections, each worked out when a frame near it is asked about."""

    def __init__(self, source: TrackFile, rows: np.ndarray, labels: list[Label]) -> None:
        self._source = source
        self._labels = [label for label in labels if label.row is not None and label.is_vouched_for]
        self._frames = [label.frame for label in self._labels]
        samples = rows[np.linspace(0, len(rows) - 1, _CONFIDENCE_SAMPLES).astype(int)]
        self._usual_confidence = np.median([source.prediction(row).point_confidence for row in samples], axis=0)

    def offsets(self, frame: int) -> np.ndarray:
        """What the labels of the other frames add to this frame's prediction, in face sizes."""
        earlier = map(self._correction, reversed(range(bisect_left(self._frames, frame))))
        later = map(self._correction, range(bisect_right(self._frames, frame), len(self._frames)))
        return spread(frame, earlier, later, len(self._source.scheme))

    def _correction(self, index: int) -> Correction:
        frame, face, row, _ = self._labels[index]
        assert row is not None
        axis = complex(self._source.rows["axis"][row])
        predicted = self._source.prediction(row)
        return correction_of(face, predicted, frame=frame, axis=axis, usual_confidence=self._usual_confidence)
