"""What Faceloupe leaves alone in a program that uses it, what it sets in its own processes, and its log file."""

import logging
import os
import struct
import subprocess
import sys
import warnings
import zlib

import numpy as np
import pytest
from PIL import Image

from faceloupe.core.base.log import log_path
from faceloupe.core.media.images import ImageError, read_image, read_preview, write_image
from faceloupe.core.parallel.batch import map_chunks, run_batch
from tests.batches import native_settings
from tests.data import ROOT, faceloupe

USE_THE_LIBRARY = """
import gc, logging, os, sys, warnings
import cv2, numba, pywt, threadpoolctl
from PIL import Image

def settings():
    pools = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    return pools, cv2.getNumThreads(), Image.MAX_IMAGE_PIXELS, warnings.filters[:], logging.root.handlers[:]

threadpoolctl.threadpool_limits(3)
cv2.setNumThreads(3)
before = settings()

import faceloupe.core.detection.pipeline
from faceloupe.core.base.garbage import collection_paused
from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.media.images import read_image
from faceloupe.core.parallel.batch import map_chunks, run_batch

assert len(dict(run_batch(read_image, SAMPLES, ["astronaut.jpg", "absent.jpg"], jobs=1))) == 2
assert set(map_chunks(lambda chunk: os.getpid(), range(100))) == {os.getpid()}
with collection_paused():
    assert gc.isenabled()
assert settings() == before, (before, settings())
assert sys.excepthook is sys.__excepthook__
"""

FAIL_AND_FILL_THE_LOG = """
from faceloupe.core.base.log import log, start_log

start_log()
for _ in range(50):
    log.info("x" * 100_000)
raise ValueError("caf\\udce9")
"""


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=False)


def test_using_the_library_changes_nothing_in_the_process():
    result = run_python(USE_THE_LIBRARY)
    assert (result.returncode, result.stderr) == (0, "")
    assert not log_path().exists()


def test_worker_processes_use_one_thread_each(tmp_path):
    results = dict(run_batch(native_settings, tmp_path, list("abcdefghi"), jobs=2))
    assert set(results.values()) == {(1, 1, None)}


def test_chunks_come_back_in_order_from_several_processes(monkeypatch):
    monkeypatch.setattr("faceloupe.core.parallel.batch.usable_cores", lambda: 2)
    assert list(map_chunks(abs, range(-50, 0))) == list(range(50, 0, -1))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".bmp"])
@pytest.mark.parametrize("callers_limit", [100, 3000])  # Pillow would refuse, or warn.
def test_an_image_over_pillows_limit_is_read_without_a_warning(tmp_path, monkeypatch, suffix, callers_limit):
    path = tmp_path / f"a{suffix}"
    Image.new("RGB", (64, 64)).save(path, compression="tiff_lzw")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", callers_limit)
    with warnings.catch_warnings(action="error"):
        assert read_image(path).shape == (64, 64, 3)
        assert read_preview(path, 16)[1] == (64, 64)
    assert callers_limit == Image.MAX_IMAGE_PIXELS


def test_our_own_limit_holds_in_a_program_that_keeps_pillows(tmp_path, monkeypatch):
    path = tmp_path / "huge.png"
    write_image(path, np.zeros((8, 8), np.uint8))
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", 16_000, 16_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 89_478_485)
    with warnings.catch_warnings(action="error"), pytest.raises(ImageError, match="limit of 250 megapixels"):
        read_image(path)


def test_the_log_says_what_was_run_and_what_failed(tmp_path):
    (tmp_path / "broken.jpg").write_text("no picture")
    faceloupe("detect", tmp_path, "-o", tmp_path / "found.csv", "--method", "symmetry")
    text = log_path().read_text(encoding="utf-8")
    assert f"numpy {np.__version__}" in text and "Python 3." in text and "found.csv" in text
    assert "broken.jpg: this is not an image" in text


def test_the_log_keeps_tracebacks_and_stays_small():
    result = run_python(FAIL_AND_FILL_THE_LOG)
    assert result.stderr.count("Traceback") == 1
    text = log_path().read_text(encoding="utf-8")
    assert "Traceback" in text and "ValueError: caf" in text
    assert sum(path.stat().st_size for path in log_path().parent.iterdir()) <= 3 * 2**20


def test_an_unforeseen_failure_in_a_batch_is_logged_with_its_traceback(tmp_path, caplog):
    with caplog.at_level(logging.WARNING, "faceloupe"):
        list(run_batch(lambda path: 1 / 0, tmp_path, ["a.jpg"], jobs=1))
    assert "a.jpg: ZeroDivisionError" in caplog.text and "Traceback" in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="moves the log folder with XDG_STATE_HOME")
def test_a_log_folder_that_cannot_be_made_stops_nothing(tmp_path):
    (tmp_path / "file").touch()
    result = faceloupe("--help", env=os.environ | {"XDG_STATE_HOME": str(tmp_path / "file")})
    assert (result.returncode, result.stderr) == (0, "")
