"""The edits that take one key: confirming, marking, deleting."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.proposals import refitted
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry, Mark
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.views.label.edit_controller import EditController

Gesture = Callable[[Entry, Sequence[Face], int], Entry]  # given the entry, the faces shown and the selected one


class Editor:
    """Nothing is confirmed or marked unless its image is on screen, however fast the keys come."""

    def __init__(self, pointer: EditController) -> None:
        self._pointer, self._session = pointer, pointer.session

    def confirm(self) -> None:
        """Confirm the selected face, then go to the next unconfirmed one, or to the next image."""
        session, pointer = self._session, self._pointer
        if pointer.placing:
            pointer.place(pointer.placing.cursor)
        elif pointer.proposer.busy:
            session.notify("The model is still placing this face.")
        elif pointer.face is None:
            if session.store and session.navigation.file and session.store.entry(session.navigation.file).mark:
                self._go_on()
            elif session.navigation.picture:
                session.notify("There is no face to confirm.")
        elif self._edit("Confirm face", gestures.confirm):
            waiting = [index for index, face in enumerate(session.selection.faces) if not face.confirmed]
            if waiting:
                session.selection.select_face(
                    next((index for index in waiting if index > session.selection.face_index), waiting[0])
                )
            else:
                self._go_on()

    def confirm_all(self) -> None:
        ready = not (self._pointer.placing or self._pointer.proposer.busy)
        if ready and self._edit_face("Confirm faces", lambda entry, faces, face: gestures.confirm(entry, faces)):
            self._go_on()

    def unconfirm(self) -> None:
        if (face := self._pointer.face) and face.confirmed:
            self._change("Unconfirm face", lambda face: replace(face, confirmed=False))

    def swap_sides(self) -> None:
        """Give each point its mirror partner's name."""
        swap = FIVE_POINTS.mirror
        self._change(
            "Swap sides", lambda face: Face(face.points[swap], face.occluded[swap], face.moved[swap], face.confirmed)
        )

    def refit(self) -> None:
        """Let the model place again the points that the person has not moved."""
        self._pointer.end_move()
        face, model = self._pointer.face, self._session.prelabeller.model
        if face and model and self._pointer.can_edit():
            self._pointer.propose("Predict again", face, lambda grey: refitted(grey, model, face))

    def toggle_occluded(self) -> None:
        self._toggle_point("occluded", gestures.toggle_occluded)

    def toggle_absent(self) -> None:
        if self._pointer.placing:
            self._pointer.place(None)
        else:
            self._toggle_point("absent", gestures.toggle_absent)

    def delete_face(self) -> None:
        self._edit_face("Delete face", gestures.delete_face)

    def clear(self) -> None:
        """Remove the person's work on this image, so that it shows the model's faces again."""
        self._edit("Clear labels", lambda entry, faces, face: Entry())

    def toggle_mark(self, mark: Mark) -> None:
        """Set a mark and go on, or lift it and stay."""
        session = self._session
        title = f"Mark as {mark.name.replace('_', ' ').lower()}"
        done = self._edit(title, lambda entry, faces, face: gestures.toggle_mark(entry, faces, mark))
        if (
            done
            and session.store
            and session.navigation.file
            and session.store.entry(session.navigation.file).mark is mark
        ):
            self._go_on()

    def _toggle_point(self, word: str, toggle: Callable[[Entry, Sequence[Face], int, int], Entry]) -> None:
        landmark = self._pointer.landmark
        if landmark is None:
            self._session.notify(f"Pick the point that is {word} first, by its number or with a click.")
        else:
            title = f"{FIVE_POINTS.titles[landmark]} {word}"
            self._edit_face(title, lambda entry, faces, face: toggle(entry, faces, face, landmark))

    def _change(self, title: str, change: Callable[[Face], Face]) -> None:
        self._edit_face(title, lambda entry, faces, face: gestures.with_face(entry, faces, face, change(faces[face])))

    def _edit_face(self, title: str, gesture: Gesture) -> bool:
        return self._pointer.face is not None and self._edit(title, gesture)

    def _edit(self, title: str, gesture: Gesture) -> bool:
        session = self._session
        self._pointer.end_move()
        if not (self._pointer.can_edit() and session.store and session.navigation.file):
            return False
        entry = gesture(
            session.store.entry(session.navigation.file), session.selection.faces, session.selection.face_index
        )
        return session.labels.apply(Edit(title, {session.navigation.file: entry}, session.selection.face_index))

    def _go_on(self) -> None:
        if self._session.queue.active:
            self._session.queue.advance()
        else:
            self._session.navigation.step(1)
