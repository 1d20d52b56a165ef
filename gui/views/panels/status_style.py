"""How an image's status is shown, wherever it is."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.picture_names import is_video
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.labels.entry import Entry, Status
from faceloupe.core.project.file_statuses import file_statuses
from faceloupe.gui.session import Session

UNSURE = 0.5  # a confidence under this, or a suspicion over it, is shown as a warning


class StatusStyle(NamedTuple):
    """The icon and colour token of a status."""

    icon: str
    token: str


class StatusLine(NamedTuple):
    """An image's status in words, with its icon, if any, and their colour token."""

    text: str
    icon: str = ""
    token: str = "muted"


STATUS_STYLES = {
    Status.EDITED: StatusStyle("pencil", "accent"),
    Status.CONFIRMED: StatusStyle("check-circle", "good"),
    Status.NO_FACE: StatusStyle("account-off", "muted"),
    Status.SKIP: StatusStyle("skip-next", "muted"),
    Status.LOOK_AGAIN: StatusStyle("flag", "warning"),
    Status.CHANGED: StatusStyle("alert", "warning"),
    Status.CONFLICT: StatusStyle("account-multiple", "warning"),
    Status.MISSING: StatusStyle("file-question", "warning"),
}


def summary(session: Session, file: str) -> StatusLine:
    """The most telling thing to say of an image in the list."""
    status = file_statuses(session.store).of(file) if session.store else Status.UNLABELLED
    if file in session.images.unreadable and status is not Status.MISSING:
        return StatusLine(f"Unreadable: {session.images.unreadable[file]}", "alert-circle", "danger")
    if session.store and is_video(file):
        return _video_summary(status, file_statuses(session.store).frames_of(file))
    finding = session.listing.findings.get(file)
    if finding and finding.suspicion >= UNSURE:
        return StatusLine(finding.reason, "alert", "warning")
    if finding:
        return StatusLine(finding.reason, "check-circle")
    if session.store and status is Status.EDITED:
        return StatusLine(_work_left(session.store.entry(file), session.scheme), *STATUS_STYLES[status])
    if status in STATUS_STYLES:
        return StatusLine(status.title, *STATUS_STYLES[status])
    confidence = session.prelabeller.confidences.get(file)
    if confidence is None:
        return StatusLine(session.prelabeller.failures.get(file, "Not predicted yet"))
    text = f"{confidence:.0%} sure" if confidence else "No face found"
    face_count = len(session.prelabeller.stored(file) or ())
    if face_count > 1:
        text = f"{face_count:,} faces · {confidence:.0%} sure"
    return StatusLine(text, token="warning" if confidence < UNSURE else "muted")


def _work_left(entry: Entry, scheme: Scheme) -> str:
    """What keeps an edited image from being confirmed."""
    faces = entry.faces or ()
    confirmed = sum(face.confirmed for face in faces)
    if not confirmed:
        return Status.EDITED.title
    if confirmed < len(faces):
        return f"{confirmed:,} of {len(faces):,} confirmed"
    to_do = np.flatnonzero(np.any([face.todo for face in faces], axis=0))
    if len(to_do) == 1:
        return f"{scheme.titles[to_do[0]]} to do"
    return f"{len(to_do):,} landmarks to do"


def _video_summary(status: Status, frames: Counter[Status]) -> StatusLine:
    if status not in STATUS_STYLES:
        return StatusLine("Video", "movie-open-outline")
    if status in (Status.EDITED, Status.CONFIRMED):
        count = frames[status] if status is Status.CONFIRMED else frames.total()
        return StatusLine(f"{counted(count, 'frame')} {status.title.lower()}", *STATUS_STYLES[status])
    return StatusLine("Video changed" if status is Status.CHANGED else status.title, *STATUS_STYLES[status])
