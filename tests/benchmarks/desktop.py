"""What the window's benchmarks share: a private X screen, large photos, and a window in this process."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from tests.data import portrait

SCREEN = 1920, 1080


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


@contextmanager
def scratch_home():
    """A temporary folder that also stands in for the user's settings and data."""
    with tempfile.TemporaryDirectory() as name:
        for variable in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            os.environ[variable] = f"{name}/home"
        yield Path(name)


@contextmanager
def screen(folder):
    """Start Xvfb, direct new windows to it, and yield its live pixels, (height, width, 3) RGB."""
    if not shutil.which("Xvfb"):
        raise SystemExit("This benchmark needs Xvfb.")
    width, height = SCREEN
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-noreset",
        "-nocursor",
        "-br",
        "-screen",
        "0",
        f"{width}x{height}x24",
        "-fbdir",
        folder,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            os.environ.update(DISPLAY=f":{server.stdout.readline().strip()}", QT_QPA_PLATFORM="xcb")
            dump = np.memmap(folder / "Xvfb_screen0", np.uint8, "r")
            yield np.asarray(dump[-4 * width * height :]).reshape(height, width, 4)[..., 2::-1]
        finally:
            server.terminate()


def photo(size):
    """A sample portrait of `size` (width, height), RGB, with grain enough to weigh what a camera's JPEG does."""
    pixels, _ = portrait(eye_distance=size[1] / 9, size=size)
    grain = np.empty_like(pixels)
    cv2.setRNGSeed(0)
    cv2.randu(grain, (0, 0, 0), (18, 18, 18))
    return cv2.add(pixels, grain)


def write_photo(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 92])


def fill_with_links(folder, sources, count):
    """Make `count` files that take no room, from `sources` in turn. A file can have only some 65,000 names."""
    folder.mkdir()
    for index in range(count):
        source = sources[index % len(sources)]
        os.link(source, f"{folder}/photo-{index}{source.suffix}")
    return folder


def megabytes(process="self", field="VmRSS"):
    """The memory of a Linux process; the field VmHWM is its peak."""
    line = next(line for line in Path(f"/proc/{process}/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024 / 1e6


def wait_until(condition, seconds=120):
    """Let the window in this process work until `condition()`."""
    from PySide6.QtWidgets import QApplication

    deadline = time.monotonic() + seconds
    QApplication.processEvents()
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.0005)
        QApplication.processEvents()


@contextmanager
def window_on(folder, size=(1366, 768)):
    """The real window, active and showing the folder's first image with its landmarks."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["QT_LOGGING_RULES"] = "default.warning=false"  # about what a screenless platform cannot do
    from PySide6.QtWidgets import QApplication

    from faceloupe.gui.app.window import Window
    from faceloupe.gui.tasks.main_thread_gc import collect_on_this_thread

    sys.setswitchinterval(0.0002)  # as at launch
    if not QApplication.instance():
        QApplication([])
    collect_on_this_thread()
    window = Window()
    window.setGeometry(0, 0, *size)
    window.show()
    window.activateWindow()
    window.session.open(folder)
    try:
        wait_until(lambda: window.isActiveWindow() and window.session.selection.predictions is not None)
        yield window
    finally:
        window.close()


def show_every_layer(window):
    """Switch on all the layers of the Label view, and wait until they are drawn for the current image."""
    from faceloupe.gui.layers.stages import LAYERS

    wait_until(lambda: window.view.layers)
    selection = window.view.layers.selection
    if len(selection.on) < len(LAYERS):
        selection.show_only(LAYERS)
    wait_until(lambda: window.session.tracer.trace and selection.drawings)
