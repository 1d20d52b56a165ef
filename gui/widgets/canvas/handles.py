"""Drawing landmarks as handles. A handle's shape tells its state, so that colour is free to tell its landmark."""

from enum import StrEnum

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme

SHADOW = QColor(0, 0, 0, 130)
_SKELETON = QColor(255, 255, 255, 70)
# In widget pixels.
_SMALLEST_RADIUS = 2.0
_LARGEST_RADIUS = 5.0
_HALO_GAP = 5


class PointState(StrEnum):
    """What is known of one landmark."""

    PREDICTED = "predicted"
    CONFIRMED = "confirmed"
    MOVED = "moved"
    OCCLUDED = "occluded"
    ABSENT = "absent"


def state_of(face: Face, landmark: int) -> PointState:
    """The state that a landmark's handle and caption show."""
    if np.isnan(face.points[landmark]).any():
        return PointState.ABSENT
    if face.occluded[landmark]:
        return PointState.OCCLUDED
    if face.moved[landmark]:
        return PointState.MOVED
    return PointState.CONFIRMED if face.confirmed else PointState.PREDICTED


def draw_handle(
    painter: QPainter, at: QPointF, state: PointState, *, colour: str | QColor, radius: float, hollow: bool = False
) -> None:
    """Draw a ring if predicted, a disc if confirmed, a diamond if moved or a cross if occluded, in widget pixels."""
    fill = QColor(colour)
    hollow = state == PointState.PREDICTED or (hollow and state == PointState.MOVED)
    across = QPointF(radius, 0)
    down = QPointF(0, radius)
    for pen in (QPen(SHADOW, 3.2), QPen(fill, 1.8)):
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush if hollow else fill)
        if state == PointState.OCCLUDED:
            arms = ((across + down) * 0.8, (across - down) * 0.8)
            painter.drawLines([QLineF(at - arm, at + arm) for arm in arms])
        elif state == PointState.MOVED:
            painter.drawPolygon(QPolygonF([at - across, at - down, at + across, at + down]))
        elif state == PointState.CONFIRMED:
            painter.drawEllipse(at, 0.55 * radius, 0.55 * radius)
        elif state == PointState.PREDICTED:
            painter.drawEllipse(at, radius, radius)
    if hollow:
        centre_dot = QRectF(at.x() - 0.75, at.y() - 0.75, 1.5, 1.5)
        painter.fillRect(centre_dot, fill)


def draw_face(
    painter: QPainter,
    face: Face,
    zoom: float,
    *,
    scheme: Scheme,
    selected: bool = True,
    active: int | None = None,
) -> None:
    """Draw a face's handles with a painter in image coordinates. The landmark that is `active` gets a halo."""
    present = np.isfinite(face.points).all(axis=1)
    if not present.any():
        return
    radius = _handle_radius(face.points[present], zoom)
    positions = [QPointF(x, y) for x, y in (face.points * zoom).tolist()]
    painter.save()
    painter.scale(1 / zoom, 1 / zoom)  # so that handles keep their size on screen
    if selected:
        edges = [(one, other) for one, other in scheme.skeleton if present[one] and present[other]]
        painter.setPen(QPen(_SKELETON, 1))
        painter.drawLines([QLineF(positions[one], positions[other]) for one, other in edges])
    else:
        painter.setOpacity(0.65 * painter.opacity())
    for landmark in np.flatnonzero(present).tolist():
        state = state_of(face, landmark)
        draw_handle(painter, positions[landmark], state, colour=scheme.colours[landmark], radius=radius)
    if active is not None and present[active]:
        _draw_halo(painter, positions[active], radius + _HALO_GAP)
    painter.restore()


def _handle_radius(points: np.ndarray, zoom: float) -> float:
    """A radius at which the handles of a small face do not hide it."""
    if len(points) < 2:
        return _LARGEST_RADIUS
    extent = float(np.ptp(points, axis=0).max()) * zoom
    return min(max(extent / 12, _SMALLEST_RADIUS), _LARGEST_RADIUS)


def _draw_halo(painter: QPainter, at: QPointF, radius: float) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(SHADOW, 3), QPen(QColor("white"), 1.3)):
        painter.setPen(pen)
        painter.drawEllipse(at, radius, radius)
