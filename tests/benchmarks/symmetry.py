"""The symmetry method: accuracy, the axis and scale of the preset and the default, speed, and the exhaustive search.

python -m tests.benchmarks.symmetry [SEED]
"""

import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from faceloupe.core.data.scheme import EYES
from faceloupe.core.detection.symmetry.locate import locate
from faceloupe.core.detection.symmetry.settings import PAPER, SymmetrySettings
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.media.images import read_grey
from tests.benchmarks.desktop import print_table
from tests.benchmarks.exhaustive import search
from tests.data import SHARED

RECIPES = {"Default": SymmetrySettings(), "Paper": PAPER}
TARGETS = {"London": 97, "London, tilted": 92, "IMM": 85}
GRIDS = ((30, 2.0), (20, 1.5), (15, 1.4), (10, 1.25))  # degrees and ratio between the exhaustive search's steps
SEARCHED = 100  # tilted images; the search is too slow for all


def load(table):
    labels = read_labels(table)
    return [(read_grey(labels.root / image.file), image.faces[0].points[EYES]) for image in labels.images]


def timed(function, faces):
    """The answer for each face, and the mean CPU milliseconds."""
    started = time.process_time()
    answers = [function(grey) for grey, _ in faces]
    return answers, 1000 * (time.process_time() - started) / len(faces)


def answer(grey):
    prediction = locate(grey).prediction
    return prediction and prediction.points[EYES]


def eye_error(found, true):
    return math.inf if found is None else np.linalg.norm(found - true, axis=1).max() / math.dist(*true)


def share_found(answers, faces):
    return 100 * np.mean([eye_error(found, true) <= 0.1 for found, (_, true) in zip(answers, faces, strict=True)])


def measure(settings, grey, true):
    """Eye error, the PCA's axis error and the chosen axis's in degrees, and the scale error as a share."""
    result = locate(grey, settings)
    roll = np.angle((true[1] - true[0]) @ (1, 1j))
    axes = (abs(math.degrees(math.remainder(axis - roll, math.pi))) for axis in (result.pose.beta, result.mirror.roll))
    error = eye_error(result.prediction and result.prediction.points[EYES], true)
    return error, *axes, abs(result.pose.eye_distance / math.dist(*true) - 1)


def accuracy(sets):
    for name, faces in sets.items():
        for recipe, settings in RECIPES.items():
            error, beta, axis, scale = np.array([measure(settings, *face) for face in faces]).T
            yield (
                name,
                recipe,
                f"{100 * np.mean(error <= 0.1):.1f}",
                f"≥ {TARGETS[name]}" if settings.safeguards else "",
                f"{np.isinf(error).mean():.1%}",
                f"{np.mean(np.isfinite(error) & (error > 0.25)):.1%}",
                f"{np.median(beta):.1f}°",
                f"{np.mean(beta > 15):.0%}",
                f"{np.median(axis):.1f}°",
                f"{np.median(scale):.0%}",
            )


def speed(sets):
    london = sets["London"]
    yield "A London image", f"{timed(answer, london)[1]:.1f} ms", "≤ 10 ms"
    large = [(cv2.resize(grey[56:394], (4000, 3000), interpolation=cv2.INTER_CUBIC), None) for grey, _ in london[:10]]
    yield "The same at 12 MP", f"{timed(answer, large)[1]:.1f} ms", ""
    photos = [(read_grey(path), None) for path in sorted((SHARED / "data/backgrounds").rglob("*.jpg"))]
    answers, milliseconds = timed(answer, photos)
    wrong = sum(found is not None for found in answers)
    yield "Photos with no face that get an answer", f"{wrong} of {len(photos)}, {milliseconds:.0f} ms each", ""

    faces = sets["London, tilted"][::3][:SEARCHED]
    answers, ours = timed(answer, faces)
    goal = share_found(answers, faces)
    yield f"Default, on {len(faces)} tilted images", f"{goal:.0f}% in {ours:.1f} ms", ""
    # From the cheapest grid up, until the search is within one image of the default.
    for degrees, ratio in GRIDS:
        answers, theirs = timed(lambda grey, grid=(degrees, ratio): search(grey, *grid), faces)
        share = share_found(answers, faces)
        equal = share >= goal - 100 / len(faces)
        figure = f"{share:.0f}% in {theirs:.0f} ms, {theirs / ours:.1f} times as long"
        yield f"Exhaustive, every {degrees}° and ×{ratio}", figure, "≥ 10 times" if equal else "(less accurate)"
        if equal:
            break


def main(seed="7"):
    london = SHARED / "data/london/landmarks.csv"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, SHARED / "tools/tilt.py", london, folder, seed], check=True)
        tables = london, Path(folder) / "landmarks.csv", SHARED / "data/imm/landmarks.csv"
        sets = dict(zip(TARGETS, map(load, tables), strict=True))
    errors = "Median β error", "β over 15° off", "Median error of the axis used", "Median scale error"
    print_table(
        ("Set", "Recipe", "eyes_0.10", "Target", "Refused", "Answered, over 0.25 off", *errors), list(accuracy(sets))
    )
    print()
    print_table(("Measure", "Result (CPU time, decoded image)", "Target"), list(speed(sets)))


if __name__ == "__main__":
    main(*sys.argv[1:])
