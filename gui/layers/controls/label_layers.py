"""The layers as the Label view has them: of the session's own trace, and computed only while one is in sight."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QPainter

from faceloupe.gui.layers.controls.panel import LayersPanel
from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.controls.strip import StageStrip
from faceloupe.gui.layers.drawing_cache import DrawingCache
from faceloupe.gui.layers.painting.scene import Overlay
from faceloupe.gui.layers.traced_face import TracedFace
from faceloupe.gui.session import Session
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.widgets import preferences
from faceloupe.gui.widgets.canvas.view import Canvas


class LabelLayers(QObject):
    """The view places `panel` and `strip`, and calls `draw` and `values_at`."""

    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._session, self._canvas = session, canvas
        self._worker = Worker(self)
        self._overlay = Overlay()
        self.selection = LayerSelection(self, preferences.load("layers", []))
        self.panel, self.strip = LayersPanel(self.selection), StageStrip(self.selection)
        self.selection.picked.connect(
            lambda name: self.selection.show_only([] if self.selection.on == [name] else [name])
        )
        self.selection.changed.connect(self._follow_choice)
        self.selection.drawings_changed.connect(self._compose)
        for signal in (session.tracer.changed, session.selection.changed, session.selection.faces_changed):
            signal.connect(self._study)
        canvas.installEventFilter(self)
        self.strip.installEventFilter(self)
        self._study()

    def draw(self, painter: QPainter, zoom: float) -> None:
        """A canvas overlay."""
        self._overlay.paint_on_canvas(painter, zoom)

    def values_at(self, x: float, y: float) -> str:
        """What the layers that are on hold at an image point."""
        return self._overlay.values_at(x, y)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self._study()
        return False

    def _follow_choice(self) -> None:
        if self.selection.on != preferences.load("layers", []):
            preferences.save("layers", self.selection.on)
        if self.selection.drawings is None or not self.selection.on:
            self._study()
        self._compose()

    def _study(self) -> None:
        session, looks, with_strip = self._session, self.selection.shown, self.strip.isVisible()
        wanted = with_strip or (bool(looks) and self._canvas.isVisible())
        session.tracer.want(self, wanted)
        picture, trace, face, old = (
            session.navigation.picture,
            session.tracer.trace,
            session.selection.face,
            self.selection.drawings,
        )
        if old and (not wanted or old.traced.picture is not picture):
            self.selection.set_study(None)
        if not (wanted and picture and picture.complete and trace):
            self._worker.cancel()
            return
        subject = TracedFace(picture, trace, face.points if face else None, bool(face and face.confirmed))
        ratio = self._canvas.devicePixelRatioF()

        def prepare() -> DrawingCache:
            study = DrawingCache(subject)
            study.overlay(looks)
            if with_strip:
                study.make_thumbnails(ratio)
            return study

        self._worker.request(prepare, self.selection.set_study)

    def _compose(self) -> None:
        self._overlay = self.selection.drawings.overlay(self.selection.shown) if self.selection.drawings else Overlay()
        self._canvas.update()
        self._canvas.hover_again()
