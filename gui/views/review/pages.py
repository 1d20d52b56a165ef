"""Which faces are on the sheet: whole images from the session's list, about fifty faces at a time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.labels.entry import Mark, Status, predicted_face
from faceloupe.gui.session import Session
from faceloupe.gui.views.panels.status_style import UNSURE
from faceloupe.gui.views.review.focus import WHOLE_FACES, Focus, Subject, TilePose, tile_pose

if TYPE_CHECKING:
    from faceloupe.core.evaluation.audit import Finding

PAGE = 48  # fills a grid of 12 by 4, or of 8 by 6
_MOST_IMAGES = 500  # looked through for one page, when few of them have a tile


@dataclass(frozen=True, eq=False, kw_only=True)
class Tile:
    """One face or suggestion, or an image that shows no face."""

    file: str
    row: int  # in the session's order
    scheme: Scheme
    focus: Focus
    faces: tuple[Face, ...]  # all that the image shows or, on a page of suggestions, all of those
    index: int
    status: Status
    waiting: bool  # for the model to look at the image
    unsure: bool = False  # the model is, of a face that is still its own
    accepted: bool = False  # a suggestion that is now among the image's faces
    finding: "Finding | None" = None  # the audit's worst in the image, while the list is sorted by suspicion

    @property
    def face(self) -> Face | None:
        """The tile's own face."""
        return self.faces[self.index] if self.faces else None

    @property
    def suggested(self) -> bool:
        """Whether its face is only a suggestion."""
        return self.focus.subject is Subject.SUGGESTIONS

    @property
    def suspected(self) -> str:
        """Why the audit suspects this face, if it does."""
        finding = self.finding
        if finding and finding.face == self.index and finding.suspicion >= UNSURE and not self.suggested:
            return finding.reason
        return ""

    @property
    def confirmable(self) -> bool:
        """Whether confirming the page would confirm it. Images that a person has set aside are left alone."""
        unfinished = self.status in (Status.UNLABELLED, Status.EDITED, Status.CHANGED, Status.CONFLICT)
        face = self.face
        if face is None or self.suggested or not unfinished:
            return False
        return not face.confirmed or self.focus.is_to_do_on(face)

    @cached_property
    def pose(self) -> TilePose | None:
        """Where its picture is cut from; None for the whole image."""
        return tile_pose(self.face, self.scheme, self.focus) if self.face else None


