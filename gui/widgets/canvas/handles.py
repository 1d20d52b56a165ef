"""How an editable landmark looks. Its shape tells its state, so that colour is free to tell which landmark it is."""

from enum import StrEnum

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS

SHADOW = QColor(0, 0, 0, 130)


class PointState(StrEnum):
    """What is known of one landmark."""

    PREDICTED = "predicted"
    CONFIRMED = "confirmed"
    MOVED = "moved"
    OCCLUDED = "occluded"
    ABSENT = "absent"


def state_of(face: Face, landmark: int) -> PointState:
    """The state that a landmark's mark and caption show."""
    if np.isnan(face.points[landmark]).any():
        return PointState.ABSENT
    if face.occluded[landmark]:
        return PointState.OCCLUDED
    if face.moved[landmark]:
        return PointState.MOVED
    return PointState.CONFIRMED if face.confirmed else PointState.PREDICTED


def draw_mark(
    painter: QPainter, at: QPointF, landmark: int, state: PointState, radius: float, *, hollow: bool = False
) -> None:
    """A ring if predicted, a disc if confirmed, a diamond if moved, a cross if occluded. In widget coordinates."""
    colour = QColor(FIVE_POINTS.colours[landmark])
    hollow = state == PointState.PREDICTED or (hollow and state == PointState.MOVED)
    across, down = QPointF(radius, 0), QPointF(0, radius)
    for pen in (QPen(SHADOW, 3.2), QPen(colour, 1.8)):
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush if hollow else colour)
        if state == PointState.OCCLUDED:
            painter.drawLines([QLineF(at - arm, at + arm) for arm in ((across + down) * 0.8, (across - down) * 0.8)])
        elif state == PointState.MOVED:
            painter.drawPolygon(QPolygonF([at - across, at - down, at + across, at + down]))
        elif state == PointState.CONFIRMED:
            painter.drawEllipse(at, 0.55 * radius, 0.55 * radius)
        elif state == PointState.PREDICTED:
            painter.drawEllipse(at, radius, radius)
    if hollow:
        painter.fillRect(QRectF(at.x() - 0.75, at.y() - 0.75, 1.5, 1.5), colour)


def draw_face(painter: QPainter, face: Face, zoom: float, *, selected: bool = True, active: int | None = None) -> None:
    """Draw with a painter in image coordinates; marks keep their size on screen. `active` gets a halo."""
    present = np.isfinite(face.points).all(axis=1)
    if not present.any():
        return
    extent = float(np.ptp(face.points[present], axis=0).max()) * zoom if present.sum() > 1 else np.inf
    radius = min(max(extent / 12, 2.0), 5.0)
    at = [QPointF(x, y) for x, y in (face.points * zoom).tolist()]
    painter.save()
    painter.scale(1 / zoom, 1 / zoom)
    if selected:
        painter.setPen(QPen(QColor(255, 255, 255, 70), 1))
        painter.drawLines(
            [QLineF(at[one], at[other]) for one, other in FIVE_POINTS.skeleton if present[[one, other]].all()]
        )
    else:
        painter.setOpacity(0.65 * painter.opacity())
    for landmark in np.flatnonzero(present).tolist():
        draw_mark(painter, at[landmark], landmark, state_of(face, landmark), radius)
    if active is not None and present[active]:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in (QPen(SHADOW, 3), QPen(QColor("white"), 1.3)):
            painter.setPen(pen)
            painter.drawEllipse(at[active], radius + 5, radius + 5)
    painter.restore()
