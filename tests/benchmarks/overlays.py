"""Paging and dragging on 12 MP photos with and without the four main overlays, in a 1920 × 1080 window under Xvfb.

python -m tests.benchmarks.overlays
"""

import time

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from faceloupe.gui.tasks.workers import any_busy
from tests.benchmarks.desktop import (
    SCREEN,
    photo,
    print_table,
    scratch_home,
    screen,
    wait_until,
    window_on,
    write_photo,
)
from tests.benchmarks.frames import dragging

PHOTOS = 12
ROUNDS = 2


def paging(window):
    """The window's own thread's median milliseconds, from the key until the next photo has been painted."""
    session, times = window.session, []
    session.selection.go_to("00.jpg")
    wait_until(lambda: session.navigation.picture and not any_busy())
    for _ in range(PHOTOS - 1):
        started = time.thread_time()
        window.registry["next"].trigger()
        spent = time.thread_time() - started
        while True:
            started = time.thread_time()
            QApplication.processEvents()
            spent += time.thread_time() - started
            if session.navigation.picture:
                break
            time.sleep(0.02)
        times.append(spent)
    return f"{1000 * np.median(times):.1f} ms"


def main():
    with scratch_home() as scratch, screen(scratch):
        pixels = photo((4000, 3000))
        for index in range(PHOTOS):
            write_photo(scratch / "photos" / f"{index:02}.jpg", pixels)
        with window_on(scratch / "photos", SCREEN) as window:
            wait_until(lambda: window.view.layers and not any_busy())
            canvas, selection, rows = window.view.canvas, window.view.layers.selection, []
            for _ in range(2 * ROUNDS):
                selection.toggle_main_overlays()
                page = paging(window)
                wait_until(lambda: window.session.selection.face and (selection.drawings or not selection.on))
                wait_until(lambda: not any_busy())
                nose = canvas.to_widget(window.session.selection.face.points[2]).round().astype(int).tolist()
                rows.append(("On" if selection.on else "Off", page, dragging(window, QPoint(*nose))[2]))
        QApplication.instance().shutdown()  # before its screen goes
    print_table(("Overlays", "Paging, processor time", "Dragging, processor time"), rows)


if __name__ == "__main__":
    main()