class Pages:
    """Divides the listed images into pages.

    A page is fixed once the model has seen all its images, so that correcting it never brings in unchecked faces.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._navigation = session.navigation
        self.rows = range(0)
        self.focus = WHOLE_FACES
        self.part = 0  # which tiles are shown of an image that has more than fit
        self._all_tiles: list[Tile] = []
        self._fixed_pages: list[range] = []
        self._to_do: dict[str, set[int]] = {}  # the faces of each image that have had a tile for points to do
        self._suggested: dict[str, dict[object, Face]] = {}  # the suggestions that have had a tile

    @property
    def tiles(self) -> list[Tile]:
        """The tiles on the sheet."""
        return self._all_tiles[self.part * PAGE : (self.part + 1) * PAGE]

    @property
    def parts(self) -> int:
        """Over how many sheets the page is spread, which is more than one only for a crowd."""
        return max(math.ceil(len(self._all_tiles) / PAGE), 1)

    def set_focus(self, focus: Focus) -> None:
        """Show something else. The pages stay as they are if the same faces have tiles."""
        if not (_tiles_every_face(self.focus) and _tiles_every_face(focus)):
            self._forget()
        self.focus = focus

    def follow(self, old_order: Sequence[str]) -> None:
        """Take up a new list. The page stays if its images are still together, as when files arrive elsewhere."""
        files = old_order[self.rows.start : self.rows.stop]
        could_grow = len(self._all_tiles) != PAGE and self.rows.stop >= len(old_order)
        stays_fixed = self.rows in self._fixed_pages and not could_grow
        self.rows = range(0)
        self._forget()
        start = _find_run(files, self._navigation.order)
        if start is None or self._session.store is None:
            return
        self.rows = range(start, start + len(files))
        if stays_fixed:
            self._fixed_pages.append(self.rows)

    def show(self, row: int, index: int) -> None:
        """Bring up to date the page that has `row`, and its sheet that has the tile of that `index`."""
        self._show_page(row)
        wanted = (at for at, tile in enumerate(self._all_tiles) if tile.row == row and tile.index >= index)
        self.part = next(wanted, max(len(self._all_tiles) - 1, 0)) // PAGE

    def first_of_part(self, part: int) -> Tile:
        """The first tile of one of the page's sheets."""
        return self._all_tiles[part * PAGE]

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
        later = self._all_tiles[(self.part + 1) * PAGE :]
        if not later:
            _, later = self._fill(range(self.rows.stop, len(self._navigation.order)))
        return later[:PAGE]

    def tiles_of(self, row: int) -> list[Tile]:
        """A listed image's tiles: as a rule one for each face, or one for the image if it shows none."""
        session = self._session
        assert session.store
        file = self._navigation.picture_of(self._navigation.order[row])
        entry = session.store.entry(file)
        status = session.store.status(file)
        if self.focus.to_do and file not in self._to_do and not any(map(self.focus.is_to_do_on, entry.faces or ())):
            return []
        left_to_model = entry.faces is None and entry.mark is not Mark.NO_FACE
        suggesting = self.focus.subject is Subject.SUGGESTIONS
        needs_model = left_to_model or suggesting or any(face.todo.any() for face in entry.faces or ())
        predictions = session.prelabeller.of(file) if needs_model else []
        waiting = predictions is None and self._can_be_predicted(file, status)
        tile = partial(
            Tile,
            file=file,
            row=row,
            scheme=session.scheme,
            focus=self.focus,
            status=status,
            waiting=waiting,
            finding=session.listing.findings.get(file),
        )
        if suggesting:
            return [tile(faces=(), index=0)] if waiting else self._suggestion_tiles(file, tile)
        faces = session.selection.faces_of(file)
        if self.focus.to_do:
            # A face stays on the sheet once it is done, so that the others do not move under the mouse.
            indices = self._to_do.setdefault(file, set())
            indices.update(index for index, face in enumerate(faces) if self.focus.is_to_do_on(face))
            return [tile(faces=faces, index=index) for index in sorted(indices) if index < len(faces)]
        own = predictions if left_to_model and predictions else []
        unsure = {index for index, face in enumerate(own) if face.confidence < UNSURE}
        of_track = [index for index, face in enumerate(faces) if session.playback.sheet_track in (None, face.track)]
        passing = session.listing.faces_to_show(file, faces)
        tiles = [tile(faces=faces, index=index, unsure=index in unsure) for index in of_track if index in passing]
        return tiles or [tile(faces=(), index=0)]

    def _show_page(self, row: int) -> None:
        fixed = self._fixed_page_with(row)
        if fixed:
            self.rows = fixed
            self._all_tiles = [tile for each in fixed for tile in self.tiles_of(each)]
            return
        start = self.rows.start if row in self.rows else row
        later_starts = [page.start for page in self._fixed_pages if page.start > start]
        stop = min(later_starts, default=len(self._navigation.order))
        self.rows, self._all_tiles = self._fill(range(start, stop))
        if row not in self.rows:  # Images before it have turned out to hold more faces.
            self.rows, self._all_tiles = self._fill(range(row, stop))
        if self._all_tiles and not any(tile.waiting for tile in self._all_tiles):
            self._fixed_pages.append(self.rows)

    def _suggestion_tiles(self, file: str, tile: Callable[..., Tile]) -> list[Tile]:
        """A tile for each suggestion that the image has, or had until it was accepted on this sheet."""
        selection = self._session.selection
        faces = selection.faces_of(file)
        now = {place_of(face): predicted_face(face) for face in selection.suggestions_of(file, faces)}
        seen = self._suggested.setdefault(file, {})
        seen.update(now)
        accepted = set(map(place_of, faces)) if len(seen) > len(now) else set()
        offered = {place: face for place, face in seen.items() if place in now or place in accepted}
        shown = tuple(offered.values())
        return [tile(faces=shown, index=index, accepted=place not in now) for index, place in enumerate(offered)]

    def _forget(self) -> None:
        self._all_tiles = []
        self._fixed_pages = []
        self._to_do = {}
        self._suggested = {}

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
        rows = rows[:_MOST_IMAGES]
        for taken, row in enumerate(rows):
            more = self.tiles_of(row)
            if tiles and more and len(tiles) + len(more) > PAGE:
                return rows[:taken], tiles
            tiles += more
        return rows, tiles


def _tiles_every_face(focus: Focus) -> bool:
    return not focus.to_do and focus.subject is not Subject.SUGGESTIONS


def place_of(face: Face | Prediction) -> object:
    """What a suggestion shares with the face that it becomes, however that is stored."""
    return tuple(np.nan_to_num(np.ravel(face.box or face.points)).round(1).tolist())


def _find_run(files: Sequence[str], order: Sequence[str]) -> int | None:
    """The row from which `order` has just these files."""
    if not files or files[0] not in order:
        return None
    start = order.index(files[0])
    return start if order[start : start + len(files)] == files else None
