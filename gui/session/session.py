"""The session: opens and closes a folder, and connects the parts that hold its state."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from faceloupe.core.data.picture_names import frame_name, split_name
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.labels.reconcile import Findings
from faceloupe.core.labels.store import Store
from faceloupe.core.project.listing import Query
from faceloupe.core.project.project import Project
from faceloupe.gui.session.attributes import Attributes
from faceloupe.gui.session.footage import Footage
from faceloupe.gui.session.labels import Labels
from faceloupe.gui.session.learner import Learner
from faceloupe.gui.session.listing import Listing
from faceloupe.gui.session.navigation import FolderImages, Navigation
from faceloupe.gui.session.playback import Playback
from faceloupe.gui.session.prelabeller import Prelabeller
from faceloupe.gui.session.queue import Queue
from faceloupe.gui.session.selection import Selection
from faceloupe.gui.session.tracer import Tracer
from faceloupe.gui.session.watching import Watcher

_CURRENT_FILE_SETTING = "place"  # as released stores name it
_WATCHED_UNREADABLE = 100  # the latest unreadable files, which may only be half copied


class Session(QObject):
    """The state that all views share. Views call its parts and follow their signals, and never talk to one another.

    Each part is given only parts that were made before it. It connects to their signals before any view can, so a
    view always finds the whole session up to date.
    """

    folder_changed = Signal()
    noticed = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project: Project | None = None
        self.opening: Path | None = None  # the folder that is being listed
        self.failure = ""  # why the last folder did not open
        self.may_discard: Callable[[str], bool] = lambda message: False  # asked before unsaved edits are lost
        self._file_to_show: str | None = None  # once the folder has opened

        self.watcher = Watcher(self)
        self.images = images = FolderImages(self)
        self.navigation = navigation = Navigation(self)
        self.labels = labels = Labels(self)
        self.prelabeller = prelabeller = Prelabeller(self, images=images, navigation=navigation)
        self.learner = Learner(self, navigation=navigation, labels=labels, prelabeller=prelabeller)
        self.tracer = Tracer(self, navigation=navigation, prelabeller=prelabeller)
        self.listing = Listing(self, images=images, navigation=navigation, labels=labels, prelabeller=prelabeller)
        self.footage = footage = Footage(self, navigation=navigation, labels=labels, prelabeller=prelabeller)
        self.selection = selection = Selection(
            self, navigation=navigation, labels=labels, prelabeller=prelabeller, listing=self.listing, footage=footage
        )
        self.playback = Playback(self, navigation=navigation, labels=labels, footage=footage, selection=selection)
        self.attributes = Attributes(self, navigation=navigation, labels=labels, selection=selection)
        self.queue = Queue(
            self,
            images=images,
            navigation=navigation,
            prelabeller=prelabeller,
            selection=selection,
            footage=footage,
            playback=self.playback,
        )

        for part in (
            self.watcher,
            navigation,
            labels,
            prelabeller,
            self.listing,
            self.playback,
            self.attributes,
            self.queue,
        ):
            part.noticed.connect(self.noticed)
        self.watcher.opened.connect(self._follow_opened)
        self.watcher.failed.connect(self._follow_failure)
        self.watcher.moved.connect(self._follow_moved)
        self.watcher.listed.connect(self._follow_files)
        self.watcher.reconciled.connect(self._follow_reconciled)
        self.watcher.rewritten.connect(self._follow_rewritten)
        self.watcher.polled.connect(self._check_current_file)
        navigation.pictures.settled.connect(self._follow_paging_stopped)
        labels.recovered.connect(self._follow_recovery)

    @property
    def folder(self) -> Path | None:
        """The open folder."""
        return self.project.folder if self.project else None

    @property
    def store(self) -> Store | None:
        """The open folder's labels, for reading. Edits go through `labels`."""
        return self.project.store if self.project else None

    @property
    def scheme(self) -> Scheme:
        """The open folder's landmarks, or the five points while none is open. See `labels.scheme_changed`."""
        return self.project.scheme if self.project else FIVE_POINTS

    def has_folder(self) -> bool:
        """Whether a folder is open."""
        return self.project is not None

    def notify(self, text: str) -> None:
        """Tell the person something, for a few seconds."""
        self.noticed.emit(text)

    def open(self, path: Path) -> None:
        """Open a folder, or an image's folder at that image."""
        if not path.exists():
            self._follow_failure(f"{path}: there is no such file or folder")
            return
        if path.is_dir():
            folder = path.resolve()
            file = None
        else:
            folder = path.parent.resolve()
            file = path.name
        if folder == self.folder:
            self.navigation.go_to(file or self.navigation.file)
            self.watcher.check()
        elif self.close():
            self.opening = folder
            self._file_to_show = file
            self.watcher.open(folder)
            self.folder_changed.emit()

    def close(self) -> bool:
        """Let go of the folder, unless that would lose edits that the person wants."""
        if self.store:
            self._save_current_file()
            if not self.store.close():
                if not self.may_discard(self.store.save_status.message):
                    return False
                self.store.close(discard=True)
        self.watcher.stop()
        self._switch_folder(None, None)
        return True

    def _switch_folder(self, project: Project | None, file: str | None) -> None:
        self.project = project
        self.opening = None
        self.failure = ""
        parts = (self.images, self.navigation, self.labels, self.prelabeller, self.listing, self.selection, self.queue)
        for part in parts:
            part.reset(project)
        self.attributes.reset(project)
        self.learner.reset(project)
        self.footage.reset(project)
        self.navigation.go_to(file)
        self.folder_changed.emit()
        self.navigation.announce()
        self.prelabeller.announce()

    def _follow_opened(self, project: Project) -> None:
        file = project.store.settings.get(_CURRENT_FILE_SETTING)
        if not isinstance(file, str) or split_name(file)[0] not in project.files:
            file = next(iter(project.files), None)
        self._switch_folder(project, self._file_to_show or file)
        if self.listing.query != Query():
            self.listing.refresh()

    def _follow_failure(self, message: str) -> None:
        self.opening = None
        self.failure = message
        self.notify(message)
        if self.project is None:
            self.folder_changed.emit()

    def _follow_moved(self, folder: Path) -> None:
        file = self.navigation.file
        self.open(folder)
        self._file_to_show = file
        self.notify(f"The folder is now {folder}. Every edit is saved there.")

    def _follow_files(self) -> None:
        self.listing.refresh()
        self.prelabeller.start_over()

    def _follow_reconciled(self, findings: Findings) -> None:
        # Reconciling writes, and takes in others' edits, so it can change the save status and the scheme too.
        if findings.files or self.labels.has_unannounced:
            self.labels.announce(findings.files)
        self.labels.finish_fingerprints()
        if findings.files:
            self.listing.refresh()
        file = self.navigation.file
        if file in findings.renamed:
            self.navigation.go_to(findings.renamed[file])
        elif self.navigation.video:
            videos = {split_name(old)[0]: split_name(new)[0] for old, new in findings.renamed.items()}
            if self.navigation.video in videos:
                self.navigation.go_to(frame_name(videos[self.navigation.video], self.navigation.frame or 0))
        if findings.message:
            self.notify(findings.message)

    def _follow_rewritten(self, files: list[str]) -> None:
        for file in files:
            self.images.note_readable(file, "")
        if self.navigation.file in files:
            self.footage.reload()
            self.selection.reload_image()

    def _follow_paging_stopped(self) -> None:
        self._save_current_file()
        unreadable = list(self.images.unreadable)
        self.watcher.watch(set(unreadable[-_WATCHED_UNREADABLE:]))
        self.prelabeller.resume()

    def _follow_recovery(self) -> None:
        self.prelabeller.restart()
        self.labels.announce(self.images.files)
        self.watcher.check()

    def _check_current_file(self) -> None:
        file = self.navigation.file
        if file and self.navigation.pictures.outdated:
            self.watcher.note_rewritten([file])

    def _save_current_file(self) -> None:
        file = self.navigation.file
        if self.store and file and file != self.store.settings.get(_CURRENT_FILE_SETTING):
            self.store.settings.set(_CURRENT_FILE_SETTING, file)
