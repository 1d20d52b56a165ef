"""The Label view: the list, the image and the loupes, wired together."""

import math
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox, QSplitter, QStackedWidget, QWidget

from faceloupe.gui.session import Context
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.label import guidance
from faceloupe.gui.views.label.canvas import LabelCanvas
from faceloupe.gui.views.label.draft import places
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.views.label.editor import Editor
from faceloupe.gui.views.label.face_panel import FacePanel
from faceloupe.gui.views.panels.images import ImagePanel
from faceloupe.gui.widgets import preferences
from faceloupe.gui.widgets.canvas.cached import CachedOverlay
from faceloupe.gui.widgets.common import Banner, ElidedLabel, EmptyState, Section, column, frame, label, row

if TYPE_CHECKING:
    from faceloupe.gui.layers.controls.label_layers import LabelLayers

LINGER_MILLISECONDS = 200  # the last image stays this long while the next is read, so that paging does not flicker
# A control that has been reached with Tab takes these keys for itself. A button that stands in for the image gets the
# keyboard unasked, so it leaves alone those that page.
_BUTTON_KEYS = {Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter}
_CONTROL_KEYS = _BUTTON_KEYS | {
    Qt.Key[f"Key_{name}"] for name in ["Left", "Right", "Up", "Down", "Home", "End", "PageUp", "PageDown"]
}


