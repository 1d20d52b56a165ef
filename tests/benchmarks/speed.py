"""Processor time of `detect` with default settings, finder included and decoding excluded, beside the peers'.

    python -m tests.benchmarks.speed PEERS_PYTHON

PEERS_PYTHON is an interpreter that can run ../shared/tools/peers.py.
"""

import json
import subprocess
import sys
import tempfile
import time

import cv2
import numpy as np

from faceloupe.core.base.process import configure_process
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.settings import Settings
from faceloupe.core.media.folders import find_images
from faceloupe.core.media.images import read_grey, read_image, to_grey
from tests.benchmarks.accuracy import DATA, tool
from tests.benchmarks.desktop import photo, print_table
from tests.data import SHARED, portrait


def milliseconds(images, min_face=0):
    times, faces = [], 0
    for image in images:
        start = time.process_time()
        faces += len(pipeline.detect(image, None, Settings(min_face=min_face)))
        times.append(time.process_time() - start)
    return 1000 * np.median(times), faces / len(times)


def peer(name):
    truth = DATA / "bioid/landmarks.csv"
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.argv[1], "-B", SHARED / "tools/peers.py", name, truth, f"{folder}/found.csv"]
        taken = float(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
        return taken, json.loads(tool("score.py", truth, f"{folder}/found.csv"))


def cluttered():
    """12 MP with detail everywhere: sixteen background photos, and a face in front."""
    files = find_images(DATA / "backgrounds")[4::30][:16]
    tiles = [cv2.resize(read_grey(DATA / "backgrounds" / file), (1000, 750)) for file in files]
    grey = np.block([tiles[row : row + 4] for row in range(0, 16, 4)])
    grey[1000:1800, 1600:2400] = to_grey(portrait(eye_distance=200, size=(800, 800))[0])
    return grey


def main():
    configure_process()
    pipeline.warm_up()
    ours, _ = milliseconds(read_image(DATA / "bioid" / file) for file in find_images(DATA / "bioid"))
    rows = [("BioID", f"{ours:.2f}", "")]
    for name in ("mediapipe", "dlib"):
        taken, figures = peer(name)
        rows.append((f"BioID, {name}: {figures}", f"{taken:.2f}", f"{taken / ours:.1f} times ours"))
    cases = {
        "100 px thumbnail": portrait(eye_distance=24, size=(100, 100))[0],
        "Group of 30": np.tile(portrait(eye_distance=50, size=(240, 240))[0], (5, 6, 1)),
        "12 MP portrait": photo((4000, 3000)),
        "12 MP, cluttered": cluttered(),
        "50 MP close-up": portrait(eye_distance=2200, size=(8660, 5774))[0],
    }
    for title, image in cases.items():
        taken, faces = milliseconds([image] * 5)
        large_only, _ = milliseconds([image] * 5, min_face=40)
        rows.append((f"{title}, {faces:g} found", f"{taken:.1f}", f"{large_only:.1f} for faces from 40 px"))
    print_table(("Image", "Median ms", "Note"), rows)


if __name__ == "__main__":
    main()
