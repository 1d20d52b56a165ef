"""The default model's accuracy, through the real `detect` command and the independent scorer.

python -m tests.benchmarks.accuracy [--model MODEL]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from faceloupe.core.media.folders import find_images
from faceloupe.core.training.scratch import HELD_OUT_BACKGROUNDS
from tests.benchmarks.desktop import print_table
from tests.data import SHARED, faceloupe

DATA = SHARED / "data"
TILT_SEED = "2027"
TARGETS = {
    "BioID": {"found": "≥ 99.8", "eyes_0.05": "≥ 92", "eyes_0.10": "≥ 99.5", "all_0.10": "≥ 92", "mean_error": "≤ 2.9"},
    "CUHK validation": {"found": "≥ 99.5", "all_0.10": "≥ 92.2", "mean_error": "≤ 2.5"},
    "London, tilted": {"eyes_0.10": "≥ 99"},
}


def tool(name, *arguments):
    command = [sys.executable, "-B", SHARED / "tools" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def detect(folder, table):
    result = faceloupe("detect", folder, "-o", table, *sys.argv[1:])
    assert result.returncode == 0, result.stderr
    return table


def main():
    rows = []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        tool("tilt.py", DATA / "london/landmarks.csv", scratch / "tilted", TILT_SEED)
        truths = DATA / "bioid/landmarks.csv", DATA / "cuhk/validation.csv", scratch / "tilted/landmarks.csv"
        for (title, targets), truth in zip(TARGETS.items(), truths, strict=True):
            figures = json.loads(tool("score.py", truth, detect(truth.parent, scratch / "found.csv")))
            rows += [(title, measure, figures[measure], target) for measure, target in targets.items()]
        unseen = find_images(DATA / "backgrounds")[HELD_OUT_BACKGROUNDS - 1 :: HELD_OUT_BACKGROUNDS]
        lines = detect(DATA / "backgrounds", scratch / "found.csv").read_text().splitlines()
        false = sum(file in unseen and bool(x) for file, x, *_ in (line.split(",") for line in lines))
        rows.append((f"{len(unseen)} unseen backgrounds", "false faces per 100", 100 * false / len(unseen), "≤ 1"))
    print_table(("Set", "Measure", "Faceloupe", "Target"), rows)


if __name__ == "__main__":
    main()
