"""What the Label view says: a line about the current image, or a page when there is nothing to show."""

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.labels.entry import Status
from faceloupe.gui.session import Context
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.views.panels.status_style import UNSURE
from faceloupe.gui.widgets.common import Choice


def _choice(context: Context, name: str, text: str = "") -> Choice:
    return text or context.actions[name].text(), context.actions[name].trigger


def hint(context: Context, pointer: EditController) -> tuple[str, str, list[Choice]]:
    """The text, level and buttons of the line under the image."""
    session, key = context.session, context.actions.key_for
    if not (session.store and session.navigation.file and session.navigation.picture):
        return " ", "quiet", []
    status = session.store.status(session.navigation.file)
    if placing := pointer.placing:
        cancel = [_choice(context, "cancel", "Cancel")]
        if placing.by_eyes:
            which = "one eye" if len(placing.waiting) > 1 else "the other eye"
            return f"Click {which}, or steer with the arrows and press {key('confirm')}.", "accent", cancel
        title = FIVE_POINTS.titles[placing.waiting[0]].lower()
        return f"Click the {title}, as you see it. {key('absent')} leaves it out.", "accent", cancel
    if context.actions["hide"].isChecked():
        return "The landmarks and layers are hidden.", "accent", [_choice(context, "hide", "Show")]
    if status is Status.CHANGED:
        return "This image has changed since it was labelled. Check its points and confirm again.", "warning", []
    marks = {Status.NO_FACE: "no_face", Status.SKIP: "skip", Status.LOOK_AGAIN: "look_again"}
    if status in marks:
        return f"Marked “{status.title.lower()}”.", "accent", [_choice(context, marks[status], "Remove the mark")]
    if not session.selection.faces:
        by_hand = [_choice(context, "add_face", f"Add a face · {key('add_face')}")]
        by_hand.append(_choice(context, "no_face", f"No face · {key('no_face')}"))
        if status is Status.EDITED:
            return "No face is left in this image.", "warning", by_hand
        if problem := session.prelabeller.failures.get(session.navigation.file, session.prelabeller.problem):
            return f"Nothing can be predicted: {problem}", "danger", by_hand
        if session.selection.predictions is None:
            return "Looking for faces…", "quiet", []
        return "No face was found in this image.", "warning", by_hand
    if finding := session.listing.findings.get(session.navigation.file):
        return f"Audit: {finding.reason}", "warning" if finding.suspicion >= UNSURE else "quiet", []
    if pointer.whole or pointer.landmark is not None:
        picked = "Whole face" if pointer.landmark is None else FIVE_POINTS.titles[pointer.landmark]
        flags = "" if pointer.whole else f"  ·  {key('occluded')} occluded  ·  {key('absent')} absent"
        return f"{picked}: arrows nudge{flags}  ·  {key('confirm')} confirms", "quiet", []
    if session.queue.active:
        return f"Least confident first  ·  {key('confirm')} confirms  ·  {key('queue')} passes", "quiet", []
    return f"Drag a point to correct it  ·  {key('confirm')} confirms  ·  {key('keys')} lists the keys", "quiet", []


def empty_page(context: Context) -> tuple[str, str, str, list[Choice]] | None:
    """The icon, title, text and buttons that stand in for the image, if anything does."""
    session = context.session
    ways_in = [_choice(context, "open"), _choice(context, "samples")]
    if session.opening:
        return "folder-open-outline", "Opening…", str(session.opening), []
    if session.store is None:
        if session.failure:
            return "folder-alert-outline", "That folder cannot be opened", session.failure, ways_in
        return "folder-open-outline", "Open a folder of photos", "Or drop one on this window.", ways_in
    if session.navigation.file is None:
        text = f"Images that you put in {session.folder} will appear here."
        return "image-off-outline", "This folder has no images", text, ways_in
    if not session.navigation.problem:
        return None
    onward = [_choice(context, "next")]
    if session.store.status(session.navigation.file) is Status.MISSING:
        text = f"The labels of {session.navigation.file} are kept, and will follow it if it comes back under any name."
        return "file-question-outline", "This image is missing", text, onward
    return (
        "image-broken-variant",
        "This image cannot be read",
        f"{session.navigation.file}: {session.navigation.problem}",
        onward,
    )
