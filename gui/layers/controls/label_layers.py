"""The layers as the Label view has them: of the session's own trace, and computed only while one is in sight."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QPainter

from faceloupe.gui.layers.controls.panel import LayersPanel
from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.controls.strip import StageStrip
from faceloupe.gui.layers.drawing_cache import MAIN_OVERLAYS, DrawingCache
from faceloupe.gui.layers.experiment import selected_subject, with_own_symmetry
from faceloupe.gui.layers.layer import TracedFace
from faceloupe.gui.layers.painting.scene import Overlay
from faceloupe.gui.session import Session
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.widgets import preferences
from faceloupe.gui.widgets.canvas.view import Canvas


def _remembered_layers() -> list[str]:
    return preferences.load("layers", list(MAIN_OVERLAYS))


class LabelLayers(QObject):
    """The layers over a canvas that shows the session's image. The view lays out `panel` and `strip`."""

    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._session = session
        self._canvas = canvas
        self._worker = Worker(self)
        self._overlay = Overlay()
        self.selection = LayerSelection(self, _remembered_layers())
        self.panel = LayersPanel(self.selection)
        self.strip = StageStrip(self.selection)
        self.selection.picked.connect(self._toggle_alone)
        self.selection.changed.connect(self._follow_selection)
        self.selection.drawings_changed.connect(self._update_overlay)
        session.tracer.changed.connect(self._request_drawings)
        session.selection.changed.connect(self._request_drawings)
        session.selection.faces_changed.connect(self._request_drawings)
        canvas.installEventFilter(self)
        self.strip.installEventFilter(self)
        self._request_drawings()

    def draw(self, painter: QPainter, zoom: float) -> None:
        """Paint the layers that are on, as an overlay of the canvas."""
        self._overlay.paint_on_canvas(painter, zoom)

    def values_at(self, x: float, y: float) -> str:
        """What the layers that are on hold at an image point."""
        return self._overlay.values_at(x, y)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self._request_drawings()
        return False

    def _toggle_alone(self, name: str) -> None:
        if self.selection.on == [name]:
            self.selection.show_only([])
        else:
            self.selection.show_alone(name)

    def _follow_selection(self) -> None:
        on = self.selection.on
        if on != _remembered_layers():
            preferences.save("layers", on)
        if self.selection.drawings is None or not on:
            self._request_drawings()
        self._update_overlay()

    def _request_drawings(self) -> None:
        styles = self.selection.shown
        with_thumbnails = self.strip.isVisible()
        in_sight = with_thumbnails or (bool(styles) and self._canvas.isVisible())
        self._session.tracer.want(self, in_sight)
        current = self.selection.drawings
        if current and (not in_sight or current.traced.picture is not self._session.navigation.picture):
            self.selection.set_drawings(None)
        traced = self._traced_face() if in_sight else None
        if traced is None:
            self._worker.cancel()
            return
        earlier = current.traced if current and current.traced.picture is traced.picture else None
        pixel_ratio = self._canvas.devicePixelRatioF()

        def prepare() -> DrawingCache:
            drawings = DrawingCache(with_own_symmetry(traced, earlier))
            drawings.overlay(styles)
            if with_thumbnails:
                drawings.make_thumbnails(pixel_ratio)
            return drawings

        self._worker.request(prepare, self.selection.set_drawings)

    def _traced_face(self) -> TracedFace | None:
        """The selected face, once its image has been decoded in full and traced."""
        session = self._session
        picture = session.navigation.picture
        trace = session.tracer.trace
        model = session.prelabeller.model
        if not (picture and picture.complete and trace and model and model.scheme.ids == session.scheme.ids):
            return None
        return TracedFace(picture, trace, session.scheme, subject=selected_subject(session), model=model)

    def _update_overlay(self) -> None:
        drawings = self.selection.drawings
        self._overlay = drawings.overlay(self.selection.shown) if drawings else Overlay()
        self._canvas.update()
        self._canvas.hover_again()
