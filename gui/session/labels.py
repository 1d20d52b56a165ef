"""Changing the open folder's labels: edits, undo, redo and recovery after a failed save."""

from collections.abc import Callable, Collection

from PySide6.QtCore import QObject, Signal

from faceloupe.core.labels.save_status import SaveStatus, StoreError
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit, Step
from faceloupe.core.project.project import Project
from faceloupe.gui.tasks.workers import Worker


class Labels(QObject):
    """Carries edits to the store, and says which images they changed."""

    changed = Signal(object)  # a list of files
    replayed = Signal(object)  # the Step that was undone or redone
    definitions_changed = Signal()  # the scheme or the attribute definitions; it comes before `changed`
    scheme_changed = Signal()  # it comes before both
    applying = Signal(object)  # the Edit that is about to be made
    recovered = Signal()
    noticed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._store: Store | None = None
        self._announced_status: SaveStatus | None = None
        self._announced_definitions: tuple[object, object] = (None, None)
        self._recovery = Worker(self)
        self._fingerprinter = Worker(self)

    @property
    def undo_title(self) -> str:
        """The title of the edit that `undo` would take back, or an empty string."""
        return self._store.history.undo_title if self._store else ""

    @property
    def redo_title(self) -> str:
        """The title of the edit that `redo` would repeat, or an empty string."""
        return self._store.history.redo_title if self._store else ""

    @property
    def can_undo(self) -> bool:
        """Whether there is an edit to take back."""
        return bool(self.undo_title)

    @property
    def can_redo(self) -> bool:
        """Whether there is an edit to repeat."""
        return bool(self.redo_title)

    @property
    def has_unannounced(self) -> bool:
        """Whether the store's save status or its definitions differ from those of the last `changed` signal."""
        announced = self._announced_status, self._announced_definitions
        return self._store is not None and (self._store.save_status, self._definitions()) != announced

    def reset(self, project: Project | None) -> None:
        """Take up the store of another folder."""
        self._recovery.cancel()
        self._fingerprinter.cancel()
        self._store = project.store if project else None
        self._announced_definitions = self._definitions()

    def apply(self, edit: Edit) -> bool:
        """Carry out an edit as one undo step. If the labels cannot be changed, say why and return False."""
        if self._store is None:
            return False
        self.applying.emit(edit)
        try:
            files = self._store.apply(edit)
        except StoreError as error:
            self.noticed.emit(str(error))
            return False
        self.announce(files)
        return True

    def undo(self) -> None:
        """Take back the last edit."""
        self._replay(Store.undo, "Undid")

    def redo(self) -> None:
        """Repeat the edit that was last taken back."""
        self._replay(Store.redo, "Redid")

    def show_next_version(self, file: str) -> None:
        """Show the next version of an image that two people have labelled."""
        if self._store and self._store.save_status.editable:
            self._store.show_next_version(file)
            self.announce([file])

    def recover(self) -> None:
        """Try the remedy that the store's save status names."""
        if self._store:
            self._recovery.request(self._store.recover, lambda _: self.recovered.emit())

    def announce(self, files: Collection[str]) -> None:
        """Tell the views that the store has changed these images' labels, as after an edit made in a worker."""
        self._announced_status = self._store.save_status if self._store else None
        if self._definitions() != self._announced_definitions:
            old_scheme, _ = self._announced_definitions
            self._announced_definitions = self._definitions()
            if self._store and self._store.scheme != old_scheme:
                self.scheme_changed.emit()
            self.definitions_changed.emit()
        self.changed.emit(files)
        self.finish_fingerprints()

    def finish_fingerprints(self) -> None:
        """Decode in the background the labelled pictures that the store knows only by their bytes."""
        if self._store and self._store.has_undecoded and not self._fingerprinter.busy:
            self._fingerprinter.request_with_progress(
                self._store.finish_fingerprints, lambda _: self.finish_fingerprints()
            )

    def _definitions(self) -> tuple[object, object]:
        return (self._store.scheme, self._store.attributes) if self._store else (None, None)

    def _replay(self, step: Callable[[Store], Step | None], verb: str) -> None:
        if self._store is None:
            return
        try:
            edit = step(self._store)
        except StoreError as error:
            self.noticed.emit(str(error))
            return
        if edit:
            self.announce(edit.files)
            self.replayed.emit(edit)
            self.noticed.emit(f"{verb}: {edit.title}")
