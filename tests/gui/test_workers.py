"""Answers and progress coming back from threads."""

import threading
from functools import partial
from logging.handlers import BufferingHandler

from PySide6.QtCore import QObject
from shiboken6 import delete

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.log import log
from faceloupe.core.base.progress import GridCell, Progress
from faceloupe.gui.tasks.workers import Worker


def test_a_flood_of_progress_shows_its_newest_step_and_every_cell(qtbot):
    owner, shown, answers = QObject(), [], []
    worker, cell = Worker(owner), Progress("Cell", 0.0, GridCell("face", 0, 0, 1, 1.0, 0.5))

    def work(report):
        report(cell)
        for index in range(1, 5001):
            report(Progress("Working", index / 5000))
        return "done"

    worker.request_with_progress(work, answers.append, progress=shown.append)
    worker.wait()  # The UI thread is busy for all of it.
    qtbot.waitUntil(lambda: answers == ["done"])
    assert shown == [cell, Progress("Working", 1.0)]


def test_a_stale_answer_is_dropped(qtbot):
    owner, answers, started, go = QObject(), [], threading.Event(), threading.Event()
    worker = Worker(owner)
    worker.request(lambda: (started.set(), go.wait(), "running")[-1], answers.append)
    started.wait()
    worker.request(lambda: "waiting", answers.append)
    worker.request(threading.current_thread, answers.append)
    go.set()
    qtbot.waitUntil(lambda: not worker.busy)
    assert len(answers) == 1 and answers[0] is not threading.main_thread()


def test_only_an_unexpected_error_is_logged(qtbot, monkeypatch):
    owner, errors, records = QObject(), [], BufferingHandler(100)
    monkeypatch.setattr(log, "handlers", [records])
    worker = Worker(owner)

    def fail(error):
        raise error

    for error in (FaceloupeError("the file is empty"), ZeroDivisionError()):
        worker.request(partial(fail, error), errors.append, errors.append)
        qtbot.waitUntil(lambda: not worker.busy)
    assert len(errors) == 2
    assert [record.exc_info[0] for record in records.buffer] == [ZeroDivisionError]


def test_the_answer_for_a_deleted_owner_is_dropped(qtbot):
    gone, kept, gate, answers = QObject(), QObject(), threading.Event(), []
    orphan, worker = Worker(gone), Worker(kept)
    orphan.request(gate.wait, answers.append)
    delete(gone)
    gate.set()
    orphan.wait()
    worker.request(lambda: "later", answers.append)
    qtbot.waitUntil(lambda: bool(answers))
    assert answers == ["later"]


def test_cycles_are_collected_on_the_ui_thread(qtbot):
    class Cycle:
        def __del__(self):
            threads.add(threading.current_thread())

    def work():
        for _ in range(20_000):
            cycle = Cycle()
            cycle.own = cycle

    owner, threads = QObject(), set()
    worker = Worker(owner)
    worker.request(work, lambda _: None)
    qtbot.waitUntil(lambda: bool(threads) and not worker.busy)
    assert threads == {threading.main_thread()}
