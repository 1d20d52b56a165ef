"""Tracking a video file from end to end. Import this module late: it loads Numba and PyAV."""

import time
from collections import deque
from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.faces import Prediction
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.settings import Settings
from faceloupe.core.media.images import ImageError
from faceloupe.core.media.video import Video
from faceloupe.core.tracking.identities import rows_between
from faceloupe.core.tracking.track_file import TrackFile
from faceloupe.core.tracking.tracker import Tracker

_BATCH_SECONDS = 0.25


class TrackedVideo:
    """A video's readable frames in order, each as its number, its pixels and its faces."""

    def __init__(self, path: Path, model: Model, settings: Settings) -> None:
        self.problem = ""  # once all frames have been given: a line that says what was wrong with the video
        self._path = path
        self._tracker = Tracker(model, settings)

    def __iter__(self) -> Iterator[tuple[int, np.ndarray, list[Prediction]]]:
        images: deque[np.ndarray | None] = deque()  # The tracker answers a few frames late.
        undecodable = []

        def remembered(video: Video) -> Iterator[tuple[int, np.ndarray | None]]:
            for number, image in video.frames():
                images.append(image)
                yield number, image

        with Video(self._path) as video:
            for number, faces in self._tracker.run(remembered(video)):
                image = images.popleft()
                if image is None:
                    undecodable.append(number)
                else:
                    yield number, image, faces
            cause = video.problem
        if undecodable and not cause:
            cause = f"the video is damaged: {len(undecodable):,} of its frames cannot be decoded, from {undecodable[0]}"
        if cause:
            self.problem = str(ImageError(self._path, cause))


def track_into(source: TrackFile, path: Path, model: Model, settings: Settings) -> Generator[Progress]:
    """Track the frames that `source` lacks, and pause after adding each batch of them."""
    if source.finished:
        return
    start = source.frames_done
    tracker = Tracker(model, settings, first_track=int(source.rows["run"].max(initial=0)) + 1)
    with Video(path) as video:
        last_faces = [source.prediction(row) for row in rows_between(source.rows, start - 1, start - 1)]
        if last_faces:
            tracker.resume(start - 1, video.read(start - 1), last_faces)
        batch = []
        deadline = time.monotonic() + _BATCH_SECONDS
        for number, faces in tracker.run(video.frames(start)):
            batch.append((number, faces))
            if time.monotonic() > deadline:
                source.append(batch)
                yield Progress(f"Tracking frame {number:,}", number / len(video))
                batch = []
                deadline = time.monotonic() + _BATCH_SECONDS
        source.append(batch, finished=True)


def track_whole(path: Path, model: Model, settings: Settings, progress: Reporter) -> TrackFile:
    """Track a video from its start, and keep the result only for as long as it is in use."""
    source = TrackFile(None, model.scheme)
    for step in track_into(source, path, model, settings):
        progress(step)
    return source
