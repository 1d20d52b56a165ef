"""Dragging, panning and zooming on a 24 MP photo with every layer on, in a 1920 × 1080 window under Xvfb.

    python -m tests.benchmarks.frames

A frame runs from sending the mouse event until the window has painted and handed its pixels to the X server.
"""

import math
import time

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from faceloupe.gui.tasks.workers import any_busy
from tests.benchmarks.desktop import (
    SCREEN,
    photo,
    print_table,
    scratch_home,
    screen,
    show_every_layer,
    wait_until,
    window_on,
    write_photo,
)
from tests.gui.hands import wheel

FRAMES = 120


class PaintCounter(QObject):
    count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def timed(canvas, step):
    paints, times = PaintCounter(), []
    canvas.installEventFilter(paints)
    for index in range(FRAMES):
        before, started = paints.count, (time.perf_counter(), time.thread_time())
        step(index)
        while paints.count == before:
            QApplication.processEvents()
            assert time.perf_counter() < started[0] + 10, "the canvas did not change"
        times.append((time.perf_counter() - started[0], time.thread_time() - started[1]))
    wall, processor = 1000 * np.array(times).T
    return f"{np.median(wall):.1f} ms", f"{np.percentile(wall, 95):.1f} ms", f"{np.median(processor):.1f} ms", "16 ms"


def dragging(window, start):
    canvas, handle = window.view.canvas, window.windowHandle()
    start = canvas.mapTo(window, start)
    QTest.mousePress(handle, Qt.MouseButton.LeftButton, pos=start)

    def step(index):
        QTest.mouseMove(handle, start + QPoint(round(40 * math.cos(index / 5)), round(40 * math.sin(index / 5))))

    figures = timed(canvas, step)
    QTest.mouseRelease(handle, Qt.MouseButton.LeftButton, pos=start)
    return figures


def main():
    with scratch_home() as scratch, screen(scratch):
        write_photo(scratch / "photos" / "portrait.jpg", photo((6000, 4000)))
        with window_on(scratch / "photos", SCREEN) as window:
            canvas, rows = window.view.canvas, []
            show_every_layer(window)
            for name, look in (("whole image", canvas.fit), ("zoomed to the face", canvas.zoom_to_face)):
                look()
                wait_until(lambda: not any_busy())
                nose = QPoint(*canvas.to_widget(window.session.selection.face.points[2]).round().astype(int).tolist())
                rows.append((f"Drag a point, {name}", *dragging(window, nose)))
                assert window.session.labels.can_undo
                wait_until(lambda: not any_busy())
                rows.append((f"Pan, {name}", *dragging(window, QPoint(60, 60))))
            canvas.fit()
            middle = canvas.rect().center()
            zooming = timed(canvas, lambda index: wheel(canvas, middle.toTuple(), 1 if index // 20 % 2 == 0 else -1))
            rows.append(("Zoom, from the whole image to true pixels", *zooming))
        QApplication.instance().shutdown()  # before its screen goes
    print_table(("Frame", "Median", "95th percentile", "Median processor time", "Target"), rows)


if __name__ == "__main__":
    main()
