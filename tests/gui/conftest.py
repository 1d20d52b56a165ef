"""A real window for each test. Whatever a test leaves running fails it."""

import threading

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from faceloupe.gui.app.window import Window
from faceloupe.gui.tasks.main_thread_gc import collect_on_this_thread
from faceloupe.gui.tasks.workers import THREAD_NAME, any_busy
from faceloupe.gui.widgets import preferences
from tests.data import labelled_folder


@pytest.fixture(autouse=True)
def main_thread_gc(qapp):
    """As `launch` does."""
    collect_on_this_thread()


@pytest.fixture(autouse=True)
def no_leaked_threads(qapp):
    before = set(threading.enumerate())
    yield
    for thread in set(threading.enumerate()) - before:
        if thread.name == THREAD_NAME:
            thread.join(1)  # It may have delivered its last answer and be on its way out.
        assert not thread.is_alive(), f"the test left {thread.name} running"


@pytest.fixture
def settle(qtbot):
    """Call it to wait until every worker has answered. The first call may have to wait for Numba."""

    def idle():
        QApplication.processEvents()
        return not any_busy() and not any(
            shown.session.navigation.pictures.paging or shown.session.tracer.resting
            for shown in QApplication.topLevelWidgets()
            if isinstance(shown, Window)
        )

    return lambda: qtbot.waitUntil(lambda: idle() and idle(), timeout=180_000)


@pytest.fixture
def open_window(qtbot, settle, no_leaked_threads):
    """Call it with a folder, an image or nothing for a shown, active window of 1366 × 768 that has settled."""
    windows = []

    def open_window(path=None, *, first_launch=False):
        if not first_launch:  # Tracing every image for the overlays would slow each test, and change its pixels.
            preferences.save("layers", preferences.load("layers", []))
        window = Window()
        windows.append(window)
        window.resize(1366, 768)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        if path:
            window.session.open(path)
        settle()
        return window

    yield open_window
    for window in windows:
        window.session.may_discard = lambda message: True
        window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def faces(tmp_path):
    """The true labels of a folder, `faces.root`, of six portraits that nobody has labelled yet."""
    return labelled_folder(tmp_path / "faces", 6)


@pytest.fixture
def window(open_window, faces):
    """A window on `faces.root`, at its first image, with the folder pre-labelled."""
    return open_window(faces.root)


@pytest.fixture
def finish(qtbot, settle):
    """Call it to wait until the Inspect view has run and drawn every stage."""

    def finish(view):
        settle()
        qtbot.waitUntil(
            lambda: view.selection.overview is not None and view.selection.overview is view.controller.active.drawings,
            timeout=30_000,
        )
        settle()

    return finish
