"""What batch tests run in other processes: a function that kills its worker, and a Dask cluster on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import cv2
from PIL import Image
from threadpoolctl import threadpool_info

from faceloupe.core.media.images import image_size
from tests.data import ROOT


def size_or_death(path):
    if path.name == "17.png":
        os._exit(1)
    return image_size(path)


def native_settings(path):
    blas_threads = max((pool["num_threads"] for pool in threadpool_info()), default=1)
    return blas_threads, cv2.getNumThreads(), Image.MAX_IMAGE_PIXELS


def wait_for(condition):
    """The first true value of `condition()`. The time allowed covers Numba's first compilation."""
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@contextmanager
def loopback_cluster(folder):
    """A scheduler's address and its two workers, as processes that listen on this machine only, with no dashboard."""
    from distributed import Client

    folder.mkdir()
    note = folder / "scheduler.json"
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *private, "--scheduler-file", note]
        processes.append(subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder)
        wait_for(lambda: note.exists() and note.read_text().endswith("}"))
        address = json.loads(note.read_text())["address"]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()
