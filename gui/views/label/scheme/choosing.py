"""The menu that chooses the folder's scheme, and saves it for a colleague."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from faceloupe.core.base.errors import FaceloupeError, describe
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68, Scheme
from faceloupe.core.data.scheme_files import read_scheme, write_scheme
from faceloupe.core.outputs.files import OutputFile
from faceloupe.gui.session import Session
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.label.scheme.editing import SchemeEditor
from faceloupe.gui.widgets.common import tell

BUILT_IN_TITLES = {FIVE_POINTS.name: "Five points", IBUG68.name: "68 points (iBUG)"}
_SCHEME_FILES = "Scheme files (*.json)"


class SchemeMenu(QMenu):
    """Offers the built-in schemes and those of files. A file that cannot be used changes nothing."""

    def __init__(self, parent: QWidget, session: Session, editor: SchemeEditor) -> None:
        super().__init__(parent)
        self._panel = parent
        self._session = session
        self._editor = editor
        self._reader = Worker(self)
        for scheme in (FIVE_POINTS, IBUG68):
            self.addAction(BUILT_IN_TITLES[scheme.name], partial(editor.use, scheme))
        self.addAction("The points of a label file…", lambda: self._open("a label file", "", _scheme_of_labels))
        self.addAction("A scheme file…", lambda: self._open("a scheme file", _SCHEME_FILES, read_scheme))
        self.addSeparator()
        self.addAction("Save as a scheme file…", self._save)
        session.folder_changed.connect(self._reader.cancel)

    def _open(self, what: str, patterns: str, read: Callable[[Path], Scheme]) -> None:
        name, _ = QFileDialog.getOpenFileName(self._panel, f"Choose {what}", str(self._session.folder), patterns)
        if name:
            self._session.notify(f"Reading {Path(name).name}…")
            self._reader.request(partial(read, Path(name)), self._editor.use, self._refuse)

    def _save(self) -> None:
        suggested = (self._session.folder or Path()) / "scheme.json"
        name, _ = QFileDialog.getSaveFileName(self._panel, "Save the scheme", str(suggested), _SCHEME_FILES)
        if not name:
            return
        try:
            with OutputFile(Path(name), "scheme", overwrite=True).writing() as draft:
                write_scheme(draft, self._session.scheme)
        except (FaceloupeError, OSError) as error:
            tell(self._panel, "The scheme was not saved", describe(error))
        else:
            self._session.notify(f"Saved {name}")

    def _refuse(self, error: Exception) -> None:
        tell(self._panel, "The scheme was not changed", describe(error))


def _scheme_of_labels(path: Path) -> Scheme:
    from faceloupe.core.exchange.loading import read_labels

    return read_labels(path, scheme=None).scheme
