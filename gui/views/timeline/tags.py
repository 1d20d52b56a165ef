"""The tags over a frame's faces that say which lane of the timeline each belongs to."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter

from faceloupe.core.data.faces import Face
from faceloupe.core.tracking.clip import track_colour
from faceloupe.core.tracking.poses import pose_of
from faceloupe.gui.session import Session
from faceloupe.gui.widgets.canvas.text import draw_tag

_GAP = 5  # widget pixels


def draw_track_tags(painter: QPainter, zoom: float, *, session: Session, faces: Sequence[Face]) -> None:
    """Name each face's track, with a painter in image coordinates. A video of one person needs none."""
    clip = session.footage.clip
    if clip is None or len(clip.numbers) < 2:
        return
    painter.save()
    painter.scale(1 / zoom, 1 / zoom)
    for face in faces:
        if face.track is None:
            continue
        centre, axis = pose_of(face, session.scheme)
        top = face.box.top if face.box else centre.imag - 1.5 * abs(axis)
        at = QPointF(centre.real * zoom, top * zoom - _GAP)
        draw_tag(painter, at, f"Track {face.track}", QColor(track_colour(face.track)), anchor=(0.5, 1))
    painter.restore()
