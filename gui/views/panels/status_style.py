"""How an image's status is shown, wherever it is."""

from faceloupe.core.labels.entry import Status
from faceloupe.gui.session import Session

UNSURE = 0.5  # a confidence under this, or a suspicion over it, is shown as a warning

# An icon and a colour token.
STATUS_LOOKS = {
    Status.EDITED: ("pencil", "accent"),
    Status.CONFIRMED: ("check-circle", "good"),
    Status.NO_FACE: ("account-off", "muted"),
    Status.SKIP: ("skip-next", "muted"),
    Status.LOOK_AGAIN: ("flag", "warning"),
    Status.CHANGED: ("alert", "warning"),
    Status.MISSING: ("file-question", "warning"),
}


def summary(session: Session, file: str) -> tuple[str, str, str]:
    """An image's line of status, its icon, if any, and their colour token."""
    status = session.store.status(file) if session.store else Status.UNLABELLED
    if file in session.images.unreadable and status is not Status.MISSING:
        return f"Unreadable: {session.images.unreadable[file]}", "alert-circle", "danger"
    if finding := session.listing.findings.get(file):
        return finding.reason, *(("alert", "warning") if finding.suspicion >= UNSURE else ("check-circle", "muted"))
    if status in STATUS_LOOKS:
        return status.title, *STATUS_LOOKS[status]
    confidence = session.prelabeller.confidences.get(file)
    if confidence is None:
        return session.prelabeller.failures.get(file, "Not predicted yet"), "", "muted"
    return (
        f"{confidence:.0%} sure" if confidence else "No face found",
        "",
        "warning" if confidence < UNSURE else "muted",
    )
