"""Faces for tests: where the real data sets are, and labelled variations of the sample portraits."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.media.warp import warp

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"

# Model-labelled, to about a pixel.
SAMPLE_POINTS = {
    "astronaut.jpg": np.array([[203.5, 101.0], [246.5, 103.5], [224.0, 126.5], [202.0, 139.5], [245.0, 142.0]]),
    "grace-hopper.jpg": np.array([[222.5, 191.5], [306.0, 187.5], [267.5, 236.0], [229.5, 277.5], [303.0, 274.5]]),
}


def portrait(name="astronaut.jpg", *, eye_distance=44.0, degrees=0.0, size=(240, 240)):
    """A sample portrait as RGB with its face in the middle, and its points."""
    points = SAMPLE_POINTS[name]
    to_source = geometry.similarity(
        scale=np.linalg.norm(points[0] - points[1]) / eye_distance, angle=-np.radians(degrees)
    )
    to_source[:, 2] = points.mean(axis=0) - geometry.apply(to_source, np.array(size) / 2)
    source = cv2.cvtColor(cv2.imread(str(SAMPLES / name)), cv2.COLOR_BGR2RGB)
    return warp(source, to_source, size), geometry.apply(geometry.invert(to_source), points)


def labelled_folder(folder, count, *, seed=0):
    """Write `count` turned and scaled portraits, face-000.png onwards, and return their labels."""
    random = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    images = []
    for index in range(count):
        name = list(SAMPLE_POINTS)[index % len(SAMPLE_POINTS)]
        rgb, points = portrait(name, eye_distance=random.uniform(36, 60), degrees=random.uniform(-20, 20))
        cv2.imwrite(str(folder / f"face-{index:03}.png"), rgb[..., ::-1])
        images.append(LabelledImage(f"face-{index:03}.png", (Face(points),)))
    return LabelSet(folder, tuple(images))


def faceloupe(*arguments, **options):
    """Run the real command line."""
    command = [sys.executable, str(ROOT / "main.py"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)
