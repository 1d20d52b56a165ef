"""Launching and paging, timed from outside: from starting the process or pressing D to the photo being on the screen.

    python -m tests.benchmarks.launch_and_paging [--labelme PATH_TO_ITS_COMMAND]

Needs Linux, Xvfb and xdotool. Each photo has a patch of its own colour, which is watched for in the screen's memory,
so both programs are measured in the very same way and neither is modified.
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from sqlite3 import Error

import numpy as np

from faceloupe.core.labels import predictions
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


def processor_seconds(process):
    """So far, over all its threads. Unlike the time on the clock, this says something on a busy machine too."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def launched(command, folder, pixels, **environment):
    """Yield the process, and the seconds that it took to show the first photo of a folder it has not seen before."""
    shutil.rmtree(folder / ".faceloupe", ignore_errors=True)
    time.sleep(0.5)
    assert not pixels[::32, ::32].any(), "the last window is still on the screen"
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    home = {"HOME": str(folder.parent / "home")} if command != FACELOUPE else {}  # labelme keeps its settings there.
    with subprocess.Popen([*command, folder], env=os.environ | home | environment, **quiet) as process:
        try:
            wait_for_photo(pixels, 0)
            yield process, time.perf_counter() - started
        finally:
            process.kill()


def launch(command, folder, pixels):
    """The median of five, or of as many as fit in ten seconds."""
    runs = []
    while len(runs) < 5 and sum(seconds for seconds, _ in runs) < 10:
        with launched(command, folder, pixels) as (process, seconds):
            runs.append((seconds, processor_seconds(process)))
    return "{:.2f} s [{:.2f}]".format(*np.median(runs, axis=0))


def paging(command, folder, pixels):
    """Press D again as soon as each photo shows, which outruns any reading ahead."""
    with (
        launched(command, folder, pixels) as (process, _),
        subprocess.Popen(["xdotool", "-"], stdin=subprocess.PIPE, bufsize=0) as keyboard,
    ):
        search = ["xdotool", "search", "--onlyvisible", "--all", "--pid", str(process.pid), "--name", "."]
        subprocess.run([*search, "windowmove", "0", "0", "windowsize", "1600", "900", "windowfocus"], check=True)
        time.sleep(3)
        marks, before = [time.perf_counter()], processor_seconds(process)
        for index in range(1, PHOTOS):
            keyboard.stdin.write(b"key --delay 0 d\n")
            wait_for_photo(pixels, index)
            marks.append(time.perf_counter())
        spent = 1000 * (processor_seconds(process) - before) / (PHOTOS - 1)
    times = 1000 * np.diff(marks)
    return f"{times.mean():.0f} ms [{spent:.0f}], slowest {times.max():.0f}"


def wait_for_landmarks(folder, limit=120):
    path, deadline = folder / ".faceloupe" / predictions.NAME, time.perf_counter() + limit
    while time.perf_counter() < deadline:
        with suppress(Error), closing(predictions.connect(path, "ro")) as connection:
            if connection.execute("SELECT 1 FROM predictions WHERE length(faces)").fetchone():
                return
        time.sleep(0.05)
    raise TimeoutError("no landmarks appeared")


def first_launch(folder, pixels):
    """With an empty Numba cache. The window draws landmarks in the same step in which it stores them."""
    with launched(FACELOUPE, folder, pixels, NUMBA_CACHE_DIR=str(folder.parent / "empty-cache")) as (process, seconds):
        shown = time.perf_counter()
        wait_for_landmarks(folder)
        return f"{seconds:.2f} s; {seconds + time.perf_counter() - shown:.1f} s [{processor_seconds(process):.1f}]"


def half_a_million(folder, pixels):
    with launched(FACELOUPE, folder, pixels) as (process, seconds):
        spent = processor_seconds(process)
        wait_for_landmarks(folder)
        (folder / "new.jpg").hardlink_to(folder / "photo-0.jpg")
        time.sleep(8 * seconds)  # for pre-labelling to get going, and the new file to have the folder listed again
        return f"{seconds:.2f} s [{spent:.2f}] and {megabytes(process.pid, 'VmHWM'):.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labelme", help="the labelme command, installed in an environment of its own")
    labelme = parser.parse_args().labelme
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed program is not compiled anew at each launch.
    with scratch_home() as scratch, screen(scratch) as pixels:
        large, small = photo((4000, 3000)), patched(photo((640, 480)), 0)
        photos, sources = scratch / "photos", [scratch / "small" / f"{index}.jpg" for index in range(10)]
        for index in range(PHOTOS):
            write_photo(photos / f"{index:02}.jpg", patched(large, index))
        for source in sources:
            write_photo(source, small)
        many = fill_with_links(scratch / "many", sources, 50_000)

        def both(measure, folder):
            return measure(FACELOUPE, folder, pixels), measure([labelme], folder, pixels) if labelme else "–"

        with launched(FACELOUPE, photos, pixels):
            wait_for_landmarks(photos)  # so that Numba's cache is as on any launch but the first
        rows = [
            ("Launch to first 12 MP image", *both(launch, photos), "1.2 s"),
            ("Launch on 50,000 files", *both(launch, many), "1.5 s"),
            ("Paging fast through 12 MP photos", *both(paging, photos), "50 ms"),
            ("Very first launch: image; landmarks", first_launch(photos, pixels), "–", "at once; 10 s"),
        ]
        most = fill_with_links(scratch / "most", sources, 500_000)
        rows.append(("Launch on 500,000 files", half_a_million(most, pixels), "–", "5 s and 600 MB"))
        print_table(("Task", "Faceloupe [processor time]", "labelme", "Target"), rows)


if __name__ == "__main__":
    main()
