"""Compiling the kernels on the first launch."""

import os
import subprocess
import sys

from faceloupe.core.detection import first_launch
from tests.data import ROOT

# Only the second process compiles the scan, which is what `is_cache_cold` looks for. The first is spared its part.
FIRST_LAUNCH = """
import sys
sys.path.insert(0, sys.argv[1])
from faceloupe.core.detection import first_launch
first_launch._compile_refinement = lambda: None
print(first_launch.is_cache_cold())
first_launch.compile_in_parallel()
print(first_launch.is_cache_cold())
"""


def test_a_second_process_fills_an_empty_cache_once_from_any_working_directory(tmp_path):
    def cold_before_and_after():
        command = [sys.executable, "-P", "-c", FIRST_LAUNCH, ROOT]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    (tmp_path / "numpy.py").write_text("raise SystemExit('a file of the user was imported')")
    assert cold_before_and_after() == ["True", "False"]
    # As after reinstalling the same version: the cache is still valid, but older than the source.
    for index in tmp_path.rglob("*.nbi"):
        os.utime(index, (0, 0))
    assert cold_before_and_after() == ["True", "False"]


def test_later_launches_start_no_second_process(monkeypatch):
    first_launch.compile_in_parallel()
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda *command, **options: started.append(command))
    first_launch.compile_in_parallel()
    assert not started
