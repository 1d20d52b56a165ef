"""Taking a click on the selected face to its place on the mean face."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject

from faceloupe.core.data.expected import pose_of
from faceloupe.core.data.faces import Face
from faceloupe.core.data.shapes import MEAN_SHAPE
from faceloupe.core.media.pyramid import build_pyramid
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.label.draft import Tool
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.widgets.canvas.picture import Picture

ToMeanFace = Callable[[complex], complex]


class MeanPlaces(QObject):
    """Reads the selected face's shape while landmarks are being added, so that a turned face gives the same places."""

    def __init__(self, controller: EditController) -> None:
        super().__init__(controller)
        self._controller = controller
        self._worker = Worker(self)
        self._read_for: object = None
        self._to_mean_face: ToMeanFace | None = None
        controller.changed.connect(self._prepare)

    def of(self, face: Face, point: np.ndarray) -> complex:
        """The place of an image point on the selected face. Until its shape has been read, its pose stands in."""
        if self._to_mean_face:
            return self._to_mean_face(complex(*point))
        centre, axis = pose_of(face, self._controller.session.scheme)
        return (complex(*point) - centre) / axis

    def _prepare(self) -> None:
        controller = self._controller
        picture = controller.session.navigation.picture
        face = controller.face
        wanted = (picture, controller.face_index, len(controller.faces)) if controller.tool is Tool.LANDMARK else None
        if wanted == self._read_for:
            return
        self._read_for = wanted
        self._to_mean_face = None
        self._worker.cancel()
        if wanted and picture and picture.complete and face:
            centre, axis = pose_of(face, controller.session.scheme)
            self._worker.request(partial(_read_shape, picture, centre + axis * MEAN_SHAPE), self._keep)

    def _keep(self, to_mean_face: ToMeanFace) -> None:
        self._to_mean_face = to_mean_face


def _read_shape(picture: Picture, five: np.ndarray) -> ToMeanFace:
    from faceloupe.core.detection.dense.frontal import place_on_mean_face
    from faceloupe.core.detection.dense.reference import find_reference

    return partial(place_on_mean_face, find_reference(build_pyramid(picture.grey), five, rough=True))
