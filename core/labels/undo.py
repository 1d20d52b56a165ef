"""Edits, and the list of their inverses that makes undo and redo."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from faceloupe.core.data.scheme import Scheme
from faceloupe.core.labels.definitions import Definitions
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.identity import Identity
from faceloupe.core.labels.rows import Row


@dataclass(frozen=True, eq=False, slots=True)
class Edit:
    """New entries for any number of images, written together or not at all, and undone in one step."""

    title: str  # as in "Undo Move point"
    entries: Mapping[str, Entry] = field(default_factory=dict)
    face: int = 0  # the face to select when the edit is undone or redone
    scheme: Scheme | None = None  # the folder's new scheme, which `entries` are already in
    attributes: Any = None  # the folder's new attribute definitions, as JSON values; None leaves them
    keep_authors: bool = False  # the faces are other people's work, as in an import

    @property
    def files(self) -> list[str]:
        """The images that the edit changes."""
        return list(self.entries)


class Change(NamedTuple):
    """What the labels, or the tags, of one picture are to be."""

    file: str
    picture: Identity
    of_tags: bool
    versions: Sequence[Row]  # latest first; none if the picture is to be as if never touched


@dataclass(frozen=True, eq=False, slots=True)
class Step:
    """An edit, or its inverse, in terms of pictures, so that it holds through renaming and through any scheme."""

    title: str
    changes: Sequence[Change]
    face: int = 0
    definitions: Definitions | None = None

    @property
    def files(self) -> list[str]:
        """The images whose labels or tags it changes; none for a step that changes only definitions."""
        return list(dict.fromkeys([change.file for change in self.changes]))


class History:
    """Undo and redo without limit. `perform` carries out a step and returns its inverse."""

    def __init__(self, perform: Callable[[Step], Step]) -> None:
        self._perform = perform
        self._undo: list[Step] = []
        self._redo: list[Step] = []

    @property
    def undo_title(self) -> str:
        """The title of the edit that `undo` would take back; empty if there is none."""
        return self._undo[-1].title if self._undo else ""

    @property
    def redo_title(self) -> str:
        """The title of the edit that `redo` would make again; empty if there is none."""
        return self._redo[-1].title if self._redo else ""

    def record(self, inverse: Step) -> None:
        """Note a new edit by its inverse."""
        self._undo.append(inverse)
        self._redo.clear()

    def undo(self) -> Step | None:
        """Take back the last edit, and return the step that did so."""
        return self._step(self._undo, self._redo)

    def redo(self) -> Step | None:
        """Make the last undone edit again, and return the step that did so."""
        return self._step(self._redo, self._undo)

    def rename(self, moves: Iterable[tuple[str, Identity, str]]) -> None:
        """Follow pictures, each given between its old name and its new one."""
        by_name: dict[str, list[tuple[Identity, str]]] = {}
        for old, picture, new in moves:
            by_name.setdefault(old, []).append((picture, new))

        def followed(change: Change) -> Change:
            for picture, new in by_name.get(change.file, ()):
                if picture.matches(change.picture):
                    return change._replace(file=new)
            return change

        self._rewrite(lambda changes: list(map(followed, changes)))

    def forget(self, files: Container[str]) -> None:
        """Drop these images from every step, so that undo never takes back somebody else's work on them."""
        self._rewrite(lambda changes: [change for change in changes if change.file not in files])

    def _rewrite(self, rewrite: Callable[[Sequence[Change]], Sequence[Change]]) -> None:
        for steps in (self._undo, self._redo):
            rewritten = [replace(step, changes=rewrite(step.changes)) for step in steps]
            steps[:] = [step for step in rewritten if step.changes or step.definitions]

    def _step(self, source: list[Step], target: list[Step]) -> Step | None:
        if not source:
            return None
        inverse = self._perform(source[-1])  # If this fails, the step stays where it is.
        target.append(inverse)
        return source.pop()
