"""The dialog that takes a folder's labels back to a backup."""

from pathlib import Path

from PySide6.QtWidgets import QListWidget

from faceloupe.core.base.progress import Reporter
from faceloupe.core.base.wording import counted
from faceloupe.core.labels.backups import made_at
from faceloupe.gui.dialogs.dialog import WorkDialog
from faceloupe.gui.session import Context
from faceloupe.gui.widgets.common import button, column, label

_EXPLANATION = (
    "Every image gets the labels that it had then, also for whoever shares this folder. Undo takes that back."
)
_NO_BACKUP = "This folder has no backup yet. One is made every ten minutes of editing, and on closing."


def open_restore(context: Context) -> None:
    """Show the dialog for the open folder."""
    RestoreDialog(context).open()


class RestoreDialog(WorkDialog):
    """Lists the open folder's backups, latest first."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Restore a backup")
        self._backups = self.project.store.backups()
        self.list = QListWidget()
        self.list.addItems([_title(backup) for backup in self._backups])
        self.list.setCurrentRow(0)
        self.message = label(_EXPLANATION if self._backups else _NO_BACKUP, "muted", wrap=True)
        self.restore_button = button("Restore", self._restore, primary=True)
        self.restore_button.setEnabled(bool(self._backups))
        self.setLayout(column(self.list, self.message, self.footer(self.restore_button), margins=(16,) * 4, spacing=12))
        self.resize(440, 380)

    def _restore(self) -> None:
        project, backup = self.project, self._backups[self.list.currentRow()]

        def restore(progress: Reporter) -> list[str]:
            return project.store.restore(backup, project.files, progress)

        def restored(files: list[str]) -> None:
            # The store has changed, so the window must hear of it even if the dialog was closed meanwhile.
            self.session.labels.announce(files)
            self.session.listing.refresh()
            self.session.notify(f"Went back to the backup of {_title(backup)}: {counted(len(files), 'image')} changed.")
            self._finish(lambda _: self.accept(), files)

        self.restore_button.setEnabled(False)
        self.reconcile_and_run(lambda _: None, lambda _: self._start(restore, restored, self._fail), self._fail)

    def _fail(self, message: str) -> None:
        self.message.setText(message)
        self.restore_button.setEnabled(True)


def _title(backup: Path) -> str:
    return f"{made_at(backup).astimezone():%a %d %b %Y, %H:%M:%S}"
