"""Edits, and the list of their inverses that makes undo and redo."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from faceloupe.core.labels.entry import Entry


@dataclass(frozen=True, eq=False, slots=True)
class Edit:
    """New entries for any number of images, written together or not at all, and undone in one step."""

    title: str  # as in "Undo Move point"
    entries: Mapping[str, Entry]
    face: int = 0  # the face to select when the edit is undone or redone

    @property
    def files(self) -> list[str]:
        """The images that the edit changes."""
        return list(self.entries)


class History:
    """Undo and redo without limit. `perform` carries out an edit and returns its inverse."""

    def __init__(self, perform: Callable[[Edit], Edit]) -> None:
        self._perform = perform
        self._undo: list[Edit] = []
        self._redo: list[Edit] = []

    @property
    def undo_title(self) -> str:
        """The title of the edit that `undo` would take back; empty if there is none."""
        return self._undo[-1].title if self._undo else ""

    @property
    def redo_title(self) -> str:
        """The title of the edit that `redo` would make again; empty if there is none."""
        return self._redo[-1].title if self._redo else ""

    def record(self, inverse: Edit) -> None:
        """Note a new edit by its inverse."""
        self._undo.append(inverse)
        self._redo.clear()

    def undo(self) -> Edit | None:
        """Take back the last edit, and return the edit that did so."""
        return self._step(self._undo, self._redo)

    def redo(self) -> Edit | None:
        """Make the last undone edit again, and return it."""
        return self._step(self._redo, self._undo)

    def rename(self, names: Mapping[str, str]) -> None:
        """Follow images to their new names. Steps on the images that used to have those names are dropped."""
        displaced = set(names.values()).difference(names)

        def renamed(edit: Edit) -> Edit:
            kept = {names.get(file, file): entry for file, entry in edit.entries.items() if file not in displaced}
            return replace(edit, entries=kept)

        for edits in (self._undo, self._redo):
            edits[:] = [edit for edit in map(renamed, edits) if edit.entries]

    def _step(self, source: list[Edit], target: list[Edit]) -> Edit | None:
        if not source:
            return None
        inverse = self._perform(source[-1])  # If this fails, the step stays where it is.
        target.append(inverse)
        return source.pop()
