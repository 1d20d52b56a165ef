"""What the Label view says: a hint about the current image, or a page when there is nothing to show."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.faces import Face
from faceloupe.core.labels.entry import Entry, Status
from faceloupe.gui.session import Context
from faceloupe.gui.views.label.draft import NewFace, Tool
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.views.panels.status_style import UNSURE
from faceloupe.gui.widgets.canvas.picture import Picture
from faceloupe.gui.widgets.common import Choice

_FEW_LANDMARKS = 12
_TOOL_HINTS = {
    Tool.BOX: "Drag a box round each face. The right button pans.",
    Tool.REGION: "Drag over each crowd that is to be left out. The right button pans.",
    Tool.LANDMARK: "Click the place of each new landmark on this face, and type its name.",
}
_MARK_ACTIONS = {Status.NO_FACE: "no_face", Status.SKIP: "skip", Status.LOOK_AGAIN: "look_again"}


class Hint(NamedTuple):
    """The line under the image."""

    text: str
    level: str = "quiet"
    buttons: Sequence[Choice] = ()


class EmptyPage(NamedTuple):
    """What stands in for the image."""

    icon: str
    title: str
    text: str
    buttons: Sequence[Choice] = ()


def hint(context: Context, controller: EditController) -> Hint:
    """The most pressing thing to say about the current image."""
    session = context.session
    file = session.navigation.file
    if not (session.store and file and session.navigation.picture):
        return Hint(" ")
    status = session.store.status(file)
    if controller.new_face:
        return _placing_hint(context, controller.new_face)
    if context.actions["hide"].isChecked():
        return Hint("The landmarks and layers are hidden.", "accent", [_button(context, "hide", "Show")])
    if controller.tool:
        return Hint(_TOOL_HINTS[controller.tool], "accent", [_button(context, "cancel", "Done · Esc")])
    if status is Status.CHANGED:
        return Hint("This image has changed since it was labelled. Check its points and confirm again.", "warning")
    if status is Status.CONFLICT:
        return _conflict_hint(context, session.store.entry(file))
    if status in _MARK_ACTIONS:
        remove = _button(context, _MARK_ACTIONS[status], "Remove the mark")
        return Hint(f"Marked “{status.title.lower()}”.", "accent", [remove])
    if controller.region is not None:
        return Hint(f"Ignore region: drag an edge to resize it  ·  {context.actions.key_for('delete_face')} removes it")
    if not session.selection.faces:
        return _no_face_hint(context, file, status)
    finding = session.listing.findings.get(file)
    if finding:
        return Hint(f"Audit: {finding.reason}", "warning" if finding.suspicion >= UNSURE else "quiet")
    face = controller.face
    if face and face.confirmed and face.todo.any() and not controller.picked:
        return _to_do_hint(context, face)
    return Hint("  ·  ".join(_key_tips(context, controller)))


def empty_page(context: Context) -> EmptyPage | None:
    """The page that says why there is no image, or None if there is one."""
    session = context.session
    file = session.navigation.file
    problem = session.navigation.problem
    ways_in = [_button(context, "open"), _button(context, "samples")]
    if session.opening:
        return EmptyPage("folder-open-outline", "Opening…", str(session.opening))
    if session.store is None and session.failure:
        return EmptyPage("folder-alert-outline", "That folder cannot be opened", session.failure, ways_in)
    if session.store is None:
        return EmptyPage("folder-open-outline", "Open a folder of photos", "Or drop one on this window.", ways_in)
    if file is None:
        text = f"Images that you put in {session.folder} will appear here."
        return EmptyPage("image-off-outline", "This folder has no images", text, ways_in)
    if not problem:
        return None
    onward = [_button(context, "next")]
    if session.store.status(file) is Status.MISSING:
        text = f"The labels of {file} are kept, and will follow it if it comes back under any name."
        return EmptyPage("file-question-outline", "This image is missing", text, onward)
    return EmptyPage("image-broken-variant", "This image cannot be read", f"{file}: {problem}", onward)


def pixel_text(picture: Picture, x: float, y: float) -> str:
    """The value of the pixel at an image point, or "" if there is none."""
    pixel_x = math.floor(x + 0.5)
    pixel_y = math.floor(y + 0.5)
    width, height = picture.size
    if not (picture.complete and 0 <= pixel_x < width and 0 <= pixel_y < height):
        return ""
    values = np.atleast_1d(picture.pixels[pixel_y, pixel_x])
    channels = "RGB" if len(values) > 1 else "grey"
    return " ".join([channels, *map(str, values)])


def _conflict_hint(context: Context, entry: Entry) -> Hint:
    authors = sorted({face.author for face in entry.faces or ()} - {""})
    whose = f", by {' and '.join(authors)}" if authors else ""
    text = f"Two people labelled this image. Confirming keeps the version shown{whose}."
    return Hint(text, "warning", [_button(context, "other_version")])


def _placing_hint(context: Context, new_face: NewFace) -> Hint:
    key = context.actions.key_for
    if new_face.by_eyes:
        which = "one eye" if len(new_face.remaining) > 1 else "the other eye"
        text = f"Click {which}, or steer with the arrows and press {key('confirm')}."
    else:
        title = new_face.scheme.titles[new_face.remaining[0]].lower()
        text = f"Click the {title}, as you see it. {key('absent')} leaves it out."
    return Hint(text, "accent", [_button(context, "cancel", "Cancel")])


def _to_do_hint(context: Context, face: Face) -> Hint:
    def review() -> None:
        context.views.switch_to("Review")
        context.actions["review_to_do"].trigger()

    key = context.actions.key_for
    count = int(face.todo.sum())
    what = f"“{context.session.scheme.titles[face.todo.argmax()]}” is" if count == 1 else f"{count} landmarks are"
    buttons = [("Go through it in Review" if count == 1 else "One by one in Review", review)]
    return Hint(f"{what} to do. {key('confirm')} confirms.", "accent", buttons)


def _no_face_hint(context: Context, file: str, status: Status) -> Hint:
    key = context.actions.key_for
    prelabeller = context.session.prelabeller
    buttons = [
        _button(context, "add_face", f"Add a face · {key('add_face')}"),
        _button(context, "no_face", f"No face · {key('no_face')}"),
    ]
    if context.session.selection.suggestions and context.actions["suggestions"].isChecked():
        return Hint("No face so far. A click adds a dashed suggestion.", "warning", buttons)
    if status is Status.EDITED:
        return Hint("No face is left in this image.", "warning", buttons)
    problem = prelabeller.failures.get(file, prelabeller.problem)
    if problem:
        return Hint(f"Nothing can be predicted: {problem}", "danger", buttons)
    if context.session.selection.predictions is None:
        if prelabeller.compiling:
            return Hint("Compiling the detector. This happens only on the first launch.")
        return Hint("Looking for faces…")
    return Hint("No face was found in this image.", "warning", buttons)


def _key_tips(context: Context, controller: EditController) -> list[str]:
    key = context.actions.key_for
    confirms = f"{key('confirm')} confirms"
    if controller.whole_face:
        return ["Whole face: arrows nudge", confirms]
    face = controller.face
    scheme = context.session.scheme
    if len(controller.picked) > 1:
        spacing = [f"{key('space_evenly')} spaces them evenly"] if scheme.curves else []
        return [f"{len(controller.picked)} points: drag one to move all", *spacing, f"{key('cancel')} lets go"]
    if controller.landmark is not None and len(scheme) > _FEW_LANDMARKS:
        widening = [f"{key('whole_curve')} curve", f"{key('whole_group')} group"]
        return [scheme.titles[controller.landmark], f"{key('least_sure_point')} next unsure", *widening, confirms]
    if controller.landmark is not None:
        title = context.session.scheme.titles[controller.landmark]
        return [f"{title}: arrows nudge", f"{key('occluded')} occluded", f"{key('absent')} absent", confirms]
    if face and np.isnan(face.points).all():
        return ["Only a box: drag its edges", f"{key('refit')} places points", confirms]
    if face and face.track is not None and context.session.navigation.video:
        return ["A correction spreads along the track", confirms, f"{key('queue')} finds a frame to check"]
    suggested = len(context.session.selection.suggestions) if context.actions["suggestions"].isChecked() else 0
    if suggested or len(controller.faces) > 1:
        suggestions = [f"A click adds a dashed box ({suggested:,})"] if suggested else [confirms]
        return [*suggestions, f"{key('draw_boxes')} draws one", f"{key('confirm_all')} confirms all"]
    if len(scheme) > _FEW_LANDMARKS:
        return [f"{key('least_sure_point')} goes to the least sure point", "Ctrl+drag picks several", confirms]
    if context.session.queue.active:
        return ["Least confident first", confirms, f"{key('queue')} passes"]
    return ["Drag a point to correct it", confirms, f"{key('keys')} lists the keys"]


def _button(context: Context, name: str, text: str = "") -> Choice:
    """A button that runs the action of this name."""
    action = context.actions[name]
    return text or action.text(), action.trigger
