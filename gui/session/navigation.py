"""The folder's images, and moving through them: the listed order, the current image and its pixels."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from faceloupe.core.data.picture_names import frame_name, is_video, split_name
from faceloupe.core.project.project import Project
from faceloupe.gui.session.pictures import PictureCache
from faceloupe.gui.widgets.canvas.picture import Picture

IMAGES_AHEAD = 8  # decoded in the direction of travel
_PREFETCH_OFFSETS = (1, 2, -1, *range(3, IMAGES_AHEAD + 1))  # the most urgent first
_FRAME_OFFSETS = (1, 2, -1, 3, 4)


class FolderImages(QObject):
    """All images of the open folder, whether listed or not, and which of them cannot be read."""

    became_readable = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.unreadable: dict[str, str] = {}  # the cause, by file
        self._project: Project | None = None

    @property
    def files(self) -> list[str]:
        """The images, in natural order."""
        return self._project.files if self._project else []

    def reset(self, project: Project | None) -> None:
        """Take up the images of another folder."""
        self._project = project
        self.unreadable = {}

    def note_readable(self, file: str, problem: str) -> None:
        """Record why an image cannot be read; an empty `problem` says that it can."""
        if problem:
            self.unreadable[file] = problem
        elif self.unreadable.pop(file, None):
            self.became_readable.emit()


class Navigation(QObject):
    """The listed images, the current one and its pixels. It knows nothing of labels.

    A video has one row in the list, and the current picture is then one of its frames.
    """

    order_changed = Signal()
    # A move emits the next four in this order. The first and last are for the session's other parts.
    move_started = Signal()
    image_changed = Signal()
    picture_changed = Signal()  # also when a preview gives way to the full pixels
    move_finished = Signal()
    noticed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.order: list[str] = []  # the listed images, as sorted
        self.file: str | None = None
        self.row: int | None = None  # of `file` in `order`, if it is listed
        self.video: str | None = None  # that `file` is a frame of
        self.frame: int | None = None
        self.picture: Picture | None = None
        self.problem = ""  # why the current image has no picture
        self.pictures = PictureCache(self)
        self.pictures.arrived.connect(self._show_picture)
        self._folder: Path | None = None
        self._direction = 1
        self._frame_direction = 1
        self._last_frames: dict[str, int] = {}  # where the person left each video
        self._whole_order: list[str] | None = None  # while `order` is narrowed to a video's frames
        self._next_row = 0  # the row that comes next while the current image is not listed

    @property
    def listed(self) -> list[str]:
        """The listed images and videos, even while `order` is narrowed."""
        return self.order if self._whole_order is None else self._whole_order

    def picture_of(self, file: str) -> str:
        """The picture that stands for a listed file: a photo itself, or the frame at which a video was left."""
        return frame_name(file, self._last_frames.get(file, 0)) if is_video(file) else file

    def has_image(self) -> bool:
        """Whether there is a current image, readable or not."""
        return self.file is not None

    def has_picture(self) -> bool:
        """Whether the current image has been decoded."""
        return self.picture is not None

    def reset(self, project: Project | None) -> None:
        """Take up another folder, with no current image and without a signal."""
        self._folder = project.folder if project else None
        self.order = project.files if project else []
        self.file = None
        self.video = None
        self.frame = None
        self._last_frames = {}
        self._whole_order = None
        self.row = None
        self._next_row = 0
        self.picture = None
        self.problem = ""

    def announce(self) -> None:
        """Tell the views to read the order and the picture again, as after `reset`."""
        self.order_changed.emit()
        self.picture_changed.emit()

    def go_to(self, file: str | None, *, row: int | None = None) -> None:
        """Show an image. Giving its `row` saves a search of the list."""
        file = file and self.picture_of(file)
        stays = file is not None and file == self.file
        if self.row is not None:
            self._next_row = self.row
        self.file = file
        stays_in_video = self._note_frame(file)
        if row is not None:
            self.row = row
        elif not stays_in_video or self._whole_order is not None:
            self.row = self._row_of(file)
        self._prefetch()
        if stays:
            return
        self._read_picture()
        self.move_started.emit()
        self.image_changed.emit()
        self.picture_changed.emit()
        self.move_finished.emit()

    def go_to_row(self, row: int) -> None:
        """Show a listed image; −1 is the last."""
        if self.order:
            self.go_to(self.order[row], row=row % len(self.order))

    def step(self, by: int) -> bool:
        """Go forwards or backwards through the list, and say whether there was room to."""
        row = self._next_row + min(by, 0) if self.row is None else self.row + by
        if not 0 <= row < len(self.order):
            end = "last" if by > 0 else "first"
            self.noticed.emit(f"This is the {end} image in the list.")
            return False
        self._direction = 1 if by > 0 else -1
        self.go_to_row(row)
        return True

    def set_order(self, order: list[str]) -> None:
        """List other images. The current one stays current, even if it is no longer listed."""
        if self._whole_order is None:
            self._list(order)
        else:
            self._whole_order = order

    def narrow(self, frames: list[str]) -> None:
        """List only these frames, or with none go back to the images and videos."""
        whole_order = self.listed
        if frames or self._whole_order is not None:
            self._whole_order = whole_order if frames else None
            self._list(frames or whole_order)

    def reload(self) -> None:
        """Decode the current image and its neighbours again, because files have changed."""
        self.pictures.reload()
        self._show_picture()

    def _list(self, order: list[str]) -> None:
        start = self._next_row if self.row is None else self.row
        following = self.order[start:]
        self.order = order
        self.row = self._row_of(self.file)
        if self.row is None:
            listed = set(order)
            next_listed = next((file for file in following if file in listed), None)
            self._next_row = self._row_of(next_listed) or 0
        self._prefetch()
        self.order_changed.emit()

    def _note_frame(self, file: str | None) -> bool:
        """Take up the video and frame of a picture, and say whether it is of the same video as the last."""
        video, frame = split_name(file or "")
        is_same = frame is not None and video == self.video
        if frame is not None:
            self._last_frames[video] = frame
            if not is_same or frame != self.frame:
                steps_back = is_same and -IMAGES_AHEAD < frame - (self.frame or 0) < 0
                self._frame_direction = -1 if steps_back else 1
        self.video = None if frame is None else video
        self.frame = frame
        return is_same

    def _row_of(self, file: str | None) -> int | None:
        if file is None:
            return None
        try:
            return self.order.index(split_name(file)[0] if self._whole_order is None else file)
        except ValueError:
            return None

    def _prefetch(self) -> None:
        if self._folder is None or self.file is None:
            self.pictures.show([])
            return
        files = [self.file]
        if self.video and self.frame is not None:
            frames = [self.frame + self._frame_direction * offset for offset in _FRAME_OFFSETS]
            files += [frame_name(self.video, frame) for frame in frames if frame >= 0]
        elif self.row is not None:
            rows = [self.row + self._direction * offset for offset in _PREFETCH_OFFSETS]
            files += [self.picture_of(self.order[row]) for row in rows if 0 <= row < len(self.order)]
        self.pictures.show([self._folder / file for file in files])

    def _read_picture(self) -> None:
        current = self.pictures.current
        if isinstance(current, str):
            self.picture = None
            self.problem = current
        else:
            self.picture = current
            self.problem = ""

    def _show_picture(self) -> None:
        self._read_picture()
        self.picture_changed.emit()
