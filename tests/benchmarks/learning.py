"""Adapting, the queue and the audit, on the data sets in ../shared.

python -m tests.benchmarks.learning [bioid] [speed] [safety] [queue] [audit]

The BioID measurement is that set's only use in training. Its models are thrown away, and nothing is tuned on it.
"""

import sys
import time
from dataclasses import replace
from functools import cache

import numpy as np

from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import default_model
from faceloupe.core.evaluation.audit import audit_labels
from faceloupe.core.evaluation.metrics import Scores, nearest_match
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.media.images import read_image
from faceloupe.core.project.queue import queue_order
from faceloupe.core.training.run import adapt_and_compare
from tests.benchmarks.desktop import print_table
from tests.data import SHARED
from tests.mistakes import spoilt

SEEDS = range(3)

pixels = cache(read_image)


@cache
def data_set(table="cuhk/validation.csv"):
    return read_labels(SHARED / "data" / table)


@cache
def detect(model, path):
    return pipeline.detect(pixels(path), model)


def scores(model, labels):
    matches = []
    for image in labels.images:
        predicted = [found.points for found in detect(model, labels.root / image.file)]
        for index, face in enumerate(image.faces):
            matches.append(nearest_match(face.points, predicted, labels.scheme, file=image.file, face=index))
    return Scores(matches, labels.scheme)


def split(labels, count, seed):
    """`count` random images, and the others."""
    images = [labels.images[index] for index in np.random.default_rng(seed).permutation(len(labels.images))]
    return replace(labels, images=tuple(images[:count])), replace(labels, images=tuple(images[count:]))


def change_in_error(taught, others):
    """As percentages of the mean error on `others`: for the adapted model, and for the one left in use."""
    outcome = adapt_and_compare(default_model(), taught)
    before, after = (scores(model, others) for model in (default_model(), outcome.model))
    change = 100 * (np.nanmean(after.errors[after.found]) / np.nanmean(before.errors[before.found]) - 1)
    return change, change * outcome.no_worse


def listed(changes):
    return f"{np.mean(changes):+.1f}% ({', '.join(f'{change:+.1f}' for change in changes)})"


def bioid():
    changes = [change_in_error(*split(data_set("bioid/landmarks.csv"), 50, seed))[1] for seed in SEEDS]
    yield "Mean error on the rest of BioID after adapting on 50 faces", listed(changes), "−15% or lower"


def speed():
    adapt_and_compare(default_model(), split(data_set(), 50, 1)[0])  # Compiling is not part of it.
    for count, target in ((50, ""), (200, "10 s"), (400, "linear"), (800, "linear")):
        started, processor = time.perf_counter(), time.process_time()
        adapt_and_compare(default_model(), split(data_set(), count, 0)[0])
        spent = f"{time.perf_counter() - started:.1f} s ({time.process_time() - processor:.1f} s of processor time)"
        yield f"Adapting on {count} faces, with the held-out test", spent, target


def safety():
    for count, wrong, title in ((5, 0, "5 faces"), (50, 0.1, "50 faces, a tenth mislabelled")):
        changes = []
        for seed in SEEDS:
            taught, others = split(data_set(), count, seed)
            changes.append(change_in_error(spoilt(taught, wrong, np.random.default_rng(seed))[0], others))
        adapted, in_use = zip(*changes, strict=True)
        yield f"Mean error on the rest of CUHK validation after adapting on {title}", listed(adapted), "no higher"
        yield "The same, for the model that is left in use", listed(in_use), "no higher"


def queue():
    labels, model = data_set(), default_model()
    result = scores(model, labels)
    worst_errors = np.nanmax(result.errors, axis=1)
    bad = {match.file for match, error in zip(result.matches, worst_errors, strict=True) if error > 0.15}
    by_face, by_image = {}, {}
    for match in result.matches:
        found = detect(model, labels.root / match.file)
        by_image[match.file] = min((face.confidence for face in found), default=0.0)
        by_face[match.file] = max(
            (face.confidence for face in found if match.found and np.array_equal(face.points, match.predicted)),
            default=0.0,
        )
    for title, confidences in (("faces", by_face), ("images, as the queue offers them", by_image)):
        caught = len(bad.intersection(queue_order(confidences, confidences, ())[: len(confidences) // 10]))
        figure = f"{caught / len(bad):.0%} ({caught} of {len(bad)})"
        yield f"Faces with a point off by over 0.15 among the least confident 10% of {title}", figure, "50% or more"


def audit():
    caught = total = 0
    for seed in SEEDS:
        labels, wrong = spoilt(data_set(), 0.05, np.random.default_rng(seed))
        findings = audit_labels(labels, default_model()).findings
        caught += len(wrong.intersection(finding.file for finding in findings[: len(findings) // 10]))
        total += len(wrong)
    yield "Spoilt labels in the audit's top 10%", f"{caught / total:.0%} ({caught} of {total})", "90% or more"


def main():
    parts = {part.__name__: part for part in (bioid, speed, safety, queue, audit)}
    print_table(("Measure", "Figure", "Target"), [row for name in sys.argv[1:] or parts for row in parts[name]()])


if __name__ == "__main__":
    main()
