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
    """Runs calls on the thread that made it, in the order in which they were posted."""

    def __init__(self) -> None:
        self._calls: deque[Callable[[], object]] = deque()
        self._sender, self._receiver = socket.socketpair()
        self._sender.setblocking(False)
        self._receiver.setblocking(False)
        application = QCoreApplication.instance()
        self._notifier = QSocketNotifier(self._receiver.fileno(), QSocketNotifier.Type.Read, application)
        self._notifier.activated.connect(lambda *_: self._deliver())

    def post(self, call: Callable[[], object]) -> None:
        """Queue a call from any thread. This never blocks, so the UI thread may be waiting for the sender."""
        self._calls.append(call)
        with suppress(BlockingIOError):  # The socket is full, so the event loop will wake anyway.
            self._sender.send(b"!")

    def _deliver(self) -> None:
        with suppress(BlockingIOError):
            self._receiver.recv(1 << 20)
        for _ in range(len(self._calls)):  # Later ones wait their turn, so that input is not starved.
            if self._calls:  # A call that opens a dialog lets others be delivered meanwhile.
                try:
                    self._calls.popleft()()
                except Exception as error:
                    report_uncaught(error)


@cache
def dispatcher() -> MainThreadDispatcher:
    """The application's one dispatcher. The first call must be on the UI thread."""
    return MainThreadDispatcher()


def report_uncaught(error: Exception) -> None:
    """Pass an error that nobody is waiting for to the exception hook, which logs and shows it."""
    sys.excepthook(type(error), error, error.__traceback__)
