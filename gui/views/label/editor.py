"""The edits that take one key or one click: confirming, marking, adding and deleting."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from faceloupe.core.base.wording import counted
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.matching import match_faces
from faceloupe.core.detection.proposals import face_in_box, placed_again
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry, Mark, predicted_face
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.views.label.edit_controller import EditController

Gesture = Callable[[Entry, Sequence[Face], int], Entry]  # given the entry, the faces shown and the selected one
PointGesture = Callable[[Entry, Sequence[Face], int, list[int]], Entry]  # given the picked landmarks too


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
            if self._has_all_faces() and self._edit("Confirm face", gestures.confirm):
                self._next_unconfirmed()
        elif self._current_mark():
            self._next_image()
        elif self._session.navigation.picture:
            self._session.notify("There is no face to confirm.")

    def confirm_all(self) -> None:
        """Confirm every face of the image, and go to the next image."""
        if self._controller.new_face or self._controller.proposer.busy or not self._has_all_faces():
            return
        if self._edit_face("Confirm faces", lambda entry, faces, index: gestures.confirm(entry, faces)):
            self._next_image()

    def unconfirm(self) -> None:
        """Take back the confirmation of the selected face."""

        def gesture(entry: Entry, faces: Sequence[Face], index: int) -> Entry:
            return gestures.with_face(entry, faces, index, replace(faces[index], confirmed=False))

        face = self._controller.face
        if face and face.confirmed:
            self._edit("Unconfirm face", gesture)

    def swap_sides(self) -> None:
        """Give each point its mirror partner's name."""
        self._edit_face("Swap sides", partial(gestures.swap_sides, scheme=self._session.scheme))

    def refit(self) -> None:
        """Let the model place again the points that the person has not moved, or all those of a mere box."""
        controller = self._controller
        controller.end_move()
        face = controller.face
        model = self._session.prelabeller.model
        if face and model and controller.can_edit() and not controller.proposer.busy:
            controller.proposer.propose("Predict again", partial(placed_again, model=model, face=face), replacing=face)

    def space_evenly(self) -> None:
        """Space the picked points evenly between their curve's others, or the whole curve if one point is picked."""
        picked = self._controller.picked
        curves = self._session.scheme.curve_rows
        curve = max(curves, key=lambda rows: len(set(rows).intersection(picked)), default=[])
        if self._controller.face is None or set(curve).isdisjoint(picked):
            self._session.notify("Pick a point of a curve first.")
            return
        if len(picked) == 1 or set(curve) <= set(picked):
            # The corners of an eye or a mouth are places in their own right.
            means = self._session.scheme.mean_shape[curve, 0]
            corners = {curve[means.argmin()], curve[means.argmax()]} if curve[0] == curve[-1] else set()
            picked = [row for row in curve if row not in corners]
        if not self._edit("Space evenly", partial(gestures.space_evenly, curve=curve, free=picked)):
            return
        self._controller.pick_several(list(dict.fromkeys(picked)))

    def toggle_occluded(self) -> None:
        """Say that the picked points are hidden, or that they are not."""
        self._toggle_points("occluded", gestures.toggle_occluded)

    def toggle_absent(self) -> None:
        """Take the picked points away or put them back. While placing a new face, leave its next point out."""
        if self._controller.new_face:
            self._controller.place(None)
        else:
            self._toggle_points("absent", partial(gestures.toggle_absent, scheme=self._session.scheme))

    def add_box(self, box: Box) -> None:
        """Add the face in a box, with the model's points. Round a face that has no box, it becomes that face's."""
        controller = self._controller
        if not controller.can_edit():
            return
        scheme = self._session.scheme
        boxless = [index for index, face in enumerate(controller.faces) if face.box is None]
        drawn = face_in_box(None, None, box, scheme)
        matches = match_faces([drawn], [controller.faces[index] for index in boxless], scheme)
        if matches:
            self._session.selection.select_face(boxless[matches[0]])
            self._edit("Add box", partial(gestures.set_box, box=box))
            return
        find = partial(face_in_box, model=self._session.prelabeller.model, box=box, scheme=scheme)
        controller.proposer.propose("Add face", find, box=box)

    def remove_box(self) -> None:
        """Take the selected face's box away."""
        self._edit_face("Remove box", partial(gestures.set_box, box=None))

    def add_region(self, region: Box) -> None:
        """Add an ignore region."""
        scheme = self._session.scheme
        self._edit(
            "Add ignore region", lambda entry, faces, _: gestures.ignore_region(entry, faces, region, scheme=scheme)
        )

    def accept(self, suggestion: Prediction) -> None:
        """Add a suggested face, and select it."""
        file = self._session.navigation.file
        if file and self._controller.can_edit():
            self._controller.pick(None)
            self._controller.proposer.store("Accept suggestion", file, predicted_face(suggestion))

    def dismiss(self, suggestion: Prediction) -> None:
        """Say that a suggestion is no face."""
        false_face = predicted_face(suggestion)
        self._edit("Dismiss suggestion", lambda entry, faces, _: gestures.dismiss(entry, faces, false_face))

    def delete_face(self) -> None:
        """Delete the selected ignore region, or else the selected face."""
        region = self._controller.region
        if region is not None:
            self._edit("Delete ignore region", lambda entry, faces, _: gestures.set_region(entry, faces, region, None))
            return
        candidates = self._session.selection.candidates
        self._edit_face(
            "Delete face", partial(gestures.delete_face, scheme=self._session.scheme, predictions=candidates)
        )

    def clear(self) -> None:
        """Remove the person's work on this image, so that it shows the model's faces again."""
        self._edit("Clear labels", lambda entry, faces, index: gestures.clear(entry))

    def toggle_mark(self, mark: Mark) -> None:
        """Set a mark and go on, or lift it and stay. If images are selected in the list, mark those instead."""
        if self._session.listing.selected:
            self._session.listing.mark_selected(mark)
            return
        title = f"Mark as {mark.name.replace('_', ' ').lower()}"
        applied = self._edit(title, lambda entry, faces, index: gestures.toggle_mark(entry, faces, mark))
        if applied and self._current_mark() is mark:
            self._next_image()

    def _has_all_faces(self) -> bool:
        """Whether the model has had its say on what would be confirmed. If not, the person is told to wait."""
        if self._session.selection.awaits_model:
            self._session.notify("The model is still looking at this image.")
        return not self._session.selection.awaits_model

    def _current_mark(self) -> Mark:
        store = self._session.store
        file = self._session.navigation.file
        return store.entry(file).mark if store and file else Mark.NONE

    def _toggle_points(self, word: str, toggle: PointGesture) -> None:
        scheme = self._session.scheme
        rows = list(range(len(scheme))) if self._controller.whole_face else self._controller.picked
        if not rows:
            self._session.notify(f"Pick the point that is {word} first, by its number or with a click.")
            return
        subject = scheme.titles[rows[0]] if len(rows) == 1 else counted(len(rows), "point")
        self._edit_face(f"{subject} {word}", lambda entry, faces, index: toggle(entry, faces, index, rows))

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
        unconfirmed = [index for index, face in enumerate(selection.faces) if not gestures.is_done(face)]
        later = [index for index in unconfirmed if index > selection.face_index]
        if unconfirmed:
            selection.select_face((later or unconfirmed)[0])
        else:
            self._next_image()

    def _next_image(self) -> None:
        if self._session.queue.active:
            self._session.queue.advance()
        elif self._session.playback.has_next_frame():
            self._session.playback.step(1)
        else:
            self._session.navigation.step(1)
