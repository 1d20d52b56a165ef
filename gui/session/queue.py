"""The labelling queue, which offers the least confident image next, or in a video the frame most worth a look."""

from functools import partial
from itertools import islice

from PySide6.QtCore import QObject, Signal

from faceloupe.core.labels.store import Store
from faceloupe.core.project.listing import finished_files
from faceloupe.core.project.project import Project
from faceloupe.core.project.queue import next_in_queue, queue_order
from faceloupe.core.tracking.attention import Suggestion, most_worth_a_look
from faceloupe.gui.session.footage import Footage
from faceloupe.gui.session.navigation import FolderImages, Navigation
from faceloupe.gui.session.playback import Playback
from faceloupe.gui.session.prelabeller import Prelabeller
from faceloupe.gui.session.selection import Selection
from faceloupe.gui.tasks.workers import Worker


class Queue(QObject):
    """Goes to the least confident of the listed images, so a search or filter narrows it."""

    noticed = Signal(str)

    def __init__(
        self,
        parent: QObject,
        *,
        images: FolderImages,
        navigation: Navigation,
        prelabeller: Prelabeller,
        selection: Selection,
        footage: Footage,
        playback: Playback,
    ) -> None:
        super().__init__(parent)
        self._images = images
        self._navigation = navigation
        self._prelabeller = prelabeller
        self._selection = selection
        self._footage = footage
        self._playback = playback
        self._passed_frames: set[int] = set()  # of the current video
        self._store: Store | None = None
        self._passed: set[str] = set()
        self._offered: str | None = None
        self._worker = Worker(self)
        footage.opened.connect(self._passed_frames.clear)
        navigation.image_changed.connect(self._follow_image)

    @property
    def active(self) -> bool:
        """Whether the queue chose the current image, in which case confirming it goes on along the queue."""
        return self._offered is not None

    def reset(self, project: Project | None) -> None:
        """Take up the store of another folder."""
        self._store = project.store if project else None
        self._passed.clear()

    def advance(self) -> None:
        """Go to the current video's frame most worth a look, or else to the least confident unfinished image."""
        clip = self._footage.clip
        if self._footage.file is None or (clip is None and self._footage.problem):
            self._advance_in_list()
        elif clip is None:
            self.noticed.emit("This video is yet to be tracked.")
        else:
            self._playback.play(False)
            if self.active and self._navigation.frame is not None:
                self._passed_frames.add(self._navigation.frame)
            self._worker.request(partial(most_worth_a_look, clip, set(self._passed_frames)), self._offer_frame)

    def _offer_frame(self, suggestion: Suggestion | None) -> None:
        clip = self._footage.clip
        if suggestion and clip:
            self._offered = clip.name_of(suggestion.frame)
            self._playback.choose_track(suggestion.track)
            self._playback.seek(suggestion.frame)
            self.noticed.emit(f"Track {suggestion.track}, frame {suggestion.frame:,}: {suggestion.reason}.")
        elif self._footage.share_tracked is not None:
            self.noticed.emit("No frame stands out among those tracked so far.")
        else:
            self.noticed.emit("No other frame of that video stands out.")
            self._advance_in_list()

    def _advance_in_list(self) -> None:
        store = self._store
        if store is None:
            return
        order = self._navigation.order
        confidences = self._prelabeller.confidences
        unreadable = list(self._images.unreadable)
        # Images that are yet to be predicted come last, so of half a million only the first few can matter.
        unpredicted_needed = len(self._passed) + 2

        def rank() -> list[str]:
            finished = finished_files(store).union(unreadable)
            predicted = filter(confidences.__contains__, order)
            unpredicted = (file for file in order if file not in confidences and file not in finished)
            candidates = [*predicted, *islice(unpredicted, unpredicted_needed)]
            return queue_order(candidates, confidences, finished)

        self._worker.request(rank, self._offer)

    def _offer(self, queue: list[str]) -> None:
        file = next_in_queue(queue, self._navigation.video or self._navigation.file, self._passed)
        if file is None:
            ending = "No other frame stands out, and no" if self._navigation.video else "No"
            self.noticed.emit(f"{ending} other image is waiting.")
            return
        self._offered = self._navigation.picture_of(file)
        self._selection.go_to(self._offered, self._least_confident_face(self._offered))

    def _least_confident_face(self, file: str) -> int | None:
        """The index of an image's least confident prediction, unless a person has edited its faces."""
        if self._store is None or self._store.entry(file).faces is not None:
            return None
        confidences = [face.confidence for face in self._prelabeller.of(file) or ()]
        return confidences.index(min(confidences)) if confidences else None

    def _follow_image(self) -> None:
        self._worker.cancel()
        if self._navigation.file != self._offered:
            self._offered = None
