"""Which frames of a video are most worth a person's look."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from faceloupe.core.tracking.clip import Clip

# Each of these counts for as much as a face of which the model is not sure at all.
_LARGE_JUMP = 0.25  # face sizes, from the middle of a face's places in the frames before and after
_LARGE_NOVELTY = 0.15  # face sizes, from the likest labelled shape of its track
_TILT_WEIGHT = 0.15  # face sizes for a radian
_WORTH_A_LOOK = 0.3
_NEAR_FRAMES = 6  # so close to a frame that has been seen, another has little to add
_MOST_COMPARED = 64  # labelled faces of a track


class Suggestion(NamedTuple):
    """A face to look at, and why."""

    frame: int
    track: int
    reason: str
    worth: float


def most_worth_a_look(clip: Clip, passed: Collection[int]) -> Suggestion | None:
    """The face that is least sure, jumps most, or is least like those labelled; None if none stands out.

    Frames near those that are labelled, marked or in `passed` count for less.
    """
    marked = [frame for frame, entry in clip.entries.items() if entry.mark]
    suggestions = [_best_of_track(clip, track, [*passed, *marked]) for track in clip.numbers]
    worthwhile = [each for each in suggestions if each and each.worth >= _WORTH_A_LOOK]
    return max(worthwhile, key=lambda each: each.worth, default=None)


def _best_of_track(clip: Clip, track: int, passed: list[int]) -> Suggestion | None:
    rows = clip.rows[clip.rows_of(track)]
    if not len(rows):
        return None
    labels = [label for label in clip.labels_by_track.get(track, ()) if label.is_vouched_for]
    labelled = clip.rows[[label.row for label in labels if label.row is not None]]
    scores = {
        "the model is unsure of it": 1 - rows["confidence"],
        "it jumps": np.minimum(_jumps(rows) / _LARGE_JUMP, 1),
    }
    if len(labelled):
        scores["it is unlike the frames labelled so far"] = np.minimum(_novelty(rows, labelled) / _LARGE_NOVELTY, 1)
    elif not np.isin(passed, rows["frame"]).any():
        # A track's first correction spreads furthest, and is best made on a usual face.
        typical = np.linalg.norm(rows["shape_code"] - rows["shape_code"].mean(axis=0), axis=1).argmin()
        scores["no frame of this track is labelled yet"] = 1.5 * (np.arange(len(rows)) == typical)

    # A frame in which the person has deleted this face has labels, but none of this track.
    rows_kept = {label.row for label in clip.labels_by_track.get(track, ())}
    edited = [frame for frame, entry in clip.entries.items() if entry.faces is not None and not entry.changed]
    kept = clip.rows["frame"][[row for row in rows_kept if row is not None]]
    seen = [*passed, *(label.frame for label in labels), *np.setdiff1d(edited, kept)]
    worth = np.sum(list(scores.values()), axis=0) * _freshness(rows["frame"], np.array(seen))
    best = int(worth.argmax())
    reason = max(scores, key=lambda name: scores[name][best])
    return Suggestion(int(rows["frame"][best]), track, reason, float(worth[best]))


def _jumps(rows: np.ndarray) -> np.ndarray:
    """How far each face is from the middle of its neighbours in time, in face sizes."""
    jumps = np.zeros(len(rows))
    sizes = np.abs(rows["axis"][1:-1])
    pose = (np.abs(np.diff(rows["centre"], 2)) + np.abs(np.diff(rows["axis"], 2))) / sizes
    shape = np.linalg.norm(np.diff(rows["shape_code"], 2, axis=0), axis=1)
    has_neighbours = rows["frame"][2:] - rows["frame"][:-2] == 2
    jumps[1:-1] = np.where(has_neighbours, (pose + shape) / 2, 0)
    return jumps


def _novelty(rows: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """How far each face's shape and tilt are from those of the likest labelled face."""
    own = _features(rows)
    others = _features(labelled[:: len(labelled) // _MOST_COMPARED + 1])
    squared = (own**2).sum(axis=1)[:, None] - 2 * own @ others.T + (others**2).sum(axis=1)
    return np.sqrt(squared.min(axis=1).clip(0))


def _features(rows: np.ndarray) -> np.ndarray:
    tilt = _TILT_WEIGHT * rows["axis"] / np.abs(rows["axis"])
    return np.column_stack([rows["shape_code"], tilt]).astype(np.complex64).view(np.float32)


def _freshness(frames: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """From 0 at a frame that has been seen to 1 far from any."""
    bounds = np.concatenate([[-np.inf], np.sort(seen), [np.inf]])
    following = np.searchsorted(bounds, frames)
    distances = np.minimum(bounds[following] - frames, frames - bounds[following - 1])
    return np.minimum(distances / _NEAR_FRAMES, 1) ** 2
