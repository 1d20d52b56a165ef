"""Handing calls from any thread to the UI thread.

A queued signal would do this, but its owner may be deleted by the UI thread in the middle of the emit.
Here the sender touches no Qt object: it adds to a queue and wakes the event loop through a socket pair.
"""

import socket
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from PySide6.QtCore import QCoreApplication, QSocketNotifier


class MainThreadDispatcher:
    """Make it on the UI thread. Calls run there, in the order in which they were posted."""

    def __init__(self) -> None:
        self._calls: deque[Callable[[], object]] = deque()
        self._bell, self._ear = socket.socketpair()
        self._bell.setblocking(False)
        self._ear.setblocking(False)
        self._notifier = QSocketNotifier(self._ear.fileno(), QSocketNotifier.Type.Read, QCoreApplication.instance())
        self._notifier.activated.connect(lambda *_: self._deliver())

    def post(self, call: Callable[[], object]) -> None:
        """Never blocks, so the UI thread may be waiting for the sender."""
        self._calls.append(call)
        with suppress(BlockingIOError):  # It has rung enough already.
            self._bell.send(b"!")

    def _deliver(self) -> None:
        with suppress(BlockingIOError):
            self._ear.recv(1 << 20)
        for _ in range(len(self._calls)):  # Later ones wait their turn, so that input is not starved.
            if self._calls:  # A call that opens a dialog lets others be delivered meanwhile.
                try:
                    self._calls.popleft()()
                except Exception as error:
                    report(error)


@cache
def dispatcher() -> MainThreadDispatcher:
    """The application's one."""
    return MainThreadDispatcher()


def report(error: Exception) -> None:
    """Pass on an error that nobody is waiting for."""
    sys.excepthook(type(error), error, error.__traceback__)
