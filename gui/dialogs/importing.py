"""The import dialog: choose labels, see what they would do, settle the conflicts, and add them in one undo step."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QPushButton, QStackedWidget

from faceloupe.core.base.progress import Progress, Reporter, subrange
from faceloupe.core.base.wording import counted
from faceloupe.core.exchange.loading import load_for
from faceloupe.core.exchange.merging import ImportPlan, plan_import
from faceloupe.core.formats.registry import FORMATS
from faceloupe.gui.dialogs.dialog import WorkDialog
from faceloupe.gui.dialogs.preview import Preview
from faceloupe.gui.session import Context
from faceloupe.gui.widgets.common import ElidedLabel, EmptyState, button, column, row


def open_import(context: Context) -> None:
    """Show the dialog for the open folder."""
    ImportDialog(context).open()


class ImportDialog(WorkDialog):
    """Nothing changes until Import is pressed."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Import labels")
        self.preview: Preview | None = None
        self._applying = False
        self._choices = ("Choose a file…", self._choose_file), ("Choose a folder…", self._choose_folder)
        self._path = ElidedLabel("muted")
        self._other = [button(text, choose) for text, choose in self._choices]
        self.message = EmptyState()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.message)
        self.import_button = button("Import", self._apply, primary=True)
        top = row(self._path, *self._other)
        top.setStretch(0, 1)
        self.setLayout(column(top, self._pages, self.footer(self.import_button), margins=(18, 14, 18, 14), spacing=12))
        self.resize(min(1100, context.window.width() - 40), min(660, context.window.height() - 40))
        titles = ", ".join(sorted((format.title for format in FORMATS), key=str.casefold))
        advice = "For a format with a file per image, or a colleague's labelled folder, choose the folder."
        self._say("import", "Choose the labels to import", f"{titles}.\n\n{advice}")

    def read(self, path: Path) -> None:
        """Work out and show what importing `path` would do."""
        store, files = self.store, self.session.images.files

        def plan(progress: Reporter) -> ImportPlan:
            loaded = load_for(store.folder, files, path, subrange(progress, 0, 0.8))
            self.reconcile(subrange(progress, 0.8, 0.9))
            return plan_import(store, loaded, subrange(progress, 0.9, 1))

        self._path.setText(str(path))
        self._say("import", "Reading the labels", "", choices=False)
        self.run(plan, self._show_plan, self._fail)

    def reject(self) -> None:
        if not self._applying:
            super().reject()

    def _choose_file(self) -> None:
        suffixes = sorted({".yaml", *(suffix for format in FORMATS for suffix in format.suffixes)})
        kinds = f"Label files ({' '.join(f'*{suffix}' for suffix in suffixes)});;All files (*)"
        if name := QFileDialog.getOpenFileName(self, "Choose a label file", str(self.store.folder), kinds)[0]:
            self.read(Path(name))

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Choose a folder of labels", str(self.store.folder)):
            self.read(Path(name))

    def _say(self, icon: str, title: str, text: str, *, choices: bool = True) -> None:
        self.message.say(icon, title, text, self._choices if choices else ())
        self._set_preview(None)

    def _fail(self, cause: str) -> None:
        self._applying = False
        self.setEnabled(True)
        self._say("alert-circle-outline", "Nothing was imported", cause)

    def _show_plan(self, plan: ImportPlan) -> None:
        self._set_preview(Preview(plan, self.store.folder))

    def _set_preview(self, preview: Preview | None) -> None:
        if self.preview:
            self.preview.deleteLater()
        self.preview = preview
        for other in self._other:
            other.setVisible(preview is not None)
        if preview:
            preview.choices_changed.connect(self._follow_choices)
            self._pages.addWidget(preview)
        self._pages.setCurrentWidget(preview or self.message)
        offered = [choice for choice in self.message.findChildren(QPushButton) if choice.text() == self._choices[0][0]]
        (preview or (offered[-1] if offered else self.close_button)).setFocus()
        self._follow_choices()

    def _follow_choices(self) -> None:
        preview = self.preview
        taken = len(preview.taken) if preview else 0
        self.import_button.setEnabled(bool(preview and (preview.plan.additions or taken)))
        self.import_button.setText(f"Import, and replace {taken:,} of yours" if taken else "Import")
        self.import_button.setDefault(True)

    def _apply(self) -> None:
        assert self.preview
        plan, taken, store = self.preview.plan, set(self.preview.taken), self.store

        def apply(progress: Reporter) -> list[str]:
            progress(Progress("Saving", 0.5))
            return store.apply(plan.edit(taken))

        def applied(files: list[str]) -> None:
            self.session.labels.announce(files)
            self.session.listing.refresh()
            self.session.watcher.check()
            self.session.notify(f"Imported the labels of {counted(len(files), 'image')}. Undo takes them all back.")
            self.accept()

        self._applying = True
        self.setEnabled(False)
        self.run(apply, applied, self._fail)
