"""Where the person is: the listed images, the current one and its pixels."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from faceloupe.gui.session.pictures import Pictures
from faceloupe.gui.widgets.canvas.picture import Picture

AHEAD = 8  # images decoded in the direction of travel


class Position(QObject):
    """The part of the session that knows nothing of labels."""

    order_changed = Signal()
    image_changed = Signal()
    picture_changed = Signal()  # also when a preview gives way to the real pixels
    noticed = Signal(str)

    def __init__(self, parent: QObject | None) -> None:
        super().__init__(parent)
        self.folder: Path | None = None
        self.files: list[str] = []  # all of the folder's images, in natural order
        self.order: list[str] = []  # those that are listed, as sorted
        self.file: str | None = None
        self.row: int | None = None  # of `file` in `order`, if it is listed
        self.picture: Picture | None = None
        self.problem = ""  # why the current image has no picture
        self.pictures = Pictures(self)
        self.pictures.arrived.connect(self._take_picture)
        self._direction = 1
        self._onward = 0  # the row that comes next while the current image is not listed

    def notify(self, text: str) -> None:
        """Tell the person something, for a few seconds."""
        self.noticed.emit(text)

    def go_to(self, file: str | None, face: int | None = None, *, row: int | None = None) -> None:
        """Show an image. `face` is selected in it, by default the first that is unconfirmed."""
        moved = file != self.file
        self._onward = self._onward if self.row is None else self.row
        self.file, self.row = file, self._row_of(file) if row is None else row
        self._fetch()
        if moved:
            self._read_picture()
        self._arrive(face, moved=moved)

    def go_to_row(self, row: int) -> None:
        """Show a listed image; −1 is the last."""
        if self.order:
            self.go_to(self.order[row], row=row % len(self.order))

    def step(self, by: int) -> bool:
        """Go forwards or backwards through the list, and say whether there was room to."""
        row = self._onward + min(by, 0) if self.row is None else self.row + by
        if not 0 <= row < len(self.order):
            self.notify("This is the last image in the list." if by > 0 else "This is the first image in the list.")
            return False
        self._direction = 1 if by > 0 else -1
        self.go_to_row(row)
        return True

    def _arrive(self, face: int | None, *, moved: bool) -> None:
        raise NotImplementedError

    def _set_order(self, order: list[str]) -> None:
        following = self.order[self._onward if self.row is None else self.row :]
        self.order = order
        self.row = self._row_of(self.file)
        if self.row is None:
            listed = set(order)
            self._onward = self._row_of(next(filter(listed.__contains__, following), None)) or 0
        self._fetch()
        self.order_changed.emit()

    def _row_of(self, file: str | None) -> int | None:
        try:
            return None if file is None else self.order.index(file)
        except ValueError:
            return None

    def _fetch(self) -> None:
        files = [] if self.file is None else [self.file]
        if self.row is not None:
            rows = (self.row + self._direction * step for step in (1, 2, -1, *range(3, AHEAD + 1)))
            files += [self.order[row] for row in rows if 0 <= row < len(self.order)]
        self.pictures.show([self.folder / file for file in files] if self.folder else [])

    def _read_picture(self) -> None:
        held = self.pictures.current
        self.picture, self.problem = (None, held) if isinstance(held, str) else (held, "")

    def _take_picture(self) -> None:
        self._read_picture()
        self.picture_changed.emit()
