"""Drawing landmarks as handles. A handle's shape tells its state, so that colour is free to tell its landmark."""

from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap, QPolygonF

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.shapes import to_complex
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.text import tint

SHADOW = QColor(0, 0, 0, 130)
_LINK = QColor(255, 255, 255, 70)
# In widget pixels.
LARGEST_RADIUS = 5.0
_SMALLEST_RADIUS = 2.0
_SMALLEST_DOT = 1.0
_HALO_GAP = 5

_MANY_LANDMARKS = 20  # from here on, the model's points are drawn with a thin line, which hides less and is quicker
_RADIUS_PER_SPACING = 0.3


class PointState(StrEnum):
    """What is known of one landmark."""

    PREDICTED = "predicted"
    CONFIRMED = "confirmed"
    MOVED = "moved"
    TO_DO = "to do"
    OCCLUDED = "occluded"
    ABSENT = "absent"


def states_of(face: Face) -> list[PointState]:
    """The state that each landmark's handle and caption show."""
    states = np.full(len(face.points), PointState.CONFIRMED if face.confirmed else PointState.PREDICTED, object)
    states[face.moved] = PointState.MOVED
    if face.confirmed:  # On other faces, every point is still to be looked at.
        states[face.todo] = PointState.TO_DO
    states[face.occluded] = PointState.OCCLUDED
    states[np.isnan(face.points).any(axis=1)] = PointState.ABSENT
    return [PointState(state) for state in states]


def state_of(face: Face, landmark: int) -> PointState:
    """The state of one landmark."""
    return states_of(face)[landmark]


def draw_handle(
    painter: QPainter, at: QPointF, state: PointState, *, colour: str | QColor, radius: float, hollow: bool = False
) -> None:
    """Draw a ring if predicted, a disc if confirmed, a diamond if moved, a square if to do or a cross if occluded."""
    fill = QColor(colour)
    hollow = state in (PointState.PREDICTED, PointState.TO_DO) or (hollow and state == PointState.MOVED)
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
        elif state == PointState.TO_DO:
            painter.drawRect(QRectF(at - across - down, at + across + down))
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
    picked: Collection[int] = (),
) -> None:
    """Draw a face's handles with a painter in image coordinates. The landmarks that are `picked` get a halo."""
    present = np.isfinite(face.points).all(axis=1)
    if not present.any():
        return
    places = face.points * zoom
    positions = positions_of(places, np.flatnonzero(present).tolist())
    radius = handle_radius(places, scheme)
    painter.save()
    painter.scale(1 / zoom, 1 / zoom)  # so that handles keep their size on screen
    if selected:
        draw_lines(painter, positions, scheme)
    else:
        painter.setOpacity(0.65 * painter.opacity())
    draw_handles(painter, positions, states_of(face), scheme=scheme, radius=radius)
    halos = [positions[row] for row in picked if row in positions]
    draw_halos(painter, halos, radius + (_HALO_GAP if len(halos) == 1 else 2))
    painter.restore()


def positions_of(places: np.ndarray, rows: Iterable[int]) -> dict[int, QPointF]:
    """Some rows of an array of widget positions, for drawing."""
    pairs = places.tolist()
    return {row: QPointF(*pairs[row]) for row in rows}


def draw_lines(painter: QPainter, positions: Mapping[int, QPointF], scheme: Scheme) -> None:
    """Draw a scheme's links faintly and its curves in colour, wherever both ends have a position."""
    links = [(_LINK, scheme.rows_of(link)) for link in scheme.links]
    curves = [(tint(scheme.colours[rows[1]], 0.7), rows) for rows in scheme.curve_rows]
    for colour, rows in links + curves:
        pairs = [(start, end) for start, end in pairwise(rows) if start in positions and end in positions]
        if pairs:
            painter.setPen(QPen(colour, 1))
            painter.drawLines([QLineF(positions[start], positions[end]) for start, end in pairs])


def draw_handles(
    painter: QPainter, positions: Mapping[int, QPointF], states: list[PointState], *, scheme: Scheme, radius: float
) -> None:
    """Draw the handles of the landmarks that have a position, in widget pixels."""
    thin: dict[tuple[str, PointState], list[QPointF]] = {}
    for row, at in positions.items():
        if len(scheme) >= _MANY_LANDMARKS and states[row] not in (PointState.MOVED, PointState.OCCLUDED):
            thin.setdefault((scheme.colours[row], states[row]), []).append(at)
        else:
            draw_handle(painter, at, states[row], colour=scheme.colours[row], radius=max(radius, _SMALLEST_RADIUS))
    for (colour, state), centres in thin.items():
        _draw_thin_handles(painter, centres, state, colour=QColor(colour), radius=radius)


def draw_halos(painter: QPainter, centres: Iterable[QPointF], radius: float) -> None:
    """Ring the handles that are picked."""
    centres = list(centres)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    pens = [QPen(SHADOW, 3), QPen(QColor("white"), 1.3)] if len(centres) == 1 else [QPen(QColor("white"), 1)]
    for pen in pens:
        painter.setPen(pen)
        for at in centres:
            painter.drawEllipse(at, radius, radius)


def handle_radius(places: np.ndarray, scheme: Scheme, *, largest: float = LARGEST_RADIUS) -> float:
    """A radius at which handles at `places`, (landmarks, 2) in widget pixels, hide neither each other nor the face."""
    present = np.isfinite(places[:, 0])
    mean_extent = np.ptp(scheme.mean_shape[present], axis=0).max() if present.any() else 0
    if mean_extent == 0:
        return largest
    face_size = float(np.ptp(places[present], axis=0).max() / mean_extent)
    radius = face_size * min(0.09, _RADIUS_PER_SPACING * _close_spacing(scheme))
    smallest = _SMALLEST_DOT if len(scheme) >= _MANY_LANDMARKS else _SMALLEST_RADIUS
    return min(max(radius, smallest), largest)


@lru_cache(maxsize=64)
def swatch(colour: str) -> QIcon:
    """A dot of a landmark's colour, for lists and menus."""
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        theme.draw_icon(painter, pixmap.rect().adjusted(8, 8, -8, -8), "circle", QColor(colour))
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def _draw_thin_handles(
    painter: QPainter, centres: list[QPointF], state: PointState, *, colour: QColor, radius: float
) -> None:
    if state is PointState.CONFIRMED or radius < _SMALLEST_RADIUS:
        painter.setPen(QPen(SHADOW, 1) if radius >= _SMALLEST_RADIUS else Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        radius = max(0.75 * radius, min(radius + 0.3, 1.8))
    else:
        painter.setPen(QPen(colour, 1))
        painter.setBrush(QColor(0, 0, 0, 90))
    if state is PointState.TO_DO:
        painter.drawRects([QRectF(at.x() - radius, at.y() - radius, 2 * radius, 2 * radius) for at in centres])
        return
    for at in centres:
        painter.drawEllipse(at, radius, radius)


@lru_cache(maxsize=4)
def _close_spacing(scheme: Scheme) -> float:
    """The distance from a landmark to its nearest neighbour in the scheme's denser parts, in face sizes."""
    shape = to_complex(scheme.mean_shape)
    distances = np.abs(shape[:, None] - shape)
    np.fill_diagonal(distances, np.inf)
    return float(np.quantile(distances.min(axis=1), 0.3, method="lower"))
