"""Tracking a video file from end to end. Import this module late: it loads Numba and PyAV."""

import time
from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.picture_names import split_name
from faceloupe.core.detection.model import Model, default_model
from faceloupe.core.detection.settings import Settings
from faceloupe.core.labels.store import Store
from faceloupe.core.media.video import Video
from faceloupe.core.tracking.clip import Clip
from faceloupe.core.tracking.identities import rows_between
from faceloupe.core.tracking.track_file import TrackFile
from faceloupe.core.tracking.tracker import Tracker

_BATCH_SECONDS = 0.25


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
        source.problem = video.problem
        source.append(batch, finished=True)


def track_video(path: Path, model: Model | None, settings: Settings, progress: Reporter = no_progress) -> Clip:
    """The model's own tracks of a whole video. A `model` of None is the default one."""
    model = model or default_model()
    source = TrackFile(None, model.scheme)
    for step in track_into(source, path, model, settings):
        progress(step)
    return Clip.load(path.name, source, None)


def track_labelled_video(
    folder: Path, file: str, model: Model | None, settings: Settings, *, progress: Reporter = no_progress
) -> Clip:
    """A whole video's tracks, with the labels and corrections that its folder has for it."""
    store = Store(folder, writing=False)
    store.reconcile([file])
    is_labelled = bool(store.entry(file).tags) or any(split_name(name)[0] == file for name in store.statuses())
    if not is_labelled:
        return track_video(folder / file, model, settings, progress)
    model = (model or default_model()).for_scheme(store.scheme)
    return Clip.load(file, track_video(folder / file, model, settings, progress).source, store)


def predicted_faces(clip: Clip) -> Iterator[Prediction]:
    """Each predicted face of a video, frame after frame."""
    for frame in np.unique(clip.rows["frame"]).tolist():
        yield from clip.predictions(frame) or ()


def shown_frames(path: Path, clip: Clip) -> Iterator[tuple[int, np.ndarray, tuple[Face, ...]]]:
    """Each readable frame's number, pixels and faces, as the window shows them."""
    with Video(path) as video:
        for number, image in video.frames():
            if image is not None:
                yield number, image, clip.faces(number, clip.predictions(number))
