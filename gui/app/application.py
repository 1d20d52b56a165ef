"""Starting the window."""

import signal
import sys
from pathlib import Path
from types import TracebackType

from faceloupe.core.base.errors import describe
from faceloupe.gui.widgets.system_libraries import qt_startup_error


def launch(path: Path | None) -> int:
    """Show the window on a folder or image, else on the last folder or the samples. Returns the exit status."""
    problem = f"{path}: there is no such file or folder" if path and not path.exists() else qt_startup_error()
    if problem:
        print(f"faceloupe: {problem}", file=sys.stderr)
        return 1

    from PySide6.QtWidgets import QApplication

    from faceloupe.gui.app import opening
    from faceloupe.gui.app.window import Window
    from faceloupe.gui.tasks.main_thread_gc import collect_on_this_thread

    # Painting makes many calls into Qt, and after each it may have to wait this long for a worker to yield Python.
    sys.setswitchinterval(0.0002)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Every edit is already on disk.
    application = QApplication.instance() or QApplication(["faceloupe"])
    application.setApplicationName("Faceloupe")
    collect_on_this_thread()
    window = Window()
    log_and_print = sys.excepthook  # as `start_log` left it

    def show_uncaught(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        log_and_print(kind, error, traceback)
        window.session.notify(describe(error))

    sys.excepthook = show_uncaught
    try:
        window.session.open(path or opening.first_folder())
    except OSError as error:
        window.session.notify(describe(error))
    window.show()
    return application.exec()
