"""The edits that can be made on the sheet."""

from collections.abc import Callable
from functools import partial

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.boxes import Box
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry, Mark
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.session import Session
from faceloupe.gui.views.review.pages import Tile, place_of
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
        entries: dict[str, Entry] = {}
        for tile in tiles:
            earlier = entries.get(tile.file)
            entry = earlier or store.entry(tile.file)
            faces = earlier.faces if earlier and earlier.faces else tile.faces
            if tile.focus.rows and faces[tile.index].confirmed:  # Its other points to do have not been seen.
                entries[tile.file] = gestures.confirm_points(entry, faces, tile.index, tile.focus.rows)
            else:
                entries[tile.file] = gestures.confirm(entry, faces, tile.index)
        return self._session.labels.apply(Edit(f"Confirm {counted(len(tiles), 'face')}", entries))

    def place(self, tile: Tile, landmark: int, position: np.ndarray) -> None:
        """Move a tile's landmark to an image point."""
        title = f"Move {tile.scheme.titles[landmark].lower()}"
        self._edit(title, tile, gestures.move_point, tile.index, landmark, position)

    def resize(self, tile: Tile, box: Box) -> None:
        """Give a tile's face another box."""
        self._edit("Resize box", tile, gestures.set_box, tile.index, box)

    def toggle_suggestion(self, tile: Tile | None = None) -> None:
        """Add a suggested face to its image, or take back one that was added. By default, the selected tile's."""
        tile = tile or self._selected()
        if not (tile and tile.face and tile.suggested):
            return
        if not tile.accepted:
            self._edit("Accept suggestion", tile, gestures.add_face, tile.face)
            return
        places = [place_of(face) for face in self._session.selection.faces_of(tile.file)]
        self._edit("Take back suggestion", tile, gestures.withdraw_face, places.index(place_of(tile.face)))

    def toggle_occluded(self) -> None:
        """Say that the selected tile's point is hidden, or that it is not."""
        self._edit_point("Occluded point", gestures.toggle_occluded)

    def toggle_absent(self) -> None:
        """Take the selected tile's point away, or put it back."""
        self._edit_point("Absent point", partial(gestures.toggle_absent, scheme=self._session.scheme))

    def delete_face(self) -> None:
        """Delete the selected tile's face, or say that its suggestion is no face."""
        tile = self._selected()
        if not (tile and tile.face):
            return
        if tile.accepted:
            self.toggle_suggestion(tile)
        elif tile.suggested:
            self._edit("Dismiss suggestion", tile, gestures.dismiss, tile.face)
        else:
            candidates = self._session.selection.candidates_of(tile.file)
            delete = partial(gestures.delete_face, scheme=tile.scheme, predictions=candidates)
            self._edit("Delete face", tile, delete, tile.index)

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
        elif tile and tile.face and not tile.suggested:
            self._edit(title, tile, gesture, tile.index, self.landmark)

    def _edit(self, title: str, tile: Tile, gesture: Callable[..., Entry], *arguments: object) -> None:
        store = self._session.store
        if store:
            faces = self._session.selection.faces_of(tile.file) if tile.suggested else tile.faces
            entry = gesture(store.entry(tile.file), faces, *arguments)
            self._session.labels.apply(Edit(title, {tile.file: entry}, 0 if tile.suggested else tile.index))
