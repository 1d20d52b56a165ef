"""Picking landmarks by key: the next, the least sure, or a whole curve or group."""

import numpy as np

from faceloupe.core.data.expected import expected_points
from faceloupe.core.data.faces import Face, Prediction
from faceloupe.gui.views.label.edit_controller import EditController


def least_sure_first(face: Face, prediction: Prediction | None) -> list[int]:
    """The points that the person has not placed, those to do first, and then by the model's confidence in each."""
    confidences = prediction.point_confidence if prediction else np.ones(len(face.points))
    order = np.lexsort((confidences, ~face.todo))
    untouched = ~face.moved & np.isfinite(face.points[:, 0])
    return order[untouched[order]].tolist()


class Picker:
    """Changes what is picked, and brings it into view."""

    def __init__(self, controller: EditController) -> None:
        self._controller = controller
        self._session = controller.session
        self._visited: set[int] = set()  # by `pick_least_sure`, on the selected face
        for signal in (self._session.navigation.image_changed, self._session.selection.changed):
            signal.connect(lambda: self._visited.clear())

    def step(self, by: int) -> None:
        """Pick the next or previous landmark, going round at the ends."""
        current = self._controller.landmark
        row = min(by, 0) if current is None else current + by
        self._show(row % len(self._session.scheme))

    def pick_least_sure(self) -> None:
        """Pick the least sure point that has been neither placed nor visited in this way."""
        face = self._controller.face
        if face is None:
            return
        order = least_sure_first(face, self._session.selection.prediction)
        if not order:
            self._session.notify("This face has no point that you have not placed.")
            return
        if self._visited.issuperset(order):
            self._visited.clear()
        row = next(row for row in order if row not in self._visited)
        self._visited.add(row)
        self._show(row)

    def pick_curve(self) -> None:
        """Pick the curve through the picked point or, if that is picked already, its next."""
        landmark = self._controller.landmark
        curves = [rows for rows in self._session.scheme.curve_rows if landmark in rows]
        picked = set(self._controller.picked)
        current = next((index for index, rows in enumerate(curves) if set(rows) == picked), -1)
        self._widen(curves[(current + 1) % len(curves)] if curves else [], "on no curve")

    def pick_group(self) -> None:
        """Pick the group of the picked point."""
        landmark = self._controller.landmark
        groups = self._session.scheme.groups.values()
        self._widen(next((rows for rows in groups if landmark in rows), []), "in no group")

    def _widen(self, rows: list[int], lack: str) -> None:
        landmark = self._controller.landmark
        if landmark is None:
            self._session.notify("Pick a point first, by its number or with a click.")
        elif rows:
            self._controller.pick_several([*(row for row in rows if row != landmark), landmark])
        else:
            self._session.notify(f"“{self._session.scheme.titles[landmark]}” is {lack}.")

    def _show(self, row: int) -> None:
        controller = self._controller
        controller.pick(row)
        if controller.face:
            controller.steered.emit(expected_points(controller.face, self._session.scheme)[row])
