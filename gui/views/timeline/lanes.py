"""The ruler and a lane for each track. Drag to scrub, Shift+drag for a range, and turn the wheel to zoom."""

import math

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from faceloupe.gui.session import Session
from faceloupe.gui.views.timeline.painting import GUTTER, LANE, RULER, Axis, paint_lane, paint_ruler
from faceloupe.gui.widgets import theme

_MOST_LANES = 4  # in view at once
_FEWEST_FRAMES = 20  # in view at the closest zoom
_RIGHT_MARGIN = 12


class Lanes(QAbstractScrollArea):
    """Shows the session's video over time. Without `with_tracks`, it is only the ruler."""

    def __init__(self, session: Session, *, with_tracks: bool) -> None:
        super().__init__()
        self._footage = session.footage
        self._playback = session.playback
        self._with_tracks = with_tracks
        self._zoom = 1.0
        self._first = 0.0  # the frame at the left edge
        self._range_start: int | None = None  # of a Shift+drag
        self._followed: tuple[int, int | None] | None = None  # the frame and track last brought into view
        self._background = QPixmap()
        self._background_key: tuple = ()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Timeline")
        self.setToolTip("Drag to scrub, Shift+drag to choose a range, and turn the wheel to zoom.")
        self._footage.opened.connect(self._show_whole)
        self._playback.changed.connect(self._refresh)
        session.navigation.image_changed.connect(self._refresh)
        self._refresh()

    @property
    def axis(self) -> Axis:
        """Which frames are in view, and where."""
        width = max(1, self.viewport().width() - GUTTER - _RIGHT_MARGIN)
        return Axis(self._first, self._playback.frame_count / self._zoom, width)

    @property
    def tracks(self) -> list[int]:
        """The tracks whose lanes are in view, from the top."""
        first = self.verticalScrollBar().value()
        return self._all_tracks()[first : first + _MOST_LANES]

    def track_at(self, y: float) -> int | None:
        """The track whose lane is at this height."""
        index = math.floor((y - RULER) / LANE)
        return self.tracks[index] if 0 <= index < len(self.tracks) else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        playback = self._playback
        playback.play(False)
        track = self.track_at(event.position().y())
        if track is not None:
            playback.choose_track(track)
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._range_start = self._frame_at(event)
            playback.choose_range(None)
        if event.position().x() >= GUTTER:
            playback.seek(self._frame_at(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not event.buttons() & Qt.MouseButton.LeftButton:
            return
        self._playback.seek(self._frame_at(event))
        if self._range_start is not None:
            self._playback.choose_range(self._range_start, self._frame_at(event))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._range_start = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.position().x() < GUTTER:
            super().wheelEvent(event)
            return
        axis = self.axis
        under = axis.first + (event.position().x() - GUTTER) / axis.step
        closest = max(1.0, self._playback.frame_count / _FEWEST_FRAMES)
        self._zoom = min(max(self._zoom * 1.4 ** (event.angleDelta().y() / 120), 1.0), closest)
        self._scroll_to(under - (event.position().x() - GUTTER + event.angleDelta().x()) / self.axis.step)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._update_background()
        axis = self.axis
        height = self.viewport().height()
        with QPainter(self.viewport()) as painter:
            painter.drawPixmap(0, 0, self._background)
            painter.setClipRect(GUTTER - 6, 0, axis.width + 12, height)
            accent = theme.colour("accent")
            frames = self._playback.range
            if frames:
                area = QRectF(QPointF(axis.x(frames.start), 0), QPointF(axis.x(frames.stop), height))
                painter.fillRect(QRectF(area.left(), 0, area.width(), 3), accent)
                accent.setAlpha(48)
                painter.fillRect(area, accent)
            x = round(axis.x(self._playback.frame + 0.5)) + 0.5
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.colour("text"), 1))
            painter.setBrush(theme.colour("text"))
            painter.drawLine(QPointF(x, RULER - 4), QPointF(x, height))
            painter.drawPolygon(
                QPolygonF([QPointF(x - 4, RULER - 8), QPointF(x + 4, RULER - 8), QPointF(x, RULER - 2)])
            )

    def _all_tracks(self) -> list[int]:
        clip = self._footage.clip
        return clip.numbers if clip and self._with_tracks else []

    def _frame_at(self, event: QMouseEvent) -> int:
        return min(max(self.axis.frame_at(event.position().x()), 0), self._playback.frame_count - 1)

    def _show_whole(self) -> None:
        self._zoom = 1.0
        self._first = 0.0

    def _scroll_to(self, first: float) -> None:
        self._first = min(max(first, 0.0), self._playback.frame_count - self.axis.frames)
        self.viewport().update()

    def _refresh(self) -> None:
        playback = self._playback
        tracks = self._all_tracks()
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, len(tracks) - _MOST_LANES))
        bar.setPageStep(_MOST_LANES)
        lanes = min(max(len(tracks), 1), _MOST_LANES) if self._with_tracks else 0
        self.setFixedHeight(RULER + lanes * LANE + 4)
        if self._followed != (playback.frame, playback.track):
            self._followed = playback.frame, playback.track
            axis = self.axis
            if not axis.first <= playback.frame + 0.5 <= axis.first + axis.frames:
                self._scroll_to(playback.frame - axis.frames / 2)
            if playback.track in tracks:
                index = tracks.index(playback.track)
                bar.setValue(min(max(bar.value(), index - _MOST_LANES + 1), index))
        self.viewport().update()

    def _update_background(self) -> None:
        """Paint all but the playhead and the range, unless that would look as it does already."""
        clip = self._footage.clip
        axis = self.axis
        size = self.viewport().size()
        ratio = self.devicePixelRatioF()
        key = (clip, axis, size, ratio, self.tracks, self._playback.track, self._playback.frame_count, theme.is_dark())
        if key == self._background_key:
            return
        self._background_key = key
        self._background = QPixmap(size * ratio)
        self._background.setDevicePixelRatio(ratio)
        self._background.fill(theme.colour("panel"))
        with QPainter(self._background) as painter:
            font = self.font()
            font.setPixelSize(11)
            painter.setFont(font)
            paint_ruler(painter, axis, clip, self._playback.frame_count)
            for index, track in enumerate(self.tracks):
                assert clip
                area = QRect(0, RULER + index * LANE, size.width(), LANE)
                paint_lane(painter, area, axis, clip=clip, track=track, chosen=track == self._playback.track)
            if self._with_tracks and clip and clip.source.finished and not self.tracks:
                painter.setPen(theme.colour("muted"))
                area = QRect(GUTTER, RULER, axis.width, LANE)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "This video has no tracks")
