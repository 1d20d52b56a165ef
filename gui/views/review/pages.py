"""Which faces are on the sheet: whole images from the session's list, about fifty faces at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

from faceloupe.core.data.faces import Face
from faceloupe.core.labels.entry import Mark, Status
from faceloupe.gui.session import Session
from faceloupe.gui.views.panels.status_style import UNSURE

PAGE = 48  # fills a grid of 12 by 4, or of 8 by 6


@dataclass(frozen=True, eq=False)
class Tile:
    """One face, or an image that shows none."""

    file: str
    row: int  # in the session's order
    faces: tuple[Face, ...]  # all that the image shows
    index: int
    status: Status
    waiting: bool  # for the model to look at the image
    unsure: bool  # the model is, of a face that is still its own

    @property
    def face(self) -> Face | None:
        return self.faces[self.index] if self.faces else None

    @property
    def confirmable(self) -> bool:
        """Whether confirming the page would confirm it. Images that a person has set aside are left alone."""
        open_to_it = self.status in (Status.UNLABELLED, Status.EDITED, Status.CHANGED)
        return open_to_it and self.face is not None and not self.face.confirmed


class Pages:
    """A page keeps its images once the model has seen them all, so that fixing it never brings in unchecked faces."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.rows = range(0)
        self.tiles: list[Tile] = []
        self._settled: list[range] = []

    def follow(self, before: Sequence[str]) -> None:
        """Take up a new list. The page stays if its images are still together, as when files arrive elsewhere."""
        order, files = self._session.navigation.order, before[self.rows.start : self.rows.stop]
        settled = self.rows in self._settled and (len(self.tiles) == PAGE or self.rows.stop < len(before))
        self.rows, self.tiles, self._settled = range(0), [], []
        if files and self._session.store and (start := _find(files, order)) is not None:
            self.rows = range(start, start + len(files))
            self._settled = [self.rows] if settled else []

    def show(self, row: int) -> None:
        """Bring the page that has `row` up to date, making one that starts there if there is none."""
        known = next((rows for rows in reversed(self._settled) if row in rows), None)
        if known:
            self.rows, self.tiles = known, [tile for row in known for tile in self.tiles_of(row)]
            return
        start = self.rows.start if row in self.rows else row
        stop = min(
            (rows.start for rows in self._settled if rows.start > start), default=len(self._session.navigation.order)
        )
        self.rows, self.tiles = self._fill(range(start, stop))
        if row not in self.rows:  # Images before it have turned out to hold more faces.
            self.rows, self.tiles = self._fill(range(row, stop))
        if self.tiles and not any(tile.waiting for tile in self.tiles):
            self._settled.append(self.rows)

    def start_of_previous(self) -> int:
        """The first row of the page before this one."""
        last = self.rows.start - 1
        known = next((rows for rows in reversed(self._settled) if last in rows), None)
        if known:
            return known.start
        floor = max((rows.stop for rows in self._settled if rows.stop <= last), default=0)
        return self._fill(range(last, floor - 1, -1))[0][-1]

    def upcoming(self) -> list[Tile]:
        """Roughly the next page, to get it ready."""
        return self._fill(range(self.rows.stop, len(self._session.navigation.order)))[1]

    def tiles_of(self, row: int) -> list[Tile]:
        session = self._session
        assert session.store
        file = session.navigation.order[row]
        entry, status, faces = session.store.entry(file), session.store.status(file), session.selection.faces_of(file)
        modelled = entry.faces is None and entry.mark is not Mark.NO_FACE
        predictions = session.prelabeller.of(file) if modelled else []
        failed = session.prelabeller.problem or file in session.prelabeller.failures
        hopeless = bool(failed) or file in session.images.unreadable or status is Status.MISSING
        waiting = predictions is None and not hopeless
        unsure = {index for index, face in enumerate(predictions or ()) if face.confidence < UNSURE}
        return [Tile(file, row, faces, index, status, waiting, index in unsure) for index in range(len(faces) or 1)]

    def _fill(self, rows: range) -> tuple[range, list[Tile]]:
        tiles: list[Tile] = []
        for taken, row in enumerate(rows):
            more = self.tiles_of(row)
            if tiles and len(tiles) + len(more) > PAGE:
                return rows[:taken], tiles
            tiles += more
        return rows, tiles


def _find(files: Sequence[str], order: Sequence[str]) -> int | None:
    """The row from which `order` has just these files."""
    start = order.index(files[0]) if files[0] in order else None
    return start if start is not None and order[start : start + len(files)] == files else None
