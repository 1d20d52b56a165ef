"""Which track each of the tracker's rows belongs to, once people have had their say.

A labelled face names its track, and so does a pin, which splitting, joining and deleting leave behind. Both are tied to
a frame and a place and not to the tracker's runs, so they still hold after another model has tracked the video.
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.matching import SAME_FACE
from faceloupe.core.labels.entry import PINS_TAG

DELETED = -1  # the track of a run that a person has deleted
_PIN_REACH = 15  # frames; another model may find a face a little later


class Pin(NamedTuple):
    """A person's word that the face at this place belongs to a track, from this frame on."""

    frame: int
    x: float
    y: float
    track: int


def read_pins(tags: Mapping[str, str]) -> tuple[Pin, ...]:
    """The pins in a video's tags. Text that is not pins counts as none."""
    try:
        saved = json.loads(tags.get(PINS_TAG, "[]"))
        return tuple(Pin(int(frame), float(x), float(y), int(track)) for frame, x, y, track in saved)
    except (ValueError, TypeError, OverflowError):
        return ()


def with_pins(tags: Mapping[str, str], pins: Iterable[Pin]) -> dict[str, str]:
    """A video's tags with these pins in place of its old ones."""
    return {**tags, PINS_TAG: json.dumps(sorted(pins), separators=(",", ":"))}


def rows_between(rows: np.ndarray, first: int, last: int) -> range:
    """The rows of the frames from `first` to `last`."""
    frames = rows["frame"]
    # Not `np.searchsorted`, which would first copy the column.
    return range(bisect_left(frames, first), bisect_right(frames, last))


def row_of_pin(rows: np.ndarray, pin: Pin) -> int | None:
    """The row that a pin means: the nearest face in its frame, or in the first frame soon after that has one there."""
    span = rows_between(rows, pin.frame, pin.frame + _PIN_REACH)
    near = rows[span.start : span.stop]
    distances = np.abs(near["centre"] - complex(pin.x, pin.y)) / np.abs(near["axis"])
    costs = np.where(distances <= SAME_FACE, near["frame"] + distances, np.inf)
    return span.start + int(costs.argmin()) if np.isfinite(costs).any() else None


def assign_tracks(runs: np.ndarray, stated: Mapping[int, int], taken: Iterable[int]) -> np.ndarray:
    """The track of each row, given the run of each and the tracks that people have `stated` for some rows.

    A statement holds until the next in its run, and the first also holds backwards. A run with none keeps its own
    number, or gets the next one that is not `taken`.
    """
    tracks = np.zeros(len(runs), np.int64)
    if not len(runs):
        return tracks
    order = np.argsort(runs, kind="stable")
    starts = np.flatnonzero(np.diff(runs[order], prepend=-1))
    is_stated = np.zeros(len(runs), bool)
    is_stated[list(stated)] = True
    tracks[list(stated)] = list(stated.values())
    used = {*taken, *stated.values()}
    number = 0
    for rows in np.split(order, starts[1:]):
        places = np.flatnonzero(is_stated[rows])
        if len(places):
            latest = np.searchsorted(places, np.arange(len(rows)), side="right") - 1
            tracks[rows] = tracks[rows[places[latest.clip(0)]]]
            continue
        number = max(number + 1, int(runs[rows[0]]))
        while number in used:
            number += 1
        tracks[rows] = number
    return tracks
