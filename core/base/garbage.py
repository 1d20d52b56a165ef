"""Keeping Python's cycle collector out of bulk work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from faceloupe.core.base.process import is_own_process


@contextmanager
def collection_paused() -> Iterator[None]:
    """Pause the cycle collector, which would walk a million new, lasting objects again and again.

    In a program that uses the library, the collector is left alone.
    """
    if not (is_own_process() and gc.isenabled()):
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
