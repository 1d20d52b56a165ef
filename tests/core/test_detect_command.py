import csv
import errno
import os
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
from PIL import Image

from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.parallel.batch import Failure, run_batch
from tests.batches import loopback_cluster, size_or_death, wait_for
from tests.data import ROOT, faceloupe, labelled_folder, portrait

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and process groups")


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """400 images, as links to 6."""
    labels = labelled_folder(tmp_path_factory.mktemp("many"), 6)
    for index in range(394):
        os.link(labels.root / labels.images[index % 6].file, labels.root / f"{index}.png")
    return labels.root


def start(*arguments):
    """Start a command as a terminal would. A suite that runs in the background would pass on its ignoring of Ctrl+C."""
    command = [sys.executable, ROOT / "main.py", *arguments]
    # A child inherits an ignored signal, but not a handler.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def rows_have_come(folder):
    return any(draft.stat().st_size for draft in folder.glob(".*.part/*.csv"))


def test_the_table_is_relative_safe_and_the_same_on_any_number_of_cores(tmp_path):
    labels = labelled_folder(tmp_path / "photos/人脸 & co", 9)
    rgb, points = portrait(size=(240, 300))
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(rgb)).save(tmp_path / "photos/=turned.JPG", exif=exif, quality=95)
    (tmp_path / "photos/empty.jpg").touch()
    (tmp_path / "photos/._hidden.jpg").touch()
    for jobs in (1, 2):
        result = faceloupe("detect", tmp_path / "photos", "-o", tmp_path / f"{jobs}.csv", "--jobs", jobs)
        assert result.returncode == 1 and "empty.jpg: the file is empty" in result.stderr
        assert "hidden" not in result.stderr
    assert (tmp_path / "1.csv").read_bytes() == (tmp_path / "2.csv").read_bytes()
    rows = list(csv.DictReader((tmp_path / "1.csv").read_text(encoding="utf-8").splitlines()))
    files = ["./=turned.JPG", *(f"人脸 & co/{image.file}" for image in labels.images)]
    assert list(dict.fromkeys(row["file"] for row in rows)) == files
    assert all(0 <= float(row["confidence"]) <= 1 for row in rows)
    true = [points, *(image.faces[0].points for image in labels.images)]
    for image, expected in zip(read_labels(tmp_path / "1.csv").images, true, strict=True):
        (face,) = image.faces
        np.testing.assert_allclose(face.points, expected, atol=8)
        assert not face.confirmed


def test_a_single_image_and_a_bad_model(samples, tmp_path):
    table = tmp_path / "found.csv"
    assert faceloupe("detect", samples / "astronaut.jpg", "-o", table, "--method", "cascade").returncode == 0
    before = table.read_text()
    assert before.splitlines()[1].startswith("astronaut.jpg,")
    result = faceloupe("detect", samples, "-o", table, "--model", table)
    assert result.returncode == 1 and result.stderr.count("\n") == 1 and table.read_text() == before


@posix_only
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_leaves_no_table_and_no_process(many, tmp_path, jobs):
    with start("detect", many, "-o", tmp_path / "found.csv", "--jobs", jobs) as process:
        wait_for(lambda: rows_have_come(tmp_path))
        workers = psutil.Process(process.pid).children()
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate(timeout=120)[1]
    assert process.returncode == 130 and "Traceback" not in said
    assert not list(tmp_path.iterdir())
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, timeout=2)[1])


def test_an_image_that_kills_its_worker_costs_only_itself(many):
    files = [f"{index}.png" for index in range(30)]
    results = dict(run_batch(size_or_death, many, files, jobs=2))
    assert list(results) == files
    assert [file for file, result in results.items() if result != (240, 240)] == ["17.png"]
    assert isinstance(results["17.png"], Failure) and "17.png" in results["17.png"].message


def test_a_fault_in_one_image_is_named_but_a_full_disk_stops_the_batch(tmp_path):
    results = dict(run_batch(lambda path: 1 / int(path.name), tmp_path, ["0", "2"], jobs=1))
    assert results == {"0": Failure(f"{tmp_path / '0'}: ZeroDivisionError: division by zero"), "2": 0.5}

    def write(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        list(run_batch(write, tmp_path, ["0", "2"], jobs=1))


@posix_only
def test_a_cluster_that_loses_a_worker_gives_the_local_table(many, tmp_path):
    pytest.importorskip("distributed")
    with loopback_cluster(tmp_path / "cluster") as (address, workers):
        with start("detect", many, "-o", tmp_path / "cluster.csv", "--scheduler", address) as process:
            wait_for(lambda: rows_have_come(tmp_path) or process.poll() is not None)
            workers[0].kill()
            assert process.poll() is None, "the worker must die midway"
            said = process.communicate(timeout=600)[1]
        assert process.returncode == 0, said
    assert faceloupe("detect", many, "-o", tmp_path / "local.csv", "--jobs", 1).returncode == 0
    assert (tmp_path / "cluster.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()
