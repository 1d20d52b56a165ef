"""The Label view: the list, the image and the loupes, wired together."""

import math
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QPointF, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from faceloupe.core.data.expected import expected_points
from faceloupe.gui.session import Context
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.label import guidance
from faceloupe.gui.views.label.canvas import LabelCanvas
from faceloupe.gui.views.label.draft import Tool
from faceloupe.gui.views.label.dragging import DraggingCanvas
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.views.label.editor import KeyEditor
from faceloupe.gui.views.label.face_panel import FacePanel
from faceloupe.gui.views.label.header import Header
from faceloupe.gui.views.label.keyboard import BUTTON_KEYS, CONTROL_KEYS, leave_focus_to_canvas
from faceloupe.gui.views.label.picking import Picker
from faceloupe.gui.views.panels.images import ImagePanel
from faceloupe.gui.views.timeline.bar import Timeline
from faceloupe.gui.views.timeline.steady import Steadier
from faceloupe.gui.widgets import preferences
from faceloupe.gui.widgets.canvas.cached import CachedOverlay
from faceloupe.gui.widgets.canvas.picture import Picture
from faceloupe.gui.widgets.common import Banner, EmptyState, Section, column, container, row

if TYPE_CHECKING:
    from faceloupe.gui.layers.controls.label_layers import LabelLayers
    from faceloupe.gui.views.label.scheme.panel import SchemePanel

LINGER_MILLISECONDS = 200  # the last image stays this long while the next is read, so that paging does not flicker


