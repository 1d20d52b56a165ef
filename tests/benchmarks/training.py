"""Time and memory of training the default model anew, and whether the result is the shipped one.

python -m tests.benchmarks.training MODEL        writes MODEL; takes about a quarter of an hour
python -m tests.benchmarks.training --dlib PEERS_PYTHON
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

from faceloupe.core.detection.model import Model, default_model
from tests.benchmarks.accuracy import DATA
from tests.benchmarks.desktop import print_table
from tests.data import faceloupe

DLIB = """
import dlib, sys
options = dlib.shape_predictor_training_options()
options.num_threads = 2
dlib.train_shape_predictor(sys.argv[1], sys.argv[2], options)
"""


def train_faceloupe(model):
    options = "--scratch", "--backgrounds", DATA / "backgrounds", "-o", model
    result = faceloupe("train", DATA / "cuhk/train.csv", *options)
    assert result.returncode == 0, result.stderr
    same = Model.load(model).identity == default_model().identity
    return f"Faceloupe, finder included; {'the same as' if same else 'differs from'} the default", model.stat().st_size


def train_dlib(python):
    """dlib's default options, on the same faces in the face boxes that come with them."""
    root = ElementTree.Element("dataset")
    images = ElementTree.SubElement(root, "images")
    for line in (DATA / "cuhk/trainImageList.txt").read_text().splitlines():
        file, *fields = line.replace("\\", "/").split()
        left, right, top, bottom, *points = (round(float(field)) for field in fields)
        image = ElementTree.SubElement(images, "image", file=str(DATA / "cuhk" / file))
        size = {"left": left, "top": top, "width": right - left, "height": bottom - top}
        box = ElementTree.SubElement(image, "box", {name: str(value) for name, value in size.items()})
        for index, (x, y) in enumerate(zip(points[::2], points[1::2], strict=True)):
            ElementTree.SubElement(box, "part", name=f"{index:02}", x=str(x), y=str(y))
    with tempfile.TemporaryDirectory() as folder:
        ElementTree.ElementTree(root).write(f"{folder}/faces.xml")
        subprocess.run([python, "-c", DLIB, f"{folder}/faces.xml", f"{folder}/model.dat"], check=True)
        return "dlib, shape predictor only", Path(folder, "model.dat").stat().st_size


def main():
    start = time.perf_counter()
    title, size = train_dlib(sys.argv[2]) if sys.argv[1] == "--dlib" else train_faceloupe(Path(sys.argv[1]))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    figures = (time.perf_counter() - start) / 60, (usage.ru_utime + usage.ru_stime) / 60, usage.ru_maxrss / 1e6
    rows = [(title, *(f"{value:.1f}" for value in (*figures, size / 1e6))), ("Target", "≤ 20", "", "≤ 4", "≤ 8")]
    print_table(("Training", "Minutes", "Processor minutes", "Peak GB", "Model MB"), rows)


if __name__ == "__main__":
    main()
