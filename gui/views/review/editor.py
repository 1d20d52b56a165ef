"""The edits that can be made on the sheet."""

from collections.abc import Callable
from functools import partial

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry, Mark
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.session import Session
from faceloupe.gui.views.review.pages import Tile
from faceloupe.gui.views.review.sheet import Sheet


class SheetEditor:
    """Applies edits to the faces as the sheet shows them, so that nothing is confirmed that was not on screen."""

    def __init__(self, session: Session, sheet: Sheet) -> None:
        self._session = session
        self._sheet = sheet
        self.landmark: int | None = None  # the one that is on show, or that was last pointed at

    def confirmable(self) -> list[Tile]:
        """The tiles that confirming the page would confirm."""
        return [cell.tile for cell in self._sheet.cells if cell.editable and cell.tile.confirmable]

    def confirm_page(self) -> bool:
        """Confirm the page as one undo step, and say whether it is now done with."""
        if not all(cell.ready for cell in self._sheet.cells):
            self._session.notify("Some faces on this page have yet to appear.")
            return False
        store = self._session.store
        tiles = self.confirmable()
        if not tiles or store is None:
            return True
        entries = {tile.file: gestures.confirm(store.entry(tile.file), tile.faces) for tile in tiles}
        return self._session.labels.apply(Edit(f"Confirm {counted(len(tiles), 'face')}", entries))

    def place(self, tile: Tile, landmark: int, position: np.ndarray) -> None:
        """Move a tile's landmark to an image point."""
        title = f"Move {tile.scheme.titles[landmark].lower()}"
        self._edit(title, tile, gestures.move_point, tile.index, landmark, position)

    def toggle_occluded(self) -> None:
        """Say that the selected tile's point is hidden, or that it is not."""
        self._edit_point("Occluded point", gestures.toggle_occluded)

    def toggle_absent(self) -> None:
        """Take the selected tile's point away, or put it back."""
        self._edit_point("Absent point", partial(gestures.toggle_absent, scheme=self._session.scheme))

    def delete_face(self) -> None:
        """Delete the selected tile's face."""
        tile = self._selected()
        if tile and tile.face:
            self._edit("Delete face", tile, gestures.delete_face, tile.index)

    def toggle_mark(self, mark: Mark) -> None:
        """Set or lift a mark on the selected tile's image."""
        tile = self._selected()
        if tile:
            self._edit(mark.name.replace("_", " ").capitalize(), tile, gestures.toggle_mark, mark)

    def _selected(self) -> Tile | None:
        if not self._sheet.cells:
            return None
        cell = self._sheet.cells[self._sheet.selected]
        return cell.tile if cell.ready else None

    def _edit_point(self, title: str, gesture: Callable[..., Entry]) -> None:
        tile = self._selected()
        if self.landmark is None:
            self._session.notify("Click a point first, or show a single landmark.")
        elif tile and tile.face:
            self._edit(title, tile, gesture, tile.index, self.landmark)

    def _edit(self, title: str, tile: Tile, gesture: Callable[..., Entry], *arguments: object) -> None:
        store = self._session.store
        if store:
            entry = gesture(store.entry(tile.file), tile.faces, *arguments)
            self._session.labels.apply(Edit(title, {tile.file: entry}, tile.index))