class LabelView(QWidget):
    """The view in which one image's faces are corrected and confirmed."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._session = context.session
        self.controller = EditController(self, self._session)
        self.editor = KeyEditor(self.controller)
        self.picker = Picker(self.controller)
        self.canvas = LabelCanvas(self.controller, self.editor)
        self.images = ImagePanel(self._session, context.actions["edit_many"].trigger)
        self.panel = FacePanel(self.controller, context)
        self.empty = EmptyState()
        self.hint = Banner()
        self.timeline = Timeline(context, editing=True)
        self._steadier = Steadier(context, self.canvas, self.follow_face)
        self.header = Header(context.actions.toolbar("Label"))
        self.layers: LabelLayers | None = None
        self.scheme_panel: SchemePanel | None = None
        self._shown_image: object = None  # what the zoom was last chosen for
        self._shown_face: int | None = None
        self._linger = QTimer(self, singleShot=True, interval=LINGER_MILLISECONDS)
        self._linger.timeout.connect(lambda: self.canvas.set_picture(self._session.navigation.picture))
        self._importer = Worker(self)
        self._lay_out()
        self._connect()
        self.setFocusProxy(self.canvas)
        leave_focus_to_canvas(self)
        self._show_text()
        self.show_suggestions(context.actions["suggestions"].isChecked())
        self.refit_neighbours(context.actions["refit_neighbours"].isChecked())

    @property
    def editing_scheme(self) -> bool:
        """Whether the scheme editor stands in for the list of images."""
        return self._left.currentWidget() is not self.images

    def edit_scheme(self, editing: bool) -> None:
        """Show the scheme editor, or the list of images again."""
        from faceloupe.gui.views.label.scheme.panel import SchemePanel

        if editing and self.scheme_panel is None:
            self.scheme_panel = SchemePanel(self.controller, lambda: self.edit_scheme(False))
            self.scheme_panel.finished.connect(self.canvas.setFocus)
            self.canvas.landmark_placed.connect(self.scheme_panel.editor.add_at)
            self._left.addWidget(self.scheme_panel)
            leave_focus_to_canvas(self)
        self._left.setCurrentIndex(int(editing))
        if self.controller.tool is Tool.LANDMARK:
            self.controller.take_tool(None)
        self.canvas.setFocus()

    def delete(self) -> None:
        """Delete the selected face or ignore region or, in the scheme editor, retire the picked landmarks."""
        if self.scheme_panel and self.editing_scheme and self.controller.picked:
            self.scheme_panel.editor.retire()
        else:
            self.editor.delete_face()

    def show_suggestions(self, shown: bool) -> None:
        """Show or hide the suggested faces."""
        self.canvas.face_overlay.suggesting = shown
        self.controller.changed.emit()

    def refit_neighbours(self, following: bool) -> None:
        """Let the untouched points follow a dragged one, or not."""
        self.controller.neighbours.enabled = following

    def fit(self) -> None:
        """Show the whole image."""
        self.canvas.fit()

    def zoom(self, factor: float) -> None:
        """Zoom about what the keys are working on."""
        controller = self.controller
        point = self.canvas.centre
        if controller.new_face:
            point = controller.new_face.cursor
        elif controller.face and controller.landmark is not None:
            point = expected_points(controller.face, self._session.scheme)[controller.landmark]
        self.canvas.zoom_by(factor, QPointF(*self.canvas.to_widget(point)))

    def actual_size(self) -> None:
        """Zoom to one of the screen's own pixels for each of the image's."""
        self.zoom(1 / (self.canvas.zoom * self.devicePixelRatioF()))

    def follow_face(self, following: bool) -> None:
        """Zoom as on arriving at an image: to its face if `following`, else to all of it."""
        if not (following and self.canvas.zoom_to_face()):
            self.canvas.fit()

    def hide_overlays(self, hidden: bool) -> None:
        """Hide or show the landmarks and layers."""
        for canvas in (self.canvas, *self.panel.loupes.loupes):
            canvas.overlays_hidden = hidden
        self.controller.changed.emit()

    def show_stages(self, shown: bool) -> None:
        """Show or hide the strip of the pipeline's stages."""
        if self.layers:
            self.layers.strip.setVisible(shown)

    def cancel(self) -> None:
        """Abandon the gesture, or bring the keyboard back to the image."""
        under_way = self.controller.new_face or self.controller.move or self.controller.tool
        if not self.canvas.drop_band() and (under_way or not self._control_has_focus()):
            self.controller.cancel()
        self.canvas.setFocus()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            keys = BUTTON_KEYS if self.empty.isAncestorOf(self.focusWidget()) else CONTROL_KEYS
            event.setAccepted(self._control_has_focus() and event.key() in keys)
            return event.isAccepted()
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        released = event.type() == QEvent.Type.KeyRelease and isinstance(event, QKeyEvent) and not event.isAutoRepeat()
        if released or event.type() in (QEvent.Type.Close, QEvent.Type.WindowDeactivate):
            self.controller.end_nudge()
        return False

    def hideEvent(self, event: QHideEvent) -> None:
        self.controller.end_move()
        preferences.save("label columns", self._splitter.sizes())

    def _lay_out(self) -> None:
        self.hint.setFixedHeight(42)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.canvas)
        self._pages.addWidget(self.empty)
        self._middle = column(self.header, self._pages, self.timeline, self.hint, spacing=0)
        self._middle.setStretch(1, 1)
        middle = container("", self._middle)
        middle.setMinimumWidth(470)
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._left = QStackedWidget()
        self._left.addWidget(self.images)
        for part in (self._left, middle, self.panel):
            self._splitter.addWidget(part)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes(preferences.load("label columns", [256, 800, 300]))
        self.setLayout(row(self._splitter))

    def _connect(self) -> None:
        session = self._session
        picture_changed = session.navigation.picture_changed
        self._context.window.installEventFilter(self)
        for signal in (picture_changed, session.selection.faces_changed, session.selection.changed):
            signal.connect(self._show_picture)
        for signal in (
            session.folder_changed,
            session.navigation.order_changed,
            picture_changed,
            self.controller.changed,
            self._context.actions.keys_changed,
        ):
            signal.connect(self._show_text)
        self.panel.tone.changed.connect(self.canvas.set_tone)
        self.panel.tone.changed.connect(self.panel.loupes.set_tone)
        self.images.controls.finished.connect(self.canvas.setFocus)
        picture_changed.connect(self._context.readout.clear)
        session.folder_changed.connect(lambda: self._left.setCurrentIndex(0))
        self.panel.loupes.rebuilt.connect(lambda: self._follow_mouse_on(*self.panel.loupes.loupes))
        self._follow_mouse_on(self.canvas, *self.panel.loupes.loupes)

    def _follow_mouse_on(self, *canvases: DraggingCanvas) -> None:
        session = self._session
        for canvas in canvases:
            canvas.overlays_hidden = self.canvas.overlays_hidden
            canvas.hovered.connect(self._show_readout)
            for signal in (session.navigation.picture_changed, session.tracer.changed, canvas.view_changed):
                signal.connect(canvas.hover_again)

    def _add_layers(self, layers_class: "type[LabelLayers]") -> None:
        self.layers = layers_class(self._session, self.canvas)
        cached = CachedOverlay(self.canvas, self.layers.draw)
        selection = self.layers.selection

        def follow_layers() -> None:
            cached.refresh()
            self.canvas.layers = cached if selection.on else None

        selection.changed.connect(follow_layers)
        selection.drawings_changed.connect(follow_layers)
        self.layers.panel.setContentsMargins(4, 0, 0, 0)
        self.panel.sections.insertWidget(2, Section("Layers", self.layers.panel))
        self._middle.insertWidget(2, self.layers.strip)
        self.show_stages(self._context.actions["stages"].isChecked())
        leave_focus_to_canvas(self)

    def _control_has_focus(self) -> bool:
        return self.focusWidget() not in (self.canvas, None)

    def _show_picture(self) -> None:
        picture = self._session.navigation.picture
        if picture is None:
            self._linger.start()
            return
        self._linger.stop()
        if self.layers is None and not self._importer.busy:  # They need not delay the first picture.
            self._importer.request(_import_layers, self._add_layers)
        if self.canvas.picture is not picture:
            self.canvas.set_picture(picture, keep_view=True)
        self._choose_zoom(picture)

    def _choose_zoom(self, picture: Picture) -> None:
        session = self._session
        face = session.selection.face
        last_image = self._shown_image
        last_face = self._shown_face
        self._shown_image = (session.folder, session.navigation.file, picture.size)
        self._shown_face = session.selection.face_index if face else None
        following = self._context.actions["follow_face"].isChecked()
        # Faces that arrive late must not undo a zoom that the person has made meanwhile.
        faces_arrived = last_face is None and face is not None and self.canvas.is_fitted
        if self._steadier.follow():
            return
        if last_image != self._shown_image or faces_arrived:
            self.follow_face(following)
        elif face and last_face not in (None, self._shown_face) and not self.canvas.dragging:
            if following and not self.controller.tool:
                self.canvas.zoom_to_face()
            self.canvas.keep_in_view(expected_points(face, session.scheme).mean(axis=0))

    def _show_text(self) -> None:
        navigation = self._session.navigation
        self.header.name.setText(navigation.file or "")
        position = "" if navigation.row is None else f"{navigation.row + 1:,} / {len(navigation.order):,}"
        self.header.position.setText(position)
        self.hint.say(*guidance.hint(self._context, self.controller))
        page = guidance.empty_page(self._context)
        if page:
            self.empty.say(*page)
        shown = self.empty if page else self.canvas
        if self._pages.currentWidget() is not shown:
            typing = self.images.controls.is_typing
            self._pages.setCurrentWidget(shown)
            if not typing and self.isVisible():
                self.canvas.setFocus()

    def _show_readout(self, x: float, y: float) -> None:
        picture = self._session.navigation.picture
        parts = []
        if picture and not math.isnan(x):
            parts = [
                f"x {x:.1f}  y {y:.1f}",
                guidance.pixel_text(picture, x, y),
                self.layers.values_at(x, y) if self.layers else "",
                f"{self.canvas.zoom * self.devicePixelRatioF():.0%}",
            ]
        self._context.readout.setText("  ·  ".join(filter(None, parts)))


def _import_layers() -> "type[LabelLayers]":
    from faceloupe.gui.layers.controls.label_layers import LabelLayers

    return LabelLayers
