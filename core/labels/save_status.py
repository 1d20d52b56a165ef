"""Whether the labels are safe, in words for the user."""

from dataclasses import dataclass
from enum import Enum

from faceloupe.core.base.errors import FaceloupeError


class State(Enum):
    """Whether the labels are on disk, or else what kind of trouble they are in."""

    SAVED = "saved"
    UNSAVED = "not saved"  # a write failed, and the edits are kept for a retry
    LOCKED = "read-only"  # not open for writing, or there is nowhere to write
    DAMAGED = "damaged"
    UNSUPPORTED = "unreadable"  # made by a newer release, or not ours to read


_REMEDIES = {State.UNSAVED: "Retry", State.LOCKED: "Try again", State.DAMAGED: "Restore labels"}


@dataclass(frozen=True)
class SaveStatus:
    """A store's state, with a message for the user if there is anything to say."""

    state: State = State.SAVED
    message: str = ""

    @property
    def editable(self) -> bool:
        """Whether edits are accepted, even if they cannot be saved at once."""
        return self.state in (State.SAVED, State.UNSAVED)

    @property
    def remedy(self) -> str:
        """What to call the button that runs `Store.recover`; empty if that cannot help."""
        return _REMEDIES.get(self.state, "")


class StoreError(FaceloupeError):
    """Labels that cannot be read or changed, and the state that this leaves them in."""

    def __init__(self, message: str, state: State) -> None:
        super().__init__(message, state)
        self.save_status = SaveStatus(state, message)

    def __str__(self) -> str:
        return self.save_status.message
