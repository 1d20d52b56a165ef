"""Which faces are on the sheet: whole images from the session's list, about fifty faces at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.labels.entry import Mark, Status
from faceloupe.gui.session import Session
from faceloupe.gui.views.panels.status_style import UNSURE

PAGE = 48  # fills a grid of 12 by 4, or of 8 by 6


@dataclass(frozen=True, eq=False, kw_only=True)
class Tile:
    """One face, or an image that shows none."""

    file: str
    row: int  # in the session's order
    scheme: Scheme
    faces: tuple[Face, ...]  # all that the image shows
    index: int
    status: Status
    waiting: bool  # for the model to look at the image
    unsure: bool  # the model is, of a face that is still its own

    @property
    def face(self) -> Face | None:
        """The tile's own face."""
        return self.faces[self.index] if self.faces else None

    @property
    def confirmable(self) -> bool:
        """Whether confirming the page would confirm it. Images that a person has set aside are left alone."""
        unfinished = self.status in (Status.UNLABELLED, Status.EDITED, Status.CHANGED, Status.CONFLICT)
        return unfinished and self.face is not None and not self.face.confirmed


class Pages:
    """Divides the listed images into pages.

    A page is fixed once the model has seen all its images, so that correcting it never brings in unchecked faces.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._navigation = session.navigation
        self.rows = range(0)
        self.tiles: list[Tile] = []
        self._fixed_pages: list[range] = []

    def follow(self, old_order: Sequence[str]) -> None:
        """Take up a new list. The page stays if its images are still together, as when files arrive elsewhere."""
        files = old_order[self.rows.start : self.rows.stop]
        could_grow = len(self.tiles) != PAGE and self.rows.stop >= len(old_order)
        stays_fixed = self.rows in self._fixed_pages and not could_grow
        self.rows = range(0)
        self.tiles = []
        self._fixed_pages = []
        start = _find_run(files, self._navigation.order)
        if start is None or self._session.store is None:
            return
        self.rows = range(start, start + len(files))
        if stays_fixed:
            self._fixed_pages.append(self.rows)

    def show(self, row: int) -> None:
        """Bring the page that has `row` up to date, making one that starts there if there is none."""
        fixed = self._fixed_page_with(row)
        if fixed:
            self.rows = fixed
            self.tiles = [tile for each in fixed for tile in self.tiles_of(each)]
            return
        start = self.rows.start if row in self.rows else row
        later_starts = [page.start for page in self._fixed_pages if page.start > start]
        stop = min(later_starts, default=len(self._navigation.order))
        self.rows, self.tiles = self._fill(range(start, stop))
        if row not in self.rows:  # Images before it have turned out to hold more faces.
            self.rows, self.tiles = self._fill(range(row, stop))
        if self.tiles and not any(tile.waiting for tile in self.tiles):
            self._fixed_pages.append(self.rows)

    def start_of_previous(self) -> int:
        """The first row of the page before this one."""
        last = self.rows.start - 1
        fixed = self._fixed_page_with(last)
        if fixed:
            return fixed.start
        earliest = max((page.stop for page in self._fixed_pages if page.stop <= last), default=0)
        backwards, _ = self._fill(range(last, earliest - 1, -1))
        return backwards[-1]

    def upcoming(self) -> list[Tile]:
        """Roughly the next page's tiles, to get them ready."""
        _, tiles = self._fill(range(self.rows.stop, len(self._navigation.order)))
        return tiles

    def tiles_of(self, row: int) -> list[Tile]:
        """A tile for each face of a listed image, or one for the image if it shows none."""
        session = self._session
        assert session.store
        file = self._navigation.order[row]
        entry = session.store.entry(file)
        status = session.store.status(file)
        faces = session.selection.faces_of(file)
        left_to_model = entry.faces is None and entry.mark is not Mark.NO_FACE
        predictions = session.prelabeller.of(file) if left_to_model else []
        waiting = predictions is None and self._can_be_predicted(file, status)
        unsure = {index for index, face in enumerate(predictions or ()) if face.confidence < UNSURE}
        return [
            Tile(
                file=file,
                row=row,
                scheme=session.scheme,
                faces=faces,
                index=index,
                status=status,
                waiting=waiting,
                unsure=index in unsure,
            )
            for index in range(len(faces) or 1)
        ]

    def _can_be_predicted(self, file: str, status: Status) -> bool:
        prelabeller = self._session.prelabeller
        if prelabeller.problem or file in prelabeller.failures:
            return False
        return file not in self._session.images.unreadable and status is not Status.MISSING

    def _fixed_page_with(self, row: int) -> range | None:
        return next((page for page in reversed(self._fixed_pages) if row in page), None)

    def _fill(self, rows: range) -> tuple[range, list[Tile]]:
        """As many of `rows` as fit on a page, and their tiles."""
        tiles: list[Tile] = []
        for taken, row in enumerate(rows):
            more = self.tiles_of(row)
            if tiles and len(tiles) + len(more) > PAGE:
                return rows[:taken], tiles
            tiles += more
        return rows, tiles


def _find_run(files: Sequence[str], order: Sequence[str]) -> int | None:
    """The row from which `order` has just these files."""
    if not files or files[0] not in order:
        return None
    start = order.index(files[0])
    return start if order[start : start + len(files)] == files else None
