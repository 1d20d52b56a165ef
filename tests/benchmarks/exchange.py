"""Import and export of many faces, each on an image of its own, through the real commands.

python -m tests.benchmarks.exchange [--faces COUNT] [FORMAT...]
"""

import argparse
import io
import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from faceloupe.core.formats.registry import EXPORTED
from tests.benchmarks.desktop import print_table
from tests.data import faceloupe, portrait
from tests.label_files import HEADER


def seconds(*arguments):
    """The command's wall and processor time, and what it printed."""
    start, used = time.perf_counter(), sum(os.times()[2:4])
    result = faceloupe(*arguments)
    assert result.returncode == 0, result.stderr
    return (time.perf_counter() - start, sum(os.times()[2:4]) - used), result.stdout


def make_folder(folder, count):
    """A folder of small JPEGs that all differ, and the table of their labels."""
    rgb, points = portrait(size=(96, 96), eye_distance=30)
    encoded = io.BytesIO()
    Image.fromarray(rgb).save(encoded, "JPEG")
    jpeg, rows = encoded.getvalue(), [HEADER]
    for index, shift in enumerate(np.random.default_rng(0).normal(size=(count, 5, 2))):
        if index % 1000 == 0:
            (folder / f"set{index // 1000}").mkdir(parents=True)
        file = f"set{index // 1000}/{index}.jpg"
        (folder / file).write_bytes(b"\xff\xd8\xff\xfe\0\x08%06d" % index + jpeg[2:])  # a comment
        rows.append(file + "".join(f",{value:.2f}" for value in (points + shift).ravel()))
    (folder.parent / "labels.csv").write_text("\n".join(rows))
    return folder.parent / "labels.csv"


def measure(scratch, count, names):
    folder, times = scratch / "photos", {}
    seconds("import", folder, make_folder(folder, count))
    for name in names:
        path = scratch / (name if EXPORTED[name].per_image else name + EXPORTED[name].suffixes[0])
        times[name, "export"], said = seconds("export", folder, "--format", name, "-o", path)
        assert f"{count:,} faces" in said
        for store in list(folder.rglob(".faceloupe")):
            shutil.rmtree(store)
        times[name, "import"], said = seconds("import", folder, path)
        assert f"Added {count:,} faces" in said
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    return times


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("formats", nargs="*", default=[name for name, each in EXPORTED.items() if not each.per_video])
    parser.add_argument("--faces", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        times = measure(Path(scratch), options.faces, options.formats)
    rows = [(f"{way} {name}", f"{wall:.1f} s", f"{used:.1f} s") for (name, way), (wall, used) in times.items()]
    print_table(("Command", "Time", "Processor time"), rows)


if __name__ == "__main__":
    main()
