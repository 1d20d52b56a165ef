"""The failures that users are told about."""


class FaceloupeError(Exception):
    """A failure whose message is one line for the user, naming the file, if there is one, and the cause."""


class Cancelled(Exception):
    """Raised by a progress reporter to stop the work that called it."""
