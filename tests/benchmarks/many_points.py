"""Dragging with many landmarks, and editing a crowd, in a 1366 × 768 window under Xvfb.

    python -m tests.benchmarks.many_points

Times are the UI thread's processor time, from sending the event until the window has painted.
"""

import time
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from faceloupe.core.data.scheme import IBUG68, Scheme
from faceloupe.core.data.shapes import to_complex
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.tasks.workers import any_busy
from tests.benchmarks.desktop import photo, print_table, scratch_home, screen, wait_until, window_on, write_photo
from tests.benchmarks.frames import dragging
from tests.data import portrait
from tests.gui.hands import press


def finer_scheme(count):
    """So many landmarks along the 68 points' curves."""
    means = to_complex(IBUG68.mean_shape)
    starts, ends = np.array(IBUG68.skeleton).T
    steps, shares = np.divmod(np.linspace(0, len(starts), count, endpoint=False), 1)
    rows = starts[steps.astype(int)]
    places = means[rows] + shares * (means[ends[steps.astype(int)]] - means[rows])
    landmarks = [
        replace(IBUG68.landmarks[row], id=f"p{n}", name=f"p{n}", mirror="", mean=(place.real, place.imag))
        for n, (row, place) in enumerate(zip(rows, places.tolist(), strict=True))
    ]
    curves = [tuple(landmark.id for landmark in landmarks if landmark.group == group) for group in IBUG68.groups]
    return Scheme("finer", tuple(landmarks), tuple(curves))


def drag_a_point(window, row):
    wait_until(lambda: not any_busy())
    canvas = window.view.canvas
    canvas.zoom_to_face()
    before = window.session.selection.face.points
    at = canvas.to_widget(before[row]).round().astype(int)
    controller, counts = window.view.controller, []
    counting = controller.changed.connect(lambda: counts.append((controller.face.points != before).any(axis=1).sum()))
    frame = dragging(window, QPoint(*at.tolist()))[2]
    controller.disconnect(counting)
    shifted = np.median(counts)
    assert shifted == 1 if len(before) == 5 else shifted > 1, f"{shifted} points moved"
    return frame


def key(window, name):
    times = []
    for _ in range(15):
        started = time.thread_time()
        press(window, name)
        QApplication.processEvents()
        times.append(time.thread_time() - started)
    return f"{1000 * np.median(times):.1f} ms"


def main():
    rows = []
    with scratch_home() as scratch, screen(scratch):
        write_photo(scratch / "photos" / "a.jpg", photo((1350, 1350)))
        write_photo(scratch / "photos" / "b.jpg", np.tile(portrait(eye_distance=24, size=(90, 90))[0], (20, 25, 1)))
        with window_on(scratch / "photos") as window:
            session = window.session
            rows.append(("Drag one of 5 points", drag_a_point(window, 2)))
            press(window, "D")
            wait_until(lambda: not any_busy())
            crowd = f"among {len(session.selection.faces)} faces"
            rows.append((f"Pan {crowd}", dragging(window, QPoint(4, 4))[2]))
            window.view.canvas.fit()
            rows.append((f"Select the next face {crowd}", key(window, "S")))
            rows.append((f"Confirm a face {crowd}", key(window, "Return")))
            rows.append((f"Drag a point {crowd}", drag_a_point(window, 2)))
            press(window, "A")
            for scheme in (IBUG68, finer_scheme(189), finer_scheme(500)):
                wait_until(lambda: not any_busy())
                press(window, "Shift+R")
                session.labels.apply(Edit("Change scheme", scheme=scheme))
                rows.append((f"Drag one of {len(scheme)} points, refitting", drag_a_point(window, len(scheme) // 8)))
        QApplication.instance().shutdown()  # before its screen goes
    print_table(("Task", "Median processor time"), rows)


if __name__ == "__main__":
    main()
