"""Drawing the timeline's ruler and lanes. A column of pixels shows the worst of the frames that it covers."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from faceloupe.core.labels.entry import Mark
from faceloupe.core.tracking.clip import Clip, track_colour
from faceloupe.gui.views.panels.status_style import UNSURE
from faceloupe.gui.widgets import theme

# In widget pixels.
GUTTER = 84  # for the tracks' names
RULER = 22
LANE = 24
_CONFIRMED_STRIP = 4
_LABEL_SPACING = 64


@dataclass(frozen=True)
class Axis:
    """The frames in view: so many from `first`, over `width` pixels after the gutter."""

    first: float
    frames: float
    width: int

    @property
    def step(self) -> float:
        """Pixels a frame."""
        return self.width / self.frames

    def x(self, frame: float) -> float:
        """Where a frame starts."""
        return GUTTER + (frame - self.first) * self.step

    def frame_at(self, x: float) -> int:
        """The frame that covers a place."""
        return math.floor(self.first + (x - GUTTER) / self.step)

    def columns(self, frames: np.ndarray, values: np.ndarray | float) -> np.ndarray:
        """For each column of pixels, the least of the values of these frames there, or NaN."""
        start = math.floor(self.first)
        by_frame = np.full(math.ceil(self.frames) + 1, np.nan)
        in_view = (frames >= start) & (frames < start + len(by_frame))
        by_frame[frames[in_view] - start] = np.broadcast_to(values, frames.shape)[in_view]
        edges = (self.first - start + np.arange(self.width) / self.step).astype(int)
        return np.fmin.reduceat(by_frame[: max(edges[-1] + 1, math.ceil(self.first - start + self.frames))], edges)


def paint_ruler(painter: QPainter, axis: Axis, clip: Clip | None, frame_count: int) -> None:
    """Draw the frames' numbers, how far tracking has come, and the frames that carry a mark."""
    least = max(1.0, _LABEL_SPACING / axis.step)
    power = 10 ** math.floor(math.log10(least))
    spacing = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    last = min(frame_count, math.ceil(axis.first + axis.frames))
    for frame in range(math.ceil(axis.first / spacing) * spacing, last, spacing):
        x = round(axis.x(frame + 0.5))
        painter.fillRect(x, RULER - 6, 1, 4, theme.colour("disabled"))
        painter.setPen(theme.colour("muted"))
        painter.drawText(QRect(x - 40, 2, 80, RULER - 8), Qt.AlignmentFlag.AlignCenter, f"{frame:,}")
    painter.fillRect(GUTTER, RULER - 2, axis.width, 1, theme.colour("border"))
    if clip is None:
        return
    tracked = min(max(axis.x(clip.frames_done) - GUTTER, 0), axis.width)
    painter.fillRect(QRectF(GUTTER, RULER - 2, tracked, 1), theme.colour("muted"))
    for marks, token in (((Mark.NO_FACE, Mark.SKIP), "muted"), ((Mark.LOOK_AGAIN,), "warning")):
        frames = [frame for frame, entry in clip.entries.items() if entry.mark in marks]
        _fill_frames(painter, axis, frames, top=RULER - 7, height=5, colour=theme.colour(token))
    changed = [frame for frame, entry in clip.entries.items() if entry.changed]
    _fill_frames(painter, axis, changed, top=RULER - 7, height=5, colour=theme.colour("danger"))


def paint_lane(painter: QPainter, area: QRect, axis: Axis, *, clip: Clip, track: int, chosen: bool) -> None:
    """Draw a track: its confidence as a height, a strip under what is confirmed, and a diamond for each correction."""
    colour = QColor(track_colour(track))
    if chosen:
        painter.fillRect(area, theme.colour("selected"))
    painter.fillRect(QRect(12, area.center().y() - 3, 8, 8), colour)
    painter.setPen(theme.colour("text" if chosen else "muted"))
    painter.drawText(QRect(26, area.top(), GUTTER - 28, LANE), Qt.AlignmentFlag.AlignVCenter, f"Track {track}")

    floor = area.bottom() - _CONFIRMED_STRIP
    tallest = LANE - _CONFIRMED_STRIP - 5
    rows = clip.rows[clip.rows_of(track)]
    heights = np.ceil(np.maximum(axis.columns(rows["frame"], rows["confidence"]), 0.15) * tallest)
    colour.setAlpha(190 if chosen else 120)
    for left, right, height in _runs(heights):
        shade = theme.colour("danger") if height <= UNSURE * tallest else colour
        painter.fillRect(GUTTER + left, floor - height, right - left, height, shade)

    labels = clip.labels_by_track.get(track, [])
    for confirmed, token in ((False, "disabled"), (True, "good")):
        frames = [label.frame for label in labels if label.face.confirmed == confirmed]
        _fill_frames(painter, axis, frames, top=floor + 1, height=_CONFIRMED_STRIP - 1, colour=theme.colour(token))
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(theme.colour("panel"), 1))
    painter.setBrush(theme.colour("text"))
    y = floor - tallest / 2
    for x in {round(axis.x(label.frame + 0.5)) + 0.5 for label in labels if label.is_corrected}:
        if GUTTER <= x <= GUTTER + axis.width:
            painter.drawPolygon(QPolygonF([QPointF(x - 5, y), QPointF(x, y - 5), QPointF(x + 5, y), QPointF(x, y + 5)]))
    painter.restore()


def _fill_frames(painter: QPainter, axis: Axis, frames: list[int], *, top: int, height: int, colour: QColor) -> None:
    for left, right, _ in _runs(axis.columns(np.array(frames, int), 1)):
        painter.fillRect(GUTTER + left, top, max(2, right - left), height, colour)


def _runs(columns: np.ndarray) -> list[tuple[int, int, int]]:
    """Each stretch of columns that have one whole, positive value: its start, its end and that value."""
    values = np.nan_to_num(columns).astype(int)
    edges = np.flatnonzero(np.diff(values, prepend=0, append=0)).tolist()
    return [(left, right, int(values[left])) for left, right in pairwise(edges) if values[left]]
