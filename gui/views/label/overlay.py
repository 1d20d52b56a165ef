"""What the Label view draws over the image: faces, boxes, suggestions, ignore regions and unfinished gestures."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.labels.gestures import is_done
from faceloupe.gui.views.label.draft import NewFace, Tool
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.views.label.scene import PointIndex, Scene, outline_of
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.boxes import draw_boxes, draw_corners, draw_knobs, draw_region, to_rect
from faceloupe.gui.widgets.canvas.cached import CachedOverlay
from faceloupe.gui.widgets.canvas.crosshair import crosshair
from faceloupe.gui.widgets.canvas.handles import SHADOW, draw_face
from faceloupe.gui.widgets.canvas.text import draw_tag, tint
from faceloupe.gui.widgets.canvas.view import Canvas

_CROWD = 40  # handles and boxes; more are drawn once into an image, and not again for each frame of a drag
_MOST_HANDLES = 600  # on the faces that are not selected; the smaller faces then get plain dots
_SELF_EXPLAINING = 5  # So few landmarks need no name under the mouse: each has its loupe and its colour.


class Target(NamedTuple):
    """What a press would act on. At most one field is set."""

    point: PointIndex | None = None
    edges: tuple[int, ...] = ()  # of the selected box or ignore region
    curve: list[int] | None = None
    suggestion: int | None = None


def _colour(token: str) -> QColor:
    return theme.colour(token, dark=True)


class FaceOverlay:
    """Draws on a canvas, with a painter in image coordinates."""

    def __init__(self, canvas: Canvas, controller: EditController) -> None:
        self.target = Target()  # under the mouse
        self.band: Box | None = None  # being drawn
        self.suggesting = True
        self._canvas = canvas
        self._controller = controller
        self._session = controller.session
        self._scene: Scene | None = None
        self._cached_others = CachedOverlay(canvas, self._draw_others)
        self._cached_for: object = None

    @property
    def scene(self) -> Scene:
        """The faces and suggestions as they were before the gesture that is under way."""
        move = self._controller.move
        faces = move.faces_before if move else self._controller.faces
        suggestions = self._session.selection.suggestions if self.suggesting else ()
        scene = self._scene
        if scene is None or scene.faces is not faces or scene.suggestions is not suggestions:
            scene = self._scene = Scene(faces, suggestions, self._session.scheme)
            self.target = self.target._replace(suggestion=None, point=None)
        return scene

    def selected_box(self) -> Box | None:
        """The box whose edges can be dragged: the selected ignore region, else that of the selected face."""
        controller = self._controller
        if controller.region is not None:
            return controller.regions[controller.region]
        return controller.face.box if controller.face else None

    def draw(self, painter: QPainter, zoom: float) -> None:
        """Draw everything that is finished."""
        controller = self._controller
        scene = self.scene
        painter.save()
        painter.scale(1 / zoom, 1 / zoom)
        self._draw_regions(painter, zoom)
        painter.restore()

        painter.save()
        if scene.points[1:].size / 2 + len(scene.suggestions) > _CROWD:
            if self._cached_for != (scene, controller.face_index):
                self._cached_for = (scene, controller.face_index)
                self._cached_others.forget()
            self._cached_others(painter, zoom)
        else:
            self._draw_others(painter, zoom)
        painter.restore()

        if controller.face:
            self._draw_selected(painter, zoom, controller.face)
        if not controller.move:
            self._draw_target(painter, zoom)

    def draw_unfinished(self, painter: QPainter, zoom: float) -> None:
        """Draw the face or the box that the person is placing, and the boxes that are waiting for their points."""
        controller = self._controller
        if controller.new_face:
            self._draw_new_face(painter, zoom, controller.new_face)
        painter.scale(1 / zoom, 1 / zoom)
        draw_boxes(painter, [to_rect(box, zoom) for box in controller.proposer.waiting_boxes], _colour("accent"))
        if self.band and controller.tool is Tool.REGION:
            draw_region(painter, to_rect(self.band, zoom), _colour("text"))
        elif self.band:
            draw_boxes(painter, [to_rect(self.band, zoom)], _colour("accent"), dashed=controller.tool is not Tool.BOX)

    def _draw_regions(self, painter: QPainter, zoom: float) -> None:
        for index, region in enumerate(self._controller.regions):
            selected = index == self._controller.region
            rect = to_rect(region, zoom)
            draw_region(painter, rect, _colour("accent" if selected else "text"))
            if selected:
                draw_knobs(painter, rect, _colour("accent"))
            if min(rect.width(), 2 * rect.height()) > 70:
                draw_tag(painter, rect.topLeft() + QPointF(4, 4), "Ignored", _colour("text"))

    def _draw_others(self, painter: QPainter, zoom: float) -> None:
        """Draw the suggestions, and every face in view but the selected one."""
        scene = self.scene
        others = self._in_view(scene.outlines)
        others = others[others != self._controller.face_index]
        with_points = others[scene.shows_points(zoom)[others]]
        largest_first = with_points[np.argsort(scene.outlines[with_points, 0] - scene.outlines[with_points, 2])]
        detailed = _MOST_HANDLES // len(self._session.scheme)
        for index in largest_first[:detailed].tolist():
            draw_face(painter, scene.faces[index], zoom, scheme=self._session.scheme, selected=False)

        painter.scale(1 / zoom, 1 / zoom)
        dots = scene.points[largest_first[detailed:]].reshape(-1, 2) * zoom
        dots = dots[np.isfinite(dots[:, 0])]
        painter.setPen(QPen(tint("white", 0.8), 1))
        painter.drawPointsNp(dots[:, 0].copy(), dots[:, 1].copy())
        rects: dict[tuple[bool, bool], list[QRectF]] = {}
        for index, outline in zip(others.tolist(), scene.outlines[others].tolist(), strict=True):
            face = scene.faces[index]
            rects.setdefault((face.box is not None, is_done(face)), []).append(to_rect(outline, zoom))
        for (boxed, done), alike in rects.items():
            draw = draw_boxes if boxed else draw_corners
            draw(painter, alike, _colour("good" if done else "text"))
        suggested = scene.suggested_outlines[self._in_view(scene.suggested_outlines)].tolist()
        faint = tint(_colour("warning"), 0.75)
        draw_boxes(painter, [to_rect(outline, zoom) for outline in suggested], faint, dashed=True)

    def _draw_selected(self, painter: QPainter, zoom: float, face: Face) -> None:
        controller = self._controller
        scheme = self._session.scheme
        active = controller.new_face is None and controller.region is None
        if self.scene.shows_points(zoom)[controller.face_index]:
            picked = controller.picked if active else ()
            draw_face(painter, face, zoom, scheme=scheme, selected=active, picked=picked)
        painter.save()
        painter.scale(1 / zoom, 1 / zoom)
        rect = to_rect(outline_of(face, scheme), zoom)
        several = len(controller.faces) > 1 or controller.whole_face
        accent = _colour("accent")
        if face.box:
            draw_boxes(painter, [rect], accent if several or self.target.edges else tint(accent, 0.6))
            if controller.region is None and (several or self.target.edges):
                draw_knobs(painter, rect, accent)
        elif several:
            draw_corners(painter, [rect], accent, width=2.2)
        painter.restore()

    def _draw_target(self, painter: QPainter, zoom: float) -> None:
        scene = self.scene
        scheme = self._session.scheme
        target = self.target
        face = self._controller.face
        painter.save()
        painter.scale(1 / zoom, 1 / zoom)
        if target.suggestion is not None:
            rect = to_rect(scene.suggested_outlines[target.suggestion].tolist(), zoom)
            draw_boxes(painter, [rect], _colour("warning"))
            text = f"Add · {scene.suggestions[target.suggestion].confidence:.0%}"
            draw_tag(painter, rect.topLeft() - QPointF(0, 3), text, _colour("warning"), anchor=(0, 1))
        elif target.curve and face:
            places = face.points[target.curve] * zoom
            painter.setPen(QPen(tint("white", 0.8), 2))
            painter.drawPolyline(QPolygonF([QPointF(x, y) for x, y in places[np.isfinite(places[:, 0])].tolist()]))
        elif target.point and len(scheme) > _SELF_EXPLAINING:
            at = QPointF(*scene.points[target.point] * zoom) + QPointF(14, 14)
            row = target.point.landmark
            draw_tag(painter, at, scheme.titles[row], QColor(scheme.colours[row]).lighter(125))
        painter.restore()

    def _draw_new_face(self, painter: QPainter, zoom: float, new_face: NewFace) -> None:
        draw_face(painter, new_face.face, zoom, scheme=new_face.scheme)
        landmark = new_face.scheme.landmarks[new_face.remaining[0]]
        colour = QColor(landmark.colour)
        at = QPointF(*new_face.cursor * zoom)
        painter.save()
        painter.scale(1 / zoom, 1 / zoom)
        for pen in (QPen(SHADOW, 3.2), QPen(colour, 1.4)):
            painter.setPen(pen)
            painter.drawLines(crosshair(at, inner=4, outer=16))
        draw_tag(painter, at + QPointF(14, 14), "Eye" if new_face.by_eyes else landmark.title, colour)
        painter.restore()

    def _in_view(self, outlines: np.ndarray) -> np.ndarray:
        """The indices of the outlines that are in view, or near enough for a point outside them to be."""
        canvas = self._canvas
        reach = outlines[:, 2:] - outlines[:, :2]
        low = canvas.to_image(QPointF(0, 0)) - reach
        high = canvas.to_image(QPointF(canvas.width(), canvas.height())) + reach
        return np.flatnonzero(((outlines[:, 2:] >= low) & (outlines[:, :2] <= high)).all(axis=1))
