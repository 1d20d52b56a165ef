"""Sharing the very first compilation between two processes, because Numba compiles one function at a time."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

from faceloupe.core.base.compiled import cache_folder
from faceloupe.core.base.process import configure_process
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.cascade import scan
from faceloupe.core.detection.finder.windows import find_windows
from faceloupe.core.detection.model import default_model
from faceloupe.core.detection.network_finder.runtime import to_patches
from faceloupe.core.detection.network_finder.verifier import CROP, PATCH
from faceloupe.core.media.pyramid import build_pyramid, sample_patches

_BLANK = np.zeros((64, 64), np.uint8)


def is_cache_cold() -> bool:
    """Whether Numba's cache lacks the detection kernels. `compile_in_parallel` puts them there, so ask before it."""
    source_time = Path(scan.__file__).stat().st_mtime
    return all(index.stat().st_mtime < source_time for index in _cache_indexes())


def compile_in_parallel() -> None:
    """Fill a cold cache: a second process compiles the scan while this one compiles the refinement."""
    if not is_cache_cold() or cache_folder(scan.scan) is None:
        return
    # It searches for modules where this process does and, with -P, not in the working directory.
    command = [sys.executable, "-P", "-m", __name__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    # Whatever the second process fails to do is compiled here on first use.
    with suppress(OSError), subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL):
        _compile_refinement()


def _cache_indexes() -> list[Path]:
    """Numba's index file for each of the scan's kernels that it has cached."""
    folder = cache_folder(scan.scan)
    return list(folder.glob(f"{Path(scan.__file__).stem}.*.nbi")) if folder else []


def _compile_refinement() -> None:
    pipeline.refit(_BLANK, default_model(), 32 + 20 * FIVE_POINTS.mean_shape)
    sample_patches(build_pyramid(_BLANK), np.zeros(1, complex), np.ones(1, complex), 2)


def _compile_scan() -> None:
    find_windows(build_pyramid(_BLANK), default_model().finder.cascade)
    pipeline.detect(_BLANK, None)
    to_patches(np.zeros((1, CROP, CROP, 3), np.uint8), PATCH)
    # Numba keeps its cache when a reinstall only dates the source anew, and that cache must not look cold for ever.
    for index in _cache_indexes():
        index.touch()


if __name__ == "__main__":
    configure_process()
    _compile_scan()
