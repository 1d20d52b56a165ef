"""A picture that zooms and pans, with overlays drawn in image coordinates."""

import math
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QCursor,
    QImage,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from faceloupe.core.data import geometry
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.picture import NEUTRAL, Picture, Tone

# Called with a painter in image coordinates, and the zoom in widget pixels per image pixel.
Overlay = Callable[[QPainter, float], None]

MIN_ZOOM = 1e-4
MAX_ZOOM = 128.0
TRUE_PIXELS_FROM = 8.0  # the zoom at which pixels are drawn as the squares that they are
CLICK_SLOP = 3  # widget pixels that the mouse may travel and still click


class Canvas(QWidget):
    """A widget that shows a picture. The wheel zooms about the cursor, and dragging pans.

    The centre of the image's top-left pixel is (0, 0).
    """

    view_changed = Signal()
    hovered = Signal(float, float)  # NaN when the cursor leaves
    clicked = Signal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self.tone = NEUTRAL
        self.overlays: list[Overlay] = []
        self.on_screen = False  # whether `paint` is drawing on the widget itself
        self.zoom = 1.0
        self.centre = np.zeros(2)  # the image point in the middle of the widget
        self._fitted_to: tuple[np.ndarray, float] | None = None  # what to keep in view through a resize
        self._links: list[Canvas] = []
        self._rendered: tuple[QPointF, QImage] | None = None
        self._press: QPointF | None = None
        self._panning = False
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def is_fitted(self) -> bool:
        """Whether the view is still the one that `fit` or `zoom_to` chose."""
        return self._fitted_to is not None

    def set_picture(self, picture: Picture | None, *, keep_view: bool = False) -> None:
        """Show `picture`. The view stays where it is if told to or if the size is the same, and fits it otherwise."""
        previous = self.picture
        self.picture = picture
        if picture and not keep_view and (previous is None or previous.size != picture.size):
            self.fit()
        self._redraw()

    def set_tone(self, tone: Tone) -> None:
        """Change how the pixels are displayed."""
        self.tone = tone
        self._redraw()

    def fit(self) -> None:
        """Show the whole image."""
        if self.picture:
            self.zoom_to(np.array([(0, 0), self.picture.size]) - 0.5, margin=0.015)

    def zoom_to(self, points: np.ndarray, *, margin: float = 0.9) -> None:
        """Show `points`, (n, 2), with `margin` times their extent to spare on each side. NaN is ignored."""
        points = points[np.isfinite(points).all(axis=1)]
        if len(points):
            low = points.min(axis=0)
            high = points.max(axis=0)
            extent = np.maximum(high - low, 1) * (1 + 2 * margin)
            zoom = min(self.width() / extent[0], self.height() / extent[1])
            self.look_at((low + high) / 2, zoom)
            for canvas in (self, *self._links):
                canvas._fitted_to = points, margin

    def look_at(self, centre: np.ndarray, zoom: float) -> None:
        """Put an image point in the middle, here and in the linked canvases."""
        for canvas in (self, *self._links):
            canvas.centre = centre
            canvas.zoom = min(max(zoom, MIN_ZOOM), MAX_ZOOM)
            canvas._fitted_to = None
            canvas._redraw()
            canvas.view_changed.emit()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Zoom, keeping still the image point at a widget position, by default the middle."""
        if self.picture:
            quarter_size_zoom = 0.25 * min(self.width(), self.height()) / max(self.picture.size)
            least = min(self.zoom, quarter_size_zoom)
            zoom = min(max(self.zoom * factor, least), MAX_ZOOM)
            anchor = self.centre if about is None else self.to_image(about)
            self.look_at(anchor + (self.centre - anchor) * self.zoom / zoom, zoom)

    def link(self, other: "Canvas") -> None:
        """Make this canvas and another pan and zoom together."""
        self._links.append(other)
        other._links.append(self)
        other.centre = self.centre
        other.zoom = self.zoom
        other._fitted_to = self._fitted_to
        other._redraw()

    def to_image(self, position: QPointF) -> np.ndarray:
        """The image point, (2,), at a widget position."""
        return (np.array([position.x(), position.y()]) - self._middle()) / self.zoom + self.centre

    def under(self, cursor: QPointF) -> np.ndarray:
        """The image point that a cursor is on. Its position is the corner of a screen pixel; it means the middle."""
        return self.to_image(cursor + QPointF(0.5, 0.5) / self.devicePixelRatioF())

    def to_widget(self, points: np.ndarray) -> np.ndarray:
        """The widget positions of image points, (..., 2)."""
        return (points - self.centre) * self.zoom + self._middle()

    def hover_again(self) -> None:
        """Say what is under the cursor, which has stayed still while the picture changed."""
        if self.underMouse() and not self._panning:
            self.hovered.emit(*self.under(QPointF(self.mapFromGlobal(QCursor.pos()))))

    def paint(self, painter: QPainter) -> None:
        """Draw what the widget shows, on it or on any other device."""
        if self.picture is None:
            painter.fillRect(self.rect(), theme.colour("canvas"))
            return
        # Kept while the view is still, so that dragging a point costs only a copy.
        if self._rendered is None or self._rendered[1].devicePixelRatio() != self.devicePixelRatioF():
            self._rendered = self._render(self.picture)
        corner, image = self._rendered
        if not QRectF(corner, image.deviceIndependentSize()).contains(QRectF(self.rect())):
            painter.fillRect(self.rect(), theme.colour("canvas"))
        painter.drawImage(corner, image)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        x, y = self.to_widget(np.zeros(2))
        for overlay in self.overlays:
            painter.save()
            painter.setTransform(QTransform(self.zoom, 0, 0, self.zoom, x, y), combine=True)
            overlay(painter, self.zoom)
            painter.restore()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.on_screen = True
        with QPainter(self) as painter:
            self.paint(painter)
        self.on_screen = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._redraw()
        if self._fitted_to:
            points, margin = self._fitted_to
            self.zoom_to(points, margin=margin)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_by(1 + event.value(), event.position())
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press = event.position()
        self._panning = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press is not None and self.picture:
            travel = event.position() - self._press
            if self._panning or travel.manhattanLength() > CLICK_SLOP:
                self._panning = True
                self.setCursor(Qt.CursorShape.ClosedHandCursor)
                shift = np.array([travel.x(), travel.y()]) / self.zoom
                self.look_at(self.centre - shift, self.zoom)
                self._press = event.position()
        if not self._panning:  # The same image point stays under the cursor.
            self.hovered.emit(*self.under(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed = self._press
        self._press = None
        if self._panning:
            self._panning = False
            self.unsetCursor()
        elif pressed is not None and self.picture and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(*self.under(pressed))

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(math.nan, math.nan)

    def _middle(self) -> np.ndarray:
        return np.array([self.width() / 2, self.height() / 2])

    def _redraw(self) -> None:
        self._rendered = None
        self.update()

    def _render(self, picture: Picture) -> tuple[QPointF, QImage]:
        """The part of the image that is in view, one pixel to each of the screen's, and where it goes."""
        ratio = self.devicePixelRatioF()
        low, high = self.to_widget(np.array([(0, 0), picture.size]) - 0.5) * ratio
        screen = QRectF(0, 0, math.ceil(self.width() * ratio), math.ceil(self.height() * ratio))
        part = QRectF(QPointF(*low.round()), QPointF(*high.round())).intersected(screen).toRect()
        image = QImage()
        if not part.isEmpty():
            first = self.to_image(QPointF(part.x() + 0.5, part.y() + 0.5) / ratio)
            to_image = geometry.similarity(scale=1 / (self.zoom * ratio), shift=(first[0], first[1]))
            image = picture.render(
                to_image, (part.width(), part.height()), self.tone, smooth=self.zoom < TRUE_PIXELS_FROM
            )
            image.setDevicePixelRatio(ratio)
        return QPointF(part.topLeft()) / ratio, image
