"""Launching and paging, timed from outside: from starting the process or pressing D to the photo being on the screen.

    python -m tests.benchmarks.launch_and_paging [--labelme PATH_TO_ITS_COMMAND]

Needs Linux, Xvfb and xdotool. Each photo has a patch of its own colour, which is watched for in the screen's memory,
so both programs are measured in the very same way and neither is modified.
"""

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from sqlite3 import Error

import numpy as np

from core.labels import database, predictions
from tests.benchmarks.desktop import fill_with_links, megabytes, photo, print_table, scratch_home, screen, write_photo
from tests.data import ROOT

FACELOUPE = [sys.executable, str(ROOT / "main.py")]
PHOTOS = 30
COLOURS = [colour for colour in itertools.product((0, 70, 140, 255), repeat=3) if {0, 255} <= set(colour)]


def patched(pixels, index):
    height, width = pixels.shape[:2]
    pixels[height * 2 // 3 :, width // 4 : width * 3 // 4] = COLOURS[index % len(COLOURS)]
    return pixels


def wait_for_photo(pixels, index, limit=120):
    """Return when a photo's patch covers more of the screen than any thumbnail could."""
    colour, deadline = np.array(COLOURS[index % len(COLOURS)], np.int16), time.perf_counter() + limit
    while (np.abs(pixels[::32, ::32] - colour).max(axis=2) < 12).sum() < 16:
        if time.perf_counter() > deadline:
            raise TimeoutError(f"photo {index} did not appear")
        time.sleep(0.002)


@contextmanager
def launched(command, folder, pixels, **environment):
    """Yield the process, and the seconds that it took to show the first photo of a folder it has not seen before."""
    shutil.rmtree(folder / ".faceloupe", ignore_errors=True)
    while pixels[::32, ::32].any():  # The last window has yet to go.
        time.sleep(0.01)
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    home = {"HOME": str(folder.parent / "home")} if command != FACELOUPE else {}  # labelme keeps its settings there.
    with subprocess.Popen([*command, folder], env=os.environ | home | environment, **quiet) as process:
        try:
            wait_for_photo(pixels, 0)
            yield process, time.perf_counter() - started
        finally:
            process.kill()


def launch_seconds(command, folder, pixels, runs):
    times = []
    for _ in range(runs):
        with launched(command, folder, pixels) as (_, seconds):
            times.append(seconds)
    return f"{statistics.median(times):.2f} s"


def paging(command, folder, pixels):
    """Press D again as soon as each photo shows, which outruns any reading ahead."""
    with launched(command, folder, pixels) as (process, _):
        search = ["xdotool", "search", "--onlyvisible", "--all", "--pid", str(process.pid), "--name", "."]
        subprocess.run([*search, "windowmove", "0", "0", "windowsize", "1600", "900", "windowfocus"], check=True)
        time.sleep(3)
        marks = [time.perf_counter()]
        for index in range(1, PHOTOS):
            subprocess.run(["xdotool", "key", "--delay", "0", "d"], check=True)
            wait_for_photo(pixels, index)
            marks.append(time.perf_counter())
    times = 1000 * np.diff(marks)
    return f"{times.mean():.0f} ms (slowest {times.max():.0f})"


def has_landmarks(folder):
    path = folder / ".faceloupe" / predictions.NAME
    with suppress(Error), closing(database.connect(path, "ro")) as connection:
        return bool(connection.execute("SELECT 1 FROM predictions WHERE length(faces)").fetchone())
    return False


def first_launch(folder, pixels):
    """With an empty Numba cache. The window draws landmarks in the same step in which it stores them."""
    with launched(FACELOUPE, folder, pixels, NUMBA_CACHE_DIR=str(folder.parent / "empty-cache")) as (_, seconds):
        shown = time.perf_counter()
        while not has_landmarks(folder) and time.perf_counter() < shown + 120:
            time.sleep(0.05)
        return f"{seconds:.2f} s; {seconds + time.perf_counter() - shown:.1f} s"


def half_a_million(folder, pixels):
    with launched(FACELOUPE, folder, pixels) as (process, seconds):
        time.sleep(12)  # for the model to load and pre-labelling to get going
        return f"{seconds:.2f} s and {megabytes(process.pid, 'VmHWM'):.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labelme", help="the labelme command, installed in an environment of its own")
    labelme = parser.parse_args().labelme
    with scratch_home() as scratch, screen(scratch) as pixels:
        large, small = photo((4000, 3000)), patched(photo((640, 480)), 0)
        photos, sources = scratch / "photos", [scratch / "small" / f"{index}.jpg" for index in range(10)]
        for index in range(PHOTOS):
            write_photo(photos / f"{index:02}.jpg", patched(large, index))
        for source in sources:
            write_photo(source, small)
        many = fill_with_links(scratch / "many", sources, 50_000)

        def both(measure, folder, *runs):
            return measure(FACELOUPE, folder, pixels, *runs), measure(
                [labelme], folder, pixels, *runs
            ) if labelme else "–"

        rows = [
            ("Launch to first 12 MP image", *both(launch_seconds, photos, 5), "1.2 s"),
            ("Launch on 50,000 files", *both(launch_seconds, many, 3), "1.5 s"),
            ("Paging fast through 12 MP photos", *both(paging, photos), "50 ms"),
            ("Very first launch: image; landmarks", first_launch(photos, pixels), "–", "at once; 10 s"),
        ]
        most = fill_with_links(scratch / "most", sources, 500_000)
        rows.append(("Launch on 500,000 files", half_a_million(most, pixels), "–", "5 s and 600 MB"))
        print_table(("Task", "Faceloupe", "labelme", "Target"), rows)


if __name__ == "__main__":
    main()
