"""Keeping a slow overlay out of the way of dragging, panning and zooming."""

import time

from PySide6.QtCore import QObject, QSize, Qt, QTimer
from PySide6.QtGui import QImage, QPainter, QTransform

from faceloupe.gui.widgets.canvas.view import Canvas, Overlay

QUICK_SECONDS = 0.004  # an overlay that draws in this time is simply drawn again for every new view
REST_MILLISECONDS = 70


class CachedOverlay(QObject):
    """An overlay that is drawn once into an image, which moves with the view and is redrawn when that rests."""

    def __init__(self, canvas: Canvas, overlay: Overlay) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._overlay = overlay
        self._image: QImage | None = None
        self._drawn_through = QTransform()
        self._drawing_seconds = 0.0
        self._rest_timer = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._rest_timer.timeout.connect(self.refresh)

    def refresh(self) -> None:
        """Say that the overlay would now draw something else."""
        self.forget()
        self._canvas.update()

    def forget(self) -> None:
        """Like `refresh`, for a caller that is about to draw it."""
        self._image = None

    def __call__(self, painter: QPainter, zoom: float) -> None:
        if not self._canvas.on_screen:  # A saved figure keeps its lines as lines.
            self._overlay(painter, zoom)
            return
        view = painter.worldTransform()
        size = self._canvas.size() * self._canvas.devicePixelRatioF()
        image = self._image
        moved = image is not None and (view != self._drawn_through or image.size() != size)
        if image is None or (moved and self._drawing_seconds < QUICK_SECONDS):
            image = self._draw(painter, zoom, size)
            moved = False

        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        if moved:
            self._rest_timer.start()
            to_image_coordinates, _ = self._drawn_through.inverted()
            painter.setWorldTransform(to_image_coordinates * view)
        else:
            painter.setWorldTransform(QTransform())
        painter.drawImage(0, 0, image)

    def _draw(self, painter: QPainter, zoom: float, size: QSize) -> QImage:
        """Draw the overlay into a new image as `painter` would draw it, and keep that."""
        image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
        image.setDevicePixelRatio(self._canvas.devicePixelRatioF())
        image.fill(Qt.GlobalColor.transparent)
        self._drawn_through = painter.worldTransform()
        started = time.thread_time()
        with QPainter(image) as image_painter:
            image_painter.setRenderHints(painter.renderHints())
            image_painter.setWorldTransform(self._drawn_through)
            self._overlay(image_painter, zoom)
        self._drawing_seconds = time.thread_time() - started
        self._image = image
        return image
