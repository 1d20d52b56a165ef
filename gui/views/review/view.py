"""The Review view, which keeps the sheet on the session's current image."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from faceloupe.core.project.listing import Filter
from faceloupe.gui.session import Context
from faceloupe.gui.views.review.bars import ReviewFooter, ReviewHeader
from faceloupe.gui.views.review.cutouts import Cutouts
from faceloupe.gui.views.review.editor import SheetEditor
from faceloupe.gui.views.review.pages import Pages, Tile
from faceloupe.gui.views.review.sheet import Sheet
from faceloupe.gui.widgets.common import EmptyState, column

_TILE_MENU = ("open", "occluded", "absent", "delete", "no_face", "skip", "look_again")


class ReviewView(QWidget):
    """The contact sheet. Its selected tile is the session's image and face, so other views open where the person is."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        session = context.session
        self._session = session
        self.landmark: int | None = None  # the one on show; None for whole faces
        self.pages = Pages(session)
        self._order = session.navigation.order
        self._cutouts = Cutouts(self)
        self.sheet = Sheet(self._cutouts)
        self.editor = SheetEditor(session, self.sheet)
        self.header = ReviewHeader(context)
        self.footer = ReviewFooter(context)
        self.empty = EmptyState()
        self._stack = QStackedWidget()
        self._stack.addWidget(self.sheet)
        self._stack.addWidget(self.empty)
        self.setLayout(column(self.header, self._stack, self.footer, spacing=0))
        self.setFocusProxy(self.sheet)

        self._cutouts.arrived.connect(self._show_cutouts)
        self.header.controls.finished.connect(self.sheet.setFocus)
        self.sheet.picked.connect(self._pick)
        self.sheet.placed.connect(self.editor.place)
        self.sheet.opened.connect(self.open_in_label)
        self.sheet.hovered.connect(context.readout.setText)
        self.sheet.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.sheet.customContextMenuRequested.connect(self._offer_menu)
        for signal in (
            session.folder_changed,
            session.navigation.order_changed,
            session.selection.changed,
            session.selection.faces_changed,
            session.labels.changed,
            session.prelabeller.predictions_changed,
            session.prelabeller.model_changed,
            session.watcher.rewritten,
        ):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.sheet.cancel()
        self._session.prelabeller.prefer(())

    def show_landmark(self, landmark: int | None) -> None:
        """Cut every tile down to one landmark, or with None show whole faces."""
        self.landmark = landmark
        self.editor.landmark = landmark
        self._refresh()

    def next_landmark(self) -> None:
        """Go through the landmarks, and then back to whole faces."""
        following = 0 if self.landmark is None else self.landmark + 1
        self.show_landmark(following if following < len(self._session.scheme) else None)

    def confirm_page(self) -> None:
        """Confirm what the page shows, and go on."""
        if self.sheet.cells and self.editor.confirm_page():
            self.turn(1)

    def turn(self, by: int) -> None:
        """Go to the next page or, if `by` is negative, to the one before."""
        session = self._session
        rows = self.pages.rows
        if by > 0 and rows.stop < len(session.navigation.order):
            row = rows.stop
        elif by < 0 and rows.start > 0:
            row = self.pages.start_of_previous()
        else:
            session.notify("This is the last page." if by > 0 else "This is the first page.")
            return
        session.selection.go_to(session.navigation.order[row], 0, row=row)

    def move_selection(self, across: int, down: int) -> None:
        """Select the tile that is so many columns and rows away."""
        index = self.sheet.selected + across + down * self.sheet.columns
        if 0 <= index < len(self.sheet.cells):
            self._pick(self.sheet.cells[index].tile, self.editor.landmark)

    def cancel(self) -> None:
        """Abandon a drag, and bring the keyboard back to the sheet."""
        self.sheet.cancel()
        self.sheet.setFocus()

    def open_in_label(self) -> None:
        """Show the selected face in the Label view."""
        if self.sheet.cells:
            self._pick(self.sheet.cells[self.sheet.selected].tile, self.editor.landmark)
            self._context.views.switch_to("Label")

    def _pick(self, tile: Tile, landmark: int | None) -> None:
        self.editor.landmark = landmark if self.landmark is None else self.landmark
        self._session.selection.go_to(tile.file, tile.index, row=tile.row)

    def _refresh(self) -> None:
        navigation = self._session.navigation
        if navigation.order is not self._order:
            self.pages.follow(self._order)
            self._order = navigation.order
        if not self.isVisible():
            return
        if navigation.order:
            self._prepare_page()
        else:
            self._explain_emptiness()
        tiles = self.pages.tiles
        self.sheet.show_tiles(tiles, self.landmark, self._selected_index())
        self._stack.setCurrentWidget(self.sheet if tiles else self.empty)
        self.header.show_landmark(self.landmark)
        self._show_progress()

    def _prepare_page(self) -> None:
        """Turn to the current image's page, and ask for the pixels and predictions of that page and the next."""
        session = self._session
        assert session.folder
        row = session.navigation.row
        if row is None:  # An image that is not listed, as after undo under a filter, leaves the page where it is.
            row = min(self.pages.rows.start, len(session.navigation.order) - 1)
        self.pages.show(row)
        near = self.pages.tiles + self.pages.upcoming()
        faces_by_file = {tile.file: tile.faces for tile in near if not tile.waiting}
        self._cutouts.want(session.folder, faces_by_file, session.scheme)
        waiting = [tile.file for tile in near if tile.waiting]
        if waiting:
            session.prelabeller.prefer(waiting)

    def _selected_index(self) -> int:
        session = self._session
        for index, tile in enumerate(self.pages.tiles):
            if tile.file == session.navigation.file and tile.index == session.selection.face_index:
                return index
        return 0

    def _show_cutouts(self) -> None:
        if self.isVisible() and not all(cell.ready for cell in self.sheet.cells):
            self.sheet.lay_out()
            self._show_progress()

    def _show_progress(self) -> None:
        ready = all(cell.ready for cell in self.sheet.cells)
        faces = len(self.editor.confirmable()) if ready else None
        self.footer.show_page(self.pages.rows, len(self._session.navigation.order), faces, whole=self.landmark is None)

    def _explain_emptiness(self) -> None:
        session = self._session
        if session.images.files:
            choice = "Show all images", lambda: session.listing.choose(search="", filter=Filter.ALL)
            self.empty.say("filter-outline", "No image matches", "The search and filter leave nothing.", [choice])
        elif session.opening:
            self.empty.say("folder-open-outline", "Opening…", str(session.opening))
        else:
            text = "Open a folder of images to check about fifty faces at a glance."
            choice = "Open folder…", self._context.actions["open"].trigger
            self.empty.say("view-grid-outline", "No faces to review", text, [choice])

    def _offer_menu(self, position: QPoint) -> None:
        if any(cell.outline.contains(position) for cell in self.sheet.cells):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addActions([self._context.actions[f"review_{name}"] for name in _TILE_MENU])
            menu.popup(self.sheet.mapToGlobal(position))
