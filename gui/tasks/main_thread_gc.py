"""Collecting reference cycles on the UI thread only.

Python collects on whichever thread happens to allocate. On a worker, that destroys Qt objects while the UI thread is
using their relatives, and crashes.
"""

import gc
from functools import cache

from PySide6.QtCore import QCoreApplication, QTimer

_MILLISECONDS = 200
_YOUNG_PER_FULL = 150  # A full collection is long enough to drop frames.


@cache
def collect_on_this_thread() -> QTimer:
    """Collect garbage only on this thread from now on. Call it once there is an application, before any worker runs."""
    gc.disable()
    timer = QTimer(QCoreApplication.instance(), interval=_MILLISECONDS)
    timer.timeout.connect(_collect)
    timer.start()
    return timer


def _collect() -> None:
    allocated, _, young_collections = gc.get_count()
    if allocated > gc.get_threshold()[0]:
        gc.collect(2 if young_collections >= _YOUNG_PER_FULL else 1)
