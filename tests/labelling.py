"""Shorthand for tests that edit a store, and real ways to make its writes fail."""

import os
import signal
from contextlib import contextmanager

import numpy as np
import pytest

from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry, Mark, shown
from faceloupe.core.labels.reading import open_for_reading
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.folders import find_media


def points_at(x, y=100.0):
    return FIVE_POINTS.mean_shape * 40 + (x, y)


def predicted(*places):
    return [Prediction(points_at(x), 0.9, np.full(len(FIVE_POINTS), 0.9)) for x in places]


def make_files(folder, *names):
    """Files with a content of their own each. They cannot be decoded, so the store knows them by their bytes."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(f"the picture first called {name:40}".encode(errors="replace"))
    return folder


def label(store, file, x):
    """Confirm one face, whose nose is at `x`."""
    return store.apply(Edit("Confirm", {file: Entry((Face(points_at(x)),))}))


def read_folder(folder):
    """What is confirmed on disk, as another process would find it."""
    return open_for_reading(folder).label_set()


def reconcile(store):
    return store.reconcile(find_media(store.folder))


def reopened(folder):
    """The `noses` that a window finds in a folder."""
    with Store.open(folder) as store:
        reconcile(store)
        return noses(store.label_set())


def noses(labels):
    """Where `label` put the face of each image of a LabelSet."""
    return {image.file: image.faces[0].points[2, 0] for image in labels.images if image.faces}


def summary(entry):
    """What a person has said in an entry, as something to compare."""
    faces = entry.faces and [
        (face.points.tobytes(), face.occluded.tolist(), face.moved.tolist(), face.confirmed) for face in entry.faces
    ]
    return faces, [face.points.tobytes() for face in entry.false_faces], entry.mark


def random_gesture(random, entry):
    """`entry` after any one gesture. `random` is a `random.Random`."""
    faces = shown(entry, predicted(100, 300))
    if not faces or random.random() < 0.1:
        return gestures.add_face(entry, faces, Face(points_at(random.uniform(-50, 900))))
    face, landmark = random.randrange(len(faces)), random.randrange(len(FIVE_POINTS))
    place = random.uniform(-50, 900), random.uniform(-50, 900)
    gesture, *arguments = random.choice(
        [
            (gestures.move_point, face, landmark, place),
            (gestures.move_face, face, place),
            (gestures.toggle_occluded, face, landmark),
            (gestures.toggle_absent, face, landmark),
            (gestures.confirm, face),
            (gestures.confirm,),
            (gestures.delete_face, face),
            (gestures.toggle_mark, random.choice(list(Mark)[1:])),
        ]
    )
    return gesture(entry, faces, *arguments)


@contextmanager
def full_disk():
    """No file of this process can be written to."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@contextmanager
def read_only(folder):
    """Take away the right to write under `folder`. Permissions do not bind root, who acts as nobody meanwhile."""
    if not hasattr(os, "geteuid"):
        pytest.skip("needs POSIX permissions")
    paths = [folder, *folder.rglob("*")]
    for path in paths:
        path.chmod(0o555 if path.is_dir() else 0o444)
    root = os.geteuid() == 0
    if root:
        os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        if root:
            os.setresuid(0, 0, 0)
        for path in paths:
            path.chmod(0o755 if path.is_dir() else 0o644)


@pytest.fixture
def one_face_each(monkeypatch):
    """Keep only the surest face of an image, for tests that count faces and are not about the model."""
    from faceloupe.core.detection import pipeline

    def surest(*arguments, detect=pipeline.detect, **_):
        return sorted(detect(*arguments), key=lambda face: -face.confidence)[:1]

    monkeypatch.setattr(pipeline, "detect", surest)
