"""What differs on Windows, on network drives and in containers, simulated here."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import faceloupe as library
from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.media import live_source
from faceloupe.core.media.folders import find_images
from faceloupe.core.media.images import ImageError, read_image
from faceloupe.core.parallel import pool
from tests.data import ROOT, faceloupe

NOWHERE_TO_CACHE = """
import tempfile

def refuse(*arguments, **options):
    raise PermissionError

tempfile.TemporaryFile = refuse  # how Numba finds out whether it can write to a folder

import numpy as np
from faceloupe.core.detection import first_launch
from faceloupe.core.media.pyramid import build_pyramid, sample_patches

assert first_launch.cache_folder(build_pyramid) is None
first_launch.compile_in_parallel()
pyramid = build_pyramid(np.full((64, 64), 7, np.uint8))
print(sample_patches(pyramid, np.array([30 + 30j]), np.ones(1, complex), 2).mean())
"""


def test_kernels_run_with_no_writable_cache():
    done = subprocess.run([sys.executable, "-c", NOWHERE_TO_CACHE], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout) == 7


def test_redirected_output_holds_any_name(tmp_path):
    done = faceloupe(
        "detect", tmp_path / "人脸", "-o", tmp_path / "a.csv", env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "人脸" in done.stderr and "Traceback" not in done.stderr


def test_windows_gets_no_more_workers_than_it_allows(monkeypatch):
    sizes = []

    class Pool:
        def __init__(self, workers, *arguments, **options):
            sizes.append(workers)

        def shutdown(self, **options):
            pass

    monkeypatch.setattr(pool, "ProcessPoolExecutor", Pool)
    monkeypatch.setattr(pool, "sys", type("Windows", (), {"platform": "win32"}))
    with pool.process_pool(abs, 128), pool.process_pool(abs, 4):
        assert sizes == [61, 4]


def test_recycle_bins_and_thumbnail_folders_hold_no_photos(tmp_path):
    for name in [
        "a.HIF",
        "$RECYCLE.BIN/S-1/$R1.jpg",
        "x/@eaDir/b.jpg/SYNOPHOTO_THUMB_M.jpg",
        "x/b.jpg",
        "#recycle/c.jpg",
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert find_images(tmp_path) == ["a.HIF", "x/b.jpg"]


def test_without_the_heic_decoder_the_message_names_the_extra(tmp_path, monkeypatch):
    (tmp_path / "a.heic").write_bytes(b"\0\0\0\x1cftypheic\0\0\0\0mif1heicmiaf")
    monkeypatch.setitem(sys.modules, "pi_heif", None)
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ImageError, match=r"\[heic\]"):
        read_image(tmp_path / "a.heic")


WITHOUT_ONNXRUNTIME = """
import json, sys
sys.modules["onnxruntime"] = None
import faceloupe
print(json.dumps([face.points.tolist() for face in faceloupe.detect(sys.argv[1], scheme="ibug68")]))
"""


def test_opencv_runs_the_networks_where_onnxruntime_is_missing():
    photo = SAMPLES / "astronaut.jpg"
    done = subprocess.run([sys.executable, "-c", WITHOUT_ONNXRUNTIME, photo], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (expected,) = library.detect(photo, scheme="ibug68")
    (found,) = json.loads(done.stdout)
    assert np.abs(np.array(found) - expected.points).mean() < 0.3


def test_the_camera_waits_while_macos_asks_for_permission(monkeypatch):
    class Camera:
        attempts = 1

        def __init__(self, index):
            pass

        def open(self, index):
            self.attempts += 1

        def isOpened(self):
            return self.attempts > 3

        def read(self):
            return self.isOpened(), np.zeros((4, 6, 3), np.uint8)

        def release(self):
            pass

    monkeypatch.setattr(live_source.cv2, "VideoCapture", Camera)
    monkeypatch.setattr(live_source, "sys", type("Mac", (), {"platform": "darwin"}))
    monkeypatch.setattr(live_source, "_RETRY_SECONDS", 0)
    assert live_source.LiveSource(None).read().shape == (4, 6, 3)
