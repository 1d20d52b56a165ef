"""The Review view, which keeps the sheet on the session's current image."""

from dataclasses import replace

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from faceloupe.core.project.listing import Filter
from faceloupe.gui.session import Context
from faceloupe.gui.views.review.bars import ReviewFooter, ReviewHeader
from faceloupe.gui.views.review.cutouts import Cutouts
from faceloupe.gui.views.review.editor import SheetEditor
from faceloupe.gui.views.review.focus import BOXES, SUGGESTIONS, WHOLE_FACES, Focus, landmark_focus, next_focus
from faceloupe.gui.views.review.pages import Pages, Tile
from faceloupe.gui.views.review.sheet import Sheet
from faceloupe.gui.views.timeline.sheet_banner import SheetBanner
from faceloupe.gui.widgets.common import Choice, EmptyState, column

_TILE_MENU = ("open", "occluded", "absent", "delete", "no_face", "skip", "look_again")


class ReviewView(QWidget):
    """The contact sheet. Its selected tile is the session's image and face, so other views open where the person is."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        session = context.session
        self._session = session
        self._scheme = session.scheme
        self._suggestion = 0  # the index of the selected one, among those of the current image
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
        self.track_banner = SheetBanner(context, self)
        self.setLayout(column(self.header, self.track_banner, self._stack, self.footer, spacing=0))
        self.setFocusProxy(self.sheet)

        self._cutouts.arrived.connect(self._show_cutouts)
        self.header.controls.finished.connect(self.sheet.setFocus)
        self.sheet.picked.connect(self._pick)
        self.sheet.placed.connect(self.editor.place)
        self.sheet.resized.connect(self.editor.resize)
        self.sheet.toggled.connect(self.editor.toggle_suggestion)
        self.header.chosen.connect(self.show_focus)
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

    @property
    def landmark(self) -> int | None:
        """The landmark on show, if there is just one."""
        return self.pages.focus.landmark

    def show_focus(self, focus: Focus) -> None:
        """Show something else of each face. Points that are to do on this page are shown only where they are."""
        faces = [tile.face for tile in self.pages.tiles if tile.face and not tile.suggested]
        if focus.rows and any(map(focus.is_to_do_on, faces)):
            focus = replace(focus, to_do=True)
        self.pages.set_focus(focus)
        self.editor.landmark = focus.landmark
        self._refresh()

    def show_landmark(self, landmark: int | None) -> None:
        """Cut every tile down to one landmark, or with None show whole faces."""
        self.show_focus(WHOLE_FACES if landmark is None else landmark_focus(self._session.scheme, landmark))

    def show_subject(self, *, suggestions: bool) -> None:
        """Show the suggested faces, or the faces' boxes."""
        self.show_focus(SUGGESTIONS if suggestions else BOXES)

    def show_to_do(self) -> None:
        """Go through one landmark that is to do, from the top of the list: the current face's, else the page's."""
        session = self._session
        faces = [session.selection.face, *(tile.face for tile in self.pages.tiles)]
        rows = [int(face.todo.argmax()) for face in faces if face and face.confirmed and face.todo.any()]
        if not rows:
            session.notify("No face on this page has a landmark to do.")
            return
        if session.navigation.order:
            self._go_to(session.navigation.order[0], 0, row=0)
        self.show_focus(replace(landmark_focus(session.scheme, rows[0]), to_do=True))

    def next_landmark(self) -> None:
        """Go through the landmarks or their groups, and then back to whole faces."""
        self.show_focus(next_focus(self._session.scheme, self.pages.focus))

    def confirm_page(self) -> None:
        """Confirm what the page shows, and go on."""
        if self.pages.rows and self.editor.confirm_page():
            self.turn(1)

    def turn(self, by: int) -> None:
        """Go to the next page or, if `by` is negative, to the one before."""
        session = self._session
        rows = self.pages.rows
        part = self.pages.part + by
        if 0 <= part < self.pages.parts:
            self._pick(self.pages.first_of_part(part), None)
            return
        if by > 0 and rows.stop < len(session.navigation.order):
            row = rows.stop
        elif by < 0 and rows.start > 0:
            row = self.pages.start_of_previous()
        else:
            session.notify("This is the last page." if by > 0 else "This is the first page.")
            return
        self._go_to(session.navigation.order[row], 0, row=row)
        if by < 0 and self.pages.parts > 1:
            self._pick(self.pages.first_of_part(self.pages.parts - 1), None)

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
        self._go_to(tile.file, tile.index, row=tile.row)

    def _go_to(self, file: str, index: int, *, row: int) -> None:
        """Select an image's tile: a face, which the other views then show too, or a suggestion."""
        if self.pages.focus is SUGGESTIONS:
            self._suggestion = index
            self._session.selection.go_to(file, row=row)
            self._refresh()
        else:
            self._session.selection.go_to(file, index, row=row)

    def _follow_scheme(self) -> None:
        if self._session.scheme is not self._scheme:
            self._scheme = self._session.scheme
            self.pages.set_focus(WHOLE_FACES)
            self.editor.landmark = None

    def _refresh(self) -> None:
        navigation = self._session.navigation
        self._follow_scheme()
        if navigation.order is not self._order:
            self.pages.follow(self._order)
            self._order = navigation.order
        if not self.isVisible():
            return
        if navigation.order:
            self._prepare_page()
        tiles = self.pages.tiles
        if not tiles:
            self._explain_emptiness()
        self.sheet.show_tiles(tiles, self._selected_position())
        self._stack.setCurrentWidget(self.sheet if tiles else self.empty)
        self.header.show_focus(self.pages.focus)
        self._show_progress()

    def _prepare_page(self) -> None:
        """Turn to the current image's page, and ask for the pixels and predictions of that page and the next."""
        session = self._session
        assert session.folder
        row = session.navigation.row
        if row is None:  # An image that is not listed, as after undo under a filter, leaves the page where it is.
            row = min(self.pages.rows.start, len(session.navigation.order) - 1)
        self.pages.show(row, self._selected_index())
        near = self.pages.tiles + self.pages.upcoming()
        self._cutouts.want(session.folder, [(tile.file, tile.pose) for tile in near if not tile.waiting])
        waiting = [tile.file for tile in near if tile.waiting]
        if waiting:
            session.prelabeller.prefer(waiting)

    def _selected_index(self) -> int:
        """The index of the selected tile among its image's faces or suggestions."""
        return self._suggestion if self.pages.focus is SUGGESTIONS else self._session.selection.face_index

    def _selected_position(self) -> int:
        """Where the selected tile is on the sheet."""
        file = self._session.navigation.file
        index = self._selected_index()
        of_image = [(position, tile) for position, tile in enumerate(self.pages.tiles) if tile.file == file]
        last = of_image[-1][0] if of_image else 0
        return next((position for position, tile in of_image if tile.index >= index), last)

    def _show_cutouts(self) -> None:
        if self.isVisible() and not all(cell.ready for cell in self.sheet.cells):
            self.sheet.lay_out()
            self._show_progress()

    def _show_progress(self) -> None:
        ready = all(cell.ready for cell in self.sheet.cells)
        faces = len(self.editor.confirmable()) if ready else None
        self.footer.show_page(self.pages, len(self._session.navigation.order), faces)

    def _explain_emptiness(self) -> None:
        session = self._session
        focus = self.pages.focus
        if session.navigation.order:
            lack = f"“{focus.title}” is not to do" if focus.to_do else "No face is suggested"
            choice: Choice = "Show whole faces", lambda: self.show_focus(WHOLE_FACES)
            self.empty.say("check-all", f"{lack} in these images", "", [choice])
        elif session.images.files:
            choice = "Show all images", lambda: session.listing.choose(search="", where="", filter=Filter.ALL)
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
