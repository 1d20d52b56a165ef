"""Whether the labels are safe, in words for the user."""

from dataclasses import dataclass
from enum import Enum

from faceloupe.core.base.errors import FaceloupeError


class State(Enum):
    SAVED = "saved"
    UNSAVED = "not saved"  # a write failed, and the edits are kept for a retry
    LOCKED = "read-only"  # another window has the labels
    DAMAGED = "damaged"
    UNSUPPORTED = "unreadable"  # made by a newer release, or not ours to read


_REMEDIES = {State.UNSAVED: "Retry", State.LOCKED: "Try again", State.DAMAGED: "Restore labels"}


@dataclass(frozen=True)
class SaveStatus:
    state: State = State.SAVED
    message: str = ""

    @property
    def editable(self) -> bool:
        return self.state in (State.SAVED, State.UNSAVED)

    @property
    def remedy(self) -> str:
        """What to call the button that runs `Store.recover`; empty if that cannot help."""
        return _REMEDIES.get(self.state, "")


class StoreError(FaceloupeError):
    """Labels that cannot be read or changed, and the state that this leaves them in."""

    def __init__(self, message: str, state: State) -> None:
        super().__init__(message, state)
        self.condition = SaveStatus(state, message)

    def __str__(self) -> str:
        return self.condition.message
