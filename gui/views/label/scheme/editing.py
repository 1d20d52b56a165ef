"""The scheme editor's edits, each of which is one undo step."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data import scheme_edits
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.scheme_files import SchemeError
from faceloupe.core.labels import gestures
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.views.label.scheme.mean_places import MeanPlaces


class SchemeEditor:
    """Changes the folder's scheme. It works on the landmarks that are picked, in the order of picking."""

    def __init__(self, controller: EditController) -> None:
        self._controller = controller
        self._session = controller.session
        self._mean_places = MeanPlaces(controller)

    @property
    def picked_ids(self) -> list[str]:
        """The ids of the picked landmarks."""
        return [self._session.scheme.ids[row] for row in self._controller.picked]

    def add_at(self, point: np.ndarray) -> None:
        """Add a landmark at its place on the selected face, which is then its first label."""
        session = self._session
        controller = self._controller
        face = controller.face
        file = session.navigation.file
        if face is None:
            session.notify("A landmark is added on a face. Go to an image with one, or draw a box round one.")
            return
        if not (controller.can_edit() and file and session.store):
            return
        place = self._mean_places.of(face, point)
        try:
            scheme = scheme_edits.add_landmark(session.scheme, (place.real, place.imag))
        except SchemeError as error:
            self._refuse(error)
            return
        scheme = scheme_edits.pair_by_place(scheme, scheme.ids[-1])
        entry = gestures.add_landmark(session.store.entry(file), controller.faces, controller.face_index, point)
        if session.labels.apply(Edit("Add landmark", {file: entry}, controller.face_index, scheme=scheme)):
            controller.pick(len(scheme) - 1)

    def rename(self, landmark_id: str, title: str) -> None:
        """Give a landmark another title and name, and pair it with its namesake on the other side."""

        def renamed(scheme: Scheme) -> Scheme:
            return scheme_edits.pair_by_name(scheme_edits.rename(scheme, landmark_id, title), landmark_id)

        self._change("Rename landmark", renamed)

    def set_group(self, ids: list[str], group: str) -> None:
        """Put landmarks in a group, or in none."""
        self._change("Group landmarks", lambda scheme: scheme_edits.set_group(scheme, ids, group))

    def move(self, by: int) -> None:
        """Move the picked landmarks up or down the order."""
        rows = sorted(self._controller.picked)
        ids = [self._session.scheme.ids[row] for row in rows]
        if rows:
            self._change("Reorder landmarks", lambda scheme: scheme_edits.reorder(scheme, ids, rows[0] + by))

    def join(self, *, closed: bool) -> None:
        """Join the picked landmarks into a curve."""
        self._change("Join into a curve", lambda scheme: scheme_edits.join(scheme, self.picked_ids, closed=closed))

    def unjoin(self) -> None:
        """Take the picked landmarks out of their curves."""
        self._change("Take out of curves", lambda scheme: scheme_edits.unjoin(scheme, self.picked_ids))

    def toggle_pair(self) -> None:
        """Pair two picked landmarks as mirror images, or put one on the midline. If that is so already, undo it."""
        ids = self.picked_ids
        if self.is_paired():
            self._change("Unpair landmarks", lambda scheme: scheme_edits.unpair(scheme, ids))
        elif ids:
            self._change("Pair landmarks", lambda scheme: scheme_edits.pair(scheme, ids[0], ids[-1]))

    def is_paired(self) -> bool:
        """Whether the one picked landmark has a mirror, or the two picked are each other's."""
        picked = [self._session.scheme.landmarks[row] for row in self._controller.picked]
        if len(picked) == 1:
            return bool(picked[0].mirror)
        return len(picked) == 2 and picked[0].mirror == picked[1].id

    def retire(self) -> None:
        """Take the picked landmarks out of use."""
        ids = self.picked_ids
        if ids and self._change(f"Retire {counted(len(ids), 'landmark')}", lambda old: scheme_edits.retire(old, ids)):
            self._session.notify("Retired. The labels are kept, and come back with the landmark.")

    def restore(self, landmark_id: str) -> None:
        """Bring a retired landmark back."""
        if self._change("Bring back landmark", lambda scheme: scheme_edits.restore(scheme, landmark_id)):
            self._controller.pick(len(self._session.scheme) - 1)

    def use(self, chosen: Scheme) -> None:
        """Change to another scheme. The person's own landmarks that it lacks are retired, so they can come back."""
        old = self._session.scheme
        known = {landmark.id for landmark in chosen.landmarks + chosen.retired}
        own = [landmark for landmark in old.landmarks + old.retired if scheme_edits.is_own(landmark)]
        retired = (*chosen.retired, *(landmark for landmark in own if landmark.id not in known))
        if self._change(f"Change to the scheme {chosen.name}", lambda _: replace(chosen, retired=retired)):
            new = len(set(chosen.ids) - set(old.ids))
            self._session.notify(f"{counted(len(chosen), 'landmark')}, {new:,} of them new. No label is lost.")

    def _change(self, title: str, change: Callable[[Scheme], Scheme]) -> bool:
        self._controller.end_move()
        try:
            scheme = change(self._session.scheme)
        except SchemeError as error:
            self._refuse(error)
            return False
        if scheme == self._session.scheme:
            return False
        return self._session.labels.apply(Edit(title, face=self._controller.face_index, scheme=scheme))

    def _refuse(self, error: SchemeError) -> None:
        self._session.notify(f"Nothing was changed: {error}.")
