"""The failures that users are told about."""


class FaceloupeError(Exception):
    """A failure whose message is one line for the user, naming the file, if there is one, and the cause."""


class Cancelled(Exception):
    """Raised by a progress reporter to stop the work that called it."""


def describe(error: BaseException) -> str:
    """An error as one line for the user."""
    if isinstance(error, FaceloupeError):
        return str(error)
    if not (isinstance(error, OSError) and error.strerror):
        return f"{type(error).__name__}: {error}"
    if error.filename:
        return f"{error.filename}: {error.strerror}"
    return error.strerror
