"""The label store with 100,000 confirmed faces in a folder of 500,000 images, and what fingerprinting costs.

python -m tests.benchmarks.store
"""

import time
from dataclasses import replace

import numpy as np
from PIL import Image

from faceloupe.core.base.process import configure_process
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from tests.benchmarks.desktop import print_table, scratch_home
from tests.data import ROOT
from tests.labelling import label, points_at

FACES, IMAGES = 100_000, 500_000
rows = []


def timed(task, work, repeats=1, per=1):
    started, processor = time.perf_counter(), time.process_time()
    for _ in range(repeats):
        result = work()
    spent = time.perf_counter() - started, time.process_time() - processor
    rows.append((task, *(f"{1000 * seconds / repeats / per:,.2f} ms" for seconds in spent)))
    return result


def importing(files):
    return Edit("Import", {file: Entry((Face(points_at(x)),)) for x, file in enumerate(files)})


def shifted(entry):
    return replace(entry, faces=tuple(replace(face, points=face.points + 1) for face in entry.faces))


def large_folder(folder):
    files = [f"photo-{index}.pgm" for index in range(IMAGES)]  # Unlabelled images need only be listed.
    folder.mkdir()
    for index, file in enumerate(files[:FACES]):
        (folder / file).write_bytes(b"P5 2 2 255\n" + index.to_bytes(4))
    with Store.open(folder) as store:
        edit = importing(files[: FACES // 10])
        timed(f"Import {FACES // 10:,} faces on tiny images", lambda: store.apply(edit))
        edit = importing(files[:FACES])
        edit = replace(edit, entries=dict(list(edit.entries.items())[FACES // 10 :]))
        timed(f"Import {FACES - FACES // 10:,} more", lambda: store.apply(edit))
    with timed("Open", lambda: Store.open(folder)) as store:
        timed("Check for renamed and changed images", lambda: store.reconcile(files))
        timed("One edit, flushed to disk", lambda: label(store, files[7], time.perf_counter()), 200)
        timed("Counts by status", store.counts, 200)
        timed("Every image's status", store.statuses)
        timed("The confirmed set", store.label_set)
        timed("The confirmed set again", store.label_set)
        edit = Edit("Tag", {file: replace(entry, split="train") for file, entry in store.entries().items()})
        timed("Tag every image", lambda: store.apply(edit))
        edit = Edit("Shift", {file: shifted(entry) for file, entry in store.entries().items()})
        timed("Move every face", lambda: store.apply(edit))
        timed("Undo that", store.undo)
        timed("Change the scheme", lambda: store.apply(Edit("Scheme", scheme=IBUG68)))
        store.apply(Edit("Scheme", scheme=FIVE_POINTS))
        timed("Close, joining the files and making a backup", store.close)


def fingerprints(folder):
    """What an image's first edit costs, which is what an import costs for each image."""
    portrait = Image.open(next((ROOT / "tests" / "released" / "photos").glob("confirmed.*")))
    for size, suffix, count in (((384, 286), "pgm", 400), ((1024, 768), "jpg", 100), ((4000, 3000), "jpg", 5)):
        pixels = np.array(portrait.resize(size).convert("L" if suffix == "pgm" else "RGB"))
        files = [f"{size[0]}-{index}.{suffix}" for index in range(count)]
        for index, file in enumerate(files):
            Image.fromarray(np.roll(pixels, index + 1)).save(folder / file, quality=95)
        with Store.open(folder) as store:
            edit = importing(files)
            task = f"Import, for each {size[0]} × {size[1]} {suffix.upper()}"
            timed(task, lambda edit=edit, store=store: store.apply(edit), per=count)


def main():
    configure_process()
    with scratch_home() as scratch:
        large_folder(scratch / "photos")
        (scratch / "real").mkdir()
        fingerprints(scratch / "real")
    print_table(("Task", "Time", "Processor time"), rows)


if __name__ == "__main__":
    main()
