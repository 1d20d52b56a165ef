"""Choosing what Inspect explains: a face or a place by a click, or the image's next mistake."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Face
from faceloupe.core.detection.trace import FaceTrace
from faceloupe.core.evaluation.passage import box_of, nearest_box
from faceloupe.gui.session import Session
from faceloupe.gui.views.inspect.controller import InspectController


class FacePicker(QObject):
    """Selects a face of the session, or sets the controller's spot where the session has none."""

    picked = Signal()

    def __init__(self, session: Session, controller: InspectController) -> None:
        super().__init__(controller)
        self._session = session
        self._controller = controller

    def pick(self, point: np.ndarray) -> bool:
        """Explain what is at a point of the active pane. False if that is the found face that is explained already."""
        pane = self._controller.active
        if not (pane.drawings and pane.experiment):
            return True
        traced = pane.drawings.traced
        to_picture = geometry.invert(pane.experiment.to_input)
        point = geometry.apply(to_picture, point)
        faces = self._session.selection.faces
        boxes = np.array([box_of(face, traced.scheme) or (np.nan,) * 4 for face in faces]).reshape(-1, 4)
        index = nearest_box(boxes, point)
        if index is None:
            self._explain(point)
        elif faces[index] is pane.experiment.subject.face and traced.face:
            return False
        else:
            self._explain(faces[index])
        return True

    def step_mistake(self) -> None:
        """Explain the next missed label or false face of the image."""
        pane = self._controller.active
        if not (pane.drawings and pane.experiment):
            return
        traced = pane.drawings.traced
        mistakes = traced.mistakes
        # The traced labels may have been turned and scaled, but are in the order of the experiment's.
        as_shown = dict(zip(traced.subject.labels, pane.experiment.subject.labels, strict=True))
        missed = {as_shown[label] for label in mistakes.missed}
        in_order: list[Face | FaceTrace] = [face for face in self._session.selection.faces if face in missed]
        in_order += mistakes.false
        if not in_order:
            self._session.notify("This image has no missed label and no false face.")
            return
        current = traced.passage.found or pane.experiment.subject.face
        following = in_order[(in_order.index(current) + 1) % len(in_order) if current in in_order else 0]
        if isinstance(following, Face):
            self._explain(following)
        elif box := box_of(following.prediction, traced.scheme):
            self._explain(geometry.apply(geometry.invert(pane.experiment.to_input), np.array(box.centre)))

    def _explain(self, what: Face | np.ndarray) -> None:
        selection = self._session.selection
        if isinstance(what, Face):
            selection.select_face(selection.faces.index(what))
        self._controller.spot = None if isinstance(what, Face) else what
        self.picked.emit()
