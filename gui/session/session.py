"""The open folder's labels, as the views see and change them."""

from collections.abc import Callable, Collection
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from faceloupe.core.data.faces import Face
from faceloupe.core.detection.settings import Settings
from faceloupe.core.labels.entry import shown
from faceloupe.core.labels.reconcile import Findings
from faceloupe.core.labels.save_status import SaveStatus, StoreError
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.session.listing import BY_NAME, Listing, Query
from faceloupe.gui.session.predictor import Prelabeller
from faceloupe.gui.session.queue import Queue
from faceloupe.gui.session.selection import Selection
from faceloupe.gui.session.tracer import Tracer
from faceloupe.gui.session.watching import Watcher
from faceloupe.gui.tasks.workers import Worker

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model
    from faceloupe.core.detection.trace import Trace


class Session(Selection):
    """Views read its attributes, call its methods and follow its signals. They never talk to one another."""

    folder_changed = Signal()
    labels_changed = Signal(object)  # a list of files
    predictions_changed = Signal(object)  # a list of files
    model_changed = Signal()  # or the settings
    trace_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.opening: Path | None = None  # the folder that is being listed
        self.failure = ""  # why the last folder did not open
        self.unreadable: dict[str, str] = {}  # the cause, for each image that has been found to be so
        self.may_discard: Callable[[str], bool] = lambda message: False  # asked before unsaved edits are lost
        self.watcher = Watcher(self)
        self.predictor = Prelabeller(self)
        self.listing = Listing(self)
        self.queue = Queue(self)
        self._tracer = Tracer(self)
        self._recovery = Worker(self)
        self._wanted_file: str | None = None
        self._condition: SaveStatus | None = None  # as last announced
        self.watcher.opened.connect(self._opened)
        self.watcher.failed.connect(self._failed)
        self.watcher.noticed.connect(self.noticed)
        self.watcher.listed.connect(self._listed)
        self.watcher.reconciled.connect(self._reconciled)
        self.watcher.rewritten.connect(self._rewritten)
        self.watcher.polled.connect(self._check_picture)
        self.listing.ordered.connect(self._ordered)
        self.picture_changed.connect(self._follow_picture)
        self.predictions_changed.connect(self._follow_predictions)
        self.pictures.settled.connect(self._settle)

    @property
    def model(self) -> "Model | None":
        """None until it has loaded."""
        return self.predictor.model

    @property
    def settings(self) -> Settings:
        return self.predictor.settings

    @property
    def trace(self) -> "Trace | None":
        """Of the current image, once it is ready and if anything has called `want_trace`."""
        return self._tracer.trace

    @property
    def can_undo(self) -> bool:
        return bool(self.store and self.store.history.undo_title)

    @property
    def can_redo(self) -> bool:
        return bool(self.store and self.store.history.redo_title)

    def open(self, path: Path) -> None:
        """Open a folder, or an image's folder at that image."""
        if not path.exists():
            self._failed(f"{path}: there is no such file or folder")
            return
        folder, file = (path.resolve(), None) if path.is_dir() else (path.parent.resolve(), path.name)
        if folder == self.folder:
            self.go_to(file or self.file)
            self.watcher.check()
        elif self.close():
            self.opening, self._wanted_file = folder, file
            self.watcher.open(folder)
            self.folder_changed.emit()

    def close(self) -> bool:
        """Let go of the folder, unless that would lose edits that the person wants."""
        if self.store:
            self._keep_place()
            if not self.store.close():
                if not self.may_discard(self.store.condition.message):
                    return False
                self.store.close(discard=True)
        self.watcher.stop()
        self._recovery.cancel()
        self._begin(None, [], None)
        return True

    def faces_of(self, file: str) -> tuple[Face, ...]:
        """The faces that an image shows."""
        if self.store is None or file == self.file:
            return self.faces
        entry = self.store.entry(file)
        return shown(entry, self.predictor.of(file) if entry.faces is None else None)

    def set_model(self, model: "Model") -> None:
        """Predict with another model from now on. People's labels stay as they are."""
        self.predictor.use(model, self.settings)
        self.model_changed.emit()

    def apply_settings(self, settings: Settings) -> None:
        """Make these the folder's own settings."""
        if self.store:
            self.store.settings.set("pipeline", asdict(settings))
        self.predictor.use(self.model, settings)
        self.model_changed.emit()

    def want_trace(self, owner: object, wanted: bool) -> None:
        """Keep `trace` up to date for as long as any owner wants it."""
        self._tracer.want(owner, wanted)

    def apply(self, edit: Edit) -> bool:
        """Carry out an edit as one undo step. If the labels cannot be changed, say why and return False."""
        try:
            self.announce(self.store.apply(edit) if self.store else [])
        except StoreError as error:
            self.notify(str(error))
            return False
        return self.store is not None

    def undo(self) -> None:
        """Take back the last edit, and show the image that it changed."""
        self._travel(Store.undo, "Undid")

    def redo(self) -> None:
        self._travel(Store.redo, "Redid")

    def recover(self) -> None:
        """Try the remedy that the store's condition names."""

        def recovered(_: None) -> None:
            self.predictor.use(self.model, self.settings)
            self.announce(self.files)
            self.watcher.check()

        if self.store:
            self._recovery.request(self.store.recover, recovered)

    def announce(self, files: Collection[str]) -> None:
        """Tell the views that the store has changed these images' labels, as after an edit made in a worker."""
        self._condition = self.store.condition if self.store else None
        self.listing.forget_findings(files)
        if self.file in files:
            self._show_faces(self.face_index)
        self.labels_changed.emit(files)

    def note_readable(self, file: str, problem: str) -> None:
        """Record why an image cannot be read; an empty `problem` says that it can."""
        if problem:
            self.unreadable[file] = problem
        elif self.unreadable.pop(file, None):
            self.predictor.start_over()

    def _begin(self, store: Store | None, files: list[str], file: str | None) -> None:
        self.store, self.folder = store, store.folder if store else None
        self.opening, self.failure, self.unreadable = None, "", {}
        self.files = self.order = files
        self.file, self.row, self._onward = None, None, 0
        self.predictor.reset(store)
        self.listing.reset(store)
        self.go_to(file)
        self._read_picture()
        for signal in (self.folder_changed, self.order_changed, self.picture_changed, self.model_changed):
            signal.emit()

    def _opened(self, store: Store, files: list[str]) -> None:
        last = store.settings.get("place")
        self._begin(store, files, self._wanted_file or (last if last in files else next(iter(files), None)))
        if self.listing.query != Query():
            self.listing.refresh()

    def _failed(self, message: str) -> None:
        self.opening, self.failure = None, message
        self.notify(message)
        if self.store is None:
            self.folder_changed.emit()

    def _arrive(self, face: int | None, *, moved: bool) -> None:
        if not moved and self.file:
            self.select_face(self.face_index if face is None else face)
            return
        self.predictions = self.predictor.of(self.file) if self.file else None
        finding = self.listing.findings.get(self.file or "")
        self._show_faces(finding.face if finding and face is None else face, quietly=True)
        for signal in (self.image_changed, self.picture_changed, self.faces_changed):
            signal.emit()

    def _follow_picture(self) -> None:
        if self.file and (self.picture or self.problem):
            self.note_readable(self.file, self.problem)
            self.predictor.start()
            self.predictor.predict_visible()

    def _follow_predictions(self, files: list[str]) -> None:
        # The last model's faces stay on screen until the new one's are ready.
        if self.file and self.file in files and (found := self.predictor.of(self.file)) is not None:
            self.predictions = found
            self._show_faces(self.face_index)

    def _settle(self) -> None:
        self._keep_place()
        self.watcher.watch(set(list(self.unreadable)[-100:]))  # They may only be half copied.
        self.predictor.resume()

    def _check_picture(self) -> None:
        if self.file and self.pictures.outdated:
            self.watcher.note_rewritten([self.file])

    def _keep_place(self) -> None:
        if self.store and self.file and self.file != self.store.settings.get("place"):
            self.store.settings.set("place", self.file)

    def _travel(self, through_history: Callable[[Store], Edit | None], verb: str) -> None:
        try:
            edit = through_history(self.store) if self.store else None
        except StoreError as error:
            self.notify(str(error))
            return
        if edit:
            self.announce(edit.files)
            self.go_to(self.file if self.file in edit.entries else edit.files[0], edit.face)
            self.notify(f"{verb}: {edit.title}")

    def _ordered(self, order: list[str], asked: bool) -> None:
        self._set_order(order)
        # A ranking is read from the top.
        if self.file is None or (asked and (self.row is None or self.listing.query.sort != BY_NAME)):
            self.go_to_row(0)
        self.predictor.resume()

    def _listed(self, files: list[str]) -> None:
        self.files = files
        self.listing.refresh()
        self.predictor.start_over()

    def _reconciled(self, findings: Findings) -> None:
        # Reconciling writes, and looks for windows on subfolders, so it can change the condition too.
        if findings.files or (self.store and self.store.condition != self._condition):
            self.announce(findings.files)
        if findings.files:
            self.listing.refresh()
        if self.file in findings.renamed:
            self.go_to(findings.renamed[self.file])
        if findings.message:
            self.notify(findings.message)

    def _rewritten(self, files: list[str]) -> None:
        for file in files:
            self.note_readable(file, "")
        if self.file in files:
            self.predictions = None
            self.pictures.reload()
            self._take_picture()
            self._show_faces(self.face_index)
