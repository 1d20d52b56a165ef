"""The edits that can be made on the sheet."""

from collections.abc import Callable

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry, Mark
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.session import Session
from faceloupe.gui.views.review.pages import Tile
from faceloupe.gui.views.review.sheet import Sheet


class SheetEditor:
    """Edits start from the faces as the sheet shows them, so that nothing is confirmed that was not on screen."""

    def __init__(self, session: Session, sheet: Sheet) -> None:
        self._session, self._sheet = session, sheet
        self.landmark: int | None = None  # the one that is on show, or that was last pointed at

    def confirmable(self) -> list[Tile]:
        return [cell.tile for cell in self._sheet.cells if cell.editable and cell.tile.confirmable]

    def confirm_page(self) -> bool:
        """Confirm the page as one undo step, and say whether it is now done with."""
        session, tiles = self._session, self.confirmable()
        if not all(cell.ready for cell in self._sheet.cells):
            session.notify("Some faces on this page have yet to appear.")
            return False
        if not tiles or session.store is None:
            return True
        entries = {tile.file: gestures.confirm(session.store.entry(tile.file), tile.faces) for tile in tiles}
        return session.labels.apply(Edit(f"Confirm {counted(len(tiles), 'face')}", entries))

    def place(self, tile: Tile, landmark: int, position: np.ndarray) -> None:
        self._edit(
            f"Move {FIVE_POINTS.titles[landmark].lower()}", tile, gestures.move_point, tile.index, landmark, position
        )

    def toggle_occluded(self) -> None:
        self._edit_point("Occluded point", gestures.toggle_occluded)

    def toggle_absent(self) -> None:
        self._edit_point("Absent point", gestures.toggle_absent)

    def delete_face(self) -> None:
        if (tile := self._selected()) and tile.face:
            self._edit("Delete face", tile, gestures.delete_face, tile.index)

    def toggle_mark(self, name: str) -> None:
        """`name` is that of a Mark."""
        if tile := self._selected():
            self._edit(name.replace("_", " ").capitalize(), tile, gestures.toggle_mark, Mark[name])

    def _selected(self) -> Tile | None:
        cells = self._sheet.cells
        return cells[self._sheet.selected].tile if cells and cells[self._sheet.selected].ready else None

    def _edit_point(self, title: str, gesture: Callable[..., Entry]) -> None:
        if self.landmark is None:
            self._session.notify("Click a point first, or show a single landmark.")
        elif (tile := self._selected()) and tile.face:
            self._edit(title, tile, gesture, tile.index, self.landmark)

    def _edit(self, title: str, tile: Tile, gesture: Callable[..., Entry], *arguments: object) -> None:
        if store := self._session.store:
            entry = gesture(store.entry(tile.file), tile.faces, *arguments)
            self._session.labels.apply(Edit(title, {tile.file: entry}, tile.index))
