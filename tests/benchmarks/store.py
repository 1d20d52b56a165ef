"""The label store with 100,000 confirmed faces in a folder of 500,000 images.

python -m tests.benchmarks.store
"""

import time

from faceloupe.core.data.faces import Face
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from tests.benchmarks.desktop import fill_with_links, print_table, scratch_home
from tests.labelling import label, make_files, points_at

FACES, IMAGES = 100_000, 500_000


def main():
    rows = []

    def timed(task, work, repeats=1):
        started, processor = time.perf_counter(), time.process_time()
        for _ in range(repeats):
            result = work()
        spent = time.perf_counter() - started, time.process_time() - processor
        rows.append((task, *(f"{1000 * seconds / repeats:,.2f} ms" for seconds in spent)))
        return result

    with scratch_home() as scratch:
        sources = sorted(make_files(scratch / "sources", *(f"{index}.jpg" for index in range(10))).iterdir())
        folder = fill_with_links(scratch / "photos", sources, FACES)
        files = [f"photo-{index}.jpg" for index in range(IMAGES)]  # Unlabelled images need only be listed.
        edit = Edit("Import", {file: Entry((Face(points_at(x)),)) for x, file in enumerate(files[:FACES])})
        with Store.open(folder) as store:
            timed(f"Write {FACES:,} faces as one edit", lambda: store.apply(edit))
            timed("Undo that", store.undo)
            store.redo()
            timed("Read the images' fingerprints, once", lambda: store.reconcile(files))
        with timed("Open", lambda: Store.open(folder)) as store:
            timed("Check for renamed and changed images", lambda: store.reconcile(files))
            timed("One edit, flushed to disk", lambda: label(store, files[7], time.perf_counter()), 200)
            timed("Counts by status", store.counts, 200)
            timed("Every image's status", store.statuses)
            timed("The confirmed set", store.label_set)
            timed("Close, with a check and a backup", store.close)
    print_table(("Task", "Time", "Processor time"), rows)


if __name__ == "__main__":
    main()
