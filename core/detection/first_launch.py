"""Sharing the very first compilation between two processes, because Numba compiles one function at a time."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numba
import numpy as np

from faceloupe.core.base.resources import RESOURCES
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.cascade import scan
from faceloupe.core.detection.finder.windows import find_windows
from faceloupe.core.detection.model import default_model
from faceloupe.core.media.pyramid import build_pyramid, sample_patches

_BLANK = np.zeros((64, 64), np.uint8)


def compile_in_parallel() -> None:
    """If the cache is empty, have a second process put the scan there while this one compiles the refinement."""
    if not is_cache_cold():
        return
    command = [sys.executable, "-m", "faceloupe.core.detection.first_launch"]
    # Whatever the second process fails to do is compiled here on first use.
    with suppress(OSError), subprocess.Popen(command, cwd=RESOURCES.parent, stderr=subprocess.DEVNULL):
        pipeline.refit(_BLANK, default_model(), 32 + 20 * FIVE_POINTS.mean_shape)
        sample_patches(build_pyramid(_BLANK), np.zeros(1, complex), np.ones(1, complex), 2)


def is_cache_cold() -> bool:
    """Whether the kernels have yet to be compiled."""
    source = Path(scan.__file__)
    cache = Path(numba.njit(cache=True)(scan.scan).stats.cache_path)  # Nothing is compiled by asking.
    return not any(index.stat().st_mtime >= source.stat().st_mtime for index in cache.glob(f"{source.stem}.*.nbi"))


if __name__ == "__main__":
    find_windows(build_pyramid(_BLANK), default_model().finder.cascade)
