"""A folder's labels for commands that only read. This creates nothing, and works while a window has the folder."""

from pathlib import Path

from faceloupe.core.labels.store import Store
from faceloupe.core.media.folders import find_media


def open_for_reading(folder: Path) -> Store:
    """The labels as a window would show them now. The store refuses edits and need not be closed."""
    files = find_media(folder)
    store = Store(folder, writing=False)
    store.reconcile(files)
    return store
