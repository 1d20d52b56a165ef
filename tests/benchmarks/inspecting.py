"""Inspect's sliders and Present's live video, in a 1920 × 1080 window under Xvfb.

    python -m tests.benchmarks.inspecting

A slider's time runs from its move until the stages have run again and the window has painted them. The video claims
240 frames a second, so that it plays as fast as its frames can be traced and painted. The processor time is that of
all threads together. Panning and zooming with every layer on is in `tests.benchmarks.frames`.
"""

import shutil
import time
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from faceloupe.core.detection.settings import Method
from faceloupe.core.media.folders import find_images
from faceloupe.core.media.live_source import LiveSource
from faceloupe.gui.present.screen import Screen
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
from tests.benchmarks.frames import PaintCounter
from tests.data import SHARED
from tests.gui.made_up import write_video

MOVES = 12
FRAMES = 150


def clocks():
    return np.array([time.perf_counter(), time.process_time()])


def run_until(condition):
    """Like `wait_until`, but asleep between events, so that waiting costs no processor time."""
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def slide(view, slider, stage):
    view.show_stage(stage)
    pane, paints, times, start = view.controller.active, PaintCounter(), [], slider.slider.value()
    pane.installEventFilter(paints)
    for move in range(MOVES):
        wait_until(lambda: not any_busy() and view.selection.overview is pane.drawings)
        drawings, started = pane.drawings, clocks()
        slider.slider.setValue(start + (1 + move // 2 % 2) * (1 - move % 2))
        run_until(lambda drawings=drawings: pane.drawings is not drawings)
        QApplication.processEvents()
        times.append(clocks() - started)
    assert paints.count >= MOVES
    wall, processor = 1000 * np.array(times).T
    return f"{np.median(wall):.0f} ms", f"{wall.max():.0f} ms", f"{np.median(processor):.0f} ms"


def sliders(folder, name, target):
    with window_on(folder, SCREEN) as window:
        window.views.switch_to("Inspect")
        controller = window.view.controller
        wait_until(lambda: controller.active.drawings)
        sliders = controller.controls.sliders
        for title, slider, stage in (
            ("Threshold", sliders["threshold"], "candidates"),
            ("Level", sliders["level"], "magnitude"),
            ("Edge share", sliders["edge_share"], "edges"),
            ("Gaussian factor", sliders["gaussian_factor"], "radial"),
            ("Vote radius", sliders["vote_radius"], "votes"),
            ("Turn", controller.input_panel.turn, "pca"),
            ("Scale", controller.input_panel.octaves, "pca"),
        ):
            window.view.show_tab("Input" if stage == "pca" else "Settings")
            yield f"{title}, {name}", *slide(window.view, slider, stage), target
        controller.try_settings(replace(controller.settings, method=Method.SYMMETRY))
        yield f"Edge share, symmetry method, {name}", *slide(window.view, sliders["edge_share"], "edges"), target


def video(folder, path):
    with window_on(folder) as window:
        present, paints = Screen(window.context), PaintCounter()
        present.setGeometry(0, 0, *SCREEN)
        present.show()
        present.installEventFilter(paints)
        present.go_live(LiveSource(path))
        wait_until(lambda: present.live.rate)
        frames, started = [], clocks()
        present.live.advanced.connect(lambda: frames.append(paints.count))
        run_until(lambda: len(frames) >= FRAMES)
        wall, processor = (clocks() - started) / len(set(frames))  # Only frames that were painted count.
        present.close()
    return "640 × 480 video with layers on", f"{1 / wall:.0f} a second", "", f"{1000 * processor:.0f} ms", "30 a second"


def main():
    london = SHARED / "data" / "london"
    with scratch_home() as scratch, screen(scratch):
        (scratch / "london").mkdir()
        shutil.copy(london / find_images(london)[0], scratch / "london")
        write_photo(scratch / "large" / "portrait.jpg", photo((4000, 3000)))
        rows = [*sliders(scratch / "london", "London", "50 ms"), *sliders(scratch / "large", "12 MP", "150 ms")]
        rows.append(video(scratch / "london", write_video(scratch / "video.avi", 60, (640, 480), rate=240)))
        QApplication.instance().shutdown()  # before its screen goes
    print_table(("Task", "Median", "Slowest", "Median processor time", "Target"), rows)


if __name__ == "__main__":
    main()
