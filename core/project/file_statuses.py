"""The status of each of a folder's files, where a video has one for all its frames."""

import threading
from collections import Counter
from weakref import WeakKeyDictionary, proxy

from faceloupe.core.data.picture_names import split_name
from faceloupe.core.labels.entry import Status
from faceloupe.core.labels.store import Store

# A video has the first of these that any of its frames has. Few videos are labelled in every frame, so one counts as
# confirmed once all that has been begun in it is.
_MOST_TELLING = (Status.MISSING, Status.CHANGED, Status.CONFLICT, Status.LOOK_AGAIN, Status.EDITED, Status.CONFIRMED)


class FileStatuses:
    """A store's statuses by file. It follows the store by itself, and any thread may use it."""

    def __init__(self, store: Store) -> None:
        self._store: Store = proxy(store)
        self._lock = threading.Lock()
        self._revision: int | None = None
        self._frames: dict[str, Status] = {}
        self._videos: dict[str, Counter[Status]] = {}

    def of(self, file: str) -> Status:
        """The status of a photo, a frame or a video."""
        frames = self.frames_of(file)
        return _summary(frames) if frames else self._store.status(file)

    def frames_of(self, video: str) -> Counter[Status]:
        """How many frames of a video have each status but unlabelled."""
        with self._lock:
            self._update()
            return +self._videos.get(video, Counter())

    def all(self) -> dict[str, Status]:
        """The status of each photo and video that is not unlabelled."""
        statuses = self._store.statuses()
        with self._lock:
            self._update()
            for frame in self._frames:
                statuses.pop(frame, None)
            return statuses | {video: _summary(frames) for video, frames in self._videos.items() if +frames}

    def counts(self) -> Counter[Status]:
        """How many photos and videos have each status but unlabelled."""
        counts = self._store.counts()
        with self._lock:
            self._update()
            for frames in self._videos.values():
                counts -= frames
            return counts + Counter(_summary(frames) for frames in self._videos.values() if +frames)

    def _update(self) -> None:
        revision = self._store.revision
        if revision == self._revision:
            return
        changed = self._store.statuses() if self._revision is None else self._store.changed_since(self._revision)
        self._revision = revision
        for name in [name for name in changed if name[-1].isdecimal()]:
            video, frame = split_name(name)
            if frame is None:
                continue
            frames = self._videos.setdefault(video, Counter())
            if name in self._frames:
                frames[self._frames.pop(name)] -= 1
            status = self._store.status(name)
            if status is not Status.UNLABELLED:
                self._frames[name] = status
                frames[status] += 1


_by_store: WeakKeyDictionary[Store, FileStatuses] = WeakKeyDictionary()


def file_statuses(store: Store) -> FileStatuses:
    """The one `FileStatuses` of a store."""
    if store not in _by_store:
        _by_store[store] = FileStatuses(store)
    return _by_store[store]


def _summary(frames: Counter[Status]) -> Status:
    """A video whose frames have only been skipped, or said to hold no face, has merely been begun."""
    return next((status for status in _MOST_TELLING if frames[status] > 0), Status.EDITED)
