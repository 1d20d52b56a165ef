import os
import subprocess
import sys

from faceloupe.core.detection import first_launch, pipeline
from tests.data import ROOT


def test_a_second_process_is_wanted_only_while_the_cache_is_empty(tmp_path, monkeypatch):
    ask = [sys.executable, "-c", "from faceloupe.core.detection import first_launch; print(not first_launch.is_cache_cold())"]
    empty = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output(ask, cwd=ROOT, env=empty, text=True) == "False\n"
    pipeline.warm_up()
    subprocess.run([sys.executable, "-m", "faceloupe.core.detection.first_launch"], cwd=ROOT, check=True)
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda *command, **options: started.append(command))
    first_launch.compile_in_parallel()
    assert not started
