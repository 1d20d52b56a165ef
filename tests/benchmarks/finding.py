"""Finding faces with default settings: recall, false faces and processor time, beside YuNet in the same run.

    python -m tests.benchmarks.finding LARGE_SETS

LARGE_SETS is the folder that ../shared/tools/lay_out.py fills.
"""

import csv
import json
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from faceloupe.core.base.process import configure_process
from faceloupe.core.data.matching import match_faces
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import default_model
from faceloupe.core.detection.network_finder.finder import find
from faceloupe.core.detection.network_finder.image_pyramid import ImagePyramid
from faceloupe.core.detection.network_finder.runtime import open_session
from faceloupe.core.detection.settings import Settings
from faceloupe.core.media.images import read_image
from faceloupe.core.training.finder_network import sources
from tests.benchmarks.accuracy import DATA, tool
from tests.benchmarks.desktop import print_table
from tests.data import SHARED

sys.path.append(str(SHARED / "tools"))
import make_cases
import yunet

MEASURES = ("easy", "medium", "hard", "large_turned", "large_covered", "false_per_100")


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return result, 1000 * (time.process_time() - start)


def scored(truth, rows, scratch):
    with (scratch / "found.csv").open("w", newline="", encoding="utf-8") as table:
        csv.writer(table).writerows([("file", *yunet.BOX, "confidence"), *rows])
    figures = json.loads(tool("score_boxes.py", truth, scratch / "found.csv"))
    return [str(figures[measure]) for measure in MEASURES]


def wider(large, scratch):
    folder = large / "wider/validation"
    session = open_session((large / "yunet.onnx").read_bytes())
    networks = default_model().networks
    rows, times = defaultdict(list), defaultdict(list)
    for path in sorted(folder.rglob("*.jpg")):
        file, rgb = path.relative_to(folder).as_posix(), read_image(path)
        times["Faceloupe, finding"].append(timed(find, ImagePyramid(rgb), networks, Settings())[1])
        peer_faces, taken = timed(yunet.find, session, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
        times["YuNet"].append(taken)
        times["Faceloupe, with refined points"].append(timed(pipeline.detect, rgb, None)[1])
        faces = pipeline.detect(rgb, None, suggestions=True)
        rows["Faceloupe"] += [(file, *face.box, face.confidence) for face in faces if not face.suggested]
        rows["With suggestions"] += [(file, *face.box, face.face_confidence) for face in faces]
        rows["YuNet"] += [(file, x, y, x + width, y + height, score) for x, y, width, height, score in peer_faces]
    truth = folder / "faces.csv"
    print_table(("Finder", *MEASURES), [(name, *scored(truth, found, scratch)) for name, found in rows.items()])
    summary = [(name, f"{np.median(taken):.1f}", f"{np.mean(taken):.1f}") for name, taken in times.items()]
    print_table(("Run", "Median ms", "Mean ms"), summary)


def share_found(case):
    found = total = 0
    for photo in sources.read_table(case / "landmarks.csv", sources.Source.CUHK):
        faces = pipeline.detect(read_image(photo.path), None)
        found += len(match_faces(list(photo.points), faces, FIVE_POINTS))
        total += len(photo.points)
    return f"{found} of {total}"


def other_sets(large, scratch):
    make_cases.photo_cases(scratch / "cases", make_cases.load(make_cases.LONDON))
    rows = [(case.name, share_found(case)) for case in sorted((scratch / "cases").iterdir())]
    crops = sources.split_fairface(large / "fairface")[1]
    found = sum(bool(pipeline.detect(read_image(path), None)) for path in crops)
    rows.append(("FairFace crops left out of training", f"{found} of {len(crops)}"))
    backgrounds = sources.split_backgrounds(DATA / "backgrounds")[2]
    false = sum(len(pipeline.detect(read_image(path), None)) for path in backgrounds)
    rows.append(("Backgrounds left out of training and tuning", f"{false} false in {len(backgrounds)}"))
    print_table(("Set", "Found"), rows)


def main():
    configure_process()
    pipeline.warm_up()
    with tempfile.TemporaryDirectory() as scratch:
        wider(Path(sys.argv[1]), Path(scratch))
        other_sets(Path(sys.argv[1]), Path(scratch))


if __name__ == "__main__":
    main()
