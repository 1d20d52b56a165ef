"""`import faceloupe`, as a person's script or notebook uses it."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from PIL import Image

import faceloupe
from faceloupe.core.base.log import log_path
from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.exchange.exporting import export
from faceloupe.core.formats.registry import EXPORTED
from faceloupe.core.labels.store import Store
from faceloupe.core.training import run as training_run
from tests import data
from tests.data import ROOT, SAMPLE_POINTS, labelled_folder
from tests.mistakes import relabelled, slipped

PORTRAIT = SAMPLES / "grace-hopper.jpg"
POINTS = SAMPLE_POINTS[PORTRAIT.name]


@pytest.fixture
def labels(tmp_path, monkeypatch):
    """The files that the manual's examples name, in the working directory."""
    labels = labelled_folder(tmp_path / "photos", 6)
    export(labels, EXPORTED["csv"], tmp_path / "labels.csv")
    shutil.copy(PORTRAIT, tmp_path / "portrait.jpg")
    monkeypatch.chdir(tmp_path)
    return labels


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def run_script(folder, text):
    (folder / "script.py").write_text(text, "utf-8")
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    result = subprocess.run([sys.executable, "script.py"], cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_paths_and_arrays_give_the_same_face():
    rgb = np.asarray(Image.open(PORTRAIT))
    (face,) = faceloupe.detect(str(PORTRAIT))
    np.testing.assert_allclose(face.points, POINTS, atol=8)
    assert 0.5 < face.confidence <= 1
    assert (face.points > face.box[:2]).all() and (face.points < face.box[2:]).all()
    assert 150 < face.box.width < 220

    bgr = rgb[..., ::-1].copy()
    for image in (PORTRAIT, rgb, bgr[..., ::-1], np.asfortranarray(rgb)):
        np.testing.assert_array_equal(faceloupe.detect(image)[0].points, face.points)
    grey = np.asarray(Image.open(PORTRAIT).convert("L"))
    for image in (grey, grey[..., None]):
        np.testing.assert_allclose(faceloupe.detect(image)[0].points, face.points, atol=1)


@pytest.mark.parametrize("method", ["auto", "cascade", "symmetry"])
def test_every_method_boxes_its_face_and_finds_none_in_a_tiny_image(method):
    rgb, points = data.portrait(PORTRAIT.name, eye_distance=50, size=(160, 200))
    (face,) = faceloupe.detect(rgb, method=method)
    assert (points > face.box[:2]).all() and (points < face.box[2:]).all()
    assert faceloupe.detect(np.zeros((1, 1), np.uint8), method=method) == []


@pytest.mark.parametrize(
    ("image", "error", "cause"),
    [
        (np.zeros((64, 64)), ValueError, "uint8.*not float64"),
        (np.zeros((64, 64), np.uint16), ValueError, "uint8.*not uint16"),
        (np.zeros((64, 64, 4), np.uint8), ValueError, r"RGB.*not \(64, 64, 4\)"),
        (np.zeros((3, 64, 64), np.uint8), ValueError, r"not \(3, 64, 64\)"),
        (np.zeros((0, 64), np.uint8), ValueError, r"not \(0, 64\)"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), ValueError, "over the limit"),
        (None, TypeError, "a path or a NumPy array, not NoneType"),
        ("nowhere.jpg", faceloupe.FaceloupeError, "nowhere.jpg: No such file"),
    ],
)
def test_a_wrong_image_is_refused_with_the_cause(image, error, cause):
    for function in (faceloupe.detect, faceloupe.align):
        with pytest.raises(error, match=cause):
            function(image)


def test_a_wrong_option_is_refused_with_the_right_ones(labels):
    with pytest.raises(ValueError, match="auto, symmetry, cascade"):
        faceloupe.detect(PORTRAIT, method="best")
    with pytest.raises(ValueError, match="paper, arcface, ffhq"):
        faceloupe.align(PORTRAIT, template="square")
    with pytest.raises(ValueError, match=r"\(5, 2\) array, not \(12, 2\)"):
        faceloupe.align(PORTRAIT, np.zeros((12, 2)))
    with pytest.raises(TypeError, match="one face"):
        faceloupe.align(PORTRAIT, faceloupe.detect(PORTRAIT))
    with pytest.raises(ValueError, match="coco, csv"):
        faceloupe.Project("photos").export("out", format="excel")
    with pytest.raises(ValueError, match="takes no model"):
        faceloupe.train(labels, scratch=True, model="mine.npz")
    with pytest.raises(faceloupe.FaceloupeError, match="no such folder"):
        faceloupe.Project("nowhere")


def test_a_crop_has_the_eyes_where_its_template_says():
    (crop,) = faceloupe.align(PORTRAIT, template="ffhq")
    (face,) = faceloupe.detect(PORTRAIT)
    np.testing.assert_array_equal(faceloupe.align(PORTRAIT, face, "ffhq"), crop)
    arcface = faceloupe.align(PORTRAIT, face.points.tolist(), "arcface")
    np.testing.assert_allclose(faceloupe.detect(arcface)[0].points[:2], [[38.3, 51.7], [73.5, 51.5]], atol=3)


