"""Moving through the current video, and what the person does there to a track or a range of frames."""

import time
from collections.abc import Callable, Collection
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from faceloupe.core.base.errors import describe
from faceloupe.core.data.picture_names import frame_name
from faceloupe.core.labels.undo import Edit
from faceloupe.core.tracking import edits
from faceloupe.core.tracking.clip import Clip
from faceloupe.gui.session.footage import Footage
from faceloupe.gui.session.labels import Labels
from faceloupe.gui.session.navigation import Navigation
from faceloupe.gui.session.selection import Selection
from faceloupe.gui.tasks.workers import Worker

SHEET_FRAMES = 96  # at most, in a track's contact sheet


class Playback(QObject):
    """The playhead, the chosen track and the chosen range. Playing shows every frame, however long that takes."""

    changed = Signal()
    steadied = Signal(bool)  # whether the face is to be held still on screen
    noticed = Signal(str)

    def __init__(
        self, parent: QObject, *, navigation: Navigation, labels: Labels, footage: Footage, selection: Selection
    ) -> None:
        super().__init__(parent)
        self.playing = False
        self.speed = 1.0
        self.track: int | None = None  # It stays chosen through frames that lack it.
        self.range: range | None = None
        self.sheet_track: int | None = None  # the track whose frames are listed in place of the folder's images
        self._navigation = navigation
        self._labels = labels
        self._footage = footage
        self._selection = selection
        self._wanted: int | None = None  # a frame that waits for the current one to be decoded
        self._due = 0.0
        self._editor = Worker(self)
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._play_next)
        footage.opened.connect(self._forget_video)
        footage.changed.connect(self._follow_tracks)
        navigation.picture_changed.connect(self._follow_picture)
        selection.changed.connect(self.choose_selected_face)
        labels.replayed.connect(self.choose_selected_face)
        labels.changed.connect(self._follow_labels)

    @property
    def frame(self) -> int:
        """Where the playhead is, which may be ahead of the picture."""
        return (self._navigation.frame or 0) if self._wanted is None else self._wanted

    @property
    def frame_count(self) -> int:
        """The number of frames; until that is known, enough to step on."""
        return self._footage.length.frames if self._footage.length else self.frame + 2

    def has_video(self) -> bool:
        """Whether the current picture is a frame."""
        return self._footage.file is not None

    def has_next_frame(self) -> bool:
        """Whether the current picture is a frame, and not the last."""
        return self.has_video() and self.frame + 1 < self.frame_count

    def has_track(self) -> bool:
        """Whether a track is chosen."""
        return self.track is not None and self._footage.clip is not None

    def seek(self, frame: int) -> None:
        """Go to a frame as soon as the current one has been shown, so that scrubbing shows what it passes."""
        self._wanted = min(max(frame, 0), self.frame_count - 1)
        self._go_to_wanted()
        self.changed.emit()

    def step(self, by: int) -> None:
        """Stop playing, and go forwards or backwards."""
        self.play(False)
        if self._wanted is None or abs(by) > 1:  # A held key must not run ahead of the picture.
            self.seek(self.frame + by)

    def step_to_labelled(self, direction: int) -> None:
        """Go to the next or the previous frame in which the person has moved a point of the track, or set a mark."""
        clip = self._footage.clip
        if clip is None:
            return
        labels = clip.labels_by_track.get(self.track, []) if self.track is not None else []
        frames = [label.frame for label in labels if label.is_corrected]
        frames += [frame for frame, entry in clip.entries.items() if entry.mark]
        ahead = [frame for frame in frames if (frame - self.frame) * direction > 0]
        if not ahead:
            self.noticed.emit(f"There is no {'later' if direction > 0 else 'earlier'} corrected or marked frame.")
            return
        self.play(False)
        self.seek(min(ahead, key=lambda frame: abs(frame - self.frame)))

    def play(self, playing: bool) -> None:
        """Start or stop. A range is played over and over."""
        if playing == self.playing:
            return
        self.playing = playing
        self._timer.stop()
        if playing:
            self._due = time.perf_counter()
            frames = self.range or range(self.frame_count)
            self.seek(self.frame + 1 if self.frame + 1 in frames else frames.start)
            self._follow_picture()
        self.changed.emit()

    def choose_track(self, track: int | None) -> None:
        """Make a track the one that is followed and edited."""
        self.track = track
        index = self._face_index(self._navigation.file)
        if index is not None:
            self._selection.select_face(index)
        self.changed.emit()

    def choose_selected_face(self) -> None:
        """Choose the track of the selected face, if it has one."""
        face = self._selection.face
        if face and face.track is not None and self.has_video():
            self.track = face.track
            self.changed.emit()

    def choose_range(self, first: int | None, last: int | None = None) -> None:
        """Choose the frames between two, in either order, or with None let go of the range."""
        self.range = None if first is None or last is None else range(min(first, last), max(first, last) + 1)
        self.changed.emit()

    def chosen_frames(self) -> np.ndarray:
        """The frames of the chosen track that lie in the range, if there is one."""
        if self._footage.clip is None or self.track is None:
            return np.zeros(0, int)
        frames = self._footage.clip.frames_of(self.track)
        return frames[(frames >= self.range.start) & (frames < self.range.stop)] if self.range else frames

    def show_sheet(self, shown: bool) -> None:
        """List evenly spaced frames of the chosen track in place of the folder's images, or list those again."""
        frames = self.chosen_frames() if shown else np.zeros(0, int)
        frames = frames[np.linspace(0, len(frames) - 1, min(len(frames), SHEET_FRAMES)).round().astype(int)]
        self.sheet_track = self.track if len(frames) else None
        names = [frame_name(self._footage.file or "", frame) for frame in frames.tolist()]
        if names:
            self._selection.go_to(names[0], self._face_index(names[0]))
        self._navigation.narrow(names)
        self.changed.emit()

    def confirm_range(self) -> None:
        """Confirm the chosen track in the range, or in all its frames."""
        self._edit(partial(edits.confirm_range, frames=self.chosen_frames().tolist()))

    def split(self) -> None:
        """Start a new track at the current frame."""
        self._edit(partial(edits.split, frame=self.frame))

    def join(self, into: int) -> None:
        """Make the chosen track part of another."""
        self._edit(partial(edits.join, into=into))

    def join_nearest(self) -> None:
        """Make the chosen track part of the one that most likely is the same person."""
        self._edit(edits.join_nearest)

    def delete(self) -> None:
        """Delete the chosen track."""
        self._edit(edits.delete)

    def _edit(self, make: Callable[[Clip, int], Edit]) -> None:
        clip = self._footage.clip
        track = self.track
        if clip is None or track is None:
            return

        def apply(edit: Edit) -> None:
            latest = self._footage.clip
            if latest is None or not latest.has_labels_of(clip):
                self.noticed.emit("The labels changed meanwhile, so nothing was done. Try again.")
            elif not edit.entries:
                self.noticed.emit(f"Track {track} has nothing to confirm there.")
            elif self._labels.apply(edit):
                self.noticed.emit(f"Done: {edit.title}")
                self.choose_selected_face()

        self.play(False)
        self._editor.request(partial(make, clip, track), apply, lambda error: self.noticed.emit(describe(error)))

    def _face_index(self, name: str | None) -> int | None:
        faces = self._selection.faces_of(name) if name and self.track is not None else ()
        return next((index for index, face in enumerate(faces) if face.track == self.track), None)

    def _is_decoding(self) -> bool:
        return self._navigation.picture is None and not self._navigation.problem

    def _go_to_wanted(self) -> None:
        if self._wanted is None or self._footage.file is None or self._is_decoding():
            return
        name = frame_name(self._footage.file, self._wanted)
        self._wanted = None
        self._selection.go_to(name, self._face_index(name))

    def _follow_picture(self) -> None:
        if self._wanted is not None:
            QTimer.singleShot(0, self, self._go_to_wanted)  # after the views have taken this picture
        elif self.playing and not self._is_decoding() and not self._timer.isActive():
            rate = self._footage.length.rate if self._footage.length else 25.0
            now = time.perf_counter()
            self._due = max(self._due + 1 / (rate * self.speed), now)
            self._timer.start(round(1000 * (self._due - now)))

    def _play_next(self) -> None:
        following = self.frame + 1
        if self.range and following not in self.range:
            following = self.range.start
        if following >= self.frame_count or following == self.frame:
            self.play(False)
        else:
            self.seek(following)

    def _follow_labels(self, files: Collection[str]) -> None:
        """Editing a face chooses its track, since the chosen one may have ended some frames ago."""
        if len(files) == 1 and self._navigation.file in files and self.sheet_track is None:
            self.choose_selected_face()

    def _follow_tracks(self) -> None:
        clip = self._footage.clip
        if clip and self.track not in clip.numbers:
            face = self._selection.face
            self.track = face.track if face and face.track in clip.numbers else next(iter(clip.numbers), None)
        self.changed.emit()

    def _forget_video(self) -> None:
        self._timer.stop()
        self._editor.cancel()
        self.playing = False
        self.track = None
        self.range = None
        self._wanted = None
        if self.sheet_track is not None:
            self.sheet_track = None
            QTimer.singleShot(0, self, lambda: self._navigation.narrow([]))  # after the move that is under way
        self.changed.emit()
