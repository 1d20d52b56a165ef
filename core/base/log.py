"""The log file, which a person can attach to a bug report.

Any module may write to `log`. Nothing is kept or printed until an entry point calls `start_log`; a program that uses
the library receives the records through its own handlers, under the name "faceloupe".
"""

import logging
import platform
import sys
import threading
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

import platformdirs

_FILE_BYTES = 2**20
_OLD_FILES_KEPT = 2
_PACKAGES = ("faceloupe", "numpy", "numba", "opencv-python-headless", "pillow", "PySide6-Essentials")

log = logging.getLogger("faceloupe")
log.addHandler(logging.NullHandler())


class _LogFile(RotatingFileHandler):
    """A rotating file whose own failures, such as a full disk, are passed over in silence."""

    def handleError(self, record: logging.LogRecord) -> None:
        pass


def log_path() -> Path:
    """The current log file, in the user's log folder."""
    return platformdirs.user_log_path("faceloupe", appauthor=False) / "faceloupe.log"


def start_log() -> None:
    """Keep `log` and every uncaught exception in the log file, if that can be written. For entry points only."""
    path = log_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = _LogFile(
            path,
            maxBytes=_FILE_BYTES,
            backupCount=_OLD_FILES_KEPT,
            encoding="utf-8",
            errors="backslashreplace",
        )
    except OSError:
        return
    handler.setFormatter(logging.Formatter("%(asctime)s [%(process)d] %(levelname)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False

    system = f"{platform.system()} {platform.release()} {platform.machine()}"
    log.info("Started with %s on %s, Python %s", sys.argv[1:], system, platform.python_version())
    log.info("Versions: %s", _versions())
    _log_uncaught_exceptions()


def _versions() -> str:
    from importlib import metadata  # Slow to import, and the library has no use for it.

    found = []
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):  # A checkout need not be installed.
            found.append(f"{package} {metadata.version(package)}")
    return ", ".join(found)


def _log_uncaught_exceptions() -> None:
    main_hook = sys.excepthook
    thread_hook = threading.excepthook

    def on_main_thread(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        log.error("Uncaught exception", exc_info=error)
        main_hook(kind, error, traceback)

    def on_other_thread(failure: threading.ExceptHookArgs) -> None:
        log.error("Uncaught exception on a thread", exc_info=failure.exc_value)
        thread_hook(failure)

    sys.excepthook = on_main_thread
    threading.excepthook = on_other_thread
