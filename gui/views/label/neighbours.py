"""Letting a dragged point's untouched neighbours follow it."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.labels.gestures import follows_drags
from faceloupe.gui.session import Session
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.label.draft import PointMove, Refit
from faceloupe.gui.widgets.canvas.picture import Picture

if TYPE_CHECKING:
    from faceloupe.core.media.pyramid import Pyramid


class Neighbours(QObject):
    """Prepares a drag's refit off the UI thread. Until it is ready, the dragged points move alone."""

    refitted = Signal()

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.enabled = True
        self._session = session
        self._worker = Worker(self)
        self._pyramid: tuple[Picture, Pyramid] | None = None  # of the picture that was last dragged on
        session.navigation.image_changed.connect(self._forget)

    def follow(self, move: PointMove) -> None:
        """Give a move its refit, if the model is for many points and the face has any that may follow."""
        model = self._session.prelabeller.model
        picture = self._session.navigation.picture
        # The five points lie too far apart for one's error to say much about another's.
        stage = model.dense if model and set(move.scheme.ids) != set(FIVE_POINTS.ids) else None
        if not (self.enabled and move.rows and stage and picture and picture.complete):
            return
        face = move.faces_before[move.face_index]
        held = ~follows_drags(face)
        held[move.rows] = True
        if held.all() or stage.scheme.ids != move.scheme.ids or np.isnan(face.points[move.rows]).any():
            return
        known = self._pyramid[1] if self._pyramid and self._pyramid[0] is picture else None

        def prepare() -> tuple["Pyramid", Refit]:
            from faceloupe.core.media.pyramid import build_pyramid  # Numba must not delay the first picture.

            pyramid = known or build_pyramid(picture.grey)
            return pyramid, stage.start_drag(pyramid, face.points, held)

        self._worker.request(prepare, partial(self._start, move, picture))

    def _start(self, move: PointMove, picture: Picture, prepared: tuple["Pyramid", Refit]) -> None:
        pyramid, move.refit = prepared
        self._pyramid = picture, pyramid
        if move.shift is not None:
            move.shift_to(move.shift)
            self.refitted.emit()

    def _forget(self) -> None:
        self._worker.cancel()
        self._pyramid = None
