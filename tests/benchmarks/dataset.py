"""Filters and bulk edits on 100,000 faces, and grouping as many pictures. Prints processor time."""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from faceloupe.core.base.garbage import collection_paused
from faceloupe.core.base.process import configure_process
from faceloupe.core.data.faces import Face
from faceloupe.core.dataset import bulk
from faceloupe.core.dataset.copies import near_pairs
from faceloupe.core.labels.entry import Entry, Mark
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import write_image
from faceloupe.core.project.project import Project
from tests.labelling import points_at

FACES = 100_000


@contextmanager
def timed(what):
    start = time.process_time()
    with collection_paused():
        yield
    print(f"{what:44} {1000 * (time.process_time() - start):8,.0f} ms", flush=True)


def measure(folder, faces_per_image):
    random = np.random.default_rng(0)
    entries = {}
    for index in range(FACES // faces_per_image):
        write_image(folder / f"{index}.pgm", random.integers(0, 255, (8, 8), np.uint8), durable=False)
        places = range(0, 100 * faces_per_image, 100)
        attributes = {"glasses": "yes"} if index % 3 else {}
        faces = (Face(points_at(x) + random.normal(0, 2, (5, 2)).round(2), attributes=attributes) for x in places)
        entries[f"{index}.pgm"] = Entry(tuple(faces))
    print(f"{FACES:,} faces on {len(entries):,} images")
    with Project(folder).editing() as project:
        dataset = project.dataset
        project.store.apply(Edit("Label", entries))
        project.reconcile()
        with timed("Making the filter's table, once"):
            dataset.prepare_filters()
        for where in ("glasses", "glasses size>100 turn<10 split!=test", "size>0"):
            with timed(f"Filter {where}"):
                dataset.listed(project.files, where)
        operations = (
            bulk.set_attribute("blur", "some"),
            bulk.shift_landmark(project.scheme, 2, (0, 1), relative=True),
            bulk.set_mark(Mark.SKIP),
        )
        for operation in operations:
            with timed(f"{operation.title}: preview"):
                plan = dataset.plan_edit(operation, project.files)
            with timed(f"{operation.title}: save"):
                project.store.apply(plan.edit)


def main():
    configure_process()
    for faces_per_image in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), faces_per_image)
    for count in (FACES // 10, FACES):
        hashes = [np.random.default_rng(seed).bytes(32) for seed in range(count)]
        with timed(f"Near-copies among {count:,} hashes"):
            list(near_pairs(hashes))


if __name__ == "__main__":
    main()
