"""A long day in the window: paging with every layer on, and random actions.

python -m tests.benchmarks.endurance paging [--count 5000]
python -m tests.benchmarks.endurance random [--count 10000] [--seed 0]
"""

import argparse
import faulthandler
import sys
import time
import traceback

import cv2
import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.benchmarks.desktop import (
    fill_with_links,
    megabytes,
    print_table,
    scratch_home,
    show_every_layer,
    wait_until,
    window_on,
)
from tests.clips import crossing, write_clip
from tests.data import labelled_folder
from tests.random_actions import RandomUser

HANG_SECONDS = 60


def paging(scratch, count):
    """Every picture is waited for, and every twenty-fifth image's layers."""
    labelled_folder(scratch / "sources", 50)
    folder = fill_with_links(scratch / "photos", sorted((scratch / "sources").iterdir()), count + 1)
    with window_on(folder) as window:
        session, rows = window.session, []
        show_every_layer(window)
        for index in range(1, count + 1):
            QTest.keyClick(window, Qt.Key.Key_D)
            wait_until(lambda: session.navigation.picture)
            if index % 25 == 0:
                show_every_layer(window)
            if index % (count // 10) == 0:
                rows.append((f"{session.navigation.row:,}", f"{megabytes():.0f} MB", "flat"))
    print_table(("Images paged", "Memory", "Target"), rows)


def random_actions(scratch, count, seed):
    folder = labelled_folder(scratch / "photos", 60).root
    pair = np.hstack([cv2.imread(str(folder / f"face-00{index}.png")) for index in (0, 1)])
    cv2.imwrite(str(folder / "face-002 pair.jpg"), cv2.resize(pair, None, fx=6, fy=6))
    cv2.imwrite(str(folder / "face-004 wall.png"), np.full((1, 7), 128, np.uint8))
    (folder / "face-006 <b>broken.png").write_bytes(b"not a picture")
    faces = [cv2.imread(str(path)) for path in sorted(folder.glob("face-0[123]?.png"))]
    crowd = np.vstack([np.hstack(faces[start : start + 6]) for start in range(0, 30, 6)])
    cv2.imwrite(str(folder / "face-001 crowd.jpg"), cv2.resize(crowd, None, fx=0.4, fy=0.4))
    write_clip(folder / "face-000 two.mp4", crossing(40)[0])
    errors, times = [], []

    def note(*error):
        errors.append(error[0])
        traceback.print_exception(*error)

    sys.excepthook = note
    with window_on(folder) as window:
        user = RandomUser(window, seed)
        for index in range(count):
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            started = time.perf_counter()
            user.act()
            times.append(time.perf_counter() - started)
            if index % 100 == 99:
                user.check()
        faulthandler.cancel_dump_traceback_later()
        user.check_history()
    # A hang or a lost label ends the run with a traceback instead.
    print_table(
        ("Random actions", "Edits", "Exceptions", "Slowest action", "Target"),
        [(f"{count:,}", f"{user.done['edits']:,}", len(errors), f"{max(times):.2f} s", "no crash, hang or lost label")],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("paging", "random"))
    parser.add_argument("--count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    faulthandler.enable()
    with scratch_home() as scratch:
        if options.part == "paging":
            paging(scratch, options.count or 5000)
        else:
            random_actions(scratch, options.count or 10_000, options.seed)


if __name__ == "__main__":
    main()