class LabelView(QWidget):
    """The action table reaches `editor`, `pointer` and this class's own methods."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._session, commands = context, context.session, context.actions
        self.pointer = EditController(self, self._session)
        self.editor = Editor(self.pointer)
        self.canvas = LabelCanvas(self.pointer)
        self.images = ImagePanel(self._session)
        self.side = FacePanel(self.pointer, commands)
        self.empty, self.hint = EmptyState(), Banner()
        self.hint.setFixedHeight(42)
        self.name, self._place = ElidedLabel("strong", Qt.TextElideMode.ElideMiddle), label(role="muted")
        self._pages = QStackedWidget()
        self._pages.addWidget(self.canvas)
        self._pages.addWidget(self.empty)
        bar = row(self._place, self.name, commands.toolbar("Label"), margins=(12, 4, 6, 4), spacing=10)
        bar.setStretch(1, 1)
        self._middle = column(frame("bar", bar), self._pages, self.hint, spacing=0)
        self._middle.setStretch(1, 1)
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        middle = frame("", self._middle)
        middle.setMinimumWidth(540)
        for part in (self.images, middle, self.side):
            self._splitter.addWidget(part)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes(preferences.load("label columns", [256, 800, 300]))
        self.setLayout(row(self._splitter))
        self.setFocusProxy(self.canvas)
        self._subject: tuple[object, ...] = (None, None)  # the image, and the face that the view was chosen for
        self._linger = QTimer(self, singleShot=True, interval=LINGER_MILLISECONDS)
        self._linger.timeout.connect(lambda: self.canvas.set_picture(self._session.navigation.picture))
        self.layers: LabelLayers | None = None
        self._importer = Worker(self)
        self._connect()
        self._leave_focus_to_canvas()
        self._show_text()

    def fit(self) -> None:
        self.canvas.fit()

    def zoom(self, factor: float) -> None:
        """Zoom about what the keys are working on."""
        pointer, face = self.pointer, self.pointer.face
        point = self.canvas.centre
        if pointer.placing:
            point = pointer.placing.cursor
        elif face and pointer.landmark is not None:
            point = places(face)[pointer.landmark]
        self.canvas.zoom_by(factor, QPointF(*self.canvas.to_widget(point)))

    def actual_size(self) -> None:
        """One of the screen's own pixels for each of the image's."""
        self.zoom(1 / (self.canvas.zoom * self.devicePixelRatioF()))

    def follow_face(self, following: bool) -> None:
        """Choose the view as on arriving at an image."""
        if not (following and self.canvas.frame_face()):
            self.canvas.fit()

    def hide_overlays(self, hidden: bool) -> None:
        for canvas in (self.canvas, *self.side.loupes.loupes):
            canvas.marks_hidden = hidden
        self.pointer.changed.emit()

    def show_stages(self, shown: bool) -> None:
        if self.layers:
            self.layers.strip.setVisible(shown)

    def cancel(self) -> None:
        """Abandon the gesture, or bring the keyboard back to the image."""
        if self.focusWidget() in (self.canvas, None) or self.pointer.placing or self.pointer.move:
            self.pointer.cancel()
        self.canvas.setFocus()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            keys = _BUTTON_KEYS if self.empty.isAncestorOf(self.focusWidget()) else _CONTROL_KEYS
            event.setAccepted(self.focusWidget() not in (self.canvas, None) and event.key() in keys)
            return event.isAccepted()
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        released = event.type() == QEvent.Type.KeyRelease and isinstance(event, QKeyEvent) and not event.isAutoRepeat()
        if released or event.type() in (QEvent.Type.Close, QEvent.Type.WindowDeactivate):
            self.pointer.end_nudge()
        return False

    def hideEvent(self, event: QHideEvent) -> None:
        self.pointer.end_move()
        preferences.save("label columns", self._splitter.sizes())

    def _connect(self) -> None:
        session = self._session
        self._context.window.installEventFilter(self)
        for signal in (session.navigation.picture_changed, session.selection.faces_changed, session.selection.changed):
            signal.connect(self._show_picture)
        for signal in (
            session.folder_changed,
            session.navigation.order_changed,
            session.navigation.picture_changed,
            self.pointer.changed,
        ):
            signal.connect(self._show_text)
        self._context.actions.keys_changed.connect(self._show_text)
        self.side.tone.changed.connect(self.canvas.set_tone)
        self.side.tone.changed.connect(self.side.loupes.set_tone)
        self.images.controls.finished.connect(self.canvas.setFocus)
        session.navigation.picture_changed.connect(self._context.readout.clear)
        for canvas in (self.canvas, *self.side.loupes.loupes):
            canvas.hovered.connect(self._read_out)
            for signal in (session.navigation.picture_changed, session.tracer.changed, canvas.view_changed):
                signal.connect(canvas.hover_again)

    def _add_layers(self) -> None:
        from faceloupe.gui.layers.controls.label_layers import LabelLayers

        self.layers = LabelLayers(self._session, self.canvas)
        cached, choice = CachedOverlay(self.canvas, self.layers.draw), self.layers.selection

        def follow_layers() -> None:
            cached.refresh()
            self.canvas.layers = cached if choice.on else None

        choice.changed.connect(follow_layers)
        choice.drawings_changed.connect(follow_layers)
        self.layers.panel.setContentsMargins(4, 0, 0, 0)
        self.side.sections.insertWidget(1, Section("Layers", self.layers.panel))
        self._middle.insertWidget(2, self.layers.strip)
        self.show_stages(self._context.actions["stages"].isChecked())
        self._leave_focus_to_canvas()

    def _leave_focus_to_canvas(self) -> None:
        """After a click on a slider or a box, the arrows and Enter must still work on the face."""
        for child in self.findChildren(QWidget):
            if isinstance(child, QAbstractButton | QAbstractSlider | QComboBox):
                child.setFocusPolicy(Qt.FocusPolicy(child.focusPolicy() & Qt.FocusPolicy.TabFocus))

    def _show_picture(self) -> None:
        session, canvas = self._session, self.canvas
        if session.navigation.picture is None:
            self._linger.start()
            return
        self._linger.stop()
        if self.layers is None and not self._importer.busy:  # They need not delay the first picture.
            self._importer.request(
                lambda: import_module("faceloupe.gui.layers.controls.label_layers"), lambda _: self._add_layers()
            )
        if canvas.picture is not session.navigation.picture:
            canvas.set_picture(session.navigation.picture, keep_view=True)
        before = self._subject
        self._subject = (
            (session.folder, session.navigation.file, session.navigation.picture.size),
            session.selection.face_index if session.selection.faces else None,
        )
        following = self._context.actions["follow_face"].isChecked()
        # Faces that arrive late must not undo a zoom that the person has made meanwhile.
        if before[0] != self._subject[0] or (before[1] is None and session.selection.faces and canvas.framed):
            self.follow_face(following)
        elif before[1] not in (None, self._subject[1]) and session.selection.face and not canvas.holding:
            if following:
                canvas.frame_face()
            canvas.keep_in_view(places(session.selection.face).mean(axis=0))

    def _show_text(self) -> None:
        session = self._session
        self.name.setText(session.navigation.file or "")
        self._place.setText(
            ""
            if session.navigation.row is None
            else f"{session.navigation.row + 1:,} / {len(session.navigation.order):,}"
        )
        self.hint.say(*guidance.hint(self._context, self.pointer))
        if page := guidance.empty_page(self._context):
            self.empty.say(*page)
        shown = self.empty if page else self.canvas
        if self._pages.currentWidget() is not shown:
            typing = self.images.controls.search.hasFocus()
            self._pages.setCurrentWidget(shown)
            if not typing and self.isVisible():
                self.canvas.setFocus()

    def _read_out(self, x: float, y: float) -> None:
        picture, parts = self._session.navigation.picture, []
        if picture and not math.isnan(x):
            parts.append(f"x {x:.1f}  y {y:.1f}")
            column_, row_ = math.floor(x + 0.5), math.floor(y + 0.5)
            if picture.complete and 0 <= column_ < picture.size[0] and 0 <= row_ < picture.size[1]:
                values = np.atleast_1d(picture.pixels[row_, column_])
                parts.append(("RGB " if len(values) > 1 else "grey ") + " ".join(map(str, values)))
            parts.append(self.layers.values_at(x, y) if self.layers else "")
            parts.append(f"{self.canvas.zoom * self.devicePixelRatioF():.0%}")
        self._context.readout.setText("  ·  ".join(filter(None, parts)))
