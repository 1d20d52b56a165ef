"""A folder's labels for commands that only read. This creates nothing, and works while a window has the folder."""

from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.labels.store import Store
from faceloupe.core.media.folders import find_images


def open_for_reading(folder: Path) -> Store:
    """The labels as a window would show them now. The store refuses edits and need not be closed."""
    files = find_images(folder)
    store = Store(folder, writing=False)
    store.reconcile(files)
    return store


def read_folder(folder: Path, *, unconfirmed: bool = False) -> LabelSet:
    """What is confirmed in a folder. `unconfirmed` adds the faces that a person has begun on."""
    store = open_for_reading(folder)
    if not store.counts():
        raise FaceloupeError(f"{folder}: this folder has no labels yet")
    return store.label_set(unconfirmed=unconfirmed)
