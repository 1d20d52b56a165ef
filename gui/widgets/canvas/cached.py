"""Keeping a slow overlay out of the way of dragging, panning and zooming."""

import time

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QImage, QPainter, QTransform

from faceloupe.gui.widgets.canvas.view import Canvas, Overlay

QUICK_SECONDS = 0.004  # an overlay that draws in this time is simply drawn again for every new view
REST_MILLISECONDS = 70


class CachedOverlay(QObject):
    """Draws an overlay once into an image. While the view moves that image moves with it, and at rest it is redrawn."""

    def __init__(self, canvas: Canvas, overlay: Overlay) -> None:
        super().__init__(canvas)
        self._canvas, self._overlay = canvas, overlay
        self._image: QImage | None = None
        self._drawn_through = QTransform()
        self._seconds = 0.0
        self._rest = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._rest.timeout.connect(self.refresh)

    def refresh(self) -> None:
        """Say that the overlay would now draw something else."""
        self._image = None
        self._canvas.update()

    def __call__(self, painter: QPainter, zoom: float) -> None:
        canvas, view = self._canvas, painter.worldTransform()
        if not canvas.on_screen:  # A saved figure keeps its lines as lines.
            self._overlay(painter, zoom)
            return
        ratio = canvas.devicePixelRatioF()
        moved = view != self._drawn_through or (self._image is not None and self._image.size() != canvas.size() * ratio)
        if self._image is None or (moved and self._seconds < QUICK_SECONDS):
            self._image, self._drawn_through = (
                QImage(canvas.size() * ratio, QImage.Format.Format_ARGB32_Premultiplied),
                view,
            )
            self._image.setDevicePixelRatio(ratio)
            self._image.fill(Qt.GlobalColor.transparent)
            started = time.thread_time()
            with QPainter(self._image) as inner:
                inner.setRenderHints(painter.renderHints())
                inner.setWorldTransform(view)
                self._overlay(inner, zoom)
            self._seconds, moved = time.thread_time() - started, False
        if moved:
            self._rest.start()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setWorldTransform(self._drawn_through.inverted()[0] * view if moved else QTransform())
        painter.drawImage(0, 0, self._image)
