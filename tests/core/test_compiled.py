"""What Numba's cache must not change."""

import os
import subprocess
import sys

from tests.data import ROOT

DESCRIBE = """
import hashlib
from faceloupe.core.detection import pipeline
from faceloupe.core.media.images import read_grey
from faceloupe.core.detection.model import default_model
from faceloupe.core.media.pyramid import build_pyramid
from faceloupe.core.base.resources import SAMPLES
from tests.data import SAMPLE_POINTS

pyramid = build_pyramid(read_grey(SAMPLES / "astronaut.jpg"))
refined, _ = pipeline.refine_from(pyramid, default_model(), SAMPLE_POINTS["astronaut.jpg"], pin=False)
print(hashlib.sha256(refined.descriptors.tobytes() + refined.steps[-1].tobytes()).hexdigest())
"""


def test_fresh_and_cached_code_agree_to_the_last_bit(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", DESCRIBE]
    fresh, cached = (subprocess.check_output(command, cwd=ROOT, env=environment) for _ in range(2))
    assert fresh == cached != b""