def test_evaluate_gives_what_the_command_prints(labels):
    (labels.root / "face-002.png").write_bytes(b"broken")
    with pytest.warns(UserWarning, match="1 image could not be read.*face-002.png"):
        metrics = faceloupe.evaluate("labels.csv")
    printed = json.loads(data.faceloupe("evaluate", "labels.csv", "--json").stdout)
    assert metrics == printed | {"milliseconds": metrics["milliseconds"]}  # No two runs take the same time.
    assert metrics["found"] == pytest.approx(500 / 6, abs=0.01)


def test_a_worse_model_takes_over_only_by_force(labels, monkeypatch):
    project = faceloupe.Project("photos")
    project.import_labels("labels.csv")
    old = project.model
    # Whatever its labels, this run learns a nose that is far too high.
    wrong = training_run.adapt(old, relabelled(labels, partial(slipped, by=-0.24)))
    monkeypatch.setattr(training_run, "adapt", lambda *arguments, **options: wrong)
    with pytest.warns(UserWarning, match="is worse on 6 held-out faces"):
        assert faceloupe.train(labels) is old
    assert faceloupe.train(labels, force=True) is wrong
    assert project.train().new.identity == wrong.identity
    assert project.model is old


def test_a_project_follows_a_folder_that_is_open_in_the_window(labels):
    project = faceloupe.Project("photos")
    assert project.labels().images == ()
    assert not (labels.root / ".faceloupe").exists()
    faceloupe.Project("photos").import_labels("labels.csv")
    (labels.root / "face-000.png").rename(labels.root / "renamed.png")
    with Store.open(labels.root):
        assert [image.file for image in project.labels().images][-2:] == ["face-005.png", "renamed.png"]
        assert "Wrote 6 faces" in project.export("out.json", format="coco").written
        assert not project.import_labels("out.json").additions


def test_the_manuals_examples_run(labels, capsys):
    blocks = examples("library.md") + examples("commands.md") + examples("symmetry.md")
    assert len(blocks) >= 6
    for block in blocks:
        exec(block, {})
    assert "6 faces on 6 images" in capsys.readouterr().out
    assert len(faceloupe.read_labels("labels.json").images) == 6
    assert len(faceloupe.Project("photos").model.dense.learnt_from) == 6
    assert len(faceloupe.Model.load("mine.npz").dense.learnt_from) == 6


def test_a_script_with_no_main_guard_keeps_its_process_as_it_was(labels, tmp_path):
    # Enough files that a command would share them among processes.
    (tmp_path / "many").mkdir()
    for index in range(4100):
        os.link(labels.root / "face-000.png", tmp_path / "many" / f"{index}.png")
    header, row = (tmp_path / "labels.csv").read_text().splitlines()[:2]
    rows = [row.replace("photos/face-000", f"many/{index}") for index in range(4100)]
    (tmp_path / "many.csv").write_text("\n".join([header, *rows]))
    script = """
import gc, logging, os, signal, sys, threading, warnings
import cv2, numba, PIL.Image, threadpoolctl

print("started")
PIL.Image.MAX_IMAGE_PIXELS = 123_456_789
cv2.setNumThreads(3)
threadpoolctl.threadpool_limits(2)
pools = threadpoolctl.ThreadpoolController()

def state():
    return {
        "pillow": PIL.Image.MAX_IMAGE_PIXELS,
        "warnings": list(warnings.filters),
        "threads": (cv2.getNumThreads(), pools.info()),
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "logging": (logging.root.level, list(logging.root.handlers)),
        "hooks": (sys.excepthook, threading.excepthook),
        "surroundings": (dict(os.environ), os.getcwd(), list(sys.path)),
    }

def check(step=None):
    changed = {name: (before[name], now) for name, now in state().items() if now != before[name]}
    assert not changed, changed
    assert not {"PySide6", "pyqtgraph", "faceloupe.gui"} & sys.modules.keys()

def collector_runs(step):
    assert gc.isenabled()

os.environ.pop("ORT_DISABLE_TELEMETRY", None)
before = state()
import faceloupe
check()
faceloupe.detect("portrait.jpg")
assert os.environ.pop("ORT_DISABLE_TELEMETRY", None) == ("1" if "onnxruntime" in sys.modules else None)
check()
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # the one change, which the manual names
before = state()
faceloupe.align("portrait.jpg")
faceloupe.detect("portrait.jpg", method="symmetry")
faceloupe.evaluate("labels.csv", model=faceloupe.train("labels.csv", force=True), progress=check)
project = faceloupe.Project("many")
project.import_labels("many.csv", progress=collector_runs)
project.export("points", format="pts", progress=collector_runs)
print(len(faceloupe.read_labels("points").images))
check()
"""
    assert run_script(tmp_path, script).split() == ["started", "4100"]
    assert not log_path().exists()


def test_importing_is_lazy_and_a_project_needs_no_numba(labels, tmp_path):
    script = """
import sys
import faceloupe
assert "numpy" not in sys.modules
project = faceloupe.Project("photos")
project.import_labels("labels.csv", check=False)  # The check runs the model on a few images.
project.export("out.json", format="coco")
print(project.models.read().current, project.settings.method, "numba" in sys.modules)
"""
    assert run_script(tmp_path, script).split() == ["default", "auto", "False"]


def test_every_public_name_is_documented():
    assert dir(faceloupe) == faceloupe.__all__
    for name in ("align", "detect", "evaluate", "read_labels", "train", "Project"):
        assert "Parameters\n" in getattr(faceloupe, name).__doc__
    manual = (ROOT / "docs" / "library.md").read_text("utf-8")
    assert all(f"`{name}" in manual for name in faceloupe.__all__)
