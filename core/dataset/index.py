"""Answering filters over a folder that is being edited, without reading all of its labels each time."""

import threading
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from faceloupe.core.data.faces import LabelledImage
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.dataset.filters import FaceFilter
from faceloupe.core.dataset.table import FaceTable

_MOST_OUTDATED = 1000  # pictures that are read again for each filter, before the whole table is


class PictureIndex:
    """A table of all pictures, and the names of those that have changed since it was made. Any thread may use it."""

    def __init__(self, read: Callable[[Collection[str] | None], Sequence[LabelledImage]]) -> None:
        """`read` gives the named pictures as they are now, or for None all of them."""
        self._read = read
        self._table: FaceTable | None = None
        self._names = np.array([], object)
        self._position: dict[str, int] = {}
        self._outdated: set[str] = set()
        self._outdated_lock = threading.Lock()  # apart, so that the window never waits for the table
        self._table_lock = threading.Lock()

    def note_changed(self, names: Iterable[str]) -> None:
        """Say that these pictures' faces, tags or splits are no longer as they were read."""
        with self._outdated_lock:
            self._outdated.update(names)

    def passing(self, chosen: FaceFilter, scheme: Scheme) -> list[str]:
        """The pictures that pass a filter, in no order. It may name some that have left the folder."""
        with self._table_lock:
            table, outdated = self._current_table(scheme)
            recent = FaceTable(self._read(outdated), scheme)
            chosen = chosen.knowing(table.names | recent.names)
            passed = np.zeros(len(table.images), bool)
            passed[table.image_of_row[chosen.passes(table)]] = True
            passed[[self._position[name] for name in outdated if name in self._position]] = False
            recently_passed = recent.image_of_row[chosen.passes(recent)]
            return self._names[passed].tolist() + [recent.images[index].file for index in np.unique(recently_passed)]

    def _current_table(self, scheme: Scheme) -> tuple[FaceTable, set[str]]:
        with self._outdated_lock:
            if self._table is not None and self._table.scheme == scheme and len(self._outdated) <= _MOST_OUTDATED:
                return self._table, self._outdated.copy()
            self._table = None
            self._outdated.clear()
        table = FaceTable(self._read(None), scheme)
        names = [image.file for image in table.images]
        self._names = np.array(names, object)
        self._position = {name: index for index, name in enumerate(names)}
        self._table = table
        return table, set()
