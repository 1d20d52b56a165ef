"""Measure each cell's detection and false-alarm rates for a model that did not keep them, and write them into it.

python -m tests.benchmarks.cascade_rates LABELS MODEL
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from faceloupe.core.base.process import configure_process
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.cascade.bootstrap import with_measured_rates
from faceloupe.core.detection.mirror_pairs import UNMIRRORED
from faceloupe.core.detection.model import Model
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.training.data.face_crops import oversample_turned
from faceloupe.core.training.data.loading import load_face_crops
from faceloupe.core.training.learners.landmark_cascades import landmark_regions, negatives_in, positives_in
from tests.benchmarks.desktop import print_table

IMAGES = 2_000
POSITIVES = 15_000  # The sixth sub-classifier is left with about a thirtieth of them.


def measured(cascades, table):
    labels = read_labels(table)
    stride = max(1, len(labels.images) // IMAGES)
    crops = oversample_turned(load_face_crops(replace(labels, images=labels.images[::stride])))
    random = np.random.default_rng(0)
    for landmark, cascade in zip(UNMIRRORED, cascades, strict=True):
        regions = landmark_regions(crops, landmark, POSITIVES, random=random)
        yield with_measured_rates(cascade, positives_in(regions), negatives_in(regions), random=random)


def main(table, path):
    configure_process()
    model = Model.load(path)
    cascades = tuple(measured(model.cascades, Path(table)))
    replace(model, cascades=cascades).save(path)
    rows = [
        (FIVE_POINTS.titles[landmark], f"C{number}", str(len(column)), *(f"{rate:.3%}" for rate in column.rates[-1]))
        for landmark, cascade in zip(UNMIRRORED, cascades, strict=True)
        for number, column in enumerate(cascade.columns, 1)
    ]
    print_table(("Cascade", "Sub-classifier", "Features", "Detection", "False alarms"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
