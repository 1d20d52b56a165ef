"""The edits that take one key: confirming, marking, deleting."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from faceloupe.core.data.faces import Face
from faceloupe.core.detection.proposals import refitted
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry, Mark
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.views.label.edit_controller import EditController

Gesture = Callable[[Entry, Sequence[Face], int], Entry]  # given the entry, the faces shown and the selected one
PointGesture = Callable[[Entry, Sequence[Face], int, int], Entry]  # given the picked landmark too


class KeyEditor:
    """Applies one-key edits. Nothing is confirmed or marked unless its image is on screen, however fast keys come."""

    def __init__(self, controller: EditController) -> None:
        self._controller = controller
        self._session = controller.session

    def confirm(self) -> None:
        """Confirm the selected face, then go to the next unconfirmed one, or to the next image."""
        controller = self._controller
        if controller.new_face:
            controller.place(controller.new_face.cursor)
        elif controller.proposer.busy:
            self._session.notify("The model is still placing this face.")
        elif controller.face is not None:
            if self._edit("Confirm face", gestures.confirm):
                self._next_unconfirmed()
        elif self._current_mark():
            self._next_image()
        elif self._session.navigation.picture:
            self._session.notify("There is no face to confirm.")

    def confirm_all(self) -> None:
        """Confirm every face of the image, and go to the next image."""
        if self._controller.new_face or self._controller.proposer.busy:
            return
        if self._edit_face("Confirm faces", lambda entry, faces, index: gestures.confirm(entry, faces)):
            self._next_image()

    def unconfirm(self) -> None:
        """Take back the confirmation of the selected face."""
        face = self._controller.face
        if face and face.confirmed:
            self._change_face("Unconfirm face", lambda face: replace(face, confirmed=False))

    def swap_sides(self) -> None:
        """Give each point its mirror partner's name."""
        order = self._session.scheme.mirror

        def swapped(face: Face) -> Face:
            return replace(
                face,
                points=face.points[order],
                occluded=face.occluded[order],
                moved=face.moved[order],
            )

        self._change_face("Swap sides", swapped)

    def refit(self) -> None:
        """Let the model place again the points that the person has not moved."""
        controller = self._controller
        controller.end_move()
        face = controller.face
        model = self._session.prelabeller.model
        if face and model and controller.can_edit():
            controller.propose("Predict again", face, lambda grey: refitted(grey, model, face))

    def toggle_occluded(self) -> None:
        """Say that the picked point is hidden, or that it is not."""
        self._toggle_point("occluded", gestures.toggle_occluded)

    def toggle_absent(self) -> None:
        """Take the picked point away or put it back. While placing a new face, leave its next point out."""
        if self._controller.new_face:
            self._controller.place(None)
        else:
            self._toggle_point("absent", partial(gestures.toggle_absent, scheme=self._session.scheme))

    def delete_face(self) -> None:
        """Delete the selected face."""
        self._edit_face("Delete face", gestures.delete_face)

    def clear(self) -> None:
        """Remove the person's work on this image, so that it shows the model's faces again."""
        self._edit("Clear labels", lambda entry, faces, index: Entry())

    def toggle_mark(self, mark: Mark) -> None:
        """Set a mark and go on, or lift it and stay."""
        title = f"Mark as {mark.name.replace('_', ' ').lower()}"
        applied = self._edit(title, lambda entry, faces, index: gestures.toggle_mark(entry, faces, mark))
        if applied and self._current_mark() is mark:
            self._next_image()

    def _current_mark(self) -> Mark:
        store = self._session.store
        file = self._session.navigation.file
        return store.entry(file).mark if store and file else Mark.NONE

    def _toggle_point(self, word: str, toggle: PointGesture) -> None:
        landmark = self._controller.landmark
        if landmark is None:
            self._session.notify(f"Pick the point that is {word} first, by its number or with a click.")
            return
        title = f"{self._session.scheme.titles[landmark]} {word}"
        self._edit_face(title, lambda entry, faces, index: toggle(entry, faces, index, landmark))

    def _change_face(self, title: str, change: Callable[[Face], Face]) -> None:
        def gesture(entry: Entry, faces: Sequence[Face], index: int) -> Entry:
            return gestures.with_face(entry, faces, index, change(faces[index]))

        self._edit_face(title, gesture)

    def _edit_face(self, title: str, gesture: Gesture) -> bool:
        return self._controller.face is not None and self._edit(title, gesture)

    def _edit(self, title: str, gesture: Gesture) -> bool:
        self._controller.end_move()
        store = self._session.store
        file = self._session.navigation.file
        if not (self._controller.can_edit() and store and file):
            return False
        selection = self._session.selection
        entry = gesture(store.entry(file), selection.faces, selection.face_index)
        return self._session.labels.apply(Edit(title, {file: entry}, selection.face_index))

    def _next_unconfirmed(self) -> None:
        selection = self._session.selection
        unconfirmed = [index for index, face in enumerate(selection.faces) if not face.confirmed]
        later = [index for index in unconfirmed if index > selection.face_index]
        if unconfirmed:
            selection.select_face((later or unconfirmed)[0])
        else:
            self._next_image()

    def _next_image(self) -> None:
        if self._session.queue.active:
            self._session.queue.advance()
        else:
            self._session.navigation.step(1)
