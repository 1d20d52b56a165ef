"""What a person can do to a whole track or a range of it. Each function gives one `Edit`, and so one undo step."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.wording import counted
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry, Mark
from faceloupe.core.labels.undo import Edit
from faceloupe.core.tracking.clip import Clip
from faceloupe.core.tracking.identities import DELETED, Pin, with_pins

_FRAMES_PER_FACE_SIZE = 10  # what distance in the picture counts for beside distance in time


def confirm_range(clip: Clip, track: int, frames: Iterable[int]) -> Edit:
    """Confirm a track's face, as it is shown, in each of these frames. Frames that carry a mark are left alone."""
    entries = {}
    for frame in frames:
        entry = clip.entries.get(frame, Entry())
        faces = clip.faces(frame, clip.predictions(frame))
        index = next((index for index, face in enumerate(faces) if face.track == track), None)
        if index is not None and entry.mark is Mark.NONE and not faces[index].confirmed:
            entries[clip.name_of(frame)] = gestures.confirm(entry, faces, index)
    return Edit(f"Confirm {counted(len(entries), 'frame')} of track {track}", entries)


def split(clip: Clip, track: int, frame: int) -> Edit:
    """Give a track's faces from this frame on to a new track."""
    frames = clip.frames_of(track)
    if not (len(frames) and frames[0] < frame <= frames[-1]):
        raise FaceloupeError(f"Track {track} can only be split after its first frame and up to its last.")
    new_track = max(clip.numbers + [pin.track for pin in clip.pins]) + 1
    return _reassign(clip, f"Split track {track}", track, new_track, start=frame)


def can_join(clip: Clip, first: int, second: int) -> bool:
    """Whether two tracks can be one person, who is never twice in a frame."""
    return first != second and not len(np.intersect1d(clip.frames_of(first), clip.frames_of(second)))


def joinable(clip: Clip, track: int) -> Iterator[int]:
    """The tracks that one can be joined to, the nearest in time first, and of two as near the nearer in place."""
    own = clip.rows[clip.rows_of(track)]
    distances = np.full(len(clip.rows), np.inf)
    for end in own[[0, -1]] if len(own) else ():
        apart = np.abs(clip.rows["centre"] - end["centre"]) / abs(end["axis"])
        distances = np.minimum(distances, np.abs(clip.rows["frame"] - end["frame"]) + _FRAMES_PER_FACE_SIZE * apart)
    nearest_first = dict.fromkeys([*clip.tracks[np.argsort(distances)].tolist(), *clip.numbers])
    return (other for other in nearest_first if other != DELETED and can_join(clip, track, other))


def join_nearest(clip: Clip, track: int) -> Edit:
    """Join a track to the first that is `joinable`. The lower number stays."""
    other = next(joinable(clip, track), None)
    if other is None:
        raise FaceloupeError(f"There is no track to join track {track} to: every other shares a frame with it.")
    return join(clip, max(track, other), min(track, other))


def join(clip: Clip, track: int, into: int) -> Edit:
    """Give all of a track's faces to another track."""
    if not can_join(clip, track, into):
        raise FaceloupeError(f"Tracks {into} and {track} are both in some frames. Split one of them there first.")
    return _reassign(clip, f"Join track {track} to track {into}", track, into)


def delete(clip: Clip, track: int) -> Edit:
    """Remove a track's predictions and labels."""
    return _reassign(clip, f"Delete track {track}", track, DELETED)


def _reassign(clip: Clip, title: str, track: int, new_track: int, *, start: int = 0) -> Edit:
    """Move a track's rows and labels from frame `start` on to another track."""
    tracks = np.where((clip.tracks == track) & (clip.rows["frame"] >= start), new_track, clip.tracks)
    affected_runs = set(clip.rows["run"][np.isin(clip.tracks, (track, new_track))].tolist())
    pins = [pin for pin, row in clip.pins.items() if row is None or clip.rows["run"][row] not in affected_runs]
    for run in affected_runs:
        rows = np.flatnonzero(clip.rows["run"] == run)
        changes = np.flatnonzero(np.diff(tracks[rows])) + 1
        for row in rows[[0, *changes]]:
            centre = complex(clip.rows["centre"][row])
            frame = int(clip.rows["frame"][row])
            pins.append(Pin(frame, round(centre.real, 1), round(centre.imag, 1), int(tracks[row])))

    entries = {}
    for frame in sorted(frame for frame in clip.entries if frame >= start):
        entry = clip.entries[frame]
        moving = {id(label.face) for label in clip.labels[frame] if clip.track_of(label) == track}
        moving |= {id(face) for face in entry.faces or () if face.track == track}
        if not (entry.faces and moving):
            continue
        if new_track == DELETED:
            faces = tuple(face for face in entry.faces if id(face) not in moving)
        else:
            faces = tuple(replace(face, track=new_track) if id(face) in moving else face for face in entry.faces)
        entries[clip.name_of(frame)] = replace(entry, faces=faces or None)
    entries[clip.file] = replace(clip.own_entry, tags=with_pins(clip.own_entry.tags, pins))
    return Edit(title, entries)
